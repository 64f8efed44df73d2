"""Problem set 1: each student's numbers, and the visible checks of its three functions.

The checks of convex combinations work with explicit features, which the students' functions never see.
"""

from dataclasses import replace
from itertools import product

import numpy as np

from kernellab.checks import Case, Dice, Drawn, FunctionTask, OwnNumbersTask, Task
from kernellab.checks.properties import make_points, make_property_tasks
from kernellab.checks.verdict import Wrong


def _circle(dice: Dice) -> dict[str, object]:
    """One odd coordinate and even other lengths keep the circle off the origin."""
    sizes = dice.sample([dice.choice([3, 5, 7]), dice.choice([2, 4, 6])], 2)
    centre = np.array([size * dice.choice([-1, 1]) for size in sizes])
    return {"centre": centre, "r": dice.choice([4, 6, 8]), "c": dice.choice([8, 18, 32])}


def _chords(dice: Dice) -> dict[str, object]:
    while True:
        A, B, C, D = sorted(dice.sample(range(1, 12), 4))
        if B - A != D - C:  # a symmetric four would halve the work
            return {"A": A, "B": B, "C": C, "D": D}


_SMALL_VECTORS = [vector for vector in product(range(3), repeat=4) if sum(vector) >= 3]


def _table(dice: Dice) -> dict[str, object]:
    """A true Gram matrix with no zeros, whose thirds cancel for nobody."""
    while True:
        hidden = np.array(dice.sample(_SMALL_VECTORS, 6))
        table = hidden @ hidden.T
        if table.all() and np.count_nonzero(hidden[:3].sum(axis=0) % 3) % 3:
            return {"K": table[:5, :5], "k_new": table[5, :5]}


DRAWN = {
    "circle": Drawn("set1/circle", _circle),
    "chords": Drawn("set1/chords", _chords),
    "table": Drawn("set1/table", _table),
}


def _are_shares(shares: np.ndarray) -> None:
    if shares.min() < 0 or shares.max() > 1:
        raise Wrong("Look at shares. In a weighted average, each lies between 0 and 1.")


def _is_a_square(squared_gap: np.ndarray) -> None:
    if squared_gap < 0:
        raise Wrong("Look at squared_gap. A squared distance cannot be negative.")


def _features(K: np.ndarray) -> np.ndarray:
    """One row for each point, with the inner products K."""
    sizes, directions = np.linalg.eigh(K)
    kept = sizes > 1e-11 * sizes[-1]
    return directions[:, kept] * np.sqrt(sizes[kept])


def _scores(
    K: np.ndarray, K_new: np.ndarray, alpha: np.ndarray, beta: np.ndarray, offset: float = 1, slope: float = 1
) -> np.ndarray:
    """The scores, with the part that is constant and the part that varies each scaled by a slip."""
    Phi = _features(K)
    # What a new point has outside the training points' span adds equally to both squared distances.
    new = np.vstack([np.linalg.lstsq(Phi, K_new.T, rcond=None)[0].T, np.zeros(Phi.shape[1])])
    from_first, from_second = (np.square(new - shares @ Phi).sum(axis=1) for shares in (alpha, beta))
    *scores, at_origin = from_first - from_second
    return slope * (np.array(scores) - at_origin) + offset * at_origin


def _scores_from_diagonal(
    K: np.ndarray, K_new: np.ndarray, alpha: np.ndarray, beta: np.ndarray, power: int
) -> np.ndarray:
    return _scores(K, K_new, alpha, beta, offset=0) + (alpha**power - beta**power) @ np.diag(K)


BLEND_SCORES = FunctionTask(
    cases=list,
    expected=_scores,
    observed="a score",
    atol=1e-7,
    mistakes={
        "set1-score-reversed": lambda **case: -_scores(**case),
        "set1-offset-dropped": lambda **case: _scores(**case, offset=0),
        "set1-offset-reversed": lambda **case: _scores(**case, offset=-1),
        "set1-cross-term-once": lambda **case: _scores(**case, slope=0.5),
        "set1-diagonal-only": (
            lambda **case: _scores_from_diagonal(**case, power=1),
            lambda **case: _scores_from_diagonal(**case, power=2),
        ),
    },
)


def _blends(X: np.ndarray, new: np.ndarray, alpha: list[float], beta: list[float]) -> Case:
    K, K_new = (X @ X.T + 1) ** 2, (new @ X.T + 1) ** 2
    return {"K": K, "K_new": K_new, "alpha": np.array(alpha), "beta": np.array(beta)}


_MIRRORED = np.array([[1.0, 0.0], [2.0, 1.0], [0.0, 1.0], [1.0, 2.0]])
_SCORE_CASES = {
    "scores-level": [
        _blends(_MIRRORED[::2], np.array([[2.0, 0.0]]), [1.0, 0.0], [0.0, 1.0]),
        _blends(_MIRRORED, make_points(3, 2), [0.25, 0.75, 0, 0], [0, 0, 0.25, 0.75]),
    ],
    "scores-any": [
        _blends(_MIRRORED[:3], make_points(2, 2), [0.5, 0.5, 0], [0, 0, 1.0]),
        _blends(make_points(5, 2), make_points(5, 2, 1), [0, 0.3, 0, 0.7, 0], [0.2, 0, 0.5, 0, 0.3]),
    ],
    "scores-inputs": [_blends(_MIRRORED, make_points(1, 2), [0.6, 0.4, 0, 0], [0, 0, 0.6, 0.4])],
}


def _step(
    K: np.ndarray, alpha: np.ndarray, beta: np.ndarray, i: int, low: float = 0, high: float = 1
) -> float:
    """The least-squares solution of t × heading = target, held between `low` and `high`."""
    Phi = _features(K)
    heading, target = Phi[i] - alpha @ Phi, (beta - alpha) @ Phi
    return float(np.clip(np.linalg.lstsq(heading[:, np.newaxis], target, rcond=None)[0][0], low, high))


