"""A matplotlib backend that closes figures when they are shown, as a notebook's does."""

from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg as FigureCanvas

from kernellab.sandbox.shell import get_shell

__all__ = ["FigureCanvas", "show"]


def show(*_: Any, **__: Any) -> None:
    get_shell().close_figures()
