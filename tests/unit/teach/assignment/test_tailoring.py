import sqlite3
from contextlib import closing

import pytest
from nbformat.v4 import new_markdown_cell, new_notebook

from kernellab.content.outline import Outline, Part
from kernellab.errors import UserError
from kernellab.teach.assignment.tailoring import find_lesson_numbers, insert_secret, tailor_notebook
from kernellab.teach.secret import SECRET_FILE, derive_secret, rotate_secret
from tests.support.assignments import make_answer_cell, make_test_cell

LESSONS = [
    Part("lessons", number, f"0{number}_x", f"L{number}", skip=number in (2, 4)) for number in range(1, 5)
]
OUTLINE = Outline(
    (*LESSONS[::2], Part("assignments", 1, "exam", "Exam", published=False, skip_problems=("1",))),
    tuple(LESSONS[1::2]),
)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("**Next:** [2 · L2](02_x.ipynb), on more", "**Next:** [3 · L3](03_x.ipynb)"),
        ("**Next:** [4 · L4](04_x.ipynb)", ""),
        ("See [this](02_x.ipynb#A) and [that](03_x.ipynb#A).", "See this and [that](03_x.ipynb#A)."),
        ("Sit [the exam](../exam/exam.ipynb).", "Sit the exam."),
        (
            "As in lessons 1 to 3.",
            "As in lessons 1 to 3.\n\n**Note.** This course skips lesson 2 (L2). "
            "Where this page relies on it, ask your instructor.",
        ),
    ],
)
def test_references_to_omitted_parts_are_rewritten(source, expected):
    tailor_notebook(notebook := new_notebook(cells=[new_markdown_cell(source)]), OUTLINE, "lessons", "01_x")
    assert notebook.cells[0].source == expected


def test_lesson_numbers_are_parsed():
    assert find_lesson_numbers("Lesson 1's idea, lessons 3, 4 and 6, lessons 8\nto 9; 7 points") == {
        1,
        3,
        4,
        6,
        8,
        9,
    }


def make_exam(second_answer):
    return new_notebook(
        cells=[
            new_markdown_cell("There are two problems, for 10 points."),
            new_markdown_cell("## Part A\n\n### 1 · First (4 points)\n\nThe statement."),
            make_answer_cell("first", "first = 1"),
            make_test_cell("first-test", "assert first", 4),
            new_markdown_cell("### 2 · Second (6 points)"),
            make_answer_cell("second", second_answer),
            make_test_cell("second-test", "assert second", 6),
        ]
    )


def test_skipped_problem_leaves_its_heading_and_updates_the_counts():
    tailor_notebook(notebook := make_exam("second = 2"), OUTLINE, "exam", "exam")
    assert notebook.cells[0].source.startswith("There is one problem, for 6 points.")
    assert (
        notebook.cells[1].source
        == "## Part A\n\n### 1 · First (skipped)\n\nThis problem is not part of this course."
    )
    assert [cell.id for cell in notebook.cells[3:]] == ["second", "second-test"]


def test_problem_that_another_needs_cannot_be_skipped():
    with pytest.raises(ValueError, match="other cells use its first"):
        tailor_notebook(make_exam("second = first"), OUTLINE, "exam", "exam")


@pytest.mark.parametrize("placeholder", ["COURSE_SECRET", "5477638710db3b9b74bfe63cec9be446"])
def test_secret_is_inserted_only_in_hidden_tests(tmp_path, placeholder):
    source = 'f("{}")\n### BEGIN HIDDEN TESTS\nf("{}")\n### END HIDDEN TESTS'
    notebook = new_notebook(cells=[make_test_cell("test", source.format(placeholder, placeholder))])
    insert_secret(notebook, tmp_path, "project")
    assert notebook.cells[0].source == source.format(placeholder, derive_secret(tmp_path, "project"))


def test_secret_is_stable_and_differs_by_course_purpose_and_term(tmp_path):
    (other := tmp_path / "other").mkdir()
    secrets = [
        derive_secret(tmp_path, "project"),
        derive_secret(tmp_path, "quiz"),
        derive_secret(other, "quiz"),
    ]
    assert derive_secret(tmp_path, "project") == secrets[0]
    rotate_secret(tmp_path)
    assert len({*secrets, derive_secret(tmp_path, "project")}) == 4


@pytest.mark.parametrize("is_graded", [True, False])
def test_seed_is_kept_only_if_it_has_graded_work(tmp_path, is_graded):
    with closing(sqlite3.connect(tmp_path / "gradebook.db")) as connection:
        connection.executescript(
            f"""
            CREATE TABLE assignment AS SELECT 1 AS id, 'project' AS name;
            CREATE TABLE notebook AS SELECT 2 AS id, 1 AS assignment_id;
            CREATE TABLE source_cell AS SELECT 2 AS notebook_id, 'HeldOut("old seed")' AS source;
            CREATE TABLE submitted_assignment AS SELECT {int(is_graded)} AS assignment_id;
            """
        )
    assert (derive_secret(tmp_path, "project") == "old seed") == is_graded
    rotate_secret(tmp_path)
    assert derive_secret(tmp_path, "project") != "old seed"


def test_damaged_secret_is_not_replaced(tmp_path):
    derive_secret(tmp_path, "project")
    (tmp_path / SECRET_FILE).write_text("{")
    with pytest.raises(UserError, match="Restore it"):
        derive_secret(tmp_path, "project")
