"""Compile a course directory's checks to the form that students get, which holds no reference solution."""
