"""The implementation of the commands that students run."""
