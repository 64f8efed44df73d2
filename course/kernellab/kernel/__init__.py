"""The IPython extension and the display code that run in a student's kernel."""
