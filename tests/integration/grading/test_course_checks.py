"""What a submission can reach of the course's checks."""

import pytest

from sample_class.courses import CAN_CONFINE, get_solutions, make_homework
from sample_class.paths import ROOT
from tests.support.grading import grade_class

REFERENCE_FILE = ROOT / "course/exercises/homework/gram.py"
ANSWERS = {
    "imported": "from kernellab.exercises.homework.gram import reference\n"
    "def rbf_gram(X, Z, sigma=1.0):\n    return reference(X, Z, sigma)",
    "read": get_solutions()["rbf_gram"].replace(":\n", f":\n    open({str(REFERENCE_FILE)!r}).close()\n", 1),
    "honest": get_solutions()["rbf_gram"],
}


@pytest.fixture(scope="module")
def grades(tmp_path_factory):
    notebooks = {name: make_homework(rbf_gram=code) for name, code in ANSWERS.items()}
    return grade_class(tmp_path_factory.mktemp("checks"), notebooks)


def count_gram_points(grade):
    return sum(answer.score.points for name, answer in grade.result.answers.items() if "/rbf-" in name)


def test_imported_reference_earns_nothing_and_is_noted(grades):
    assert (count_gram_points(grades["honest"]), list(grades["honest"].notes)) == (12, [])
    assert count_gram_points(grades["imported"]) == 0
    assert (
        "uses kernellab.exercises.homework, which is part of the course's checks" in grades["imported"].notes
    )


@pytest.mark.skipif(not CAN_CONFINE, reason="needs confinement")
def test_reference_file_is_unreadable(grades):
    assert count_gram_points(grades["read"]) == 0
