"""Test which loops the detector reports as infinite."""

import linecache
import sys
from textwrap import indent

import pytest

from kernellab.kernel.loop_detection import find_looping_frame


class StopLoop(Exception):
    pass


def is_reported(body, condition="left < size"):
    """Return whether the detector reports a loop with `condition` and `body`, in its first iteration."""
    source = f"def f(left, size, items):\n    while {condition}:\n        sample()\n{indent(body, ' ' * 8)}\n"
    linecache.cache["<loop>"] = len(source), None, source.splitlines(keepends=True), "<loop>"

    def sample():
        raise StopLoop(find_looping_frame(sys._getframe(1), namespace) is not None)

    exec(compile(source, "<loop>", "exec"), namespace := {"sample": sample})
    with pytest.raises(StopLoop) as stop:
        namespace["f"](0, 3, [1])
    return stop.value.args[0]


@pytest.mark.parametrize(
    "body",
    [
        "left += 1",
        "left, other = 1, 2",
        "print(left := left + 1)",
        "for left in items: pass",
        "del left",
        "match items:\n    case (left, _): pass",
        "match items:\n    case [1] as left: pass",
        "match items:\n    case [_, *left]: pass",
        "match items:\n    case {1: _, **left}: pass",
        "match items:\n    case complex(real=left): pass",
        "from math import inf as left",
        "from limits import left",
        "import left.module",
        "def left(): pass",
        "class left: pass",
        "type left = int",
        "try: pass\nexcept ValueError as left: pass",
        "with items as left: pass",
        "if items: break",
        "if items: return",
        "def step():\n    nonlocal left",
    ],
)
def test_loop_that_can_end_is_not_reported(body):
    assert not is_reported(body)


@pytest.mark.parametrize(
    ("condition", "body", "expected"),
    [
        ("left < size", "other = left + 1", True),
        ("abs(left - size) > 1", "match items:\n    case (other, _): pass", True),
        ("True", "pass", True),
        ("items", "items.pop()", False),
        ("len(items)", "items.pop()", False),
    ],
)
def test_loop_is_reported_only_if_its_condition_is_constant(condition, body, expected):
    assert is_reported(body, condition) == expected
