"""Checks for the homework: one for each property that earns points.

The inputs here are the visible ones. The hidden tests pass other inputs to the same checks.
"""

from kernellab.exercises.homework import features, gram, psd, svm

TASKS = features.TASKS | gram.TASKS | psd.TASKS | svm.TASKS
