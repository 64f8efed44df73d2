"""The graded project: made-up signals on a ring, honest tuning, and a kernel of the student's own design.

The package can draw signals for any seed. Only the hidden tests know the seed of those that are scored.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.svm import SVC

from kernellab.checks import Case, Dice, Drawn, FunctionTask, Outcome, Task, Verdict, Wrong, numbers
from kernellab.checks.instrumentation import InstrumentedFunction
from kernellab.checks.properties import make_property_tasks
from kernellab.checks.variants import MISSING_KEY_MESSAGE
from kernellab.checks.verdict import VariantAnswer

SENSORS, TRAINING, HELD_OUT = 24, 60, 600
NOISE, OFFSET = 0.7, 10.0
# Every key uses these strengths and this band of distances, so that no key is easier than another.
STRENGTHS = np.array([[3, 3, 1, 1, 2, 2, 2, 2], [1, 1, 3, 3, 2, 2, 2, 2]]) / np.sqrt(18)
APART = (5.3, 5.7)
TIERS = {"tier-1": 0.75, "tier-2": 0.88, "tier-3": 0.95}
# The keys of the problems on which every student's kernel is tried if it misses a tier on their own.
REFERENCE_KEYS = [f"reference/{index}" for index in range(6)]
ROUND_OFF = 1e-6  # as a fraction of the largest entry
SOLVER_STEPS = 1_000_000  # the solver runs in the grader's process, and a huge C could keep it for ever


def _turned(rows: np.ndarray, steps: np.ndarray) -> np.ndarray:
    return np.take_along_axis(rows, (np.arange(SENSORS) - steps[:, None]) % SENSORS, axis=1)


def _patterns(dice: Dice) -> np.ndarray:
    angles = 2 * np.pi * np.arange(SENSORS) / SENSORS
    while True:
        waves = np.outer(dice.sample(range(1, 9), 8), angles) + dice.uniform(0, 2 * np.pi, (2, 8, 1))
        pair = np.einsum("cw,cws->cs", STRENGTHS, np.cos(waves))
        gaps = _turned(np.tile(pair[0], (SENSORS, 1)), np.arange(SENSORS)) - pair[1]
        if APART[0] <= np.linalg.norm(gaps, axis=1).min() <= APART[1]:
            return pair


def _record(pair: np.ndarray, dice: Dice, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The labels come first, half of each in a random order, and each signal is made from its label."""
    classes = np.array(dice.sample(range(count), count)) % 2
    clean = _turned(pair[classes], dice.uniform(0, SENSORS, count).astype(int))
    noisy = clean + dice.uniform(-OFFSET, OFFSET, (count, 1)) + NOISE * dice.normal((count, SENSORS))
    return noisy, 2 * classes - 1


def _training(dice: Dice) -> dict[str, Any]:
    return dict(zip("Xy", _record(_patterns(dice), dice, TRAINING)))


DRAWN = {"signals": Drawn("design/signals", _training)}


def patterns(key: str) -> np.ndarray:
    """The two patterns behind this key's training signals."""
    return _patterns(Dice(f"{key}/{DRAWN['signals'].title}"))


@lru_cache(maxsize=16)
def further_signals(key: str, seed: str) -> tuple[np.ndarray, np.ndarray]:
    """Signals and labels from the same source as this key's training set, and independent of it."""
    return _record(patterns(key), Dice(f"{key}/design/further/{seed}"), HELD_OUT)


def _table(kernel: InstrumentedFunction, X: np.ndarray, Z: np.ndarray) -> np.ndarray:
    result = kernel(X, Z)
    if kernel.changed_input:
        raise Wrong(mistake="input-modified")
    return numbers(result, (len(X), len(Z)))


def _require_same(part: np.ndarray, whole: np.ndarray, size: float) -> None:
    if np.abs(part - whole).max() > ROUND_OFF * size:
        raise Wrong(mistake="design-depends-on-batch")


