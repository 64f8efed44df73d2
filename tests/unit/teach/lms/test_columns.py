"""Assigning a sheet's columns to assignments."""

import pytest

from kernellab.errors import UserError
from kernellab.teach.lms.columns import assign_columns
from kernellab.teach.lms.sheets import read_sheet

MOODLE_TITLES = [f"Assignment: Homework ({kind})" for kind in ("Percentage", "Real", "Letter", "Feedback")]


@pytest.fixture
def assign_titles(tmp_path):
    def assign(titles, assignments, choices):
        (tmp_path / "sheet.csv").write_text(f"Username,{','.join(titles)}\nada\n")
        sheet = read_sheet(tmp_path / "sheet.csv", "term")
        columns = assign_columns(sheet, assignments, assignments, choices)
        return {name: sheet.header[column] for name, column in columns.items()}

    return assign


@pytest.mark.parametrize(
    ("titles", "choices", "expected"),
    [
        (["Project proposal (1)", "Project (2)"], {}, {"project": "Project (2)"}),
        (["Problem Set 1 (1)", "Problem Set 10 (2)"], {}, {"set1": "Problem Set 1 (1)"}),
        (
            ["My project (1)", "My project draft (2)"],
            {},
            {"project": "My project (1)", "project-draft": "My project draft (2)"},
        ),
        (["Homework 1 (1)", "Homework 12 (2)"], {"homework": "homework 1"}, {"homework": "Homework 1 (1)"}),
        (["Set 1 (1)", "Set 1 (2)"], {"set1": "Set 1 (2)"}, {"set1": "Set 1 (2)"}),
        (["Kernels (1)", "Project (2)"], {"set1": "Kernels", "project": ""}, {"set1": "Kernels (1)"}),
        (
            ["Final project (1)", "Project total (2)"],
            {"the total": "Project total"},
            {"project": "Final project (1)", "the total": "Project total (2)"},
        ),
        ([*MOODLE_TITLES, "Assignment: Homework 2 (Real)"], {}, {"homework": "Assignment: Homework (Real)"}),
    ],
)
def test_columns_are_assigned(titles, choices, expected, assign_titles):
    assert assign_titles(titles, ["homework", "set1", "project", "project-draft"], choices) == expected


@pytest.mark.parametrize(
    ("titles", "choices", "message"),
    [
        (
            ["Homework 12 (1)", "Homework 1 (2)"],
            {},
            r'2 columns .* --column "homework=TITLE" from: "Homework 12',
        ),
        (["Kernels (1)"], {"homework": "Quiz"}, r'no columns for Quiz. Choose .* "Kernels \(1\)"'),
        (["Homework set 1 (1)"], {}, "fits both homework and set1"),
    ],
)
def test_ambiguous_column_is_rejected_with_a_remedy(titles, choices, message, assign_titles):
    with pytest.raises(UserError, match=message):
        assign_titles(titles, ["homework", "set1"], choices)
