"""Problem set 5: each student's split of two real data sets, and the checks of its five functions."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.datasets import load_breast_cancer
from sklearn.svm import SVC

from kernellab.checks import Case, Dice, Drawn, FunctionTask, OwnNumbersTask, Task, Wrong, numbers
from kernellab.checks.properties import make_property_tasks

# The number of benign rows and of malignant rows in each sample.
SAMPLE_SIZES = {"train": (180, 30), "test": (120, 20), "clinic": (57, 57)}
DIGIT_COUNT, DIGIT_TRAINING_COUNT = 1797, 200


@cache
def _load_tumours() -> tuple[np.ndarray, np.ndarray]:
    """Return the features, and the labels as −1 for benign and +1 for malignant."""
    X, target = load_breast_cancer(return_X_y=True)
    return X, 1 - 2 * target


def _draw_tumours(dice: Dice) -> dict[str, Any]:
    """Draw three disjoint samples, each with its benign rows first."""
    X, y = _load_tumours()
    parts = []
    for label, sizes in zip((-1, 1), zip(*SAMPLE_SIZES.values())):
        rows = dice.sample(np.flatnonzero(y == label).tolist(), sum(sizes))
        parts.append(np.split(np.array(rows), np.cumsum(sizes[:-1])))
    samples: dict[str, Any] = {}
    for name, class_rows in zip(SAMPLE_SIZES, zip(*parts)):
        indices = np.concatenate(class_rows)
        samples |= {f"X_{name}": X[indices], f"y_{name}": y[indices]}
    return samples


def _draw_digit_rows(dice: Dice) -> dict[str, Any]:
    train, test = np.split(np.array(dice.sample(range(DIGIT_COUNT), DIGIT_COUNT)), [DIGIT_TRAINING_COUNT])
    return {"train": train, "test": test}


def _draw_screening(dice: Dice) -> dict[str, Any]:
    return {
        "sensitivity": dice.choice([0.81, 0.83, 0.87, 0.89]),
        "specificity": dice.choice([0.92, 0.93, 0.94, 0.96, 0.97]),
        "prevalence": dice.choice([0.01, 0.02, 0.03, 0.04]),
        "p": dice.choice([0.53, 0.59, 0.61, 0.67, 0.71, 0.73]),
        "miss_cost": dice.choice([17, 19, 23, 29, 31, 37]),
        "alarm_cost": dice.integer(2, 5),
    }


DRAWN = {
    "tumours": Drawn("set5/tumours", _draw_tumours),
    "digits": Drawn("set5/digits", _draw_digit_rows),
    "screening": Drawn("set5/screening", _draw_screening),
}


def _require_fraction(value: np.ndarray) -> None:
    if not 0 <= value <= 1:
        raise Wrong("Give a number between 0 and 1, and not a percentage.")


def _compute_scores(
    X_train: np.ndarray,
    y_train: np.ndarray,
    X_new: np.ndarray,
    C: float,
    gamma: float | str,
    scaling_rows: np.ndarray | None = None,
    ddof: int = 0,
) -> np.ndarray:
    """Return the SVM's scores of `X_new`, with the columns scaled by the deviations of `scaling_rows`.

    The RBF kernel depends only on differences, so the columns need no centring.
    """
    deviations = (X_train if scaling_rows is None else scaling_rows).std(axis=0, ddof=ddof)
    svm = SVC(C=C, gamma=gamma, tol=1e-7).fit(X_train / deviations, y_train)
    return svm.decision_function(X_new / deviations)


def _score_separately_scaled(
    X_train: np.ndarray, y_train: np.ndarray, X_new: np.ndarray, C: float, gamma: float
) -> np.ndarray:
    return _compute_scores(_standardise(X_train), y_train, _standardise(X_new), C, gamma)


def _standardise(X: np.ndarray) -> np.ndarray:
    deviations = X.std(axis=0)
    return (X - X.mean(axis=0)) / np.where(deviations > 0, deviations, 1)


def _score_unscaled(X_train: np.ndarray, **case: Any) -> np.ndarray:
    return _compute_scores(X_train, **case, scaling_rows=np.outer([-1, 1], np.ones(X_train.shape[1])))


PREDICT_SCORES = FunctionTask(
    cases=list,
    expected=_compute_scores,
    observed="a score",
    rtol=0,
    atol=0.01,  # ten times the default tolerance of SVC's solver
    mistakes={
        "set5-not-scaled": _score_unscaled,
        "set5-scaled-separately": _score_separately_scaled,
        "set5-scaler-leak": lambda **case: _compute_scores(
            **case, scaling_rows=np.vstack([case["X_train"], case["X_new"]])
        ),
        "set5-sample-deviation": partial(_compute_scores, ddof=1),
        "set5-labels-for-scores": lambda **case: np.sign(_compute_scores(**case)),
        "set5-default-hyperparameter": (
            lambda C, **case: _compute_scores(**case, C=1.0),
            lambda gamma, **case: _compute_scores(**case, gamma="auto"),
            lambda C, gamma, **case: _compute_scores(**case, C=1.0, gamma="auto"),
        ),
    },
)


def _make_dataset(seed: int, row_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return two skewed columns in different units, and labels of which every third is +1."""
    y = np.where(np.arange(row_count) % 3 == 2, 1, -1)
    X = np.exp(Dice(f"set5/case/{seed}").normal((row_count, 2)) + 0.6 * y[:, None])
    return (X * [1, 100]).round(1), y


