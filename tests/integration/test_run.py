"""run.py as a subprocess, in a temporary directory and with no package index."""

import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

from sample_class.paths import ROOT


@pytest.fixture
def script(tmp_path):
    (tmp_path / "constraints.txt").touch()
    return shutil.copy(ROOT / "run.py", tmp_path)


def test_help_needs_only_the_standard_library(script, tmp_path):
    assert "python run.py start" in subprocess.check_output([sys.executable, "-S", script], text=True)
    assert not (tmp_path / ".venv").exists()


def test_source_only_library_is_named_and_not_compiled(script, tmp_path):
    """Only `PIP_FIND_LINKS` offers the library (an empty pip), so uv must have received that setting."""
    (tmp_path / "pyproject.toml").write_text('[project]\nname = "a"\nversion = "1"')
    (tmp_path / "links").mkdir()
    (tmp_path / "links/pip-1.0.tar.gz").touch()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("UV_")} | {
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": "links",
        "PATH": sysconfig.get_path("scripts"),
    }
    command = [sys.executable, script, "start"]
    process = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert process.returncode == 1 and "could not install the libraries" in process.stderr
    assert "Wheels are required for `pip`" in " ".join(process.stderr.split())
    assert not list(tmp_path.glob(".venv/installed-*"))  # so the next run tries again
