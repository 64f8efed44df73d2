"""Factories for small assignments and their submissions."""

import shutil

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from kernellab.teach.assignment.course import Course
from kernellab.teach.assignment.source import read_source
from sample_class.paths import ROOT

KERNEL_METADATA = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}


def make_nbgrader_cell(name, source, points=None, solution=False, cell_factory=new_code_cell):
    metadata = {"grade_id": name, "grade": points is not None, "solution": solution, "locked": not solution}
    metadata |= {"schema_version": 3, "task": False} | ({} if points is None else {"points": points})
    return cell_factory(source, id=name, metadata={"nbgrader": metadata})


def make_answer_cell(name, code, **options):
    """Return a solution cell. Unless `code` has solution markers, all of it is the solution."""
    return make_nbgrader_cell(name, code, solution=True, **options)


def make_written_cell(name, text, points):
    return make_nbgrader_cell(name, text, points, solution=True, cell_factory=new_markdown_cell)


def make_test_cell(name, code, points=1):
    return make_nbgrader_cell(name, code, points)


def make_empty_course(directory, *settings):
    course = directory / "course"
    course.mkdir(parents=True)
    shutil.copy(ROOT / "nbgrader_config.py", course)
    add_settings(course, *settings)
    return course


def add_settings(course, *lines):
    with (course / "nbgrader_config.py").open("a", encoding="utf-8") as config:
        config.writelines(f"{line}\n" for line in lines)


def write_source(course, cells, assignment="quiz", notebook="problem", **settings):
    path = course / "source" / assignment / f"{notebook}.ipynb"
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(new_notebook(cells=cells, metadata=KERNEL_METADATA | {"kernellab": settings}), path)
    return path


def make_release_copy(course, assignment="quiz", notebook="problem", **answers):
    """Return the release notebook, with `answers` as the sources of its cells, by id."""
    release = read_source(Course.from_directory(course), assignment).build_release_files()
    release_notebook = nbformat.reads(release[f"{notebook}.ipynb"].decode(), as_version=4)
    for cell in release_notebook.cells:
        cell.source = answers.get(cell.id, cell.source)
    return release_notebook


def make_doubling_cells(test="assert double(2) == 4", solution="def double(x):\n    return 2 * x"):
    return [
        new_markdown_cell("Write `double`."),
        make_answer_cell("double", solution),
        make_test_cell("four", test),
    ]
