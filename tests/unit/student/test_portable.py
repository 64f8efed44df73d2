"""Test the library name warnings and the links of portable notebooks."""

import pytest
from docutils.nodes import make_id

from kernellab.content.catalogue import load_catalogue
from kernellab.kernel.portable_settings import PortableSettings, get_reference_url
from kernellab.student.portable import describe_missing_names

NAMES = {"": ["numpy"], "numpy": ["linalg", "random", "vstack"], "numpy.linalg": ["norm"]}
SETTINGS = PortableSettings("https://example.org/course/", {"numpy": "9.0"}, NAMES)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("def f(a): return np.row_stack(a).T, np.row_stack", "NumPy 9.0, which has no numpy.row_stack."),
        ("from numpy import row_stack as stack", "no numpy.row_stack."),
        ("from numpy import linalg as la\nla.size.real", "no numpy.linalg.size."),
        ("import seaborn.objects as so", "cannot import seaborn."),
        ("np.vstack.anything, np.linalg.norm, np.random.unrecorded, np.__version__", None),
        ("from numpy import *\nimport helper", None),
    ],
)
def test_missing_library_names_are_reported_once(tmp_path, source, expected):
    (tmp_path / "helper.py").touch()
    warnings = describe_missing_names(["import numpy as np", source], SETTINGS, tmp_path)
    assert [expected in warning for warning in warnings] == ([True] if expected else [])


@pytest.mark.parametrize("site_url", [SETTINGS.site_url, ""])
def test_reading_url_is_the_section_on_the_site(monkeypatch, site_url):
    settings = SETTINGS._replace(site_url=site_url)
    monkeypatch.setattr("kernellab.kernel.portable_settings.load_portable_settings", lambda: settings)
    mistakes = [mistake for mistake in load_catalogue().values() if mistake.path.startswith("lessons/")]
    assert mistakes
    for mistake in mistakes:
        expected = f"{site_url}lessons/{mistake.notebook}.html#{make_id(mistake.section)}" if site_url else ""
        assert get_reference_url(mistake) == expected
