"""The server's pre-save hook for notebooks."""

from typing import Any

from kernellab.notebooks.metadata import get_nested

WIDGET_VIEW_MIME_TYPE = "application/vnd.jupyter.widget-view+json"


def drop_widget_views(notebook: Any) -> None:
    """Remove the widget views from the outputs of `notebook`, in place.

    A saved view refers to a kernel that will have stopped. The remaining text output says what to run.
    """
    for cell in get_nested(notebook, list, "cells"):
        for output in get_nested(cell, list, "outputs"):
            get_nested(output, dict, "data").pop(WIDGET_VIEW_MIME_TYPE, None)


def clean_before_save(model: dict[str, Any], **_: Any) -> None:
    """Remove the widget views from the contents `model`, if it is a notebook."""
    if model.get("type") == "notebook":
        drop_widget_views(model.get("content"))
