"""Write an autograder zip for Gradescope, after proving that the solutions earn all the points."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from kernellab.cli.options import add_assignment_option
from kernellab.errors import UserError
from kernellab.files import write_file


def add_arguments(parser: ArgumentParser) -> None:
    add_assignment_option(parser)
    parser.add_argument(
        "--output", type=Path, metavar="ZIP", help="default: NAME-autograder.zip in the course"
    )


def run(arguments: Namespace) -> int:
    from kernellab.teach.assignment.course import Course
    from kernellab.teach.assignment.source import read_source
    from kernellab.teach.publishing.build import validate_solutions
    from kernellab.teach.publishing.gradescope import build_autograder_zip, recommend_settings

    source = read_source(course := Course.from_directory(arguments.course), arguments.assignment)
    assignment = source.assignment
    if not assignment.test_points:
        raise UserError(f"{assignment.name} has no tests that carry points. Name another assignment with -a.")
    validate_solutions([source])
    output = arguments.output or course.root / f"{assignment.name}-autograder.zip"
    write_file(output, build_autograder_zip(assignment))
    print(f"Wrote {output}. It holds the hidden tests, so give it to Gradescope alone.")
    print(f"Set the autograder's points to {assignment.test_points:g}.")
    if manual_points := sum(assignment.points_by_milestone.values()) - assignment.test_points:
        print(f"Enable manual grading for the assignment, and mark the other {manual_points:g} points there.")
    for instruction in recommend_settings(assignment):
        print(instruction)
    return 0
