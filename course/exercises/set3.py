"""Problem set 3: interaction kernels, ridge with an intercept, and leaving one point out."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from itertools import combinations, combinations_with_replacement, permutations
from typing import Any

import numpy as np

from kernellab.checks import Case, Dice, Drawn, FunctionTask, JudgedTask, OwnNumbersTask, Task, Wrong
from kernellab.checks.factorizations import count_factorizations
from kernellab.checks.instrumentation import InstrumentedFunction, apply_in_owner_process
from kernellab.checks.properties import make_points, make_property_tasks


def _columns(dice: Dice) -> dict[str, object]:
    # Each column gets a product of its own, and no base kernel comes out as 0 or ±1.
    pairs = dice.sample([(1, 1), (1, 2), (1, 3), (2, 2), (2, 3), (-1, 3), (-2, 2), (-2, 3)], 4)
    x, z = np.array([dice.choice([1, -1]) * np.array(dice.sample(pair, 2)) for pair in pairs]).T
    return {"x": x, "z": z, "D": np.array(dice.sample(range(2, 10), 4))}


def _shops(dice: Dice) -> dict[str, object]:
    s, t = dice.sample(range(2, 5), 2)
    lam = dice.choice([value for value in range(2, 6) if value not in (s, t)])
    x = np.array([*dice.choice([(-3, 1, 2), (-2, -1, 3)]), *dice.choice([(-4, 1, 3), (-3, -1, 4)])])
    # Sales rise with the temperature in both shops, so the slope is never zero.
    y = np.concatenate([sorted(dice.sample(range(1, 10), 3)) for _ in range(2)])
    return {"shop": np.repeat([0, 1], 3), "x": x, "y": y, "s": s, "t": t, "lam": lam}


def _misprint(dice: Dice) -> dict[str, object]:
    """Some PSD matrix gives these two fits, provided that the target moves far enough and that the last two
    coefficients do not move in proportion to themselves."""
    lam, first = dice.integer(2, 3), dice.choice([3, 5])
    step = np.array([first, *dice.sample([-2, -1, 1, 2], 2)])
    sizes = [-4, -2, -1, 1, 2, 4]
    while True:
        alpha = np.array(dice.sample(sizes, 3))
        if alpha[1] * step[2] != alpha[2] * step[1] and (alpha + step).all():
            break
    least = lam * int(step @ step) // first + 1
    rise = dice.choice([value for value in range(least, least + 7) if value % first])
    target = dice.integer(13, 29)
    return {
        "lam": lam,
        "target_before": target,
        "alpha_before": alpha,
        "target_after": target + rise,
        "alpha_after": alpha + step,
    }


DRAWN = {
    "columns": Drawn("set3/columns", _columns),
    "shops": Drawn("set3/shops", _shops),
    "misprint": Drawn("set3/misprint", _misprint),
}


def _from_roots(Ks: np.ndarray, order: int) -> np.ndarray:
    """Vieta's formulas, for one pair of points at a time."""
    return np.apply_along_axis(np.poly, 0, -Ks.astype(float))[order]


def _over(picks: Callable[..., Any], times: Callable[..., Any] = np.multiply) -> Callable[..., np.ndarray]:
    """The sum of one product for each of the `picks`."""

    def total(Ks: np.ndarray, order: int) -> np.ndarray:
        if len(Ks) > 10:
            raise ValueError("too many picks to list")
        return np.sum([reduce(times, pick) for pick in picks(Ks, order)], axis=0) if order else Ks[0] ** 0

    return total


INTERACTIONS = FunctionTask(
    cases=list,
    observed="the matrix",
    expected=_from_roots,
    rtol=1e-6,
    atol=1e-6,
    mistakes={
        "set3-column-repeated": _over(combinations_with_replacement),
        "set3-every-ordering": _over(permutations),
        "matrix-product": _over(combinations, np.matmul),
        "set3-power-of-sum": lambda Ks, order: Ks.sum(axis=0) ** order,
        "set3-empty-product": lambda Ks, order: _from_roots(Ks, order) * (order > 0),
    },
)


def _stack(d: int, n: int, m: int, order: int) -> Case:
    return {"Ks": make_points(d * n, m).reshape(d, n, m), "order": order}


