"""Milestone 3: fitting two SVMs, and computing an SVM's decision values by hand."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from kernellab.exercises.homework.gram import FORMULA_MISTAKES, reference
from sklearn.svm import SVC

from kernellab import data
from kernellab.checks import Case, FunctionTask, Wrong, numbers
from kernellab.checks.coercion import are_close
from kernellab.checks.compiled import precomputed
from kernellab.checks.forbidden_calls import SKLEARN
from kernellab.checks.instrumentation import InstrumentedFunction, apply_in_owner_process
from kernellab.checks.properties import make_points, make_property_tasks
from kernellab.checks.rbf import WIDTH_MISTAKES, GramFunction
from kernellab.checks.verdict import NotAttemptedError


def _ask(question: Callable[..., bool], function: Any, argument: Any) -> bool:
    try:
        return InstrumentedFunction(apply_in_owner_process)(question, function, argument) is True
    except Wrong:
        return False


def examined(first: Any, second: Any, probes: Any, which: int | None) -> list[Any]:
    """All that the checks ask of the two models. Each question would cost the grader an exchange."""
    settings = [[str(model.kernel), model.C, hasattr(model, "support_")] for model in (first, second)]
    try:
        values = None if which is None else (first, second)[which].decision_function(probes)
    except Exception:
        values = None
    return [first is second, settings, values]


def _models(fit_svms: Callable[..., Any], which: int | None, **case: Any) -> tuple[Any, list[list[Any]], Any]:
    """The models, each one's kernel, C and whether it is fitted, and the decision values of one of them."""
    models = fit_svms(*case.values())
    if (
        not isinstance(models, tuple | list)
        or len(models) != 2
        or not all(isinstance(m, SVC) for m in models)
    ):
        raise Wrong("The task needs a pair of SVC objects, as in: return linear, rbf", "not-two-svcs")
    same, settings, values = InstrumentedFunction(apply_in_owner_process)(
        examined, *models, _probes(case["X"]), which
    )
    if same:
        raise Wrong(mistake="one-model-twice")
    if (settings[0][0], settings[1][0]) == ("rbf", "linear"):
        raise Wrong(mistake="models-swapped")
    return models, settings, values


def _probes(X: np.ndarray) -> np.ndarray:
    return X[:4] + 0.25


def _decisions(which: int) -> Callable[..., Any]:
    def observe(fit_svms: Callable[..., Any], **case: Any) -> Any:
        models, settings, values = _models(fit_svms, which, **case)
        kernel, _, is_fitted = settings[which]
        if which == 0 and kernel == "rbf":
            raise Wrong(mistake="linear-kernel-missing")
        if values is not None:
            return values
        if not is_fitted or kernel == "precomputed":
            raise Wrong(mistake="model-needs-gram" if is_fitted else "models-not-fitted")
        return InstrumentedFunction(models[which].decision_function)(_probes(case["X"]))  # for its error

    return observe


def _fitted(X: np.ndarray, y: np.ndarray, **settings: Any) -> np.ndarray:
    return _fitted_once(tuple(map(tuple, X.tolist())), tuple(y.tolist()), **settings)


@lru_cache(maxsize=256)  # a grader meets the same few cases for every student
def _fitted_once(X: tuple[tuple[float, ...], ...], y: tuple[int, ...], **settings: Any) -> np.ndarray:
    return SVC(**settings).fit(X, y).decision_function(_probes(np.array(X)))


def _rbf_svm(width: Callable[[float], float]) -> Callable[..., np.ndarray]:
    return lambda X, y, sigma, C: _fitted(X, y, C=C, gamma=0.5 * width(sigma) ** -2)


def _standardised(X: np.ndarray, y: np.ndarray, **settings: Any) -> np.ndarray:
    return SVC(**settings).fit((X - X.mean(axis=0)) / X.std(axis=0), y).decision_function(_probes(X))


LINEAR = FunctionTask(
    cases=list,
    observe=_decisions(0),
    observed="the first model's decision_function(X[:4] + 0.25)",
    expected=lambda X, y, sigma, C: _fitted(X, y, C=C, kernel="linear"),
    mistakes={"fitted-to-rescaled": lambda X, y, sigma, C: _standardised(X, y, C=C, kernel="linear")},
    rtol=0,
    atol=0.02,
)
RBF = replace(
    LINEAR,
    observe=_decisions(1),
    observed="the second model's decision_function(X[:4] + 0.25)",
    expected=_rbf_svm(lambda sigma: sigma),
    mistakes={name: _rbf_svm(width) for name, width in WIDTH_MISTAKES.items()}
    | {
        "gamma-default": lambda X, y, sigma, C: _fitted(X, y, C=C),
        "gamma-fixed": lambda X, y, sigma, C: _fitted(X, y, C=C, gamma=1.0),
        "fitted-to-rescaled": lambda X, y, sigma, C: _standardised(X, y, C=C, gamma=0.5 * sigma**-2),
    },
)


def _both_cs(fit_svms: Callable[..., Any], **case: Any) -> list[float]:
    settings = [C for _, C, _ in _models(fit_svms, None, **case)[1]]
    if not are_close(numbers(settings), [case["C"]] * 2, 1e-7, 0):
        raise Wrong(f"Your two models have C = {settings[0]} and C = {settings[1]}.", "penalty-ignored")
    return settings


PENALTY = FunctionTask(
    cases=list,
    observe=_both_cs,
    observed="the pair (linear.C, rbf.C)",
    expected=lambda X, y, sigma, C: [C, C],
)


