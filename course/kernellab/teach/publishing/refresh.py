"""Execute a source notebook and store its outputs."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from kernellab.errors import UserError
from kernellab.student.saving import drop_widget_views


def refresh_notebook(path: Path) -> None:
    """Execute the notebook at `path` in place. Raises `UserError`, and writes nothing, if a cell fails."""
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(
        notebook,
        kernel_name="python3",
        resources={"metadata": {"path": path.parent}},
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        force_raise_errors=True,
    )
    try:
        client.execute()
    except CellExecutionError as error:
        raise UserError(
            f"{path.name} stopped at code cell {client.code_cells_executed} with {error.ename}: "
            f"{error.evalue}. Fix that cell and refresh again; the file is unchanged."
        ) from None
    drop_widget_views(notebook)
    notebook.metadata.language_info = {"name": "python"}
    nbformat.write(notebook, path)
