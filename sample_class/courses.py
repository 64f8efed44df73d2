"""Create course directories and made-up submissions, for tests, benchmarks and the sample class."""

import shutil
import subprocess
import sys
from functools import cache
from itertools import product

import nbformat
from nbgrader.api import Gradebook

from kernellab.grading.libraries import guess_course_libraries
from kernellab.grading.pool import WorkerPool
from kernellab.notebooks.metadata import Role, get_role
from kernellab.teach.assignment.course import Course
from kernellab.teach.assignment.folding import SOLUTION_MARKER_PATTERN
from kernellab.teach.autograde import grade_assignment
from kernellab.teach.gradebook.database import open_for_writing
from sample_class.paths import ROOT, get_release_path, load_notebook


def is_confinement_available():
    """Return whether this system has Landlock and libseccomp.

    The probe uses none of kernellab's code, so that a bug there fails the tests and does not skip them.
    """
    probe = "import ctypes, py_landlock; py_landlock.get_abi_version(); ctypes.CDLL('libseccomp.so.2')"
    return sys.platform == "linux" and not subprocess.call(
        [sys.executable, "-c", probe], stderr=subprocess.DEVNULL
    )


CAN_CONFINE = is_confinement_available()
FUNCTION_CELL_IDS = [
    "phi",
    "poly_features",
    "rbf_gram",
    "is_psd",
    "mercer_witness",
    "fit_svms",
    "decision_values",
]
WRITTEN_CELL_IDS = ["avoids", "exact", "separates"]


def make_course(directory, *assignments):
    """Copy the course to `directory` with only `assignments`, by default the homework. Return its root."""
    course = directory / "course"
    for step, name in product(("source", "release"), assignments or ["homework"]):
        shutil.copytree(ROOT / step / name, course / step / name)
    for file in ("nbgrader_config.py", "course.toml"):
        shutil.copy(ROOT / file, course)
    return course


def make_solved_notebook(assignment, **answers):
    """Return the release of `assignment` with the solutions' code, and then `answers` by cell id."""
    solved, release = _load_solutions_and_release(assignment)
    notebook = nbformat.v4.reads(release)
    for cell in notebook.cells:
        cell.source = (solved | answers).get(cell.id, cell.source)
    return notebook


@cache
def _load_solutions_and_release(assignment):
    path = ROOT / "source" / assignment / f"{assignment}.ipynb"
    answers = (cell for cell in load_notebook(path).cells if get_role(cell) == Role.CODE)
    return {
        cell.id: SOLUTION_MARKER_PATTERN.sub("", cell.source).strip() for cell in answers
    }, get_release_path(path).read_text("utf-8")


def get_solutions():
    return _load_solutions_and_release("homework")[0]


def make_homework(solved=True, **answers):
    """Return the homework's release with the solutions' code if `solved`, and then `answers` by cell id.

    Solved, it earns 90 of 100: the written answers stay untouched unless they are given.
    """
    notebook = nbformat.v4.reads(_load_solutions_and_release("homework")[1])
    answers = (get_solutions() if solved else {}) | answers
    for name, source in answers.items():
        get_cell(notebook, name).source = source
    return notebook


def get_cell(notebook, name):
    return next(cell for cell in notebook.cells if cell.get("id") == name)


def mutate_solution(name, old, new):
    """Return the solution in the cell `name`, with the text `old` replaced by `new`."""
    assert old in get_solutions()[name]
    return get_solutions()[name].replace(old, new)


def submit_notebook(course, student, notebook, name="homework.ipynb", assignment="homework"):
    """Write `notebook`, a node or bytes, to the directory of `student` in submitted/. Return its path."""
    path = course / "submitted" / student / assignment / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(notebook if isinstance(notebook, bytes) else nbformat.v4.writes(notebook).encode())
    return path


def set_limits(course, **limits):
    path = course / "source/homework/homework.ipynb"
    notebook = load_notebook(path)
    notebook.metadata.kernellab = limits
    nbformat.write(notebook, path)


def grade_course(course, assignment="homework", unconfined=not CAN_CONFINE, **options):
    """Grade `assignment` in the directory `course`, and return the grades by student id."""
    with WorkerPool(unconfined=unconfined, preload=guess_course_libraries(course, assignment)) as pool:
        run = grade_assignment(Course.from_directory(course), assignment, pool, **options)
    return {grade.student: grade for grade in run.grades}


def grade_class(directory, notebooks, **limits):
    """Grade `notebooks`, by student id, in a new course under `directory` with the grader's `limits`."""
    course = make_course(directory)
    set_limits(course, **limits)
    for student, notebook in notebooks.items():
        submit_notebook(course, student, notebook)
    return grade_course(course)


def set_manual_mark(
    course, student, cell, points=None, comment=None, assignment="homework", notebook="homework"
):
    """Store `points` and `comment` on `cell` in nbgrader's rows only, as Formgrader does."""
    with open_for_writing(Course.from_directory(course)) as gradebook:
        if points is not None:
            row = gradebook.find_grade(cell, notebook, assignment, student)
            row.manual_score, row.needs_manual_grade = points, False
        if comment:
            gradebook.find_comment(cell, notebook, assignment, student).manual_comment = comment
        gradebook.db.commit()


def run_nbgrader(course, *arguments):
    command = [sys.executable, "-m", "nbgrader", *arguments]
    return subprocess.run(command, cwd=course, capture_output=True, text=True, encoding="utf-8")


def read_gradebook_scores(course, assignment="homework"):
    """Return the score that nbgrader computes for `assignment`, by student id."""
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as gradebook:
        return {row.student_id: row.score for row in gradebook.assignment_submissions(assignment)}
