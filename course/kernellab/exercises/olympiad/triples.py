"""Functions of a Gram matrix that ask about every three points. The checks visit them one by one."""

import tracemalloc
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np

from kernellab.checks import Case, Symptom, Task, Trial, Wrong, scaling
from kernellab.checks.features import compute_inner_products
from kernellab.checks.instrumentation import InstrumentedFunction
from kernellab.exercises.olympiad.loops import LoopFreeTask

# An array with an entry for each triple is 120 times the size of this K, far beyond the allowance.
MANY_POINTS = 120
COPIES_ALLOWED = 30


def _gram(n: int, features: int) -> np.ndarray:
    return compute_inner_products(np.random.default_rng(n).integers(-2, 4, (n, features)).astype(float))


def _cases() -> list[Case]:
    """The second has points on the surface of a ball: the corners of a square, round its centre."""
    triangle = np.array([[1.0, 0], [2, 1], [5, 0]])
    square = np.array([[1.0, 0], [3, 0], [3, 2], [1, 2], [2, 1]])
    return [
        {"K": K}
        for K in (compute_inner_products(triangle), compute_inner_products(square), _gram(7, 4), _gram(10, 3))
    ]


def _peak_memory(function: Callable[..., Any], K: np.ndarray) -> int:
    """The most bytes that one call holds at a time."""
    was_tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    try:
        tracemalloc.reset_peak()
        before, _ = tracemalloc.get_traced_memory()
        InstrumentedFunction(function)(K)
        return tracemalloc.get_traced_memory()[1] - before
    finally:
        if not was_tracing:
            tracemalloc.stop()


@dataclass(frozen=True)
class SmallArraysTask(LoopFreeTask):
    """A loop-free function of K that may hold only a few arrays of K's size."""

    def examine(self, *answers: Any) -> str:
        remark = super().examine(*answers)
        K = _gram(MANY_POINTS, 3)
        if _peak_memory(answers[0], K) > COPIES_ALLOWED * K.nbytes:
            raise Wrong("Your values are right; only the rule is broken.", "triples-listed")
        return remark


def _depths(K: np.ndarray, reach: float = 0.25) -> np.ndarray:
    """Entry (i, j, p) is positive if point p is inside the ball round the midpoint of i and j.

    The squared radius is `reach` times the squared distance from i to j. A vector is held as its weights
    on the points, which are halves at worst, so the arithmetic is exact.
    """
    n = len(K)
    unit, depths = np.eye(n), np.empty((n, n, n))
    for i, j, p in product(range(n), repeat=3):
        across, out = unit[i] - unit[j], unit[p] - (unit[i] + unit[j]) / 2
        depths[i, j, p] = reach * (across @ K @ across) - out @ K @ out
    return depths


def _inside(K: np.ndarray, reach: float = 0.25, axis: int = 2) -> np.ndarray:
    return (_depths(K, reach) > 0).sum(axis=axis)


def _surface_counted(trials: Sequence[Trial]) -> bool:
    """Whether points on the surface explain every excess. Round-off lets in only some of them."""
    return all(
        isinstance(trial.actual, np.ndarray)
        and trial.actual.shape == trial.expected.shape
        and (trial.expected <= trial.actual).all()
        and (trial.actual <= (_depths(trial.case["K"]) >= 0).sum(axis=2)).all()
        for trial in trials
    )


def _squared_areas(K: np.ndarray) -> float:
    sides = np.array([[-1, 1, 0], [-1, 0, 1]])
    triangles = (K[np.ix_(corners, corners)] for corners in combinations(range(len(K)), 3))
    return sum(np.linalg.det(sides @ triangle @ sides.T) for triangle in triangles) / 4


def _areas_from_origin(K: np.ndarray) -> float:
    return sum(np.linalg.det(K[np.ix_(pair, pair)]) for pair in combinations(range(len(K)), 2)) / 4


TASKS: dict[str, Task] = {
    "between": LoopFreeTask(
        nearby=scaling(K=4),
        cases=_cases,
        expected=_inside,
        mistakes={
            "surface-counted": Symptom(_surface_counted),
            "angle-at-an-end": (lambda K: _inside(K, axis=0), lambda K: _inside(K, axis=0).T),
            "ball-too-large": (lambda K: _inside(K, reach=0.5), lambda K: _inside(K, reach=1)),
        },
    ),
    "triangles": SmallArraysTask(
        cases=_cases,
        expected=_squared_areas,
        mistakes={
            "origin-not-moved": lambda K: len(K) * _areas_from_origin(K),
            "triangles-counted-repeatedly": (
                lambda K: 6 * _squared_areas(K),
                lambda K: 3 * _squared_areas(K),
            ),
            "parallelogram-for-triangle": lambda K: 4 * _squared_areas(K),
        },
    ),
}
