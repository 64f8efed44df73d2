"""Factories for made-up students, their submissions and their courses.

`run.py sample`, the benchmarks and the tests use them.
"""
