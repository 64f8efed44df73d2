"""Parse notebooks, match a submission's cells to the assignment's, and compute what a test earns."""
