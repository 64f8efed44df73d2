"""Write one page on how the class did, and on what to reteach."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from kernellab.cli.options import add_assignment_option
from kernellab.files import write_file


def add_arguments(parser: ArgumentParser) -> None:
    add_assignment_option(parser, all_help="each student across the term")
    parser.add_argument("--output", type=Path, metavar="PAGE", help="default: NAME-report.html in the course")


def run(arguments: Namespace) -> int:
    from kernellab.teach.assignment.course import Course
    from kernellab.teach.gradebook.term import read_term
    from kernellab.teach.reports.class_report import render_class_report
    from kernellab.teach.reports.term_report import render_term_report

    course, name = Course.from_directory(arguments.course), "term" if arguments.all else arguments.assignment
    page = render_term_report(read_term(course)) if arguments.all else render_class_report(course, name)
    output = arguments.output or arguments.course / f"{name}-report.html"
    write_file(output, page)
    print(f"Wrote {output}")
    return 0
