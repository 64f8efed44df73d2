"""Checks for lesson 2."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from math import comb, prod
from typing import Any

import numpy as np

from kernellab import data
from kernellab.checks import Case, FunctionTask, Task
from kernellab.checks.features import compute_feature_rows, compute_inner_products

NUMBERS = np.array([2.0, -1.0, 0.5, 0.0, 1.5, -0.75])


@dataclass(frozen=True)
class Polynomial:
    """A kernel that reads as its formula when a failing case is shown."""

    c: float
    degree: int

    def __call__(self, x: Any, z: Any) -> Any:
        return (np.inner(x, z) + self.c) ** self.degree

    @property
    def __name__(self) -> str:
        return (f"(x·z + {self.c:g})" if self.c else "(x·z)") + "⁰¹²³"[self.degree]


def _kernels_and_pairs() -> list[Case]:
    a, b = data.pair()
    x, z = np.random.default_rng(2).normal(size=(2, 5))
    cases = [(Polynomial(0, 2), a, b), (Polynomial(2, 3), b, b), (Polynomial(0.5, 3), x, z)]
    return [{"k": k, "x": x, "z": z} for k, x, z in cases]


def _points_in_space() -> list[Case]:
    two = np.array([[1.0, 2.0, 3.0], [2.0, -1.0, 1.0]])
    many = np.random.default_rng(2).normal(size=(12, 3))
    return [{"points": points, "c": c} for points, c in [(two, 3.0), (two, 0.0), (many, 0.5), (many, 1.0)]]


def _expansion(points: np.ndarray, mixed: float, linear: float, constant: float) -> np.ndarray:
    """The inner products of quadratic features, given the weight that each kind of term ends up with."""
    dots, squares = compute_inner_products(points), compute_inner_products(points**2)
    return squares + mixed * (dots**2 - squares) / 2 + linear * dots + constant


def _powers(points: np.ndarray, weights: Sequence[float]) -> np.ndarray:
    """The Gram matrix of the sum over j of weights[j]·(xz)ʲ."""
    return np.polynomial.polynomial.polyval(np.outer(points, points), weights)


def _degrees_and_constants() -> list[Case]:
    cases = [(2, 2, 3.0), (2, 3, 2.0), (3, 1, 4.0), (3, 3, 0.0), (6, 5, 0.5)]
    return [{"points": NUMBERS[:n], "degree": degree, "c": c} for n, degree, c in cases]


def _on_the_line(points: np.ndarray, degree: int, c: float) -> np.ndarray:
    return (np.outer(points, points) + c) ** degree


def _misweighted(weight: Callable[[int, float], float]) -> Callable[..., np.ndarray]:
    """Features whose term of degree j gets `weight(binomial coefficient, power of c)`."""
    return lambda points, degree, c: _powers(
        points, [weight(comb(degree, j), c ** (degree - j)) for j in range(degree + 1)]
    )


def _tables() -> list[Case]:
    features = [
        np.array([[1.0], [5.0]]),
        data.five_points() + 1,
        np.random.default_rng(3).normal(size=(7, 9)),
    ]
    return [{"K": compute_inner_products(rows)} for rows in features]


def _spread(K: np.ndarray) -> float:
    """Half the mean squared distance between two points, which equals the variance."""
    return float(np.mean(np.add.outer(K.diagonal(), K.diagonal()) - 2 * K) / 2)


def _pairs_of_points() -> list[Case]:
    rng = np.random.default_rng(4)
    pairs = [np.array(data.pair()), np.array([[1.0, 2, 3], [2, 1, 1]])]
    pairs += [rng.uniform(-1.5, 1.5, (2, d)) for d in (3, 1, 8)]
    return [{"x": x, "z": z} for x, z in pairs]


def _over_subsets(x: np.ndarray, z: np.ndarray) -> float:
    return sum(prod(factors) for factors in product(*((1, term) for term in x * z)))


TASKS: dict[str, Task] = {
    "distance": FunctionTask(
        cases=_kernels_and_pairs,
        expected=lambda k, x, z: k(x, x) - 2 * k(x, z) + k(z, z),
        mistakes={
            "cross-term-once": lambda k, x, z: k(x, x) - k(x, z) + k(z, z),
            "cross-term-added": lambda k, x, z: k(x, x) + 2 * k(x, z) + k(z, z),
            "cross-term-unlifted": lambda k, x, z: k(x, x) - 2 * x @ z + k(z, z),
            "kernel-of-difference": lambda k, x, z: k(x - z, x - z),
        },
        remark="Any method that needs only distances, such as nearest neighbours, can now use a kernel.",
    ),
    "spread": FunctionTask(
        cases=_tables,
        expected=_spread,
        mistakes={
            "spread-about-origin": lambda K: K.diagonal().mean(),
            "mean-term-missing": lambda K: _spread(K) - K.mean(),
            "spread-totalled": lambda K: _spread(K) * len(K),
            "spread-not-averaged": lambda K: K.diagonal() - 2 * K.mean(axis=1) + K.mean(),
            "diagonal-summed": lambda K: K.trace() - K.mean(),
            "table-mean-squared": (
                lambda K: K.diagonal().mean() - K.mean() ** 2,
                lambda K: K.diagonal().mean() - 2 * K.mean() + K.mean() ** 2,
            ),
        },
        remark="You have measured a cloud of points without seeing one of its coordinates.",
    ),
    "three-inputs": FunctionTask(
        cases=_points_in_space,
        observe=lambda lift, points, c: compute_inner_products(
            compute_feature_rows(lift, points, c, length=10)
        ),
        observed="the Gram matrix of your features",
        expected=lambda points, c: (compute_inner_products(points) + c) ** 2,
        mistakes={
            "missing-root-two": lambda points, c: _expansion(points, 1, 2 * c, c**2),
            "two-for-root-two": (
                lambda points, c: _expansion(points, 4, 4 * c**2, c**2),
                lambda points, c: _expansion(points, 4, 4 * c**2, c**4),
            ),
            "root-two-times-c": lambda points, c: _expansion(points, 2, 2 * c**2, c**2),
            "root-c-constant": lambda points, c: _expansion(points, 2, 2 * c, c),
            "constant-feature-off": (
                lambda points, c: _expansion(points, 2, 2 * c, 1),
                lambda points, c: _expansion(points, 2, 2 * c, c**4),
            ),
            "root-three": lambda points, c: _expansion(points, 3, 3 * c, c**2),
            "c-ignored": lambda points, c: _expansion(points, 2, 2, 1),
        },
    ),
    "any-degree": FunctionTask(
        cases=_degrees_and_constants,
        observe=lambda lift, points, degree, c: compute_inner_products(
            compute_feature_rows(lift, points, degree, c)
        ),
        observed="the Gram matrix of your features",
        expected=_on_the_line,
        mistakes={
            "missing-multinomial": _misweighted(lambda count, power: power),
            "two-for-root-two": (
                _misweighted(lambda count, power: (count * power) ** 2),
                _misweighted(lambda count, power: count * power**2),
            ),
            "powers-of-c-reversed": lambda points, degree, c: (c * np.outer(points, points) + 1) ** degree,
            "top-power-dropped": lambda points, degree, c: (
                _on_the_line(points, degree, c) - _on_the_line(points, degree, 0)
            ),
            "c-ignored": lambda points, degree, c: _on_the_line(points, degree, 1),
            "degree-ignored": lambda points, degree, c: _on_the_line(points, 2, c),
        },
    ),
    "subsets": FunctionTask(
        cases=_pairs_of_points,
        expected=_over_subsets,
        mistakes={
            "empty-subset-dropped": lambda x, z: _over_subsets(x, z) - 1,
            "full-subset-only": lambda x, z: prod(x * z),
            "inputs-repeated": lambda x, z: (1 + x @ z) ** len(x),
            "middle-subsets-missing": lambda x, z: 1 + x @ z + prod(x * z),
            "brackets-added": lambda x, z: len(x) + x @ z,
            "all-features-paired": lambda x, z: prod(1 + x) * prod(1 + z),
        },
        remark="The product (1 + x₁z₁)(1 + x₂z₂)⋯ gives all 2ᵈ terms with about 2d multiplications.",
    ),
}
