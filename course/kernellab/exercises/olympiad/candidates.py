"""Prove or refute: a candidate kernel is settled by a feature map or by a counterexample."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Context
from fractions import Fraction
from itertools import combinations, product
from math import comb, gcd, isqrt
from typing import Any

import numpy as np

from kernellab.checks import Comparison, JudgedTask, Task, Wrong
from kernellab.checks.features import compute_feature_rows, compute_inner_products
from kernellab.exercises.olympiad import exact
from kernellab.exercises.olympiad.exact import Estimate

MOST_POINTS = 16
ITEMS = frozenset(range(4))


@dataclass(frozen=True)
class Domain:
    """`read` gives a point in exact form, or `None` if it is outside. Features are tried on `sample`."""

    words: str
    read: Callable[[Any], Any]
    sample: Sequence[Any]


def _whole(high: int) -> Domain:
    def read(point: Any) -> int | None:
        number = exact.rational(point)
        return int(number) if number.denominator == 1 and 1 <= number <= high else None

    return Domain(f"a whole number from 1 to {high}", read, range(1, high + 1))


def _interval(low: float, high: float) -> Domain:
    def read(point: Any) -> Fraction | None:
        number = exact.rational(point)
        return number if low <= number <= high else None

    return Domain(f"a number from {low:g} to {high:g}", read, np.linspace(low, high, 6).round(6).tolist())


def _subset(point: Any) -> frozenset[int] | None:
    if not isinstance(point, set | frozenset | list | tuple | dict):  # Python reads {} as a dict
        return None
    return (
        frozenset(point) if all(np.isscalar(item) and item in range(len(ITEMS)) for item in point) else None
    )


def _word(point: Any) -> str | None:
    return str(point) if isinstance(point, str) and point in WORDS.sample else None


WHOLE = _whole(12)
WORDS = Domain(
    "a string of one to three letters, each a capital A or B",
    _word,
    ["".join(letters) for length in (1, 2, 3) for letters in product("AB", repeat=length)],
)
SETS = Domain(
    "a subset of {0, 1, 2, 3}", _subset, [set(s) for size in range(5) for s in combinations(ITEMS, size)]
)
ANGLES = _interval(-0.5, 0.5)


def _exactly(k: Callable[[Any, Any], int]) -> Callable[[Any, Any], Estimate]:
    return lambda x, z: Estimate(Fraction(k(x, z)))


def _digits(number: Fraction) -> str:
    """Six digits of a fraction, which may be too large or too small for a float."""
    return f"{Context(prec=6).divide(number.numerator, number.denominator):g}".replace("-", "−")


@dataclass(frozen=True)
class Candidate:
    """`slips` maps a mistake to the function that features with that mistake give in place of `k`."""

    k: Callable[[Any, Any], Estimate]
    domain: Domain
    slips: tuple[tuple[str, Callable[[Any, Any], float]], ...] = ()

    def __call__(self, evidence: Any) -> str:
        if callable(evidence):
            return self._judge_features(evidence)
        return self._judge_counterexample(*self._read(evidence))

    def _table(self, k: Callable[[Any, Any], Any]) -> np.ndarray:
        points = [self.domain.read(point) for point in self.domain.sample]
        return np.array([[float(k(x, z)) for z in points] for x in points])

    def _judge_features(self, phi: Callable[..., Any]) -> str:
        sample = self.domain.sample
        rows = [compute_feature_rows(phi, [point])[0] for point in sample]
        for point, row in zip(sample, rows):
            if len(row) != len(rows[0]):
                raise Wrong(
                    f"Your list has length {len(rows[0])} for {sample[0]}, and {len(row)} for {point}.",
                    "feature-count-varies",
                )
        actual, expected = compute_inner_products(np.array(rows)), self._table(lambda x, z: self.k(x, z)[0])
        off = np.argwhere(~np.isclose(actual, expected, rtol=1e-7, atol=1e-9))
        if not len(off):
            return f"It is a kernel. Your features give k on all {actual.size} pairs tried."
        i, j = off[0]
        raise Wrong(
            "Here is a pair for which φ(x)·φ(z) is not k(x, z).",
            next((name for name, gives in self.slips if np.allclose(actual, self._table(gives))), None),
            Comparison({"x": sample[int(i)], "z": sample[int(j)]}, expected[i, j], actual[i, j]),
        )

    def _read(self, evidence: Any) -> tuple[list[Any], list[Fraction]]:
        try:
            given, v = map(list, evidence)
        except (TypeError, ValueError):
            raise Wrong(mistake="verdict-without-evidence") from None
        if not 1 <= len(given) == len(v) <= MOST_POINTS:
            raise Wrong(
                f"Give 1 to {MOST_POINTS} points and as many entries of v, not {len(given)} and {len(v)}."
            )
        points = [self.domain.read(point) for point in given]
        if None in points:
            raise Wrong(f"{given[points.index(None)]} is not {self.domain.words}.", "point-outside-domain")
        return points, [exact.rational(entry) for entry in v]

    def _judge_counterexample(self, points: list[Any], v: list[Fraction]) -> str:
        value, error = exact.quadratic_form(self.k, points, v)
        if value + error < 0:
            return f"It is not a kernel. vᵀKv = {_digits(value)}, and exact arithmetic confirms the sign."
        if value - error > 0:
            entries_positive = all(self.k(x, z).value >= 0 for x in points for z in points)
            one_sign = len(v) > 1 and (min(v) >= 0 or max(v) <= 0)
            table = [[float(self.k(x, z).value) for z in points] for x in points]
            promise = (
                " These points can work, with another v." if np.linalg.eigvalsh(table)[0] < -1e-9 else ""
            )
            raise Wrong(
                f"vᵀKv = {_digits(value)}, which is positive, so this v refutes nothing.{promise}",
                "witness-of-one-sign" if entries_positive and one_sign else None,
            )
        if error:
            raise Wrong("vᵀKv is zero, or too near zero for its sign to be proved. Find a clearer case.")
        raise Wrong(mistake="zero-refutes-nothing")


def _totient(n: int) -> int:
    return sum(gcd(m, n) == 1 for m in range(1, n + 1))


def _over_common_divisors(weight: Callable[[int], int]) -> Callable[[int, int], float]:
    return lambda x, z: sum(weight(d) for d in range(1, x + 1) if x % d == z % d == 0)


def _is_square(n: int) -> bool:
    return isqrt(n) ** 2 == n


def _square_partners(x: int, z: int) -> int:
    return sum(_is_square(x * t) and _is_square(z * t) for t in WHOLE.sample)


def _shared_stretches(s: str, t: str) -> list[str]:
    return [word for word in WORDS.sample if word in s and word in t]


CANDIDATES = {
    "shared-items": Candidate(_exactly(lambda A, B: len(A & B)), SETS),
    "square-product": Candidate(
        _exactly(lambda x, z: _is_square(x * z)),
        WHOLE,
        (
            ("only-squares-matched", lambda x, z: _is_square(x) and _is_square(z)),
            ("group-counted-repeatedly", _square_partners),
        ),
    ),
    "grid-routes": Candidate(
        _exactly(lambda x, z: comb(x + z, x)),
        _whole(8),
        (
            ("constant-term-lost", lambda x, z: comb(x + z, x) - 1),
            ("last-feature-left-out", lambda x, z: comb(x + z, x) - (x == z == 8)),
        ),
    ),
    "shared-stretch": Candidate(
        _exactly(lambda s, t: max(map(len, _shared_stretches(s, t)), default=0)),
        WORDS,
        (("stretches-counted", lambda s, t: len(_shared_stretches(s, t))),),
    ),
    "cos-sum": Candidate(
        lambda x, z: exact.cos(x + z), ANGLES, (("minus-sign-in-feature", lambda x, z: np.cos(float(x - z))),)
    ),
    "tanh": Candidate(lambda x, z: exact.tanh(x * z), _interval(0, 10)),
    "shared-subsets": Candidate(
        _exactly(lambda A, B: 2 ** len(A & B)),
        SETS,
        (("empty-set-left-out", lambda A, B: 2 ** len(A & B) - 1),),
    ),
    "any-overlap": Candidate(_exactly(lambda A, B: bool(A & B)), SETS),
    "gcd": Candidate(
        _exactly(gcd),
        WHOLE,
        (
            ("divisors-unweighted", _over_common_divisors(lambda d: 1)),
            ("coefficient-unrooted", _over_common_divisors(lambda d: _totient(d) ** 2)),
        ),
    ),
    # No longer in the notebook. Students' earlier copies still call these three.
    "cos-difference": Candidate(lambda x, z: exact.cos(x - z), ANGLES),
    "min": Candidate(_exactly(min), WHOLE),
    "max": Candidate(_exactly(max), WHOLE),
}
TASKS: dict[str, Task] = {name: JudgedTask(candidate) for name, candidate in CANDIDATES.items()}
