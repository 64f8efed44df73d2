"""Imports are lazy only for the listed libraries, and only inside the block."""

import sys
from importlib import import_module

import pytest

from kernellab import lazy_imports
from kernellab.lazy_imports import defer_library_imports, is_lazy_import


@pytest.mark.parametrize(
    ("importer", "module", "fromlist", "expected"),
    [
        ("sklearn.svm", "scipy.stats", None, True),
        ("sklearn.svm", "scipy.stats.mstats", ("gmean",), True),
        ("sklearn", "scipy", ("sparse", "stats"), True),
        ("sklearn.svm", "scipy", None, False),
        ("sklearn.svm", "scipy.stats_extra", None, False),
        ("__main__", "scipy.stats", None, False),
        ("kernellab.exercises.rbf", "scipy.stats", ("norm",), False),
        (None, "scipy.stats", None, False),
    ],
)
def test_is_lazy_import(importer, module, fromlist, expected):
    assert is_lazy_import(importer, module, fromlist) == expected


def test_dependency_is_imported_on_first_use(tmp_path, monkeypatch):
    (tmp_path / "sample_library.py").write_text("from sample_dependency import VALUE\nget = lambda: VALUE")
    (tmp_path / "sample_dependency.py").write_text("VALUE = 2")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(lazy_imports.LAZY_DEPENDENCIES, "sample_library", ("sample_dependency",))
    with defer_library_imports():
        library = import_module("sample_library")
    assert "sample_dependency" not in sys.modules
    assert library.get() == 2


def test_settings_are_restored_after_an_error():
    with pytest.raises(ImportError), defer_library_imports():
        import_module("no_such_library")
    assert (sys.get_lazy_imports(), sys.get_lazy_imports_filter()) == ("normal", None)
