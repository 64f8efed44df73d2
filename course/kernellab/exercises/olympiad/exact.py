"""Rational arithmetic with proved error bounds, so that round-off cannot pass for a counterexample."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import combinations_with_replacement
from math import factorial
from numbers import Rational, Real
from typing import Any, NamedTuple

import numpy as np

from kernellab.checks import Wrong

GRID = 2**160  # rounding to multiples of 1 / GRID keeps the fractions short
TERMS = 16
SMALL = Fraction(1, 256)


class Estimate(NamedTuple):
    """The true value is at most `error` away from `value`."""

    value: Fraction
    error: Fraction = Fraction(0)


def rational(number: Any) -> Fraction:
    """A student's number as a fraction. A float stands for the decimal it prints as, so 0.1 is 1/10."""
    if isinstance(number, Rational):
        return Fraction(int(number.numerator), int(number.denominator))
    if not isinstance(number, Real):
        raise Wrong(f"Use integers, decimals or Fractions; {number!r} is none of these.")
    if not np.isfinite(float(number)):
        raise Wrong(mistake="not-finite")
    return Fraction(str(float(number)))


def _rounded(value: Fraction) -> Fraction:
    return Fraction(round(value * GRID), GRID)


def _by_doubling(
    x: Fraction, near_zero: Callable[[Fraction], Fraction], double: Callable[[Fraction], Fraction], slope: int
) -> Estimate:
    """f(x), for an f whose values and slopes lie in [−1, 1] and that has f(2t) = double(f(t)).

    `near_zero(t)` is within |t|^TERMS of f(t) for |t| ≤ SMALL. `slope` bounds that of `double` on [−1, 1].
    """
    halvings = int(abs(x) / SMALL).bit_length()
    t = _rounded(x / 2**halvings)
    # Each of the two roundings costs at most half a step of the grid.
    value, error = _rounded(near_zero(t)), abs(t) ** TERMS + Fraction(1, GRID)
    for _ in range(halvings):
        value, error = _rounded(double(value)), slope * error + Fraction(1, GRID)
    return Estimate(value, error)


@lru_cache(maxsize=256)
def cos(x: Fraction) -> Estimate:
    def series(t: Fraction) -> Fraction:
        # Taylor's theorem bounds the remainder by |t|^TERMS / TERMS!.
        return sum(((-t * t) ** k / factorial(2 * k) for k in range(TERMS // 2)), Fraction(0))

    return _by_doubling(x, series, lambda c: 2 * c * c - 1, slope=4)


@lru_cache(maxsize=256)
def tanh(x: Fraction) -> Estimate:
    def series(t: Fraction) -> Fraction:
        # This misses exp(2t) by under 2·|2t|^TERMS / TERMS!, and the quotient's slope is under 1.
        grown = sum(((2 * t) ** k / factorial(k) for k in range(TERMS)), Fraction(0))
        return (grown - 1) / (grown + 1)

    return _by_doubling(x, series, lambda h: 2 * h / (1 + h * h), slope=2)


def quadratic_form(
    k: Callable[[Any, Any], Estimate], points: Sequence[Any], v: Sequence[Fraction]
) -> Estimate:
    """vᵀKv for a symmetric k."""
    value = error = Fraction(0)
    for i, j in combinations_with_replacement(range(len(points)), 2):
        weight, entry = v[i] * v[j] * (1 if i == j else 2), k(points[i], points[j])
        value += weight * entry.value
        error += abs(weight) * entry.error
    return Estimate(value, error)
