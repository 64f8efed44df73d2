"""Fixtures for the student's commands. A `conftest.py` imports them."""

import pytest

from kernellab.cli import main


@pytest.fixture
def run_command(capsys):
    """Return a function that runs `kernellab` in this process, and returns its exit status and output."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        output = capsys.readouterr()
        return status, output.out + output.err

    return run


@pytest.fixture
def course_directory(tmp_path, monkeypatch, run_command):
    """Create a student's course, and make it the working directory."""
    monkeypatch.setattr("kernellab.student.exchange.get_default_root", lambda: tmp_path / "no exchange")
    run_command("start", tmp_path / "my course", "--no-launch")
    monkeypatch.chdir(tmp_path / "my course")
    return tmp_path / "my course"
