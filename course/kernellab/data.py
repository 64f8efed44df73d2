"""The data sets that all lessons share. Each call returns new arrays."""

import numpy as np


def xor() -> tuple[np.ndarray, np.ndarray]:
    """Return the corners A, B, C, D of the unit square, and their labels 0, 1, 1, 0."""
    return np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]]), np.array([0, 1, 1, 0])


def pair() -> tuple[np.ndarray, np.ndarray]:
    """Return the two points a and b that the lessons compute with by hand."""
    return np.array([1.0, 2.0]), np.array([3.0, -1.0])


def six_points() -> np.ndarray:
    """Return six fixed points of the plane, drawn from a standard normal distribution."""
    return np.random.default_rng(0).normal(size=(6, 2))


def five_points() -> np.ndarray:
    """Return the unit square's corners and its centre."""
    return np.vstack([xor()[0], [0.5, 0.5]])


def rings(n: int = 120, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Return points on two rings, and their labels: 0 at a radius of about 1, and 1 at about 2.

    `n` is the total number of points, and `seed` seeds their random positions.
    """
    rng = np.random.default_rng(seed)
    labels = np.arange(n) % 2
    radius = 1 + labels + rng.uniform(-0.2, 0.2, n)
    angle = rng.uniform(0, 2 * np.pi, n)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)]), labels