def _primal(K: np.ndarray, y: np.ndarray, lam: float, intercept: bool) -> tuple[np.ndarray, float]:
    """α and b, by least squares on explicit features, with a row for each penalised weight."""
    mu, V = np.linalg.eigh(K)
    n = len(K)
    design = np.column_stack([V * np.sqrt(mu.clip(0)), np.full(n, float(intercept))])
    weights = np.linalg.lstsq(np.vstack([design, np.sqrt(lam) * np.eye(n, n + 1)]), np.append(y, 0 * y))[0]
    return (y - design @ weights) / lam, weights[-1]


def _predicted(
    K: np.ndarray, y: np.ndarray, K_new: np.ndarray, lam: float, intercept: bool = True
) -> np.ndarray:
    coefficients, level = _primal(K, y, lam, intercept)
    return level + K_new @ coefficients


def _centred(K: np.ndarray, y: np.ndarray, K_new: np.ndarray, lam: float) -> np.ndarray:
    return y.mean() + _predicted(K, y - y.mean(), K_new, lam, False)


INTERCEPT_RIDGE = FunctionTask(
    cases=list,
    observed="the prediction",
    expected=_predicted,
    rtol=1e-6,
    atol=1e-6,
    mistakes={
        "set3-mean-for-intercept": _centred,
        "set3-intercept-charged": lambda K, y, K_new, lam: _predicted(K + 1, y, K_new + 1, lam, False),
        "set3-intercept-not-added": lambda K, y, K_new, lam: K_new @ _primal(K, y, lam, True)[0],
        "set3-intercept-not-removed": lambda K, y, K_new, lam: (
            _predicted(K, y, K_new, lam, False) + _primal(K, y, lam, True)[1]
        ),
        "set3-lambda-fixed": lambda K, y, K_new, lam: _predicted(K, y, K_new, 1.0),
    },
)


def _training(n: int, d: int) -> Case:
    return {"K": (make_points(n, d) @ make_points(n, d).T).round(2), "y": make_points(n, 1, 2)[:, 0] + 3}


def _fit_case(n: int, m: int, d: int, lam: float = 1.0, far: bool = False) -> Case:
    K_new = np.zeros((m, n)) if far else (make_points(m, d, 1) @ make_points(n, d).T).round(2)
    return _training(n, d) | {"K_new": K_new, "lam": lam}


def _refitted(K: np.ndarray, y: np.ndarray, lams: np.ndarray, intercept: bool) -> np.ndarray:
    """The slow way: a new fit for every point and every λ."""
    squares = np.empty((len(lams), len(y)))
    for row, i in np.ndindex(squares.shape):
        rest = np.arange(len(y)) != i
        guess = _predicted(K[rest][:, rest], y[rest], K[i, rest], lams[row], intercept)
        squares[row, i] = (y[i] - guess) ** 2
    return squares.mean(axis=1)


def _scaled_alpha(scale: Callable[[np.ndarray, float], Any]) -> Callable[..., np.ndarray]:
    """The errors of one who takes the misses to be α times `scale(K + λI, λ)`."""

    def errors(K: np.ndarray, y: np.ndarray, lams: np.ndarray, intercept: bool) -> np.ndarray:
        misses = [_primal(K, y, lam, intercept)[0] * scale(K + lam * np.eye(len(K)), lam) for lam in lams]
        return np.square(misses).mean(axis=1)

    return errors


LEFT_OUT_ERRORS = FunctionTask(
    cases=list,
    observed="the error",
    expected=_refitted,
    rtol=1e-6,
    atol=1e-6,
    mistakes={
        "set3-training-error": _scaled_alpha(lambda A, lam: lam),
        "set3-diagonal-inverted": _scaled_alpha(lambda A, lam: A.diagonal()),
        "set3-diagonal-without-intercept": _scaled_alpha(lambda A, lam: 1 / np.linalg.inv(A).diagonal()),
        "set3-intercept-ignored": lambda K, y, lams, intercept: _refitted(K, y, lams, False),
        "set3-mean-for-intercept": lambda K, y, lams, intercept: _refitted(
            K, y - intercept * y.mean(), lams, False
        ),
        "set3-misses-totalled": lambda K, y, lams, intercept: len(y) * _refitted(K, y, lams, intercept),
    },
)


