"""Time `python run.py start` against `pip install .`, each in a fresh clone with empty caches.

python -m benchmarks.installation

This needs a package index. It fails unless `run.py` is at least `MIN_SPEEDUP` times faster.
"""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import LOG_FILE, time_command
from sample_class.paths import ROOT

MIN_SPEEDUP = 3


def clone_repository(directory: Path) -> Path:
    """Clone this commit into `directory`, and point pip's and uv's caches at empty directories in it."""
    time_command(directory.parent, "git", "clone", ROOT, directory)
    for variable in ("PIP_CACHE_DIR", "UV_CACHE_DIR", "JUPYTER_DATA_DIR"):
        os.environ[variable] = str(directory / f".{variable}")
    return directory


def main(directory: Path) -> int:
    """Print both times and their ratio, and return 1 if the ratio is below `MIN_SPEEDUP`."""
    python = Path(sys.base_prefix, "bin", f"python3.{sys.version_info.minor}")
    clone = clone_repository(directory / "run")
    # With no uv on PATH, the time includes installing uv.
    command = ["env", f"PATH={os.defpath}", python, "run.py", "start", "--no-launch"]
    run_seconds = time_command(clone, *command, directory / "course").seconds
    if not (directory / "course/welcome.ipynb").exists():
        sys.exit((clone / LOG_FILE).read_text())
    clone = clone_repository(directory / "pip")
    time_command(clone, python, "-m", "venv", ".venv")
    pip_seconds = time_command(clone, clone / ".venv/bin/python", "-m", "pip", "install", ".").seconds
    speedup = pip_seconds / run_seconds
    print(f"run.py start {run_seconds:.1f} s, pip install {pip_seconds:.1f} s: {speedup:.1f}x")
    return int(speedup < MIN_SPEEDUP)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        sys.exit(main(Path(temporary_directory)))
