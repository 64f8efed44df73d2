"""Excuse a student from an assignment, so that it is left out of their total."""

from argparse import ArgumentParser, Namespace

from kernellab.cli.options import add_course_option
lazy from kernellab.teach.adjustment import adjust_grade
lazy from kernellab.teach.gradebook.adjustments import save_excuses


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("student", metavar="STUDENT", help="an id, an e-mail address or a name")
    parser.add_argument("-a", "--assignment", required=True, metavar="NAME")
    parser.add_argument("--cancel", action="store_true", help="count the assignment again")
    add_course_option(parser)


def run(arguments: Namespace) -> int:
    name = arguments.assignment
    with adjust_grade(arguments.course, name, arguments.student, "kernellab excuse") as target:
        save_excuses(target.course, name, {target.student: not arguments.cancel}, by_instructor=True)
        print(f"{target.student} is {'no longer ' if arguments.cancel else ''}excused from {name}.")
    return 0