def _left_out_case(n: int, d: int, lams: list[float], intercept: bool = False) -> Case:
    return _training(n, d) | {"lams": np.array(lams), "intercept": intercept}


def _judge_cost(function: InstrumentedFunction, intercept: bool) -> str:
    """Raise `Wrong` if `function` factorises a matrix for each of 40 points, given one value of λ."""
    point_count = 40
    arguments = _left_out_case(point_count, 2, [1.0], intercept).values()
    count = InstrumentedFunction(apply_in_owner_process)(
        count_factorizations, function.function, point_count - 1, *arguments
    )
    if count >= point_count:
        raise Wrong(
            f"With {point_count} points and one λ, your function solves, inverts or factorises a matrix "
            "at least once for each point.",
            "set3-refitted",
        )
    return ""


_whole = {"K": np.array([[2, 1, 0], [1, 3, 2], [0, 2, 5]]), "y": np.array([4, -1, 7])}
_ORDERS = make_property_tasks(
    INTERACTIONS,
    {
        "orders-low": [_stack(2, 1, 1, 1), _stack(3, 2, 2, 2), _stack(4, 2, 3, 2)],
        "orders-any": [_stack(2, 1, 2, 0), _stack(3, 2, 2, 3), _stack(5, 3, 2, 4)],
        "orders-inputs": [{"Ks": np.arange(-3, 9).reshape(3, 2, 2), "order": 2}],
    },
    guard="orders-inputs",
)
# An answer that lists the sets of columns never finishes this case, so no other property sees it.
_wide = {"Ks": np.linspace(0.5, 1, 80).round(2).reshape(40, 1, 2), "order": 20}

TASKS: dict[str, Task] = {
    "columns-values": OwnNumbersTask(DRAWN["columns"], {"pairs": (), "triples": ()}, rtol=1e-6),
    "columns-counts": OwnNumbersTask(DRAWN["columns"], {"pair_features": (), "all_features": ()}, rtol=1e-6),
    **_ORDERS,
    "orders-wide": replace(_ORDERS["orders-any"], visible=[_wide]),
    "shops-parts": OwnNumbersTask(DRAWN["shops"], {"slope": (), "levels": (2,)}),
    "shops-total": OwnNumbersTask(DRAWN["shops"], {"alpha_total": ()}),
    **make_property_tasks(
        INTERCEPT_RIDGE,
        {
            "intercept-far": [_fit_case(2, 1, 2, far=True), _fit_case(4, 2, 2, far=True)],
            "intercept-near": [_fit_case(2, 1, 1), _fit_case(3, 3, 3), _fit_case(5, 2, 2)],
            "intercept-lambda": [_fit_case(3, 2, 2, 0.2), _fit_case(4, 3, 4, 5.0)],
            "intercept-inputs": [_whole | {"K_new": _whole["K"][:2], "lam": 1.0}, _fit_case(3, 2, 3)],
        },
        guard="intercept-inputs",
    ),
    "left-out-cost": JudgedTask(_judge_cost),
    "misprint-fitted": OwnNumbersTask(DRAWN["misprint"], {"fitted": ()}),
    "misprint-alpha": OwnNumbersTask(DRAWN["misprint"], {"alpha_without": (2,)}),
    "misprint-unseen": OwnNumbersTask(DRAWN["misprint"], {"unseen": ()}),
    **make_property_tasks(
        LEFT_OUT_ERRORS,
        {
            "left-out-one": [_left_out_case(2, 2, [1.0]), _left_out_case(4, 2, [0.5])],
            "left-out-several": [_left_out_case(3, 3, [2.0, 0.1, 10.0])],
            "left-out-intercept": [_left_out_case(3, 2, [1.0], True), _left_out_case(4, 3, [0.3], True)],
            "left-out-inputs": [
                _whole | {"lams": np.array([2]), "intercept": False},
                _left_out_case(3, 2, [0.5]),
            ],
        },
        guard="left-out-inputs",
    ),
}
