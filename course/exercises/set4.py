"""Problem set 4, on the SVM: each student's numbers, and the checks of the three functions."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from scipy.optimize import linprog
from sklearn.svm import SVC

from kernellab.checks import Case, Dice, Drawn, FunctionTask, OwnNumbersTask, Task, Wrong
from kernellab.checks.properties import make_points, make_property_tasks

SIGNS = (-1, 1)
GRID = np.array(list(product(range(-8, 9), repeat=2)))


def _direction(dice: Dice, sizes: list[tuple[int, int]]) -> np.ndarray:
    return np.array([size * dice.choice(SIGNS) for size in dice.sample(dice.choice(sizes), 2)])


def _draw_soft_margin(dice: Dice) -> dict[str, Any]:
    """Five points: one on the wrong side of the line, three close to it and one far away."""
    close = dice.choice([(-1, 1, 1, 1), (-1, 1, 1, 2), (-1, 1, 2, 2), (-2, 1, 1, 2)])
    w = _direction(dice, [(1, 2), (1, 3), (2, 3), (1, 4), (3, 4)])
    b = dice.integer(1, 3) * dice.choice(SIGNS)
    y = np.array(dice.sample([-1, -1, 1, 1, dice.choice(SIGNS)], 5))
    X: list[list[int]] = []
    for level in y * dice.sample([*close, dice.integer(4, 7)], 5):
        # The grid is wide enough to hold three points on either margin boundary.
        places = [x for x in GRID[GRID @ w + b == level].tolist() if x not in X and any(x)]
        X.append(dice.choice(sorted(places, key=lambda x: abs(x[0]) + abs(x[1]))[:3]))
    return {"X": np.array(X), "y": y, "w": w, "b": b, "C": dice.integer(2, 5)}


def _triangle(dice: Dice) -> dict[str, Any]:
    """A triangle with no side along an axis, whose angles at x2 and x3 are acute and unequal."""
    left, right = dice.sample([1, 2, 3], 2)
    while True:
        along = _direction(dice, [(1, 2), (1, 3), (2, 3)])
        across = np.array([along[1], -along[0]]) * dice.choice([-2, -1, 1, 2])
        apex = np.array([dice.integer(-4, 4), dice.integer(-4, 4)])
        corners = np.array([apex, apex + across - left * along, apex + across + right * along])
        if corners.all() and (corners[1:] - corners[0]).all() and np.abs(corners).max() <= 9:
            return dict(zip(["x1", "x2", "x3"], corners))


def _draw_class_sizes(dice: Dice) -> dict[str, Any]:
    """Two classes, of which the positive one is the smaller."""
    while True:
        few, many = dice.integer(3, 11), dice.integer(7, 19)
        if few + 2 <= many and np.gcd(few, many) == 1:
            return {"n_plus": few, "n_minus": many, "C": dice.choice([0.25, 0.5, 0.75])}


DRAWN = {
    "fines": Drawn("set4/fines", _draw_soft_margin),
    "triangle": Drawn("set4/triangle", _triangle),
    "islands": Drawn("set4/islands", _draw_class_sizes),
}


def _features(K: np.ndarray) -> np.ndarray:
    """Rows whose inner products are K, as in lesson 3."""
    eigenvalues, eigenvectors = np.linalg.eigh(K)
    return eigenvectors * np.sqrt(eigenvalues.clip(0))


def _gram(n: int, seed: int = 0) -> np.ndarray:
    X = make_points(n, 2, seed)
    return (X @ X.T + 1) ** 2


def _gap(alpha: np.ndarray, y: np.ndarray, K: np.ndarray) -> float:
    p, q = (np.average(_features(K)[y == label], axis=0, weights=alpha[y == label]) for label in SIGNS)
    return float(np.linalg.norm(p - q))


def _length(coefficients: np.ndarray, K: np.ndarray) -> float:
    return float(np.linalg.norm(coefficients @ _features(K)))


CLASS_GAP = FunctionTask(
    cases=list,
    expected=_gap,
    observed="the distance",
    atol=1e-6,
    mistakes={
        "set4-gap-squared": lambda alpha, y, K: _gap(alpha, y, K) ** 2,
        "set4-weights-ignored": lambda alpha, y, K: _gap(np.ones(len(y)), y, K),
        "set4-not-an-average": (
            lambda alpha, y, K: _length(alpha * y, K),
            lambda alpha, y, K: _length(alpha * y / alpha.sum(), K),
            lambda alpha, y, K: _length(2 * alpha * y / alpha.sum(), K),
            lambda alpha, y, K: _length(alpha * y / (y[:, None] == y).sum(axis=1), K),
        ),
    },
)


def _weighted(alpha: list[float], y: list[int], K: Any = None) -> Case:
    return {"alpha": np.array(alpha), "y": np.array(y), "K": _gram(len(y)) if K is None else np.array(K)}


_ROUNDED = _weighted([1.0, 1.0], [1, -1], [[0.3, 0.1 + 0.2], [0.1 + 0.2, 0.3]])


def _mention_round_off(function: Any, wrong: Wrong) -> Wrong:
    """That case's K prints as four equal entries, on which nothing would go wrong."""
    verdict = wrong.verdict
    if verdict.comparison and np.array_equal(verdict.comparison.inputs.get("K", ()), _ROUNDED["K"]):
        note = "The entries of K differ by round-off too small to show."
        wrong.verdict = replace(verdict, message=f"{verdict.message} {note}".strip())
    return wrong


