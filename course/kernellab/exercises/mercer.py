"""Checks for lesson 3."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from kernellab import data
from kernellab.checks import Case, Comparison, FunctionTask, JudgedTask, Symptom, Task, Trial, Wrong, numbers
from kernellab.checks.coercion import to_array
from kernellab.checks.features import compute_inner_products

TOLERANCE = 1e-10
MOST_POINTS = 200


def _judge_by_hand(answer: Any) -> str:
    M = np.array([[3.0, 7.0], [7.0, 3.0]])
    values = np.sort(numbers(answer, (2,)))
    if np.allclose(values, np.linalg.eigvalsh(M)):
        return "Every entry is positive, and still one direction is reversed. We will come back to that."
    if np.allclose(values, M.diagonal()):
        raise Wrong(mistake="diagonal-as-eigenvalues")
    if np.allclose(np.sort(np.abs(values)), np.sort(np.abs(np.linalg.eigvalsh(M)))):
        raise Wrong("Only a sign is wrong. Which of the two eigenvectors comes out reversed?")
    raise Wrong("Multiply the matrix by (1, 1) and by (−1, 1). What multiple of each comes out?")


def _tables_and_lengths() -> list[Case]:
    rng = np.random.default_rng(3)
    cases = [(np.array([[2.0, 1.0], [1.0, 2.0]]), 1)]
    cases += [(rng.normal(size=(3, 3)), 1), (rng.normal(size=(4, 6)), 2), (rng.normal(size=(5, 5)), 5)]
    cases.append((rng.normal(size=(12, 2)), 11))  # keeps eigenvalues that are only round-off
    cases.append((1e-7 * rng.normal(size=(3, 3)), 2))  # last: failing it alone shows a fixed tolerance
    return [{"K": compute_inner_products(features), "D": D} for features, D in cases]


def _best_of_rank(K: np.ndarray, D: int) -> np.ndarray:
    U, s, Vt = np.linalg.svd(K)
    return U[:, :D] * s[:D] @ Vt[:D]


def _observe_features(features: Callable[..., Any], K: np.ndarray, D: int) -> np.ndarray:
    rows = to_array(features(K, D))
    if np.isnan(rows).any() and np.linalg.eigvalsh(K)[0] < 0:
        raise Wrong(mistake="root-of-dust")
    return compute_inner_products(numbers(rows, (len(K), D)))


def _built(build: Callable[[np.ndarray, np.ndarray, int], np.ndarray]) -> Callable[..., np.ndarray]:
    """The inner products of the features that `build` makes from the eigenvalues, eigenvectors and D."""

    def table(K: np.ndarray, D: int) -> np.ndarray:
        mu, V = np.linalg.eigh(K)
        return compute_inner_products(build(mu.clip(0), V, D))

    return table


def _matrices() -> list[Case]:
    rows = [[[2, 1], [1, 2]], [[2, -1], [-1, 2]], [[1, 3], [3, 1]], [[-1, 0], [0, -2]], [[0, 0], [0, 0]]]
    plain = [np.array(matrix, dtype=float) for matrix in rows]
    scaled = [np.diag([1, -1e-15]), np.diag([1, -1e-5]), compute_inner_products(data.six_points())]
    plain += [scale * K for scale in (1, 1e12, 1e-14) for K in scaled]
    return [{"K": K} for K in plain + [np.diag([1, small]) for small in (1e-15, -5e-11, -5e-10)]]


def _margin(K: np.ndarray) -> float:
    """The smallest eigenvalue, as a fraction of the largest in size."""
    mu = np.linalg.eigvalsh(K)
    return float(mu[0] / (np.abs(mu).max() or 1))


def _failures(trials: Sequence[Trial]) -> list[np.ndarray]:
    """The matrices that got the wrong truth value, or none if some call gave anything else.

    Those near the limit are left out: they test its value, and say nothing of how it is applied.
    """
    if any(isinstance(t.actual, Wrong) or t.actual.shape or t.actual not in (0, 1) for t in trials):
        return []
    failed = [trial.case["K"] for trial in trials if not trial.passed]
    return [K for K in failed if not 0.1 < -_margin(K) / TOLERANCE < 10]


def _is_ordinary(K: np.ndarray) -> bool:
    return bool(0.1 < np.abs(K).max() < 100)


def _fails_only_at_zero(trials: Sequence[Trial]) -> bool:
    failures = _failures(trials)
    return any(map(_is_ordinary, failures)) and all(abs(_margin(K)) < TOLERANCE for K in failures)


def _rejects_positive(trials: Sequence[Trial]) -> bool:
    """Whether a matrix fails although its computed eigenvalues are all above zero."""
    return any(_margin(K) > 0 for K in _failures(trials))


def _fails_only_when_scaled(trials: Sequence[Trial]) -> bool:
    failures = _failures(trials)
    return bool(failures) and all(K.any() and not _is_ordinary(K) for K in failures)


def _distances(points: Any) -> np.ndarray:
    """Between points of the line, given as a list or as a column."""
    x = numbers(points)
    x = numbers(x[:, 0] if x.shape[1:] == (1,) else x, (None,))
    if not 1 <= len(x) <= MOST_POINTS:
        raise Wrong(f"You gave {len(x)} points; the task allows from 1 to {MOST_POINTS}.")
    return np.abs(np.subtract.outer(x, x))


def _judge_neighbours(points: Any, weights: Any) -> str:
    gaps = _distances(points)
    v = numbers(weights, (len(gaps),))
    direction = v / (np.abs(v).max() or 1)
    # 2.2 − 1.2 is 1 with a pencil and just over 1 on a computer. A witness for either table will do.
    for K in ((gaps <= 1).astype(float), (gaps <= 1 + 1e-12).astype(float)):
        if direction @ K @ direction < -TOLERANCE:
            return f"vᵀKv = {v @ K @ v:.4g}, and no squared norm is negative. The function is not a kernel."
    seen = Comparison({"K": K, "v": v})
    if _margin(K) >= -TOLERANCE:
        raise Wrong("The Gram matrix of these points is PSD, so no v can work. Try other points.", None, seen)
    mistake = None
    if any(np.allclose(v, row) for row in np.linalg.eigh(K)[1]):
        mistake = "eigenvector-as-row"
    elif v.min() >= 0 or v.max() <= 0:
        mistake = "neighbour-weights-one-sign"
    raise Wrong(f"These points can work, but your v gives vᵀKv = {round(v @ K @ v, 8):z.4g}.", mistake, seen)


def _judge_near_miss(points: Any) -> str:
    K = np.exp(-(_distances(points) ** 2.1))
    if _margin(K) < -TOLERANCE:
        return "Any power above 2 can be refuted in this way. The RBF kernel sits right at the edge."
    advice = "Spread them a little." if K.min() > 1 - 1e-6 else "Bring some of them closer together."
    raise Wrong(
        f"The Gram matrix of these points is PSD up to round-off, so they refute nothing. {advice}",
        comparison=Comparison({"its smallest eigenvalue": float(f"{np.linalg.eigvalsh(K)[0]:.2g}")}),
    )


TASKS: dict[str, Task] = {
    "by-hand": JudgedTask(_judge_by_hand),
    "leading-features": FunctionTask(
        cases=_tables_and_lengths,
        observe=_observe_features,
        observed="the Gram matrix of your rows",
        expected=_best_of_rank,
        mistakes={
            "eigenvector-as-row": _built(lambda mu, V, D: V[-D:].T * np.sqrt(mu[-D:])),
            "eigenvalue-unrooted": _built(lambda mu, V, D: V[:, -D:] * mu[-D:]),
            "smallest-eigenvalues-kept": _built(lambda mu, V, D: V[:, :D] * np.sqrt(mu[:D])),
            "absolute-tolerance": Symptom(lambda trials: all(t.passed for t in trials[:-1])),
        },
        atol=1e-22,
        remark="Apart from a centring step, this is kernel PCA.",
    ),
    "tolerance": FunctionTask(
        cases=_matrices,
        expected=lambda K: _margin(K) >= -TOLERANCE,
        mistakes={
            "no-tolerance": Symptom(lambda t: _fails_only_at_zero(t) and not _rejects_positive(t)),
            "limit-above-zero": Symptom(lambda t: _fails_only_at_zero(t) and _rejects_positive(t)),
            "limit-itself-fails": lambda K: K.any() and _margin(K) >= -TOLERANCE,
            "limit-ten-times-wide": lambda K: _margin(K) >= -10 * TOLERANCE,
            "absolute-tolerance": Symptom(_fails_only_when_scaled),
            "verdict-reversed": lambda K: _margin(K) < -TOLERANCE,
            "verdict-for-each": Symptom(
                lambda trials: all(np.shape(t.actual) == (len(t.case["K"]),) for t in trials)
            ),
            "entries-not-eigenvalues": lambda K: (K >= 0).all(),
            "determinant-not-eigenvalues": lambda K: np.linalg.det(K) >= 0,
        },
    ),
    "neighbours": JudgedTask(_judge_neighbours),
    "near-miss": JudgedTask(_judge_near_miss),
}
