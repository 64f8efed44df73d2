"""Measure latency in a real browser: `start`, and from a key press to a verdict or a new frame.

python -m benchmarks.browser
"""

import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import Locator

from benchmarks.measure import TARGET_SECONDS, compile_bytecode
from sample_class.paths import LESSONS
from tests.support import lab

# Timed inside the page, so that driving the browser is not counted.
OBSERVE_SCRIPT = """(cell, selector) => {
    const oldElement = cell.querySelector(selector), oldSource = oldElement.src;
    window.elapsedSeconds = new Promise(resolve => document.addEventListener('keydown', () => {
        const startTime = performance.now();
        const poll = () => {
            const element = cell.querySelector(selector);
            if (element && (element !== oldElement || element.src !== oldSource))
                resolve((performance.now() - startTime) / 1000);
            else requestAnimationFrame(poll);
        };
        poll();
    }, {capture: true, once: true}));
}"""


def time_key_press(cell: Locator, control: str, key: str, selector: str) -> float:
    """Return the seconds from pressing `key` on `control` until the element at `selector` changes."""
    cell.scroll_into_view_if_needed()
    cell.locator(control).first.focus()
    cell.page.wait_for_timeout(300)
    cell.evaluate(OBSERVE_SCRIPT, selector)
    cell.page.keyboard.press(key)
    return cell.page.evaluate("window.elapsedSeconds")


def print_result(label: str, durations: list[float]) -> None:
    max_seconds = max(durations)
    print(
        f"{len(durations)} {label}: median {median(durations):.2f} s, "
        f"slowest {max_seconds:.2f} s ({max_seconds / TARGET_SECONDS:.2f})"
    )


def measure_lessons(directory: Path) -> None:
    start_time, check_durations, redraw_durations = time.perf_counter(), [], []
    with lab.open_jupyterlab(["start", directory / "course"], directory / "student") as page:
        lab.wait_for_notebook(page, "welcome.ipynb")
        print(f"start, with the browser's own, to the welcome page: {time.perf_counter() - start_time:.1f} s")
        for path in LESSONS:
            shutil.copy(path, directory / "course/lessons")  # with solutions, so that the checks run fully
            lab.run_all_cells(panel := lab.open_notebook(page, f"lessons/{path.name}"))
            for index in range(panel.locator(".jp-Cell").count()):
                cell = panel.locator(".jp-Cell").nth(index)
                cell.scroll_into_view_if_needed()
                if cell.locator(".noUi-handle").count():
                    keys = ["ArrowLeft", "ArrowRight"] * 2
                    redraw_durations += [
                        time_key_press(cell, ".noUi-handle", key, ".kernellab-frame") for key in keys
                    ]
                elif cell.locator(".kernellab-verdict").count():
                    check_durations.append(
                        time_key_press(cell, ".cm-content", "Shift+Enter", ".kernellab-verdict")
                    )
            lab.select_menu_item(page, "Kernel", "Shut Down Kernel")
    print_result("checks", check_durations)
    print_result("redraws", redraw_durations)


if __name__ == "__main__":
    compile_bytecode()
    with tempfile.TemporaryDirectory() as directory:
        measure_lessons(Path(directory))
