"""Grade on one pool for each test process, because starting a pool takes seconds."""

import atexit
from copy import deepcopy
from functools import cache

import nbformat
from nbclient import NotebookClient
from nbgrader.utils import determine_grade, is_grade

from kernellab.grading.pool import WorkerPool
from kernellab.teach.assignment.course import Course
from kernellab.teach.autograde import grade_assignment
from sample_class.courses import CAN_CONFINE, make_course, set_limits, submit_notebook

PRELOADED_MODULES = ["pandas", "sympy", "sklearn.svm", "matplotlib.pyplot", "scipy.optimize"]


@cache
def get_shared_pool():
    pool = WorkerPool(2, unconfined=not CAN_CONFINE, preload=PRELOADED_MODULES)
    atexit.register(pool.__exit__)
    return pool


def grade_course(course, assignment="homework", **options):
    """Grade the course directory `course`, and return the grades by student."""
    run = grade_assignment(Course.from_directory(course), assignment, get_shared_pool(), **options)
    return {grade.student: grade for grade in run.grades}


def grade_class(directory, notebooks, **limits):
    """Grade `notebooks`, which are homeworks by student, in a new course under `directory`."""
    set_limits(course := make_course(directory), **limits)
    for student, notebook in notebooks.items():
        submit_notebook(course, student, notebook)
    return grade_course(course)


def run_in_kernel(notebook, directory, files=None):
    """Return a copy of `notebook` that a real kernel has executed in a new `directory` with `files`."""
    directory.mkdir(parents=True)
    for name, content in (files or {}).items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_bytes(content)
    nbformat.write(notebook := deepcopy(notebook), directory / "problem.ipynb")
    NotebookClient(notebook, allow_errors=True, resources={"metadata": {"path": directory}}).execute()
    return notebook


def score_in_kernel(notebook, directory, files=None):
    """Return the points that plain nbgrader gives each test of `notebook`."""
    return [
        determine_grade(cell)[0] for cell in run_in_kernel(notebook, directory, files).cells if is_grade(cell)
    ]
