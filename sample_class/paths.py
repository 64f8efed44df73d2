"""The paths of the course's notebooks, and functions that read them."""

import re
from pathlib import Path

import nbformat

ROOT = Path(__file__).parent.parent
LESSONS = sorted(ROOT.glob("source/lessons/*.ipynb"))
TEACHING = LESSONS + sorted(ROOT.glob("source/extras/*.ipynb"))
HOMEWORK = ROOT / "source/homework/homework.ipynb"
SETS = sorted({*ROOT.glob("source/*/*.ipynb")} - {*TEACHING, HOMEWORK})  # the other graded notebooks


def load_notebook(path):
    return nbformat.read(path, as_version=4)


def get_release_path(path):
    return ROOT / "release" / path.relative_to(ROOT / "source")


def get_tagged_cells(notebook, tag):
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


def find_check_cells(notebook):
    """Return the index of each check cell in `notebook`, by exercise id."""
    matches = (re.match(r'check\("([^"]+)"', cell.source) for cell in notebook.cells)
    return {match[1]: index for index, match in enumerate(matches) if match}


def get_output_text(cell):
    outputs = cell.get("outputs", [])
    return "\n".join(output.get("text") or output.get("data", {}).get("text/plain", "") for output in outputs)