def _make_scores_case(seed: int, new_count: int, C: float, gamma: float) -> Case:
    X, y = _make_dataset(seed, 6 + new_count)
    return {"X_train": X[:6], "y_train": y[:6], "X_new": X[6:], "C": C, "gamma": gamma}


def _make_resubstitution_case(seed: int, C: float, gamma: float, is_standardised: bool) -> Case:
    X, y = _make_dataset(seed, 6)
    X = _standardise(X) if is_standardised else X
    return {"X_train": X, "y_train": y, "X_new": X[::-1].copy(), "C": C, "gamma": gamma}


_SCORES_CASES = {
    "scores-standard": [
        _make_resubstitution_case(1, 5.0, 0.2, is_standardised=True),
        _make_resubstitution_case(2, 0.5, 2.0, is_standardised=True),
    ],
    "scores-units": [_make_scores_case(3, 3, 4.0, 0.3), _make_scores_case(4, 1, 2.0, 0.1)],
    "scores-inputs": [_make_resubstitution_case(5, 1.0, 0.5, is_standardised=False)],
}


def compute_out_of_fold_scores(
    X: np.ndarray, y: np.ndarray, folds: np.ndarray, C: float, gamma: float, **options: Any
) -> np.ndarray:
    """Return each row's score from the SVM fitted to the other folds. `options` go to `_compute_scores`."""
    scores = np.empty(len(y))
    for fold in set(folds):
        is_held = folds == fold
        scores[is_held] = _compute_scores(X[~is_held], y[~is_held], X[is_held], C, gamma, **options)
    return scores


