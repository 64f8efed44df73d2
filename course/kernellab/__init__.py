"""A course on kernel methods. Notebooks start from `kernellab.notebook`."""
