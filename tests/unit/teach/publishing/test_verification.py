"""`build` verifies what the notebooks state. Each case makes one edit to the course that `init` writes."""

import pytest

from kernellab.errors import UserError
from kernellab.teach.assignment.course import Course
from kernellab.teach.publishing.scaffolding import create_course_directory
from kernellab.teach.publishing.verification import verify_course

NOTEBOOK, CHECKS, MISTAKES = (
    "source/homework/homework.ipynb",
    "course/exercises/spread.py",
    "course/mistakes/spread.toml",
)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (NOTEBOOK, "spread/variance", "spread/varience", 'Did you mean "spread/variance"'),
        (NOTEBOOK, "spread/sample", "spread/simple", 'no variant "spread/simple"'),
        (NOTEBOOK, "median-for-mean", "median-for-maen", 'the mistake "median-for-maen"'),
        (CHECKS, "divided-by-n", "divided-by-m", 'the mistake "divided-by-m"'),
        (CHECKS, "DRAWN = ", "_ = lambda: Wrong('', 'typo')\nDRAWN = ", 'the mistake "typo"'),
        (MISTAKES, "title = ", 'section = "A"\ntitle = ', "which course.toml does not list"),
        (
            MISTAKES,
            "title = ",
            'section = "A"\nnotebook = "homework"\ntitle = ',
            "which is not in homework.ipynb",
        ),
        (NOTEBOOK, "two problems", "three problems", "says three problems, but it has 2"),
        (NOTEBOOK, "for 10 points", "for 100 points", "says 100 points, but its cells have 10"),
        (NOTEBOOK, "(4 points)", "(5 points)", "says 5 points, but has 4"),
        (NOTEBOOK, "by hand.", "[by hand](gone.ipynb).", "gone.ipynb, which does not exist"),
        (NOTEBOOK, "by hand.", "[by hand](homework.ipynb#Gone).", "#Gone, which is no heading"),
        (NOTEBOOK, "by hand.", "as in lesson 2.", "mentions lesson 2, which course.toml does not list"),
        ("course.toml", "weight = 100", "skip_problems = [7]", "whose problems are: 1, 2"),
    ],
)
def test_false_statement_is_reported(tmp_path, file, old, new, message):
    create_course_directory(tmp_path)
    with (tmp_path / "course.toml").open("a") as outline:
        outline.write('[[lessons]]\nname = "01_first"\ntitle = "First"\n')
    (tmp_path / file).write_text((tmp_path / file).read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(UserError, match=message):
        verify_course(Course.from_directory(tmp_path), ["homework"])


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "course.toml").write_text("# mine")
    with pytest.raises(UserError, match=r"course\.toml exists"):
        create_course_directory(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["# mine"]
