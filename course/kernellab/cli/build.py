"""Generate release/ from source/, after proving that solutions earn all points and blanks none."""

from argparse import ArgumentParser, Namespace

from kernellab.cli.options import add_course_option
from kernellab.errors import UserError


def add_arguments(parser: ArgumentParser) -> None:
    add_course_option(parser)
    parser.add_argument("-a", "--assignment", metavar="NAME", help="default: every folder of source/")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if release/ is stale")


def run(arguments: Namespace) -> int:
    from kernellab.teach.assignment.course import Course
    from kernellab.teach.publishing.build import build_release, find_stale_files

    course = Course.from_directory(arguments.course)
    assignments = [arguments.assignment] if arguments.assignment else course.list_assignments()
    if not assignments:
        raise UserError("source/ holds no notebooks. Put an assignment in source/<name>/ first.")
    if not arguments.check:
        for name, points in build_release(course, assignments).items():
            print(f"{name}: the solutions earn all {points:g} code points, and the blank notebook none.")
    elif files := find_stale_files(course, assignments):
        raise UserError(f"Out of date: {', '.join(files)}. Run: kernellab build")
    print(f"release/ is up to date: {', '.join(assignments)}.")
    return 0
