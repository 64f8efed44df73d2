"""Enforce "NumPy only, no loops, no np.linalg" by watching a function run, helpers and all."""

import functools
import itertools
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from types import CodeType, FrameType
from typing import Any

import numpy as np

from kernellab.checks import Case, FunctionTask, Wrong
from kernellab.checks.instrumentation import InstrumentedFunction

LOOPERS: tuple[Any, ...] = (map, filter, functools.reduce, itertools.starmap, np.frompyfunc, np.fromiter)
# `reduce` is known by its value only, because np.add.reduce is honest array code.
LOOPER_NAMES = {"map", "filter", "starmap", "frompyfunc", "fromiter"}
NUMPY_LOOPERS = ("vectorize.", "apply_along_axis", "apply_over_axes")


class Run:
    """What one call did: the rules it broke, and how often each of the student's functions was entered."""

    def __init__(self, function: Callable[..., Any], case: Case) -> None:
        self.home = getattr(function, "__globals__", vars(sys.modules["__main__"]))
        self.broken: set[str] = set()
        self.calls: Counter[CodeType] = Counter()
        self.visited: set[tuple[FrameType, int]] = set()
        previous = sys.gettrace()
        sys.settrace(self._enter)
        try:
            InstrumentedFunction(function)(*case.values())
        finally:
            sys.settrace(previous)

    def _enter(self, frame: FrameType, event: str, _: Any) -> Any:
        module, code = str(frame.f_globals.get("__name__")), frame.f_code
        if frame.f_globals is self.home:
            self.calls[code] += 1
            named = [self.home.get(name) for name in code.co_names]
            if LOOPER_NAMES & set(code.co_names) or any(a is b for a in named for b in LOOPERS):
                self.broken.add("loop-in-disguise")
            return self._step
        if module.startswith(("scipy", "sklearn")):
            self.broken.add("library-does-the-work")
        elif module.startswith("numpy.linalg"):
            self.broken.add("linalg-forbidden")
        elif module.startswith("numpy") and code.co_qualname.startswith(NUMPY_LOOPERS):
            self.broken.add("loop-in-disguise")
        return None

    def _step(self, frame: FrameType, event: str, _: Any) -> Any:
        # Only a loop brings one frame to the same instruction twice, in any version of Python.
        if event == "line":
            if (frame, frame.f_lasti) in self.visited:
                self.broken.add("loop-forbidden")
            self.visited.add((frame, frame.f_lasti))
        return self._step


@dataclass(frozen=True)
class LoopFreeTask(FunctionTask):
    """A function that must give the right values and keep the rules. Its last case is its largest."""

    def examine(self, *answers: Any) -> str:
        remark = super().examine(*answers)
        runs = [Run(answers[0], case) for case in self.cases()]
        broken = set().union(*(run.broken for run in runs))
        if max(runs[-1].calls.values(), default=0) > max(runs[0].calls.values(), default=0):
            broken.add("loop-in-disguise")  # more calls for more points: recursion, or a callback
        for rule in ("library-does-the-work", "loop-forbidden", "loop-in-disguise", "linalg-forbidden"):
            if rule in broken:
                raise Wrong("Your values are right; only the rule is broken.", rule)
        return remark
