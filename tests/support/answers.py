"""Define a student's function as a notebook cell would, and search it for faults."""

import linecache
from itertools import count

import numpy as np

from kernellab.localization import localizer

_cell_numbers = count()


def define_function(source, namespace=None):
    """Execute `source` in `namespace`, register it with `linecache`, and return its function `f`."""
    filename, namespace = f"<answer {next(_cell_numbers)}>", {} if namespace is None else namespace
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    namespace["np"] = np
    exec(compile(source, filename, "exec"), namespace)
    return namespace["f"]


def make_step_clock(max_steps):
    """Return a clock that times the search out after `max_steps` steps, whatever the machine's speed."""
    steps = count()
    return lambda: next(steps) * localizer.TIMEOUT_SECONDS / max_steps


def find_fault(source, task, namespace=None, max_steps=400):
    """Check the function `f` in `source`, which must be wrong, and return its `FaultLocation` or None."""
    function = define_function(source, namespace)
    *_, verdict = localizer.localize_verdict(task, function, task.check(function), make_step_clock(max_steps))
    assert verdict.outcome == "wrong"
    return verdict.fault


def get_underlined(fault):
    """Return the source text of each span that `fault` underlines."""
    return [text[start:end] for _, text, spans in fault.excerpt for start, end in spans]
