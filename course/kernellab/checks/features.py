"""Observe a feature map by its inner products, which are invariant under reordering and rotation."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from kernellab.checks.coercion import numbers


def compute_feature_rows(
    phi: Callable[..., Any], points: Iterable[Any], *args: Any, length: int = 0
) -> np.ndarray:
    """Return the matrix whose rows are `phi(point, *args)`, or raise `Wrong` if their lengths differ.

    Args:
        phi: The student's feature map.
        points: The inputs, one for each row.
        args: Further arguments of `phi`.
        length: The required number of features, or 0 for any number.
    """
    rows: list[np.ndarray] = []
    for point in points:
        row_length = len(rows[0]) if rows else length or None
        rows.append(numbers(np.atleast_1d(numbers(phi(point, *args))), (row_length,)))
    return np.array(rows)


def compute_inner_products(features: np.ndarray) -> np.ndarray:
    """Return the Gram matrix of the rows of `features`."""
    return features @ features.T
