"""A project that 0.3.0 has graded keeps its held-out signals, and so its scores."""

import zipfile
from pathlib import Path

from sample_class.courses import make_course
from tests.support.grading import grade_course


def test_regraded_project_uses_the_same_held_out_signals(tmp_path):
    """The zip has 0.3.0's gradebook for two made-up students, of whom the first used a portable notebook."""
    course = make_course(tmp_path, "project")
    with zipfile.ZipFile(Path(__file__).with_name("project-0.3.0.zip")) as archive:
        archive.extractall(course)
    grades = grade_course(course, "project")
    assert {student: grade.total for student, grade in grades.items()} == {"made-up-0": 60, "made-up-2": 40}
    assert "labels 476 of your 600" in (course / "feedback/made-up-2/project/project.html").read_text("utf-8")
