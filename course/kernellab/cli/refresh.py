"""Run source notebooks again and store their outputs."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from kernellab.cli.options import add_course_option
from kernellab.errors import UserError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("notebooks", nargs="*", type=Path, metavar="NOTEBOOK", help="default: all of source/")
    add_course_option(parser)


def run(arguments: Namespace) -> int:
    from kernellab.teach.assignment.course import Course
    from kernellab.teach.publishing.refresh import refresh_notebook

    paths = arguments.notebooks
    if not paths:
        course = Course.from_directory(arguments.course)
        paths = [
            path for assignment in course.list_assignments() for path in course.list_notebooks(assignment)
        ]
    for path in paths:
        if not path.is_file() or path.suffix != ".ipynb":
            raise UserError(f"{path} is not a notebook. Name one under source/, or none to refresh them all.")
        refresh_notebook(path)
        print(f"refreshed {path.name}")
    return 0
