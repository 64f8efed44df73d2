"""Extracting code and written answers from a submission, and the notes on each repair."""

import pytest

from kernellab.notebooks.normalization import MISPLACED_ANSWER_PREFIX, normalize_submission
from tests.support.notebooks import CELLS, SOLUTION, edit_cells, make_cell, match_submission

COLAB_BADGE = (
    '<a href="https://colab.research.google.com/github/ada/course/blob/main/quiz.ipynb" target="_parent">'
    '<img src="https://colab.research.google.com/assets/colab-badge.svg" alt="Open In Colab"/></a>'
)
KAGGLE_BADGE = (
    '<a href="https://www.kaggle.com/code/ada/quiz?scriptVersionId=1" target="_blank">'
    '<img align="left" alt="Kaggle" src="https://kaggle.com/static/images/open-in-kaggle.svg"></a>'
)
MARKDOWN_BADGE = "[![Open In Colab](https://colab.research.google.com/assets/colab-badge.svg)](https://a.b/c)"
LONG_TEXT = "Doubling multiplies by a positive number, and a positive factor never changes any sign."
INLINE_IMAGE = f"![double](data:image/png;base64,{'low+' * 150_000})"


def insert_cell(position, cell, **sources):
    cells = edit_cells(**sources)
    return [*cells[:position], cell, *cells[position:]]


@pytest.mark.parametrize(
    ("cells", "expected_sources", "expected_note"),
    [
        (edit_cells(), [], "nothing in the notebook has been changed"),
        (
            insert_cell(3, make_cell("    return 2 * x"), double="def double(x):"),
            [SOLUTION],
            "joined 2 cells",
        ),
        (insert_cell(1, make_cell(f"```python\n{SOLUTION}\n```", "markdown")), [SOLUTION], "saved as text"),
        (insert_cell(7, make_cell(SOLUTION)), [SOLUTION], "found the answer to double"),
        (edit_cells(test="import math\nassert True"), ["import math"], "edited, so the original was used"),
        (edit_cells(double="def double(x)"), ["def double(x)"], "has a syntax error"),
        (insert_cell(5, CELLS["test"]), [], "found more than once"),
        (edit_cells()[::-1], [], "out of order"),
    ],
)
def test_code_is_repaired_with_a_note(cells, expected_sources, expected_note):
    submission = normalize_submission(match_submission(cells))
    assert [cell.source.strip() for cell in submission.edited_cells] == expected_sources
    assert any(expected_note in note for note in submission.notes)


@pytest.mark.parametrize(
    ("answers", "extra_source", "is_noted"),
    [
        ({"double": SOLUTION}, "def double(x):\n    return x", False),
        ({"values": "low, high = 1, 2"}, "low = 5", False),
        ({"values": "low, high = 1, 2"}, "for step in range(3): print(step)", False),
        ({}, "step = 3", False),
        ({}, "low = 1", True),
        ({"values": "low = 1\nhigh = ..."}, "high = 2", True),
        ({"double": "def double(x):\n    y = x\n    raise NotImplementedError()"}, SOLUTION, True),
    ],
)
@pytest.mark.parametrize("position", [1, 7])
def test_an_extra_cell_is_noted_only_if_it_has_a_missing_answer(answers, extra_source, is_noted, position):
    submission = normalize_submission(
        match_submission(insert_cell(position, make_cell(extra_source), **answers))
    )
    assert any("found the answer" in note for note in submission.notes) == is_noted


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        pytest.param(edit_cells(), "", id="blank"),
        pytest.param(edit_cells(why="YOUR ANSWER HERE\nBecause."), "Because.", id="below the placeholder"),
        pytest.param(insert_cell(7, make_cell("Because.", "markdown")), "Because.", id="in a new cell"),
        pytest.param(edit_cells(question=CELLS["question"]["source"] + " So."), "So.", id="in the question"),
        pytest.param(insert_cell(7, make_cell(LONG_TEXT)), LONG_TEXT, id="in a code cell"),
        pytest.param(
            insert_cell(0, make_cell(LONG_TEXT, "markdown")),
            MISPLACED_ANSWER_PREFIX + LONG_TEXT,
            id="elsewhere",
        ),
        pytest.param(insert_cell(0, make_cell("Ada", "markdown")), "", id="a name"),
        pytest.param(insert_cell(7, make_cell(INLINE_IMAGE, "markdown")), INLINE_IMAGE, id="inline image"),
    ],
)
def test_written_answer(cells, expected):
    assert normalize_submission(match_submission(cells)).written_answers == {"why": expected}


@pytest.mark.parametrize(
    "badge", [COLAB_BADGE, KAGGLE_BADGE, MARKDOWN_BADGE, f"{COLAB_BADGE}\n{KAGGLE_BADGE}\n"]
)
def test_a_badge_cell_is_not_an_answer_unless_it_has_text(badge):
    for text in ("", LONG_TEXT):
        submission = normalize_submission(
            match_submission(insert_cell(0, make_cell(badge + text, "markdown")))
        )
        assert bool(submission.written_answers["why"]) == bool(text)
