"""Run student code in a separate process, within resource limits, and confined where the system allows.

Nothing here imports nbgrader, which would slow down the start of these processes.
"""
