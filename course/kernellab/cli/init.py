"""Make a course folder of your own, with one small example assignment."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("directory", type=Path, metavar="DIR", help="a new folder")


def run(arguments: Namespace) -> int:
    from kernellab.teach.assignment.course import Course
    from kernellab.teach.publishing.build import build_release
    from kernellab.teach.publishing.scaffolding import create_course_directory

    create_course_directory(arguments.directory)
    course = Course.from_directory(arguments.directory)
    build_release(course, course.list_assignments())
    print(
        f"Made a course in {course.root}.\n"
        "Its example is source/homework/homework.ipynb, with checks in course/exercises/spread.py.\n"
        "Edit those and course.toml, and then run `kernellab build` in that folder."
    )
    return 0
