import tomllib
from datetime import datetime

import pytest

from kernellab.errors import UserError
from kernellab.teach.gradebook.grade import Lateness
from kernellab.teach.gradebook.policy import Policy, parse_policy
from kernellab.teach.gradebook.term import compute_percentage, drop_lowest
from kernellab.teach.gradebook.times import SECONDS_PER_DAY, find_timezone


def parse_toml(text):
    return parse_policy(tomllib.loads(text), ["set1"], find_timezone("Europe/Berlin"))


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("2027-02-05", {"default": datetime(2027, 2, 5, 22, 59, 59)}),
        ("2027-07-05 12:00:00", {"default": datetime(2027, 7, 5, 10)}),
        ('"2027-02-05 12:00"', {"default": datetime(2027, 2, 5, 11)}),
        ("2027-02-05T12:00:00-05:00", {"default": datetime(2027, 2, 5, 17)}),
        ('{ " Lab  B" = 2027-02-05 12:00:00 }', {"lab b": datetime(2027, 2, 5, 11)}),
    ],
)
def test_due_dates_are_converted_to_utc(value, expected):
    assert parse_toml(f'[[assignments]]\nname = "set1"\ndue = {value}').due_dates == {"set1": expected}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("policy = 3", "must be a table"),
        ("[policy]\nslipdays = 1", "has slipdays"),
        ("[policy]\nslip_days = 1.5", "slip_days must be a whole number"),
        ("[policy]\ndrop_lowest = true", "drop_lowest must be"),
        ("[policy]\nlate_percent_per_day = nan", "from 0 to 100"),
        ('[policy]\nlate_percent_per_day = "10%"', "must be a number"),
        ('[policy]\ndrop_among = "set1"', "must be a list"),
        ('[policy]\ndrop_among = ["set 1"]', "'set 1', which is not an assignment"),
        ('[[assignments]]\nname = "set1"\ndue = "05/02/2027"', "due date of set1"),
        ('[[assignments]]\nname = "set1"\ndue = 23:59:00', "due date of set1"),
    ],
)
def test_an_invalid_policy_is_refused_with_its_key(text, message):
    with pytest.raises(UserError, match=message):
        parse_toml(text)


@pytest.mark.parametrize(
    ("fractions", "policy", "expected"),
    [
        ([0, 1, 1], Policy(), {"a": 1, "b": 2, "c": 5}),
        ([0, 1, 1], Policy(drop_lowest=1), {"b": 16 / 7, "c": 40 / 7}),
        ([1, 0.9, 0], Policy(drop_lowest=1, drop_among=["a", "b"]), {"a": 3, "c": 5}),
        ([0, 0, 1], Policy(drop_lowest=1), {"a": 8 / 6, "c": 40 / 6}),
        ([0.1, 0.3, 0.2], Policy(drop_lowest=9), {"b": 8}),
        ([0, 1, 1], Policy(drop_lowest=1, drop_among=["excused"]), {"a": 1, "b": 2, "c": 5}),
    ],
)
def test_dropped_weight_stays_among_the_droppable_assignments(fractions, policy, expected):
    assert drop_lowest({"a": 1, "b": 2, "c": 5}, dict(zip("abc", fractions)), policy) == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    ("days_late", "slip_days", "expected"),
    [((2, 2), (0, 0), (2, 2)), ((2, 2), (3, 3), (0, 0)), ((2, 2), (0, 1), (1, 2)), ((1, 9), (2, 2), (0, 7))],
)
def test_slip_days_bound_the_penalized_time(days_late, slip_days, expected):
    lateness = Lateness(seconds=tuple(days * SECONDS_PER_DAY for days in days_late), slip_days=slip_days)
    assert lateness.penalized_seconds == tuple(days * SECONDS_PER_DAY for days in expected)


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([89, 93, 96, 93, 73, 97], "87.68"),
        ([89, 58, 77, 73, 53, 94], "71.82"),
        ([97, 81, 95, 92, 74, 98], "87.43"),
    ],
)
def test_a_total_half_way_between_two_decimals_is_rounded_as_0_3_0_exported_it(scores, expected):
    weights = dict(zip("abcdef", [12.5, 12.5, 12.5, 12.5, 30, 20]))
    fractions = {name: score / 100 for name, score in zip(weights, scores)}
    assert f"{compute_percentage(weights, fractions):.2f}" == expected
