import shutil

import pytest

from kernellab.cli import main
from kernellab.teach.assignment.course import Course
from sample_class.paths import ROOT


@pytest.fixture
def course(tmp_path):
    """Create a course with two assignments. Their notebooks are empty, because import never opens them."""
    root = tmp_path / "course"
    for name in ["homework", "second"]:
        (root / "source" / name).mkdir(parents=True)
        (root / "source" / name / f"{name}.ipynb").write_text("{}")
    shutil.copy(ROOT / "nbgrader_config.py", root)
    return Course.from_directory(root)


@pytest.fixture
def run_import(course, tmp_path, capsys):
    """Return a function that imports a zip's bytes or a directory, and returns the command's output."""

    def run_command(download, *options, roster=None, exit_code=0):
        if isinstance(download, bytes):
            (tmp_path / "download.zip").write_bytes(download)
            download = tmp_path / "download.zip"
        if roster:
            (tmp_path / "roster.csv").write_bytes(roster)
            options += ("--roster", str(tmp_path / "roster.csv"))
        assert main(["import", str(download), "--course", str(course.root), *options]) == exit_code
        return "".join(capsys.readouterr())

    return run_command
