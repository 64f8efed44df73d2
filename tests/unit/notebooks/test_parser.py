"""Parsing a notebook's roles, names, limits and settings."""

import math

import pytest

from kernellab.errors import UserError
from kernellab.notebooks.metadata import Role
from kernellab.notebooks.parser import parse_notebook
from tests.support.notebooks import NOTEBOOK, make_cell

REQUIRE_TEST = "from kernellab.notebook import require as expect\nexpect(f'a/{name}', f)"


def parse_test_cell(source, settings):
    cell = make_cell(source, "code", "test", grade=True, points=1)
    notebook = {"cells": [cell], "metadata": {"kernellab": settings}}
    return parse_notebook("quiz", notebook, notebook, {})


def test_roles_names_and_milestones():
    assert [(cell.role, sorted(cell.names), cell.milestone) for cell in NOTEBOOK.cells] == [
        (Role.PROSE, [], "Doubling"),
        (Role.GIVEN, [], "Doubling"),
        (Role.CODE, ["double"], "Doubling"),
        (Role.CODE, ["high", "low", "step"], "Doubling"),
        (Role.TEST, ["double", "high", "low"], "Doubling"),
        (Role.PROSE, [], "Reasons"),
        (Role.WRITTEN, [], "Reasons"),
    ]
    assert NOTEBOOK.functions == {"double"}


@pytest.mark.parametrize(
    ("source", "settings", "is_isolated", "wall_seconds"),
    [
        ("assert f()", {}, False, 30),
        ("require('a/b', f)", {}, False, 30),  # not imported from kernellab
        (REQUIRE_TEST, {}, True, 40),
        (REQUIRE_TEST, {"tests_beside_student": True}, False, 40),
        ("assert f()", {"tests_beside_student": False}, True, 30),
        (REQUIRE_TEST, {"handed_out": {"timeout": 5}}, True, 5),
        ("assert f()", {"handed_out": {"timeout": -1}}, False, math.inf),
        ("assert f()", {"seconds": 2, "handed_out": {"timeout": 5}}, False, 8),
    ],
)
def test_isolation_and_time_limit(source, settings, is_isolated, wall_seconds):
    notebook = parse_test_cell(source, settings)
    assert (notebook.cells[0].is_isolated, notebook.limits.wall_seconds) == (is_isolated, wall_seconds)


@pytest.mark.parametrize("settings", [{"seconds": 0}, {"memory_mb": "1"}, {"second": 1}])
def test_an_invalid_setting_is_named(settings):
    with pytest.raises(UserError, match=f"sets {next(iter(settings))} to"):
        parse_test_cell("", settings)
