"""The figures of problem set 5."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike
from scipy.special import expit

from kernellab.figures.canvas import CLASS_STYLES, GREY, INK, Picture, legend_outside, panels
from kernellab.figures.plane import scatter_classes

CLASS_NAMES = ("benign (−1)", "malignant (+1)")


def plot_columns(X: np.ndarray, y: np.ndarray, names: Sequence[str], columns: Sequence[int]) -> Picture:
    """Plot two `columns` of `X` against each other, and the standard deviation of every column."""
    figure, (plane, deviations) = panels(
        "Left: the training rows in two columns, with the malignant ones at higher values. Right: the "
        "standard deviations of the columns, which span five powers of ten.",
        2,
    )
    scatter_classes(plane, X[:, columns], y, size=16, names=CLASS_NAMES)
    plane.set(xlabel=names[columns[0]], ylabel=names[columns[1]], title="Your training set in two columns")
    deviations.semilogy(X.std(axis=0), "s", color=GREY, markersize=5)
    deviations.set(xlabel="column index", ylabel="standard deviation", title="The scale of each column")
    legend_outside(figure)
    return figure


def plot_grids(
    Cs: Sequence[float],
    gammas: Sequence[float],
    grids: Mapping[str, np.ndarray],
    selected_index: tuple[int, int] | None = None,
) -> Picture:
    """Plot each of `grids`, which has a row for each C and a column for each γ, as an annotated heat map.

    The cell at `selected_index`, a (row, column) pair, is outlined in every heat map.
    """
    label_box = {"facecolor": "white", "edgecolor": "none", "boxstyle": "round,pad=0.2"}
    figure, axes = panels(f"Cross-validated {' and '.join(grids)} for each C and γ.", len(grids))
    for ax, (title, grid) in zip(axes, grids.items()):
        ax.imshow(grid, cmap="Blues", vmin=0.5, vmax=1, origin="lower", aspect="auto")
        for (row, column), value in np.ndenumerate(grid):
            ax.text(column, row, f"{value:.3f}", ha="center", va="center", color=INK, bbox=label_box)
        if selected_index is not None:
            corner = (selected_index[1] - 0.5, selected_index[0] - 0.5)
            ax.add_patch(Rectangle(corner, 1, 1, fill=False, edgecolor="orange", linewidth=3, clip_on=False))
        ax.set_xticks(range(len(gammas)), [f"{gamma:g}" for gamma in gammas])
        ax.set_yticks(range(len(Cs)), [f"{C:g}" for C in Cs])
        ax.set(xlabel="γ", ylabel="C", title=title)
    return figure


def plot_calibration(scores: np.ndarray, y: np.ndarray, parameters: ArrayLike) -> Picture:
    """Plot the sigmoid with `parameters` (a, b), and the malignant fraction in unit-wide bins of `scores`."""
    a, b = np.asarray(parameters)
    figure, ax = panels("The fitted sigmoid against the SVM's score, with the test rows' labels at 0 and 1.")
    grid = np.linspace(scores.min() - 0.2, scores.max() + 0.2, 200)
    ax.plot(grid, expit(a * grid + b), color=INK, label="your sigmoid")
    for label, name, (colour, marker) in zip((-1, 1), CLASS_NAMES, CLASS_STYLES):
        ax.plot(scores[y == label], y[y == label] > 0, marker, color=colour, alpha=0.5, label=name)
    bins = np.round(scores)
    means = [(scores[bins == index].mean(), np.mean(y[bins == index] > 0)) for index in np.unique(bins)]
    ax.plot(*zip(*means), "s", color=INK, markerfacecolor="white", label="malignant fraction in a bin")
    ax.set(xlabel="score f(x)", ylabel="probability of malignant", title="Calibration on the test set")
    ax.legend(loc="center left")
    return figure