def _votes(
    gram: GramFunction = reference, weights: Callable[..., np.ndarray] = np.asarray, shift: float = 1
) -> Callable[..., np.ndarray]:
    def values(**case: Any) -> np.ndarray:
        similarities = gram(case["support_vectors"], case["X"], case["sigma"])
        return weights(case["dual_coef"]) @ similarities + shift * case["intercept"]

    return values


def _intercept_with_each_vote(**case: Any) -> np.ndarray:
    return _votes(shift=len(case["dual_coef"]))(**case)


def _intercept_with_each_weight(**case: Any) -> np.ndarray:
    return _votes(weights=lambda dual_coef: dual_coef + case["intercept"], shift=0)(**case)


DECISION_VALUES = FunctionTask(
    cases=list,
    expected=_votes(),
    forbids={SKLEARN: "library-does-it"},
    rtol=0,
    atol=1e-6,
    mistakes={name: _votes(gram) for name, gram in FORMULA_MISTAKES.items()}
    | {
        "labels-twice": _votes(weights=np.abs),
        "intercept-dropped": _votes(shift=0),
        "intercept-subtracted": _votes(shift=-1),
        "intercept-inside-sum": (_intercept_with_each_vote, _intercept_with_each_weight),
        "train-by-test": _votes(lambda S, X, sigma: reference(X, S, sigma)),
        "test-by-test": (
            _votes(lambda S, X, sigma: reference(X, X, sigma)),
            _votes(lambda S, X, sigma: reference(S, S, sigma)),
        ),
        "dot-product-for-rbf": _votes(lambda S, X, sigma: S @ X.T),
        "votes-averaged": _votes(weights=lambda dual_coef: dual_coef / len(dual_coef)),
        "total-carried-over": _votes(lambda S, X, sigma: reference(S, X, sigma).cumsum(axis=1)),
        "signs-for-values": lambda **case: np.sign(_votes()(**case)),
    },
)


@precomputed
def _compute_probe_gram() -> np.ndarray:
    """Return the RBF Gram matrix of the probe points, which no shift of those points changes."""
    return reference(make_points(2, 3), make_points(3, 3), 1.5)


_PROBE_GRAM = _compute_probe_gram()
_FORMULA_MISTAKE_IDS = frozenset(FORMULA_MISTAKES)


def leans_on_wrong_gram(decision_values: Any, shift: float) -> bool:
    """Whether the function calls `rbf_gram`, and that is wrong on points this far from the origin."""
    code = getattr(decision_values, "__code__", None)
    if code is None or "rbf_gram" not in code.co_names:
        return False
    X, Z = make_points(2, 3) + shift, make_points(3, 3) + shift
    try:
        gram = numbers(InstrumentedFunction(decision_values.__globals__.get("rbf_gram"))(X, Z, 1.5))
    except (Wrong, NotAttemptedError):
        return True
    return not are_close(gram, _PROBE_GRAM, 0, 1e-6)


def _blame_gram(decision_values: Any, wrong: Wrong) -> Wrong:
    """A fault that comes from `rbf_gram` is named by that function's tests, not as a second fault here."""
    verdict = wrong.verdict
    if verdict.mistake in _FORMULA_MISTAKE_IDS or verdict.mistake == "input-modified":
        return wrong
    # scikit-learn's rbf_kernel fails only far from the origin.
    borrowed = verdict.mistake == "library-does-it"
    if not _ask(leans_on_wrong_gram, decision_values, 1e8 if borrowed else 0.0):
        return wrong
    found = "Your function runs scikit-learn's code." if borrowed else verdict.message
    advice = "It calls rbf_gram, which is not right yet. Mend that first."
    blamed = Wrong(f"{found}\n{advice}".strip(), None, verdict.comparison)
    blamed.verdict = replace(blamed.verdict, is_caused_by_callee=True)
    return blamed


def _training(n: int, d: int, sigma: float, C: float) -> Case:
    X = make_points(n, d)
    return {
        "X": X,
        "y": (X[:, 0] + X[:, 1] ** 2 > np.median(X[:, 0] + X[:, 1] ** 2)) * 1,
        "sigma": sigma,
        "C": C,
    }


def _parts(m: int, n: int, d: int, intercept: float = 0.0, sigma: float = 1.0) -> Case:
    dual_coef = np.array([-1.5, 0.5, 2.0, -1.0])[:m]
    parts = {"support_vectors": make_points(m, d), "dual_coef": dual_coef, "intercept": intercept}
    return parts | {"X": make_points(n, d, 1), "sigma": sigma}


_xor = dict(zip("Xy", data.xor()))
_decisions_by_hand = make_property_tasks(
    DECISION_VALUES,
    {
        "decision-sum": [_parts(2, 1, 2), _parts(4, 3, 1), _parts(3, 3, 2)],
        "decision-intercept": [_parts(2, 3, 2, intercept=0.75)],
        "decision-sigma": [_parts(2, 3, 2, sigma=3.0), _parts(3, 5, 2, sigma=0.6)],
        "decision-own": [_parts(3, 2, 2)],
    },
    guard="decision-own",
    review=_blame_gram,
)
TASKS = (
    make_property_tasks(
        LINEAR, {"fit-linear": [_training(7, 2, 2.0, 1.0), _xor | {"sigma": 0.5, "C": 1.0}]}, "fit-linear"
    )
    | make_property_tasks(RBF, {"fit-rbf": [_xor | {"sigma": 0.4, "C": 1.0}, _training(9, 3, 2.5, 1.0)]})
    | make_property_tasks(PENALTY, {"fit-penalty": [_xor | {"sigma": 0.5, "C": 10.0}]})
    | _decisions_by_hand
)
