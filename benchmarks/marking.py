"""Measure the latency from a key press to the next answer on the marking page, in a real browser.

python -m benchmarks.marking [CLASS SIZE ...]
"""

import random
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.measure import compile_bytecode, time_command
from sample_class.courses import WRITTEN_CELL_IDS, get_cell, make_course, make_homework, submit_notebook
from sample_class.paths import HOMEWORK, load_notebook
from tests.support import lab

TARGET_SECONDS = 0.1
KEY_PRESS_SCRIPT = """key => new Promise(resolve => {
    const startTime = performance.now(), observer = new MutationObserver(() => {
        observer.disconnect();
        requestAnimationFrame(() => resolve((performance.now() - startTime) / 1000));
    });
    observer.observe(document.getElementById('main'), {childList: true, subtree: true});
    document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}));
})"""


def measure_marking(size: int, directory: Path) -> None:
    course, rng = make_course(directory), random.Random(size)
    words = get_cell(load_notebook(HOMEWORK), "exact").source.split()
    for number in range(size):
        answers = {
            name: " ".join(rng.choices(words, k=80)) + rf" $\|x\|^2 + {number}$" for name in WRITTEN_CELL_IDS
        }
        submit_notebook(course, f"s{number:04}", make_homework(**answers))
    measurement = time_command(course, "kernellab", "grade", measure_memory=True)
    print(
        f"{size} students: graded in {measurement.seconds:.1f} s, with at most {measurement.megabytes:.0f} MB"
    )
    start_time = time.perf_counter()
    with (
        lab.run_server(["mark", "--course", course], directory / "home") as address,
        lab.open_offline_browser() as visit,
    ):
        (page := visit(address)).locator("#answer").wait_for()
        print(f"  mark, to the first answer: {time.perf_counter() - start_time:.1f} s")
        press_durations = [
            [page.evaluate(KEY_PRESS_SCRIPT, key) for key in ("f", "Enter")]
            for _ in range(min(size - 1, 100))
        ]
    for label, durations in zip(["a mark saved", "the next answer"], zip(*press_durations)):
        print(
            f"  {label}: median {median(durations):.3f} s ({median(durations) / TARGET_SECONDS:.2f}), "
            f"slowest {max(durations):.3f} s"
        )


if __name__ == "__main__":
    compile_bytecode()
    for size in map(int, sys.argv[1:] or [30, 1000]):
        with tempfile.TemporaryDirectory() as directory:
            measure_marking(size, Path(directory))
