"""Problem set 2, on lessons 3 and 4: clipped spectra, and the RBF kernel as its bandwidth grows."""

from collections.abc import Callable, Sequence
from decimal import Decimal, localcontext
from fractions import Fraction
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from kernellab.checks import Case, Dice, Drawn, FunctionTask, OwnNumbersTask, Task
from kernellab.checks.coercion import to_array
from kernellab.checks.functions import Symptom, Trial
from kernellab.checks.properties import make_points, make_property_tasks
from kernellab.checks.rbf import GramFunction, make_formula_mistakes
from kernellab.checks.verdict import Wrong


def _table(dice: Dice) -> dict[str, Any]:
    """Similarities that pass for every pair of points, and fail for the four together."""
    low = dice.integer(1, 4)
    less, more = sorted(dice.sample(range(3, 9), 2))
    a, b, c = dice.sample([low, low + less, low + more], 3)
    return {"a": a, "b": b, "c": c, "d": low + more + dice.integer(1, less - 1)}


class _Ratio(Fraction):
    """A fraction that is shown as 3/4."""

    def __repr__(self) -> str:
        return str(self)


_SIMILARITIES = [_Ratio(text) for text in ("1/2", "2/3", "3/4", "4/5", "5/6", "6/7", "3/5", "5/7")]


def _rectangle(dice: Dice) -> dict[str, Any]:
    p, q = dice.sample(_SIMILARITIES, 2)
    low = dice.integer(1, 5)
    high = low + 2 * dice.integer(2, 4)
    return {"p": p, "q": q, "y": np.array([high, low, low, high])}


def _triple(dice: Dice) -> dict[str, Any]:
    left, right = dice.sample(range(2, 10), 2)
    middle = dice.choice([-1, 1])
    return {"x": np.array([middle - left, middle, middle + right])}


DRAWN = {
    "table": Drawn("set2/table", _table),
    "rectangle": Drawn("set2/rectangle", _rectangle),
    "triple": Drawn("set2/triple", _triple),
}


def _largest_first(eigenvalues: np.ndarray) -> None:
    steps = np.diff(eigenvalues)
    if steps.max() > 0:
        mistake = "set2-smallest-first" if steps.min() >= 0 else None
        raise Wrong("Look at eigenvalues. List them from the largest to the smallest.", mistake)


def _is_positive(C: np.ndarray) -> None:
    if C <= 0:
        raise Wrong("Look at C. The task says that it is positive.")


def _absolute(K: np.ndarray) -> np.ndarray:
    """The PSD square root of K²."""
    _, singular, rows = np.linalg.svd(K)
    return rows.T @ np.diag(singular) @ rows


def _lowest(K: np.ndarray) -> float:
    return min(float(np.linalg.eigvalsh(K)[0]), 0.0)


def _from_rows(K: np.ndarray) -> np.ndarray:
    return np.sum([max(value, 0) * np.outer(row, row) for value, row in zip(*np.linalg.eigh(K))], axis=0)


def _lowest_removed(K: np.ndarray) -> np.ndarray:
    direction = np.linalg.eigh(K)[1][:, 0]
    return K - _lowest(K) * np.outer(direction, direction)


CLIPPED = FunctionTask(
    cases=list,
    observed="the matrix",
    expected=lambda K: (K + _absolute(K)) / 2,
    rtol=0,
    atol=1e-6,
    mistakes={
        "set2-entries-clipped": lambda K: K.clip(0),
        "set2-eigenvalues-reflected": _absolute,
        "set2-spectrum-shifted": lambda K: K - _lowest(K) * np.eye(len(K)),
        "set2-one-clipped": _lowest_removed,
        "eigenvector-as-row": _from_rows,
    },
)


def _symmetric(n: int, shift: float = 0.0) -> Case:
    return {"K": make_points(n, n) + make_points(n, n).T + shift * np.eye(n)}


_CLIPPED_CASES: dict[str, list[Case]] = {
    "clipped-one": [
        {"K": np.array([[1.0, 3.0], [3.0, 1.0]])},
        {"K": np.array([[2.0, 3.0, -1.0], [3.0, 1.0, 2.0], [-1.0, 2.0, 4.0]])},
    ],
    "clipped-any": [
        {"K": np.array([[2.0, -1.0], [-1.0, 3.0]])},
        {"K": np.array([[-2.0, 1.0], [1.0, -3.0]])},
        {"K": np.array([[0.25]])},
        _symmetric(4, -1.0),
        {"K": 2 * np.eye(5) - 1},
    ],
    "clipped-inputs": [{"K": np.array([[1, 4, 0], [4, 2, 1], [0, 1, 3]])}, _symmetric(3)],
}


def _rbf(X: np.ndarray, Z: np.ndarray, sigma: float) -> np.ndarray:
    return np.exp(-0.5 * cdist(X / sigma, Z / sigma, "sqeuclidean"))


def _spectra(X: np.ndarray, sigmas: np.ndarray) -> np.ndarray:
    """A PSD matrix's singular values are its eigenvalues."""
    return np.linalg.svd([_rbf(X, X, sigma) for sigma in sigmas], compute_uv=False)


def _spectra_of(gram: GramFunction) -> Callable[..., np.ndarray]:
    return lambda X, sigmas: np.flip(np.linalg.eigvalsh([gram(X, X, sigma) for sigma in sigmas]), axis=1)


def _in_any_order(function: Callable[..., Any], X: np.ndarray, sigmas: np.ndarray) -> np.ndarray:
    result = to_array(function(X, sigmas))
    return -np.sort(-result) if result.ndim else result