BEST_STEP = FunctionTask(
    cases=list,
    expected=_step,
    observed="the step",
    atol=1e-7,
    mistakes={
        "set1-step-unclipped": (
            lambda **case: _step(**case, low=-np.inf, high=np.inf),
            lambda **case: _step(**case, low=-np.inf),
            lambda **case: _step(**case, high=np.inf),
        ),
        "set1-step-reversed": lambda **case: -_step(**case, low=-1, high=0),
    },
)


def _move(X: list[list[int]], alpha: list[float], beta: list[float], i: int) -> Case:
    Phi = np.array(X, dtype=float)
    return {"K": Phi @ Phi.T, "alpha": np.array(alpha), "beta": np.array(beta), "i": i}


_FIVE = [[1, 0, 2], [3, 1, -1], [-2, 1, 1], [2, 2, 0], [1, 3, 1]]
_STEP_CASES = {
    "step-inside": [
        _move([[1, 1], [5, 1], [2, 3]], [1.0, 0, 0], [0, 0, 1.0], 1),
        _move(_FIVE, [0.2, 0.3, 0.5, 0, 0], [0, 0, 0, 0.75, 0.25], 1),
        _move([[1, 2], [0, 1], [4, -1], [1, -3]], [0, 0, 0.1, 0.9], [0.5, 0.5, 0, 0], 2),
    ],
    "step-ends": [
        _move([[1, 1], [2, 1], [4, 3]], [1.0, 0, 0], [0, 0, 1.0], 1),
        _move(_FIVE, [0.2, 0.3, 0.5, 0, 0], [0, 0, 0, 0.75, 0.25], 2),
    ],
    "step-inputs": [_move([[2, 0], [0, 4], [3, 4]], [0.75, 0.25, 0], [0, 0, 1.0], 1)],
}
# The second case is an ordinary step, so that a function that always returns 0 fails.
_STILL_CASES = {
    "step-still": [
        _move([[1, 2], [3, 1]], [1.0, 0], [0, 1.0], 0),
        _move([[1, 2], [5, 0], [3, 3]], [1.0, 0, 0], [0, 0, 1.0], 1),
    ]
}


def _by_degree(x: np.ndarray, z: np.ndarray, degree: int, sign: int = 1) -> np.ndarray:
    """What each degree adds to the kernel, by Newton's identities. With sign −1 no input is repeated."""
    power_sums = [sign**j * np.sum((1.0 * x * z) ** (j + 1)) for j in range(degree)]
    parts = [1.0]
    for j in range(1, degree + 1):
        parts.append(np.dot(power_sums[:j], parts[::-1]) / j)
    return np.array(parts)


MONOMIAL_KERNEL = FunctionTask(
    cases=list,
    expected=lambda x, z, degree: _by_degree(x, z, degree).sum(),
    observed="the kernel's value",
    mistakes={
        "set1-scaled-monomials": (
            lambda x, z, degree: (x @ z + 1) ** degree,
            lambda x, z, degree: np.polyval(np.ones(degree + 1), x @ z),
        ),
        "set1-top-degree-only": lambda x, z, degree: _by_degree(x, z, degree)[-1],
        "set1-top-degree-dropped": lambda x, z, degree: _by_degree(x, z, degree)[:-1].sum(),
        "set1-constant-dropped": lambda x, z, degree: _by_degree(x, z, degree)[1:].sum(),
        "set1-no-repeats": lambda x, z, degree: _by_degree(x, z, degree, -1).sum(),
        "set1-degree-per-input": lambda x, z, degree: np.polyval(np.ones(degree + 1), x * z).prod(),
    },
)


def _pair(d: int, degree: int, scale: float = 1) -> Case:
    x, z = scale * make_points(2, d)
    return {"x": x, "z": z, "degree": degree}


_KERNEL_CASES = {
    "monomials-line": [
        {"x": np.array([2.0]), "z": np.array([1.5]), "degree": degree} for degree in (1, 2, 5)
    ],
    "monomials-any": [
        {"x": np.array([1.0, 2.0]), "z": np.array([3.0, 1.0]), "degree": 2},
        _pair(3, 3),
        _pair(5, 4),
    ],
    "monomials-inputs": [_pair(1, 3)],
}

TASKS: dict[str, Task] = {
    "circle-linear": OwnNumbersTask(DRAWN["circle"], {"linear_weights": (2,)}),
    "circle-constant": OwnNumbersTask(DRAWN["circle"], {"constant_weight": ()}),
    "chords-crossing": OwnNumbersTask(DRAWN["chords"], {"crossing": (2,)}),
    "chords-shares": OwnNumbersTask(DRAWN["chords"], {"shares": (2,)}, rule=_are_shares),
    "table-gap": OwnNumbersTask(DRAWN["table"], {"squared_gap": ()}, rule=_is_a_square),
    "table-score": OwnNumbersTask(DRAWN["table"], {"new_score": ()}),
    **make_property_tasks(BLEND_SCORES, _SCORE_CASES, guard="scores-inputs"),
    **make_property_tasks(BEST_STEP, _STEP_CASES, guard="step-inputs"),
    **make_property_tasks(MONOMIAL_KERNEL, _KERNEL_CASES, guard="monomials-inputs"),
    # These stand apart, so that a division by zero or an endless listing cannot spoil the other diagnoses.
    **make_property_tasks(replace(BEST_STEP, mistakes={}), _STILL_CASES),
    **make_property_tasks(MONOMIAL_KERNEL, {"monomials-large": [_pair(60, 12, 0.5)]}),
}
