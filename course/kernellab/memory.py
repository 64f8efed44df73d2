"""Measure peak memory use, for the extra on large data sets."""

import sys
import tracemalloc
from collections.abc import Callable
from typing import Any


def peak_megabytes(function: Callable[..., Any], *arguments: Any) -> float:
    """Call `function` with `arguments`, and return the peak memory that Python and NumPy allocated, in MB."""
    tracemalloc.start()
    try:
        function(*arguments)
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def process_megabytes() -> float:
    """Return the peak resident memory of this process, in MB."""
    if sys.platform == "win32":
        import psutil

        return psutil.Process().memory_info().peak_wset / 1e6
    import resource

    bytes_per_unit = 1 if sys.platform == "darwin" else 1024  # macOS counts bytes, and Linux kibibytes
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit / 1e6
