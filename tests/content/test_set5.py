"""Set 5: every split is as the notebook describes, and no score depends on a library version."""

import hashlib

import numpy as np
import pytest

from kernellab.exercises import set5
from kernellab.notebook import own_key
from sample_class.paths import ROOT, load_notebook

KEYS = [own_key(f"student {number}", "a term") for number in range(50)]


def test_samples_are_disjoint_and_have_the_documented_sizes():
    training_sets = set()
    for key in KEYS:
        arrays = set5.DRAWN["tumours"].draw_for_key(key)
        for name, sizes in {"train": (180, 30), "test": (120, 20), "clinic": (57, 57)}.items():
            assert arrays[f"y_{name}"].tolist() == np.repeat([-1, 1], sizes).tolist()
        rows = np.vstack([arrays[f"X_{name}"] for name in set5.SAMPLE_SIZES])
        assert len(np.unique(rows, axis=0)) == len(rows)
        training_sets.add(arrays["X_train"].tobytes())
    assert len(training_sets) == len(KEYS)


def test_the_bundled_data_and_the_split_are_unchanged():
    """A different digest would change the right answers to problem 1 for work that is handed in."""
    X_train = set5.DRAWN["tumours"].draw_for_key(KEYS[0])["X_train"]
    assert hashlib.sha256(X_train.astype("<f8").tobytes()).hexdigest()[:16] == "83dce05a8c8664f8"


@pytest.mark.parametrize("name", ["recalls-equal", "recalls-any", "recalls-inputs"])
def test_no_recall_depends_on_the_solver_tolerance(name):
    sources = {cell.id: cell.source for cell in load_notebook(ROOT / "source/set5/set5.ipynb").cells}
    namespace = {}
    exec(sources["setup"], namespace)
    namespace |= {"cross_validate_recalls": None, "require": lambda *args, **kwargs: None}
    exec(sources[name], namespace)
    for case in [*namespace["cases"], *set5.TASKS[name].visible]:
        assert np.abs(set5.compute_out_of_fold_scores(**case)).min() > 0.04
