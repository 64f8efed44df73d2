"""Gradescope's container settings and results format."""

from dataclasses import replace

import pytest

from kernellab.grading.gradescope import format_results
from kernellab.grading.result import Answer, Result
from kernellab.notebooks.credit import Score
from kernellab.notebooks.limits import Limits
from kernellab.teach.assignment.course import Course
from kernellab.teach.assignment.source import read_assignment
from kernellab.teach.publishing.gradescope import recommend_settings
from sample_class.paths import ROOT


@pytest.fixture(scope="module")
def homework():
    return read_assignment(Course.from_directory(ROOT), "homework")


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        (Limits(5, 10, 256), []),
        (Limits(5, 10, 1000), ["at least 1300 MB"]),
        (Limits(60, 10, 256), ["timeout"]),
        (Limits(5, 120, 256), ["timeout"]),
    ],
)
def test_exceeded_defaults_are_named(homework, limits, expected):
    instructions = recommend_settings(
        replace(homework, notebooks=(replace(homework.notebooks[0], limits=limits),))
    )
    assert len(instructions) == len(expected)
    assert all(phrase in instruction for phrase, instruction in zip(expected, instructions))


def test_notes_neither_hide_the_total_nor_reach_the_student(homework):
    answers = {key: Answer(score=Score(cell.points)) for key, cell in homework.graded_cells.items()}
    results = format_results(homework, Result("", notes=["A private note."], answers=answers))
    assert results["score"] == 90 and "private" not in str(results)
    assert {test["visibility"] for test in results["tests"]} == {"after_published"}
