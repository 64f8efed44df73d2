"""Test the IPython extension and the checks that use it, in an in-process shell."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from nbformat.v4 import new_code_cell, new_notebook
from traitlets.config import Config

from kernellab.content.registry import find_task
from kernellab.kernel.extension import get_cell_monitor
from kernellab.notebooks.digests import hash_source

IMPORTS = "from kernellab.notebook import check"
HEADER = "def close(u, v):\n    size = max(abs(u), abs(v))\n"
SOLUTION = HEADER + "    return abs(u - v) <= 1e-9 * size"
CHECK = 'check("lift/close", close)'


@pytest.fixture
def run_cell(monkeypatch, tmp_path, capsys):
    """Return a function that executes a cell in a shell with the extension, and returns its output."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setenv("JPY_SESSION_NAME", "lesson.ipynb")
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # the shell replaces it
    shell = InteractiveShell(config=Config(HistoryManager={"enabled": False}), xmode="Minimal")
    shell.kernel = None
    monkeypatch.setattr("kernellab.kernel.extension.get_ipython", lambda: shell)
    get_cell_monitor()

    def run(source, cell_id=None):
        shell.run_cell(source, store_history=True, cell_id=cell_id)
        return capsys.readouterr().out

    run(IMPORTS)
    return run


def save_lesson(**sources):
    """Save a released lesson with `sources` by cell id. The cell `scratch` is the student's own."""
    cells = [new_code_cell(source, id=cell_id) for cell_id, source in sources.items()]
    edition = {cell_id: hash_source(sources[cell_id]) for cell_id in sources.keys() - {"scratch"}}
    nbformat.write(new_notebook(cells=cells, metadata={"kernellab": {"edition": edition}}), "lesson.ipynb")


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (SOLUTION, "✓ Right."),
        (SOLUTION.replace("v):", "v)", 1), "The cell that defines close failed."),
        (HEADER + "    raise NotImplementedError()\n    return True", "Line 3 of the cell with close"),
        ("\n \n" + HEADER + "    return 1 / 0", "on line 5 of its cell"),
        (HEADER + "    print('size is', size)\n    return u == v", "size is"),
        (HEADER + "    while size >= 0:\n        u += 1", "It is in a loop that nothing ends."),
        (HEADER + "    raise KeyboardInterrupt", "when you interrupted it"),
    ],
)
def test_verdict_describes_latest_answer(run_cell, answer, expected):
    run_cell(SOLUTION, "answer")
    run_cell(answer, "answer")
    assert expected in run_cell(CHECK)


def test_timeout_quotes_the_loop(run_cell, monkeypatch):
    monkeypatch.setattr(type(find_task("lift/close")), "seconds", property(lambda _: 0.1))
    run_cell(HEADER + "    while size >= 0:\n        size += 1")
    output = run_cell(CHECK)
    assert "still running after 0.1 seconds" in output
    assert "on line 3 of its cell:\n    while size >= 0:" in output


def test_typed_value_is_reviewed_against_its_source(run_cell):
    run_cell("n = 6^2")
    assert "Type 6**2" in run_cell('check("lift/count", n)')


def test_partly_blank_answer_is_named(run_cell):
    run_cell("w_same = [1, ..., 0, 0]")
    assert "Replace the dots in w_same too" in run_cell('check("lift/same-weights", w_same)')


@pytest.mark.parametrize(
    ("source", "expected"),
    [("\n\nprint(LINE)", "3"), ("\n   print(LINE)", "2"), ("\n\n%%capture --no-stdout\nprint(LINE)", "1")],
)
def test_leading_blank_lines_count(run_cell, source, expected):
    assert run_cell(source.replace("LINE", "__import__('sys')._getframe().f_lineno")).strip() == expected


def test_name_error_names_the_defining_cell(run_cell):
    save_lesson(data="X = [1]", usage="len(X)")
    assert "X comes from the cell that begins `X = [1]`" in run_cell("len(X)")
    run_cell("X = 1 / 0")
    assert "The cell that defines X failed with ZeroDivisionError" in run_cell("len(X)")


@pytest.mark.parametrize(
    ("changes", "source", "expected"),
    [
        ({"source": " "}, "len(X)", "run `kernellab update`"),
        ({"cell_type": "markdown"}, "len(X)", "change its type from Markdown to Code"),
        ({"source": " "}, "len(misspelt)", "is not defined"),
    ],
)
def test_name_error_after_damage_gives_the_remedy(run_cell, changes, source, expected):
    save_lesson(data="X = [1]", usage="len(X)")
    notebook = nbformat.read("lesson.ipynb", 4)
    notebook.cells[0].update(changes)
    Path("lesson.ipynb").write_text(json.dumps(notebook))
    assert expected in run_cell(source).strip().splitlines()[-1]


@pytest.mark.parametrize("is_interactive", [True, False])
def test_slow_cell_notice_needs_an_interactive_session(run_cell, monkeypatch, is_interactive):
    monkeypatch.setattr("kernellab.kernel.slow_cells.NOTICE_DELAY_SECONDS", 0.01)
    get_cell_monitor().shell.kernel = SimpleNamespace(_allow_stdin=is_interactive)
    assert ("Interrupt Kernel" in run_cell("import time\ntime.sleep(0.2)")) == is_interactive


def test_readiness_check_says_when_it_cannot_read_the_notebook(run_cell):
    output = run_cell("from kernellab.student.ready import ready\nready()")
    assert "cannot read its own file" in output and "Save it" not in output


def test_overwriting_a_lesson_variable_is_reported(run_cell):
    save_lesson(data="X = [1]\nunused = 1", scratch="", usage="len(X)")
    run_cell("X = [1]\nunused = 1", "data")
    assert run_cell("unused = 2", "scratch") == ""
    assert "has replaced X, which the lesson uses" in run_cell("X = []", "scratch")


def test_tally_counts_latest_verdicts(run_cell, monkeypatch):
    monkeypatch.setattr("kernellab.kernel.tally.display", lambda markdown: print(markdown.data))
    save_lesson(first=CHECK, second='check("lift/count", count)')
    run_cell(f"{SOLUTION}\n{CHECK}")
    output = run_cell("from kernellab.kernel.tally import tally\ntally()")
    assert output.startswith("**1 of 2 exercises right.** Still to do:\n\n- ○ [lift/count]")


def test_monitor_is_disabled_during_grading(run_cell, monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    assert get_cell_monitor() is None
