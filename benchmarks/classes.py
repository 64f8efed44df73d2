"""Build courses of made-up submissions for the grading benchmark."""

import random
import shutil
from pathlib import Path

import nbformat

from kernellab.notebooks.metadata import Role, get_role
from sample_class import bank, damage
from sample_class.courses import FUNCTION_CELL_IDS, get_cell, make_course, submit_notebook
from sample_class.paths import load_notebook
from sample_class.submissions import make_sample_submission
from tests.support.assignments import (
    make_answer_cell,
    make_empty_course,
    make_release_copy,
    make_test_cell,
    write_source,
)

INFINITE_LOOP = "def rbf_gram(X, Z, sigma=1.0):\n    i = 0\n    while i < len(X):\n        i -= 1"


def _make_submission(rng: random.Random, number: int, error_rate: float = 0.25) -> nbformat.NotebookNode:
    notebook = make_sample_submission(rng, error_rate)
    for name in FUNCTION_CELL_IDS[:-1]:
        get_cell(notebook, name).source += f"\n# student {number}"  # so that no two cells are the same text
    return notebook


def make_typical_class(directory: Path, size: int, loop: str = "") -> Path:
    """Create a class of `size` with a quarter of its answers wrong. Three students' `rbf_gram` is `loop`."""
    course, rng = make_course(directory), random.Random(size)
    for number in range(size):
        notebook = _make_submission(rng, number)
        if loop and number % (size // 3) == 4:
            get_cell(notebook, "rbf_gram").source = loop
        submit_notebook(course, f"s{number:04}", notebook)
    return course


def make_half_wrong_class(directory: Path, size: int) -> Path:
    """Create a class of `size` in which every second student has one wrong answer from the bank."""
    course, rng = make_course(directory), random.Random(size)
    wrong_answers = [answer for answer in bank.load_answers("homework") if not answer.right]
    for number in range(size):
        notebook = _make_submission(rng, number, error_rate=0)
        if number % 2:
            answer = rng.choice(wrong_answers)
            get_cell(notebook, answer.exercise).source = f"{answer.code}\n# student {number}"
        submit_notebook(course, f"s{number:04}", notebook)
    return course


def copy_class(course: Path, checkout: Path, directory: Path) -> Path:
    """Create a course in `directory` from the homework of `checkout`, with the answers in `course`."""
    for name in ("source/homework", "release/homework", "course/exercises", "course/mistakes"):
        if (checkout / name).exists():
            shutil.copytree(checkout / name, directory / name)
    for name in ("nbgrader_config.py", "course.toml"):
        shutil.copy(checkout / name, directory)
    notebook = load_notebook(checkout / "release/homework/homework.ipynb")
    for path in course.glob("submitted/*/homework/homework.ipynb"):
        for cell in load_notebook(path).cells:
            if get_role(cell) in (Role.CODE, Role.WRITTEN):
                get_cell(notebook, cell.id).source = cell.source
        submit_notebook(directory, path.parent.parent.name, notebook)
    return directory


def make_damaged_class(directory: Path, size: int) -> Path:
    """Create a class of `size` whose notebooks are hard to grade.

    Of every ten students, two plot, two have damaged their notebooks and two have a cell that fails.
    Of every thirty, two have an infinite loop, one crashes Python and one submits a truncated file.
    """
    course, rng = make_course(directory), random.Random(size)
    for number in range(size):
        notebook = _make_submission(rng, number)
        if scratch_kind := {0: "plot", 1: "plot", 2: "crash", 3: "import"}.get(number % 10):
            damage.insert_scratch_cell(notebook, damage.SCRATCH[scratch_kind], len(notebook.cells))
        if apply_damage := {4: damage.duplicate_answer, 5: damage.insert_stub_below_answer}.get(number % 10):
            apply_damage(notebook)
        if loop := {6: INFINITE_LOOP, 16: INFINITE_LOOP, 26: damage.SCRATCH["dead"]}.get(number % 30):
            get_cell(notebook, "rbf_gram").source = loop
        text = nbformat.v4.writes(notebook).encode()
        submit_notebook(course, f"s{number:04}", text[: len(text) // 2] if number % 30 == 29 else text)
    return course


# For each function: the solution, a wrong answer, and its two tests.
PLAIN_EXERCISES = {
    "mean": ("sum(xs) / len(xs)", "sum(xs) // len(xs)", "mean([1, 2]) == 1.5", "mean([4]) == 4"),
    "evens": ("[x for x in xs if x % 2 == 0]", "xs[::2]", "evens([1, 2, 4]) == [2, 4]", "evens([]) == []"),
    "spread": ("max(xs) - min(xs)", "xs[-1] - xs[0]", "spread([3, 9, 1]) == 8", "spread([2, 5]) == 3"),
    "unique": (
        "list(dict.fromkeys(xs))",
        "sorted(set(xs))",
        "unique([2, 1, 2]) == [2, 1]",
        "unique([1]) == [1]",
    ),
    "pairs": ("list(zip(xs, xs[1:]))", "list(zip(xs, xs))", "pairs([1, 2]) == [(1, 2)]", "pairs([]) == []"),
}


def make_plain_assert_class(directory: Path, size: int) -> Path:
    """Create a class of `size` for an assignment of plain asserts, which does not import kernellab."""
    course, rng, cells = make_empty_course(directory), random.Random(size), []
    for name, (solution, _, *tests) in PLAIN_EXERCISES.items():
        cells.append(make_answer_cell(name, f"def {name}(xs):\n    return {solution}"))
        cells += [make_test_cell(f"{name}-{number}", f"assert {test}") for number, test in enumerate(tests)]
    write_source(course, cells, "homework", "homework")
    notebook = make_release_copy(course, "homework", "homework")
    for number in range(size):
        for name, expressions in PLAIN_EXERCISES.items():
            expression = expressions[rng.random() < 0.25]
            get_cell(notebook, name).source = f"def {name}(xs):  # {number}\n    return {expression}"
        submit_notebook(course, f"s{number:04}", notebook)
    return course
