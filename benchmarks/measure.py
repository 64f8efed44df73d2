"""Measure the duration and the peak memory of whole commands."""

import compileall
import os
import re
import subprocess
import sysconfig
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

import kernellab

TARGET_SECONDS = 0.2  # for a check or a redraw
LOG_FILE = "benchmark.log"


@dataclass(frozen=True)
class Measurement:
    seconds: float
    megabytes: float  # the peak of the whole process tree, with shared pages counted once


def compile_bytecode(*directories: Path) -> None:
    """Compile `directories`, by default this environment's libraries and kernellab.

    nbgrader starts Python for every submission, so without bytecode it would measure twice as slow.
    """
    for directory in directories or (sysconfig.get_path("purelib"), *kernellab.__path__):
        compileall.compile_dir(directory, rx=re.compile(r"site-packages.*\Wtests\W"), quiet=2, workers=0)


def time_command(directory: Path, *command: object, measure_memory: bool = False) -> Measurement:
    """Run `command` in `directory`, logging to `LOG_FILE`. Raises `RuntimeError` if it fails."""
    environment = os.environ | {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    start_time, peak_bytes = time.perf_counter(), 0
    with (directory / LOG_FILE).open("w") as log:
        process = subprocess.Popen(map(str, command), cwd=directory, env=environment, stdout=log, stderr=log)
        while measure_memory and process.poll() is None:
            peak_bytes = max(peak_bytes, _sum_memory_bytes(psutil.Process(process.pid)))
            time.sleep(0.5)
        exit_code = process.wait()
    seconds, output = time.perf_counter() - start_time, (directory / LOG_FILE).read_text()
    # `grade` and `check` also exit with 1 to report a submission or an answer.
    if exit_code not in (0, 1) or (exit_code and "Traceback" in output):
        raise RuntimeError(output[-2000:])
    return Measurement(seconds, peak_bytes / 1e6)


def _sum_memory_bytes(parent: psutil.Process) -> int:
    total = 0
    for process in [parent, *parent.children(recursive=True)]:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total
