"""Run your saved notebooks afresh, and show your progress. Do this before you hand in the homework."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from kernellab.errors import UserError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "notebooks", nargs="*", type=Path, metavar="NOTEBOOK", help="default: your whole course"
    )
    parser.add_argument(
        "--timeout", type=int, default=60, metavar="SECONDS", help="for each cell of a lesson; default: 60"
    )


def run(arguments: Namespace) -> int:
    from kernellab.student.notebook_check import check_notebook, find_notebooks
    from kernellab.student.report import LEGEND, format_report, get_display_path

    if arguments.timeout < 1:
        raise UserError("--timeout is the number of seconds that a cell may take. Give 1 or more.")
    paths = find_notebooks(arguments.notebooks)
    path_width = max(len(get_display_path(path)) for path in paths)
    reports = []
    for path in paths:
        reports.append(check_notebook(path, arguments.timeout))
        print(*format_report(reports[-1], path_width), sep="\n", flush=True)
    steps = [report.next_step for report in reports if report.next_step]
    print(f"\n{LEGEND}", f"Next: {steps[0]}" if steps else "Nothing is left to do here.", sep="\n")
    return int(any(report.has_failed for report in reports))
