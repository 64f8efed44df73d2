import os
import sysconfig

import pytest

from kernellab.content.registry import ContentPath, activate_content
from sample_class.courses import CAN_CONFINE
from sample_class.paths import ROOT


@pytest.fixture
def scripts_on_path(monkeypatch):
    """Unconfigured nbgrader finds `alembic` only in an activated environment."""
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)


@pytest.fixture(autouse=True)
def own_jupyter_data(tmp_path_factory, monkeypatch):
    """`start` remembers the last course there."""
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path_factory.mktemp("jupyter-data")))


@pytest.fixture(autouse=True)
def reference_checks():
    """Restore this repository's content, since opening a `Course` activates that course's."""
    activate_content(ContentPath.for_instructor(ROOT))


def pytest_configure():
    activate_content(ContentPath.for_instructor(ROOT))  # test modules import graded checks
    os.environ["KERNELLAB_DEBUG"] = "1"
    if not CAN_CONFINE:
        os.environ["KERNELLAB_UNCONFINED"] = "1"  # the students here are our own
