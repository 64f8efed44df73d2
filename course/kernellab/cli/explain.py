"""Explain a student's total line by line, with the history of their grades."""

from argparse import ArgumentParser, Namespace

from kernellab.cli.options import add_course_option
lazy from kernellab.teach.assignment.course import Course
lazy from kernellab.teach.assignment.source import read_assignment
lazy from kernellab.teach.gradebook.database import open_for_reading
lazy from kernellab.teach.gradebook.history import read_history
lazy from kernellab.teach.gradebook.reading import read_grades
lazy from kernellab.teach.gradebook.term import read_term
lazy from kernellab.teach.lms.students import find_student
lazy from kernellab.teach.reports.explanation import describe_change, explain_grade, explain_total
lazy from kernellab.teach.reports.table import replace_control_characters


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("student", metavar="STUDENT", help="an id, an e-mail address or a name")
    parser.add_argument("-a", "--assignment", metavar="NAME", help="default: the whole term")
    add_course_option(parser)


def run(arguments: Namespace) -> int:
    course, name = Course.from_directory(arguments.course), arguments.assignment
    if name:
        assignment = read_assignment(course, name)
        student = find_student(course, name, arguments.student)
        (grade,) = read_grades(course, assignment, student)
        lines = [f"{grade.name}, {name}", *(f"  {line}" for line in explain_grade(grade))]
    else:
        term = read_term(course)
        student = find_student(course, term.columns[0].assignment.name, arguments.student)
        (term_grade,) = (term_grade for term_grade in term.students if term_grade.student == student)
        lines = [f"{term_grade.name}: {term_grade.enrollment}", *explain_total(term, term_grade)]
    with open_for_reading(course) as db:
        changes = [f"  {describe_change(change)}" for change in read_history(db, student, name)]
    print(*map(replace_control_characters, [*lines, "", "History", *(changes or ["  none"])]), sep="\n")
    return 0