SPECTRA = FunctionTask(
    cases=list,
    observe=_in_any_order,
    observed="the array, with each row sorted,",
    expected=_spectra,
    rtol=0,
    atol=1e-8,
    mistakes={name: _spectra_of(gram) for name, gram in make_formula_mistakes(_rbf).items()},
)
SPECTRA_IN_ORDER = FunctionTask(
    cases=list,
    observed="the array",
    expected=_spectra,
    rtol=0,
    atol=1e-8,
    mistakes={"set2-smallest-first": lambda X, sigmas: np.fliplr(_spectra(X, sigmas))},
)


def _cloud(n: int, d: int, *sigmas: float) -> Case:
    return {"X": make_points(n, d), "sigmas": np.array(sigmas)}


_SPECTRA_CASES = {
    "spectra-unit": [_cloud(2, 1, 1.0), _cloud(4, 3, 1.0)],
    "spectra-widths": [_cloud(3, 2, 0.6, 3.0), _cloud(4, 1, 2.0, 0.4, 10.0)],
    "spectra-inputs": [_cloud(3, 2, 1.0)],
}


def _to_fifty_digits(x: np.ndarray, v: np.ndarray, sigma: float) -> float:
    """vᵀKv term by term, with enough digits to survive the cancellation."""
    with localcontext(prec=50):
        scaled = [(Decimal(float(at)) / Decimal(sigma), Decimal(float(weight))) for at, weight in zip(x, v)]
        return float(sum(a * b * (-((s - t) ** 2) / 2).exp() for s, a in scaled for t, b in scaled))


def _is_cancelling(trial: Trial) -> bool:
    """Return whether the true value is near the round-off error of a single entry of K."""
    return bool(trial.expected < 1e-12)


def _is_far_from_origin(trial: Trial) -> bool:
    return bool(np.abs(trial.case["x"]).max() > trial.case["sigma"])


def _shows_round_off(trials: Sequence[Trial]) -> bool:
    """Return whether only cancelling cases fail, one with a value that no partial sum of squares has."""
    failed = [trial for trial in trials if not trial.passed]
    return all(_is_cancelling(trial) and isinstance(trial.actual, np.ndarray) for trial in failed) and any(
        not _is_far_from_origin(trial) and np.any((trial.actual <= 0) | (trial.actual > trial.expected))
        for trial in failed
    )


def _shows_truncation(trials: Sequence[Trial]) -> bool:
    """Every feature adds a square, so a series that is too short gives too little, or overflows to NaN."""
    return not _shows_round_off(trials) and all(
        (_is_far_from_origin(trial) or _is_cancelling(trial))
        and isinstance(trial.actual, np.ndarray)
        and not np.any(trial.actual > trial.expected)
        for trial in trials
        if not trial.passed
    )


SQUARED_LENGTH = FunctionTask(
    cases=list,
    expected=_to_fifty_digits,
    rtol=1e-4,
    atol=0,
    mistakes={
        "set2-lost-in-dust": Symptom(_shows_round_off),
        "set2-features-run-out": Symptom(_shows_truncation),
    },
)


def _make_length_case(x: Sequence[float], v: Sequence[float], sigma: float) -> Case:
    return {"x": np.array(x, dtype=float), "v": np.array(v, dtype=float), "sigma": sigma}


_LENGTH_CASES = {
    "length-plain": [
        _make_length_case([0, 1], [1, -1], 1.0),
        _make_length_case([-1, 0.5, 2], [2, 1, -3], 2.5),
        _make_length_case([0, 0.5, 1.2, 2], [1, -2, 0.5, 3], 0.5),
    ],
    "length-wide": [
        _make_length_case([0, 1, 2], [1, -2, 1], 1e4),
        _make_length_case([0, 1, 2, 3], [1, -3, 3, -1], 500.0),
        _make_length_case(range(6), [1, -5, 10, -10, 5, -1], 120.0),
        _make_length_case(
            range(10), (np.poly(np.ones(9)) / 16).tolist(), 17.0
        ),  # cancels every power below 9
    ],
    "length-far": [
        _make_length_case([50, 51], [1, 2], 1.0),
        _make_length_case([1e6, 1e6 + 1, 1e6 + 2], [1, -2, 1], 1e4),
    ],
    "length-inputs": [_make_length_case([0.5, 1, 1.5], [1, 2, -1], 2.0)],
}

TASKS: dict[str, Task] = {
    "table-eigenvalues": OwnNumbersTask(DRAWN["table"], {"eigenvalues": (4,)}, rule=_largest_first),
    "table-clipped": OwnNumbersTask(DRAWN["table"], {"first_row": (4,)}),
    **make_property_tasks(CLIPPED, _CLIPPED_CASES, guard="clipped-inputs"),
    "rectangle-condition": OwnNumbersTask(DRAWN["rectangle"], {"opposite": (), "condition": ()}),
    "rectangle-heights": OwnNumbersTask(DRAWN["rectangle"], {"alpha": (4,)}),
    **make_property_tasks(SPECTRA, _SPECTRA_CASES, guard="spectra-inputs"),
    **make_property_tasks(SPECTRA_IN_ORDER, {"spectra-order": [_cloud(3, 1, 1.0), _cloud(5, 2, 1.0)]}),
    "triple-weights": OwnNumbersTask(DRAWN["triple"], {"v_1": (), "v_3": ()}),
    "triple-limit": OwnNumbersTask(DRAWN["triple"], {"C": ()}, rule=_is_positive),
    **make_property_tasks(SQUARED_LENGTH, _LENGTH_CASES, guard="length-inputs"),
}
