"""Check the bank's answers against the visible tests of a graded notebook. It also runs on Colab's Python."""

import linecache
from functools import partial
from itertools import count

from kernellab.content.registry import find_task
from kernellab.kernel.display import format_verdict_as_text
from kernellab.localization.localizer import localize_verdict

SECONDS_PER_STEP = 0.002  # the search's clock counts steps, so that its result does not depend on the load


def execute_cell(source, filename, namespace):
    """Execute `source` in `namespace`, and register it with `linecache`, where the fault search reads it."""
    linecache.cache[filename] = len(source), None, source.splitlines(keepends=True), filename
    exec(compile(source, filename, "exec"), namespace)


def collect_verdicts(setup, attempts, localize):
    """Return the verdicts for each (answer, tests, solution) of `attempts`, after the code in `setup`."""
    namespace, verdicts = {"__name__": "__main__"}, []

    def record_verdict(exercise, *answers, quiet=False):
        task = find_task(exercise)
        verdict = task.check(*answers)
        if not localize:
            verdicts[-1].append([exercise, verdict.outcome.value, verdict.mistake])
            return
        is_first_failure = verdict.outcome == "wrong" and not any(text[0] == "✗" for text in verdicts[-1])
        if is_first_failure and not verdict.mistake:
            *_, verdict = localize_verdict(
                task, answers[0], verdict, partial(next, count(0, SECONDS_PER_STEP))
            )
        verdicts[-1].append(format_verdict_as_text(verdict))

    exec(setup, namespace)
    namespace["require"] = record_verdict
    for index, (answer, tests, solution) in enumerate(attempts):
        verdicts.append([])
        execute_cell(answer, f"<answer {index}>", namespace)
        exec(f"{tests}\n{solution}", namespace)
    return verdicts
