import sys

import numpy as np
import pytest
from scipy import linalg

from kernellab.checks.factorizations import count_factorizations

MATRIX, VECTOR = np.eye(5) + 1, np.ones(5)


@pytest.mark.parametrize(
    ("function", "expected_count"),
    [
        (np.linalg.inv, 1),
        (lambda A: [np.linalg.solve(A, VECTOR) for _ in range(3)], 3),
        (lambda A: np.linalg.inv(np.array([A, A])), 2),
        (lambda A: linalg.solve(A, VECTOR), 1),
        (lambda A: linalg.solve_triangular(A, VECTOR), 0),
        (lambda A: np.linalg.inv(A[:2, :2]), 0),
        (lambda A: A @ A, 0),
    ],
)
def test_factorizations_of_large_matrices_are_counted(function, expected_count):
    assert count_factorizations(function, 4, MATRIX) == expected_count


def test_the_profiler_is_restored_after_an_exception():
    previous_profiler = sys.getprofile()
    with pytest.raises(np.linalg.LinAlgError):
        count_factorizations(np.linalg.inv, 4, np.zeros((5, 5)))
    assert sys.getprofile() is previous_profiler
