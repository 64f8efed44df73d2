import pytest

from kernellab.cli import main


@pytest.fixture
def kernellab(capsys):
    """Run the command, and give its exit status and all that it printed."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return status, printed.out + printed.err

    return run


@pytest.fixture
def folder(tmp_path, monkeypatch, kernellab):
    """A student's course folder, which is also the current one."""
    monkeypatch.setattr("kernellab.student.exchange.get_default_root", lambda: tmp_path / "no exchange")
    kernellab("start", tmp_path / "my course", "--no-launch")
    monkeypatch.chdir(tmp_path / "my course")
    return tmp_path / "my course"