_GAP_CASES = {
    "gap-shares": [
        _weighted([1.0, 1.0], [1, -1], [[5.0, 1.0], [1.0, 6.0]]),
        _weighted([0.25, 1.0, 0.75], [1, -1, 1]),
        _weighted([0.1, 0.5, 0.0, 0.9, 0.5], [-1, 1, 1, -1, 1]),
    ],
    "gap-weights": [_weighted([1.0, 2.0, 3.0], [1, -1, 1]), _weighted([0.2, 0.0, 4.0, 0.3], [-1, 1, 1, -1])],
    "gap-touching": [
        _ROUNDED,
        _weighted([1.0, 1.0], [1, -1], [[1.0, 0.9998], [0.9998, 1.0]]),
    ],
    "gap-inputs": [_weighted([2, 1, 3, 1], [1, -1, -1, 1]), _weighted([2.0, 0.5, 3.0], [-1, 1, -1])],
}


def _find_largest_c(K: np.ndarray, y: np.ndarray, intercept: float | None = None) -> float:
    """A linear program in C and b: no functional margin may exceed 1. `intercept` fixes b."""
    rows = np.column_stack([(K * np.outer(y, y)).sum(axis=1), y])
    return float(linprog([-1, 0], rows, np.ones(len(y)), bounds=[(0, None), (intercept, intercept)]).x[0])


def _solve_nearest_on_margin(K: np.ndarray, y: np.ndarray) -> float:
    rows = np.column_stack([(K * np.outer(y, y)).sum(axis=1), y])
    nearest = [min(rows[y == label].tolist()) for label in SIGNS]
    return float(np.linalg.solve(nearest, np.ones(2))[0])


def _if_balanced(find_limit: Callable[[np.ndarray, np.ndarray], float]) -> Callable[..., float]:
    return lambda K, y: 0.0 if sum(y) else find_limit(K, y)


ALL_BOUNDED_LIMIT = FunctionTask(
    cases=list,
    expected=_if_balanced(_find_largest_c),
    observed="the limit",
    rtol=1e-6,
    mistakes={
        "set4-b-taken-as-zero": _if_balanced(lambda K, y: _find_largest_c(K, y, intercept=0)),
        "set4-wrong-end": _if_balanced(_solve_nearest_on_margin),
        "set4-kerbs-one-apart": _if_balanced(lambda K, y: _find_largest_c(K, y) / 2),
        "set4-balance-forgotten": _find_largest_c,
    },
)


def _on_a_line(x: list[float], y: list[int]) -> Case:
    return {"K": np.outer(x, x), "y": np.array(y)}


