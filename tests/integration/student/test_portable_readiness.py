"""Test a portable notebook's readiness check in a kernel with Colab's library versions."""

import sys

import nbformat
from nbformat.v4 import new_code_cell

from kernellab.notebooks.metadata import RESTART_HINT
from kernellab.teach.publishing.portable import build_portable_notebook
from tests.support.assignments import make_doubling_cells, make_empty_course, make_release_copy, write_source
from tests.support.portable import PYTHON, run_standalone

ANSWER = "import numpy as np\ndef double(x): return np.row_stack([x, x]).sum() + np.linalg.norm([0])"


def test_name_that_the_graders_numpy_lacks_is_reported(tmp_path):
    course = make_empty_course(tmp_path)
    imports = new_code_cell('from kernellab.notebook import load_checks\nload_checks("lift")', id="imports")
    write_source(course, [imports, *make_doubling_cells()])
    (path := course / "release/quiz/problem.ipynb").parent.mkdir(parents=True)
    nbformat.write(make_release_copy(course, double=ANSWER), path)
    notebook = nbformat.v4.reads(build_portable_notebook(path, "").decode())
    assert next(cell for cell in notebook.cells if cell.id == "imports").source.endswith(RESTART_HINT)
    for cell in notebook.cells:  # the test cell fails in this Python, which is the fallback for Colab's
        cell.metadata.setdefault("tags", []).extend(["raises-exception"] if cell.id == "four" else [])

    run_standalone(notebook, tmp_path, "problem.ipynb")

    summary, *notes = "".join(output.text for output in notebook.cells[-1].outputs).splitlines()
    assert notes[0].startswith("Warning: the grader has NumPy") and "no numpy.row_stack" in notes[0]
    assert not any("Warning" in note or "edited" in note for note in notes[1:])
    assert ("not ready: 0 of 1" if sys.executable == PYTHON else "may not be ready: 1 of 1") in summary
