"""Checks for the olympiad problems.

The worked solutions use identities and symmetry. The checks take another route to each answer: explicit
features, a numerical decomposition, a solver, or the definition itself in exact arithmetic.
"""

from kernellab.checks import Task
from kernellab.exercises.olympiad import by_hand, candidates, programs, triples

TASKS: dict[str, Task] = {**by_hand.TASKS, **candidates.TASKS, **programs.TASKS, **triples.TASKS}
