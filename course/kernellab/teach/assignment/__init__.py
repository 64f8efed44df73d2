"""Read an assignment from a course directory's source/, for both building and grading."""
