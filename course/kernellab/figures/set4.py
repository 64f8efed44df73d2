"""The figure for problem set 4."""

from collections.abc import Mapping, Sequence

import numpy as np

from kernellab.figures.canvas import BLUE, GREEN, ORANGE, Picture, legend_outside, panels

CURVES = (
    ("training error", BLUE, "o", ":"),
    ("leave-one-out error", ORANGE, "^", "-"),
    ("support vectors", GREEN, "s", "--"),
)


def fractions_by_gamma(gammas: Sequence[float], results: Mapping[str, Sequence[Sequence[float]]]) -> Picture:
    """A panel for each titled result, which has a row for each γ and a column for each of `CURVES`."""
    figure, axes = panels(
        "Training error, leave-one-out error and the fraction of support vectors against γ, "
        "with a panel for each data set.",
        len(results),
        sharey=True,
        squeeze=False,
    )
    for ax, (title, rows) in zip(axes[0], results.items()):
        for values, (label, colour, marker, dashes) in zip(np.transpose(rows), CURVES):
            # Hollow markers stay visible where two curves coincide.
            ax.semilogx(gammas, values, dashes, color=colour, marker=marker, fillstyle="none", label=label)
        ax.set(title=title, xlabel="γ", ylim=(-0.04, 1.04), yticks=np.linspace(0, 1, 11))
        ax.grid(axis="y", alpha=0.3)
    axes[0, 0].set_ylabel("fraction of the points")
    legend_outside(figure)
    return figure
