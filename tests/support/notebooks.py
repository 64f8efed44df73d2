"""A small parsed assignment, and submissions of it, built without nbgrader."""

import json

from kernellab.notebooks.matching import match_cells
from kernellab.notebooks.parser import parse_notebook
from kernellab.notebooks.submission import read_notebook

SOLUTION = "def double(x):\n    return 2 * x"


def make_cell(source, cell_type="code", grade_id=None, **nbgrader):
    metadata = {"nbgrader": {"grade_id": grade_id, **nbgrader}} if grade_id else {}
    return {"cell_type": cell_type, "source": source, "metadata": metadata}


CELLS = {
    "intro": make_cell("## Doubling\nWrite a function that doubles any number given to it.", "markdown"),
    "given": make_cell("scale = 10"),
    "double": make_cell("def double(x):\n    raise NotImplementedError()", "code", "double", solution=True),
    "values": make_cell("low = ...\nhigh = ...", "code", "values", solution=True),
    "test": make_cell("assert double(low) == high", "code", "test", grade=True, points=1),
    "question": make_cell("## Reasons\nExplain why doubling keeps the sign.", "markdown"),
    "why": make_cell("YOUR ANSWER HERE", "markdown", "why", solution=True, grade=True, points=2),
}
CELLS = {cell_id: cell | {"id": cell_id} for cell_id, cell in CELLS.items()}
RELEASE = {"cells": list(CELLS.values())}
NOTEBOOK = parse_notebook(
    "quiz", RELEASE, RELEASE, {"double": SOLUTION, "values": "step = 1\nlow, high = 1, 2"}
)


def edit_cells(**sources):
    """Return the released cells, with `sources` replacing theirs by cell id."""
    return [cell | {"source": sources.get(cell_id, cell["source"])} for cell_id, cell in CELLS.items()]


def serialize_cells(cells):
    return json.dumps({"cells": cells}).encode()


def match_submission(cells, file="quiz.ipynb"):
    return match_cells(NOTEBOOK, read_notebook(file, serialize_cells(cells)))
