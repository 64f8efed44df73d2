"""Which exercise a cell calls, and with which arguments."""

import pytest

from kernellab.notebooks.exercise_cells import find_checked_exercises, find_exercise_calls


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('check("lift/phi", phi)', [("check", "lift/phi", ("phi",))]),
        ("require(\n    'set1/lift',\n    f,\n    quiet=True,\n)", [("require", "set1/lift", ("f",))]),
        ('require("a/b", f(1), g)', [("require", "a/b", (None, "g"))]),
        ('load_checks(topic="rbf")', [("load_checks", "rbf", ())]),
        ('numbers = your_numbers("set1/lift", KEY)', [("your_numbers", "set1/lift", ("KEY",))]),
        ('if x:\n    check("a/1", f)\ncheck("a/2", g)', [("check", "a/1", ("f",)), ("check", "a/2", ("g",))]),
        ('%matplotlib inline\nload_checks("svm")', [("load_checks", "svm", ())]),
        ('%%time\ncheck("a/b", f)', [("check", "a/b", ("f",))]),
        ('kernellab.notebook.require("a/b", f)', [("require", "a/b", ("f",))]),
        ('# check("a/b", f)', []),
        ('"""\ncheck("a/b", f)\n"""', []),
        ('np.require("a/b", f); load().check("a/b")', []),
        ("check(name, f); check()", []),
        ('check("a/b", f', []),
    ],
)
def test_find_exercise_calls(source, expected):
    calls = find_exercise_calls(source)
    assert [(call.function, call.exercise, call.argument_names) for call in calls] == expected


def test_imports_resolve_aliases():
    imports = {"expect": "kernellab.notebook.require", "kl": "kernellab.notebook", "check": "other.check"}
    calls = find_exercise_calls('expect("a/1", f); kl.check("b/2", f); check("c/3", f)', imports=imports)
    assert [(call.function, call.topic) for call in calls] == [("require", "a"), ("check", "b")]


def test_find_checked_exercises_ignores_other_functions():
    assert find_checked_exercises('load_checks("a")\nrequire("a/1", f)\ncheck("a/2", f)') == ["a/2"]
