"""Grade the work in submitted/, write feedback, and print a table."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from kernellab.cli.options import add_assignment_option


def add_arguments(parser: ArgumentParser) -> None:
    add_assignment_option(parser, all_help="every assignment that has work in")
    parser.add_argument("--student", default="*", metavar="ID", help="grade only this student")
    parser.add_argument("--jobs", type=_parse_job_count, metavar="N", help="default: the cores available")
    parser.add_argument("--force", action="store_true", help="regrade unchanged work too")
    parser.add_argument("--unconfined", action="store_true", help="run students' code with your own rights")


def _parse_job_count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 256:
        raise ArgumentTypeError("give a whole number from 1 to 256")
    return int(text)


def run(arguments: Namespace) -> int:
    from kernellab.grading.libraries import guess_course_libraries
    from kernellab.grading.pool import WorkerPool

    libraries = guess_course_libraries(arguments.course, None if arguments.all else arguments.assignment)
    with WorkerPool(arguments.jobs, arguments.unconfined, libraries) as pool:
        from kernellab.teach.assignment.course import Course
        from kernellab.teach.autograde import grade_assignment, list_submitted_assignments
        from kernellab.teach.gradebook.grade import Status
        from kernellab.teach.reports.table import format_changes, format_grade_table

        course, runs = Course.from_directory(arguments.course), []
        for name in (
            list_submitted_assignments(course, arguments.student) if arguments.all else [arguments.assignment]
        ):
            runs.append(result := grade_assignment(course, name, pool, arguments.student, arguments.force))
            if arguments.all:
                print(f"\n{name}")
            if result.changes:
                print(format_changes(result.changes), end="\n\n")
            print(format_grade_table(result.grades, result.graded_count))
    for result in runs:
        result.raise_infrastructure_errors()
    return int(any(grade.status == Status.NEEDS_ATTENTION for result in runs for grade in result.grades))
