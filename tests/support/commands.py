"""Run nbgrader's and kernellab's commands in this process, which saves the seconds that a new one takes."""

import io
from contextlib import chdir, redirect_stderr, redirect_stdout

from jupyter_core.application import NoStart
from nbgrader.apps import NbGraderApp

from kernellab.cli import main


def run_command(directory, program, *arguments, expected_status=0):
    """Run `program`, which is nbgrader or kernellab, in `directory`, and return all of its output."""
    with chdir(directory), redirect_stdout(output := io.StringIO()), redirect_stderr(output):
        status = {"nbgrader": _run_nbgrader, "kernellab": main}[program](list(map(str, arguments)))
    assert status == expected_status, output.getvalue()
    return output.getvalue()


def _run_nbgrader(arguments):
    app = NbGraderApp.instance()
    try:
        app.initialize(arguments)
        app.start()
    except NoStart:  # raised after a subcommand has run
        pass
    except SystemExit as error:
        return error.code or 0
    finally:
        app.reset()
    return 0