def valid_tables(answer: Any, X: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The kernel's tables of `X` against `X` and `new` against `X`. Raises `Wrong` if they refute it."""
    kernel, n = InstrumentedFunction(answer), len(X)
    across = _table(kernel, new, X)
    # A narrow similarity is nearly 0 between any two real signals, which hides a negative eigenvalue.
    # Scaled-down signals lie close together, and bring it out.
    sample = np.vstack([X, new[:10], new[10:30] / 10, new[30:50] / 100])
    K = _table(kernel, sample, sample)
    size = np.abs(K).max()
    _require_same(across[:10], K[n : n + 10, :n], size)
    _require_same(_table(kernel, new[-1:], X[-2:]), across[-1:, -2:], size)
    _require_psd(K, "scaled down")
    return K[:n, :n], across


def _require_psd(K: np.ndarray, description: str) -> None:
    """Raise `Wrong` unless `K` is symmetric and PSD. `description` says what some of its signals are."""
    size = np.abs(K).max()
    if np.abs(K - K.T).max() > ROUND_OFF * size:
        raise Wrong(mistake="design-not-symmetric")
    if (lowest := np.linalg.eigvalsh(K)[0]) < -ROUND_OFF * size * len(K):
        raise Wrong(
            f"On {len(K)} signals, some of them {description}, the Gram matrix has the eigenvalue "
            f"{lowest:.3g}. Its largest entry is {size:.3g}.",
            "design-not-psd",
        )


def _require_valid_on_constants(answer: Any, X: np.ndarray) -> None:
    """Raise `Wrong` if the kernel is refuted on `X` together with three constant signals."""
    sample = np.vstack([X, np.outer([0, 4, -2.5], np.ones(SENSORS))])
    try:
        K = _table(InstrumentedFunction(answer), sample, sample)
    except Wrong as wrong:
        message = f"On {len(sample)} signals, three of them constant, your function fails."
        if wrong.verdict.mistake == "not-finite":
            raise Wrong(message, "design-constant-signal") from None
        raise Wrong(f"{message} {wrong.verdict.message}", wrong.verdict.mistake) from None
    _require_psd(K, "constant")


def _read_penalty(C: Any) -> float:
    try:
        if (value := float(numbers(C, ()))) > 0:
            return value
    except Wrong:
        pass
    raise Wrong("chosen_C must be one finite number above 0.")


def count_right(key: str, kernel: Any, C: float, seed: str) -> int:
    """How many of the further signals an SVM with this kernel labels correctly. Raises `Wrong` if the kernel
    is refuted."""
    training, (new, labels) = DRAWN["signals"].draw_for_key(key), further_signals(key, seed)
    K, across = valid_tables(kernel, training["X"], new)
    return _count_correct(K, training["y"], across, labels, C)


def compute_reference_accuracy(answer: Any, C: float, seed: str) -> float:
    """Return the mean held-out accuracy over `REFERENCE_KEYS`, which depends on no student's key."""
    kernel, correct_count = InstrumentedFunction(answer), 0
    for key in REFERENCE_KEYS:
        (X, y), (new, labels) = DRAWN["signals"].draw_for_key(key).values(), further_signals(key, seed)
        correct_count += _count_correct(_table(kernel, X, X), y, _table(kernel, new, X), labels, C)
    return correct_count / (len(REFERENCE_KEYS) * HELD_OUT)


def _count_correct(K: np.ndarray, y: np.ndarray, across: np.ndarray, labels: np.ndarray, C: float) -> int:
    """Fit an SVM to `K` and `y`, and return how many rows of `across` it gives their `labels`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            svm = SVC(kernel="precomputed", C=C, max_iter=SOLVER_STEPS).fit(K, y)
    except ValueError:
        raise Wrong("The SVM's solver overflows. Scale your kernel's values down.") from None
    return int(np.count_nonzero(svm.predict(across) == labels))


@dataclass(frozen=True)
class HeldOut:
    """What a hidden test passes after the answers: the secret from which the scored signals are drawn."""

    seed: str


@dataclass(frozen=True)
class KernelForm(Task):
    """Takes the student's key and their kernel."""

    def check(self, *answers: Any) -> Verdict:
        if not (isinstance(answers[0], str) and answers[0]):
            return Verdict(Outcome.NOT_ATTEMPTED, MISSING_KEY_MESSAGE)
        verdict = super().check(*answers)
        right = verdict.outcome == Outcome.RIGHT
        return replace(verdict, headline="✓ The form is right.") if right else verdict

    def examine(self, *answers: Any) -> str:
        key, kernel = answers
        X, new = DRAWN["signals"].draw_for_key(key)["X"], further_signals(key, "form")[0]
        # As much work as a tier on the student's own signals, so that a slow kernel fails before grading.
        valid_tables(kernel, X, new[:50])
        valid_tables(kernel, X, new[::-1])
        _require_valid_on_constants(kernel, X[:10])
        return "These signals do not refute your kernel, which is not yet a proof. Accuracy is judged later."


@dataclass(frozen=True)
class Tier(KernelForm):
    """Takes the key, the kernel, C and, from a hidden test, a `HeldOut`."""

    accuracy: float

    def check(self, *answers: Any) -> Verdict:
        if type(answers[-1]) is not HeldOut:
            return super().check(*answers)
        key, kernel, C, held_out = answers
        try:
            with np.errstate(all="ignore"):
                accuracy, working = self._measure_accuracy(key, kernel, _read_penalty(C), held_out.seed)
        except Wrong as wrong:
            return wrong.verdict
        outcome = Outcome.RIGHT if accuracy >= self.accuracy else Outcome.WRONG
        return Verdict(outcome, working, variant=VariantAnswer(key, working, [], []))

    def _measure_accuracy(self, key: str, kernel: Any, C: float, seed: str) -> tuple[float, str]:
        """Return the accuracy that counts for this tier, and the feedback that reports it."""
        right = count_right(key, kernel, C, seed)
        working = (
            f"With your kernel and C = {C:g}, the SVM labels {right} of your {HELD_OUT} "
            f"held-out signals correctly, which is {right / HELD_OUT:.1%}."
        )
        if right / HELD_OUT >= self.accuracy:
            return right / HELD_OUT, working
        accuracy = compute_reference_accuracy(kernel, C, seed)
        return accuracy, f"{working} On the reference problems its accuracy is {accuracy:.2%}."

    def examine(self, *answers: Any) -> str:
        key, kernel, C = answers
        valid_tables(kernel, DRAWN["signals"].draw_for_key(key)["X"], further_signals(key, "form")[0][:50])
        _read_penalty(C)
        return (
            f"Accuracy is judged later, when your work is graded. These points need {self.accuracy:.0%} "
            "on the held-out signals."
        )


def _out_of_fold(K: np.ndarray, y: np.ndarray, C: float, folds: np.ndarray) -> np.ndarray:
    return cross_val_predict(SVC(C=C, kernel="precomputed"), K, y, cv=PredefinedSplit(folds))


def _in_sample(K: np.ndarray, y: np.ndarray, C: float, folds: np.ndarray) -> np.ndarray:
    return SVC(C=C, kernel="precomputed").fit(K, y).predict(K)


CV_PREDICT = FunctionTask(
    cases=list,
    expected=_out_of_fold,
    observed="the list of labels",
    mistakes={
        "design-trained-on-all": _in_sample,
        "design-penalty-unused": lambda K, y, C, folds: _out_of_fold(K, y, 1.0, folds),
        "design-fold-order": lambda K, y, C, folds: _out_of_fold(K, y, C, folds)[
            np.argsort(folds, kind="stable")
        ],
    },
)


def _merits(
    grams: np.ndarray,
    y: np.ndarray,
    Cs: np.ndarray,
    folds: np.ndarray,
    among: np.ndarray,
    predict: Callable[..., np.ndarray] = _out_of_fold,
) -> np.ndarray:
    """How many of the points `among` each candidate gets right, when the others are out of sight."""
    parts = grams[:, among][:, :, among]
    return np.array([sum(predict(K, y[among], C, folds[among]) == y[among]) for K, C in zip(parts, Cs)])


def _nested(
    rule: str, grams: np.ndarray, y: np.ndarray, Cs: np.ndarray, folds: np.ndarray
) -> Sequence[float]:
    """The nested predictions, with each fold's candidate chosen by the `"honest"` rule or by a faulty one."""
    table = np.array([_out_of_fold(K, y, C, folds) for K, C in zip(grams, Cs)])
    winners = {}
    for fold in set(folds):
        if rule in ("all", "held out"):
            counts = (table == y)[:, (folds == fold) | (rule == "all")].sum(axis=1)
        else:
            predict = _in_sample if rule == "training" else _out_of_fold
            counts = _merits(grams, y, Cs, folds, folds != fold, predict)
        winners[fold] = np.flatnonzero(counts == counts.max())[-1 if rule == "last" else 0]
    return [int(table[winners[fold], at]) for at, fold in enumerate(folds)]


NESTED_PREDICT = FunctionTask(
    cases=list,
    expected=partial(_nested, "honest"),
    observed="the list of labels",
    mistakes={
        "design-chosen-on-all": partial(_nested, "all"),
        "design-chosen-on-held-out": partial(_nested, "held out"),
        "design-trained-on-all": partial(_nested, "training"),
        "design-last-tie": partial(_nested, "last"),
    },
)


def nested_case(seed: int, Cs: Sequence[float], folds: Sequence[int]) -> Case:
    """A small problem in which every candidate sees its own blurred copy of the labels."""
    dice, numbered = Dice(f"design/case/{seed}"), np.array(folds)
    y = np.resize([1, -1], len(folds))[np.argsort(np.argsort(numbered, kind="stable"))]  # both in each fold
    features = (dice.normal((len(Cs), len(y), 3)) + 0.3 * y[:, None]).round(1)
    return {"grams": features @ features.swapaxes(1, 2), "y": y, "Cs": np.array(Cs), "folds": numbered}


def cv_case(seed: int, C: float, folds: Sequence[int]) -> Case:
    case = nested_case(seed, [C], folds)
    return {"K": case["grams"][0], "y": case["y"], "C": C, "folds": case["folds"]}


# The seeds are chosen so that each mistake changes a label, and no point lies close to a boundary.
BLOCKS = [0] * 4 + [1] * 4 + [2] * 4
TUNING = {
    **make_property_tasks(
        CV_PREDICT,
        {
            "cv-blocks": [cv_case(2, 1.0, BLOCKS)],
            "cv-penalty": [cv_case(5, 30.0, BLOCKS)],
            "cv-folds": [cv_case(7, 1.0, [7, 2, 2, 4, 7, 2, 4, 7, 2, 4, 2])],
        },
        guard="cv-folds",
    ),
    **make_property_tasks(
        NESTED_PREDICT,
        {
            "nested-choice": [nested_case(105, [0.2, 5.0], [0, 1, 2] * 6)],
            "nested-ties": [nested_case(337, [5.0, 0.2], [0, 1, 2] * 4)],
        },
        guard="nested-ties",
    ),
}
TASKS: dict[str, Task] = {
    **TUNING,
    "kernel-form": KernelForm(),
    **{name: Tier(accuracy) for name, accuracy in TIERS.items()},
}
