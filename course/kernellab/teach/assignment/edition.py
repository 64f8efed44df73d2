"""Serialize a preprocessed notebook for release/."""

from copy import deepcopy

import nbformat
from nbformat import NotebookNode

from kernellab.notebooks.exercise_cells import find_checked_exercises
from kernellab.student.merging import hash_cell

TALLY_SOURCE = "from kernellab.kernel.tally import tally\n\ntally()"


def serialize_release_notebook(notebook: NotebookNode) -> str:
    """Return `notebook` as JSON, with a tally cell if it is a lesson, and with a digest of each cell.

    `update` uses the digests to detect a student's edits.
    """
    notebook = deepcopy(notebook)
    code_cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    if any(find_checked_exercises(cell.source) for cell in code_cells):
        notebook.cells.append(nbformat.v4.new_code_cell(TALLY_SOURCE, id="tally"))
        for cell in code_cells:
            cell.metadata.deletable = False
    if all("id" in cell for cell in notebook.cells):
        digests = {cell.id: hash_cell(cell) for cell in notebook.cells}
        notebook.metadata.kernellab = {**notebook.metadata.get("kernellab", {}), "edition": digests}
    return nbformat.writes(notebook) + "\n"