_PAIR = _on_a_line([-2.0, 2.0], [-1, 1])
_LIMIT_CASES = {
    "limit-mirrored": [_PAIR, _on_a_line([-3.0, -1.0, 1.0, 3.0], [-1, -1, 1, 1])],
    "limit-any": [
        _on_a_line([0.0, 1.0, 3.0, 6.0], [-1, -1, 1, 1]),
        {"K": _gram(6), "y": np.array([1, -1, -1, 1, -1, 1])},
    ],
    "limit-unequal": [
        _PAIR,
        _on_a_line([-1.0, 1.0, 2.0], [-1, 1, 1]),
        _on_a_line([-2.0, -1.0, 3.0], [-1, -1, 1]),
    ],
}


def _refitted(K: np.ndarray, y: np.ndarray, C: float) -> np.ndarray:
    """By linear SVMs on explicit features."""
    features, scores = _features(K), np.zeros(len(y))
    for out, point in enumerate(features):
        line = SVC(kernel="linear", C=C, tol=1e-6).fit(np.delete(features, out, 0), np.delete(y, out))
        scores[out] = line.coef_[0] @ point + line.intercept_[0]
    return scores


def _fitted_once(K: np.ndarray, y: np.ndarray, C: float, own_term: bool = True) -> np.ndarray:
    whole = SVC(kernel="precomputed", C=C).fit(K, y)
    return whole.decision_function(K if own_term else K - np.diag(np.diag(K)))


LEFT_OUT_SCORES = FunctionTask(
    cases=list,
    expected=_refitted,
    observed="a score",
    rtol=0,
    atol=0.02,
    mistakes={
        "set4-not-refitted": (_fitted_once, lambda K, y, C: _fitted_once(K, y, C, own_term=False)),
        "set4-cap-not-passed": lambda K, y, C: _refitted(K, y, 1.0),
        "signs-for-scores": lambda K, y, C: np.sign(_refitted(K, y, C)),
    },
)


def _make_rbf_case(x: list[float], y: list[int], C: float) -> Case:
    return {"K": np.exp(-(np.subtract.outer(x, x) ** 2) / 2), "y": np.array(y), "C": C}


_LEFT_OUT_CASES = {
    "left-out-scores": [_make_rbf_case([0.0, 0.7, 1.6, 2.2, 3.1], [-1, -1, 1, 1, 1], 1.0)],
    "left-out-cap": [_make_rbf_case([0.0, 0.9, 1.5, 2.3, 3.4], [1, 1, -1, 1, -1], 6.0)],
    "left-out-inputs": [_make_rbf_case([0.0, 1.2, 2.0, 3.5], [1, 1, -1, -1], 1.0)],
}

TASKS: dict[str, Task] = {
    "fines-cost": OwnNumbersTask(DRAWN["fines"], {"shortfalls": (5,), "cost": ()}),
    "fines-break-even": OwnNumbersTask(DRAWN["fines"], {"break_even": ()}),
    "triangle-street": OwnNumbersTask(DRAWN["triangle"], {"best_w": (2,), "best_b": ()}),
    "triangle-prices": OwnNumbersTask(DRAWN["triangle"], {"prices": (3,), "p": (2,)}),
    "islands-hard": OwnNumbersTask(DRAWN["islands"], {"hard_prices": (2,), "hard_b": ()}),
    "islands-capped": OwnNumbersTask(DRAWN["islands"], {"capped_prices": (2,), "capped_b": ()}),
    "islands-surface": OwnNumbersTask(DRAWN["islands"], {"surfacing_C": ()}),
    **make_property_tasks(CLASS_GAP, _GAP_CASES, guard="gap-inputs", review=_mention_round_off),
    **make_property_tasks(ALL_BOUNDED_LIMIT, _LIMIT_CASES, guard="limit-unequal"),
    # Watching slows every fit, so only the smallest property is watched.
    **make_property_tasks(LEFT_OUT_SCORES, _LEFT_OUT_CASES),
    "left-out-inputs": make_property_tasks(LEFT_OUT_SCORES, _LEFT_OUT_CASES, "left-out-inputs")[
        "left-out-inputs"
    ],
}
