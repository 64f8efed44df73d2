"""The steps shared by the commands that adjust one student's grade: `extend`, `excuse` and `late`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from kernellab.teach.assignment.course import Course
from kernellab.teach.assignment.source import read_assignment
from kernellab.teach.gradebook.grade import Grade
from kernellab.teach.gradebook.reading import read_grades
from kernellab.teach.gradebook.tracking import track_totals
from kernellab.teach.lms.students import find_student
from kernellab.teach.reports.explanation import explain_grade
from kernellab.teach.reports.table import replace_control_characters


@dataclass(frozen=True)
class AdjustmentTarget:
    course: Course
    student: str
    grade: Grade  # before the adjustment


@contextmanager
def adjust_grade(directory: Path, name: str, student_query: str, cause: str) -> Iterator[AdjustmentTarget]:
    """Yield the grade in the assignment `name` of the student that `student_query` identifies.

    The course in `directory` is locked during the block. Afterwards, any change of the total is recorded
    with `cause`, and the new grade is printed.
    """
    course = Course.from_directory(directory)
    assignment = read_assignment(course, name)
    student = find_student(course, name, student_query)
    with track_totals(course, [assignment], student, cause):
        yield AdjustmentTarget(course, student, read_grades(course, assignment, student)[0])
    for line in explain_grade(read_grades(course, assignment, student)[0]):
        print(f"  {replace_control_characters(line)}")