def _compute_recalls(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.array([np.mean(scores[y == -1] < 0), np.mean(scores[y == 1] > 0)])


def _cross_validate(**case: Any) -> np.ndarray:
    return _compute_recalls(compute_out_of_fold_scores(**case), case["y"])


def _compute_precisions(**case: Any) -> np.ndarray:
    return _compute_recalls(case["y"], np.sign(compute_out_of_fold_scores(**case)))


def _average_fold_recalls(**case: Any) -> np.ndarray:
    scores, masks = compute_out_of_fold_scores(**case), case["folds"] == np.unique(case["folds"])[:, None]
    return np.mean([_compute_recalls(scores[mask], case["y"][mask]) for mask in masks], axis=0)


CROSS_VALIDATE_RECALLS = FunctionTask(
    cases=list,
    expected=_cross_validate,
    observed="the pair of recalls",
    atol=1e-6,
    mistakes={
        "set5-scaler-leak": lambda **case: _cross_validate(**case, scaling_rows=case["X"]),
        "set5-training-recalls": lambda X, y, folds, C, gamma: _compute_recalls(
            _compute_scores(X, y, X, C, gamma), y
        ),
        "set5-precision-for-recall": _compute_precisions,
        "set5-recalls-swapped": lambda **case: _cross_validate(**case)[::-1],
        "set5-folds-averaged": _average_fold_recalls,
    },
)


def _make_recalls_case(seed: int, fold_sizes: list[int], C: float, gamma: float) -> Case:
    X, y = _make_dataset(seed, sum(fold_sizes))
    return {"X": X, "y": y, "folds": np.repeat(range(len(fold_sizes)), fold_sizes), "C": C, "gamma": gamma}


# With these seeds no score is near 0, and only the second property depends on where the scaler is fitted.
_RECALLS_CASES = {
    "recalls-equal": [_make_recalls_case(12, [6, 6, 6], 10.0, 0.2)],
    "recalls-any": [_make_recalls_case(16, [3, 9, 6], 3.0, 1.5)],
    "recalls-inputs": [_make_recalls_case(17, [6, 6], 1.0, 0.5)],
}


def _fit_sigmoid(scores: np.ndarray, targets: np.ndarray, penalty: float = 0) -> np.ndarray:
    """Minimise the log loss plus `penalty` · a²/2 by Newton's method, and return (a, b)."""
    design, ridge = np.column_stack([scores, np.ones(len(scores))]), np.diag([penalty, 0])
    parameters = np.zeros(2)
    for _ in range(25):
        p = expit(design @ parameters)
        hessian = design.T * (p * (1 - p)) @ design + ridge
        parameters -= np.linalg.solve(hessian, design.T @ (p - targets) + ridge @ parameters)
    return parameters


def _fit_platt(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    class_sizes = np.sum(y[:, None] == y, axis=1)
    return _fit_sigmoid(scores, 0.5 + 0.5 * y * class_sizes / (class_sizes + 2))


FIT_PLATT = FunctionTask(
    cases=list,
    expected=_fit_platt,
    observed="the pair (a, b)",
    rtol=0,
    atol=0.01,
    mistakes={
        "set5-hard-targets": lambda scores, y: _fit_sigmoid(scores, y == 1),
        "set5-penalised-sigmoid": lambda scores, y: _fit_sigmoid(scores, y == 1, penalty=1),
        "set5-sigmoid-reversed": lambda scores, y: -_fit_platt(scores, y),
        "set5-parameters-swapped": lambda scores, y: _fit_platt(scores, y)[::-1],
    },
)


def _make_platt_case(negative_scores: list[float], positive_scores: list[float]) -> Case:
    y = np.repeat([-1, 1], [len(negative_scores), len(positive_scores)])
    return {"scores": np.array(negative_scores + positive_scores), "y": y}


_PLATT_CASES = {
    "platt-overlap": [
        _make_platt_case([-1.5, -0.4, 0.6], [0.1, 1.2, 2.0]),
        _make_platt_case([-2.0, -1.3, -1.1, -0.7, -0.2, 0.3], [-0.5, 1.4]),
    ],
    "platt-inputs": [_make_platt_case([-1.0, 0.5], [0.2, 1.5])],
}
_SEPARATED_CASES = {"platt-separated": [_make_platt_case([-1.6, -1.2, -1.0, -0.8], [0.9, 1.3])]}


def _count_votes(scores: np.ndarray, pairs: Any) -> np.ndarray:
    """Return the votes of shape (row count, class count). `pairs` lists the classes of each column."""
    first, second = np.array(list(pairs)).T
    return np.eye(second.max() + 1)[np.where(scores > 0, first, second)].sum(axis=1)


def _predict_by_votes(scores: np.ndarray, class_count: int) -> np.ndarray:
    return _count_votes(scores, combinations(range(class_count), 2)).argmax(axis=1)


def _predict_by_summed_scores(scores: np.ndarray, class_count: int) -> np.ndarray:
    first, second = np.eye(class_count)[np.array(np.triu_indices(class_count, 1))]
    return (scores @ (first - second)).argmax(axis=1)


PREDICT_ONE_VS_ONE = FunctionTask(
    cases=list,
    expected=_predict_by_votes,
    observed="the list of classes",
    mistakes={
        "set5-vote-reversed": lambda scores, class_count: _predict_by_votes(-scores, class_count),
        "set5-scores-summed": _predict_by_summed_scores,
        "set5-pair-order": lambda scores, class_count: _count_votes(
            scores, ((i, j) for j in range(class_count) for i in range(j))
        ).argmax(axis=1),
        "set5-last-tie": lambda scores, class_count: (
            class_count
            - 1
            - _count_votes(scores, combinations(range(class_count), 2))[:, ::-1].argmax(axis=1)
        ),
    },
)


def _make_votes_case(class_count: int, *rows: list[float]) -> Case:
    return {"scores": np.array(rows), "class_count": class_count}


_VOTES_CASES = {
    "votes-three": [
        _make_votes_case(3, [0.2, 0.1, 3.0], [-1.0, 0.5, 0.4], [2.5, -0.3, -0.2], [1.0, 2.0, -1.0])
    ],
    "votes-any": [
        _make_votes_case(2, [0.7], [-0.4]),
        _make_votes_case(4, [1.0, 0.5, -0.3, 0.8, -0.6, -0.2], [-0.4, 1.1, -0.9, 0.3, 0.2, -1.5]),
        _make_votes_case(4, [0.6, -0.2, 1.3, -0.7, 0.9, 0.4]),
    ],
    "votes-ties": [
        _make_votes_case(3, [0.5, -1.0, 2.0], [-0.5, 1.0, 0.0], [0.0, 0.0, 0.0]),
        _make_votes_case(4, [-1.0, -1.0, 0.5, 0.4, -0.3, 2.0]),
    ],
}


def _compute_mmd(K: np.ndarray, n: int) -> float:
    """Return the unbiased estimate as a weighted sum of the off-diagonal entries of `K`."""
    is_first = np.arange(len(K)) < n
    sizes = np.where(is_first, n, len(K) - n)
    weights = np.where(is_first[:, None] == is_first, 1 / (sizes * (sizes - 1)), -1 / (n * (len(K) - n)))
    return float(np.sum(weights * K * (1 - np.eye(len(K)))))


def _compute_biased_mmd(K: np.ndarray, n: int) -> float:
    return K[:n, :n].mean() + K[n:, n:].mean() - 2 * K[:n, n:].mean()


def _compute_p_value(
    K: np.ndarray,
    n: int,
    permutations: np.ndarray,
    compare: Callable[..., Any] = np.greater_equal,
    added_count: int = 1,
) -> float:
    permuted = [_compute_mmd(K[order][:, order], n) for order in permutations]
    return (added_count + compare(permuted, _compute_mmd(K, n)).sum()) / (added_count + len(permuted))


def _observe_entry(index: int, function: Callable[..., Any], **case: Any) -> np.ndarray:
    return numbers(function(*case.values()), (2,))[index]


MMD_STATISTIC = FunctionTask(
    cases=list,
    observe=partial(_observe_entry, 0),
    observed="the statistic",
    expected=lambda K, n, permutations: _compute_mmd(K, n),
    atol=1e-6,
    mistakes={
        "set5-diagonal-kept": lambda K, n, permutations: _compute_biased_mmd(K, n),
        "set5-diagonal-counted": lambda K, n, permutations: _compute_biased_mmd(K - np.diag(K.diagonal()), n),
        "set5-cross-term-once": lambda K, n, permutations: _compute_mmd(K, n) + K[:n, n:].mean(),
    },
)
MMD_P_VALUE = FunctionTask(
    cases=list,
    observe=partial(_observe_entry, 1),
    observed="the p-value",
    expected=_compute_p_value,
    atol=1e-6,
    mistakes={
        "set5-observed-not-counted": partial(_compute_p_value, added_count=0),
        "set5-wrong-tail": (
            partial(_compute_p_value, compare=np.less_equal),
            partial(_compute_p_value, compare=np.less),
        ),
        "set5-ties-not-counted": partial(_compute_p_value, compare=np.greater),
    },
)


def _make_mmd_case(x: list[float], n: int, *permutations: list[int]) -> Case:
    return {"K": (np.outer(x, x) + 1.0) ** 2, "n": n, "permutations": np.array(permutations)}


_TIED_CASE = _make_mmd_case([0, 1, 2, 3], 2, [0, 2, 1, 3], [1, 0, 3, 2], [3, 0, 1, 2], [2, 1, 0, 3])
_UNEQUAL_CASE = _make_mmd_case(
    [0.5, -1, 2, 1.5, -0.5],
    3,
    [0, 1, 4, 2, 3],
    [3, 1, 2, 0, 4],
    [4, 3, 0, 1, 2],
    [1, 3, 4, 0, 2],
    [2, 4, 0, 3, 1],
)
_STATISTIC_CASES = {
    "mmd-statistic": [_TIED_CASE, _UNEQUAL_CASE],
    "mmd-inputs": [_make_mmd_case([1, -2, 0, 3], 2, [2, 0, 3, 1])],
}

TASKS: dict[str, Task] = {
    "units-fraction": OwnNumbersTask(DRAWN["tumours"], {"top_fraction": ()}, rule=_require_fraction),
    "units-bandwidth": OwnNumbersTask(DRAWN["tumours"], {"default_sigma": ()}),
    **make_property_tasks(PREDICT_SCORES, _SCORES_CASES, guard="scores-inputs"),
    **make_property_tasks(CROSS_VALIDATE_RECALLS, _RECALLS_CASES, guard="recalls-inputs"),
    "screening-precision": OwnNumbersTask(DRAWN["screening"], {"precision": ()}, rule=_require_fraction),
    "screening-corrected": OwnNumbersTask(DRAWN["screening"], {"corrected_p": ()}, rule=_require_fraction),
    "screening-threshold": OwnNumbersTask(DRAWN["screening"], {"threshold": ()}, rule=_require_fraction),
    **make_property_tasks(FIT_PLATT, _PLATT_CASES, guard="platt-inputs"),
    # With hard targets these cases have no minimum, so they would spoil that mistake's diagnosis.
    **make_property_tasks(replace(FIT_PLATT, mistakes={}), _SEPARATED_CASES),
    **make_property_tasks(PREDICT_ONE_VS_ONE, _VOTES_CASES, guard="votes-ties"),
    **make_property_tasks(MMD_STATISTIC, _STATISTIC_CASES, guard="mmd-inputs"),
    **make_property_tasks(MMD_P_VALUE, {"mmd-p-value": [_UNEQUAL_CASE, _TIED_CASE]}),
}
