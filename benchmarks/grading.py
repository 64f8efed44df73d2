"""Time `kernellab grade` on made-up classes, against plain nbgrader and optionally another checkout.

python -m benchmarks.grading [[KIND:]SIZE ...] [--checkout DIR] [--skip-nbgrader]

KIND is `loops`, or a key of `CLASS_BUILDERS`. The run fails if two graders' scores differ.
"""

import shutil
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path
from statistics import median

from benchmarks import classes
from benchmarks.measure import LOG_FILE, compile_bytecode, time_command
from sample_class.courses import read_gradebook_scores

CLASS_BUILDERS = {
    "typical": classes.make_typical_class,
    "half_wrong": classes.make_half_wrong_class,
    "plain_asserts": classes.make_plain_assert_class,
    "damaged": classes.make_damaged_class,
}
DEFAULT_CASES = ["1", "30", "half_wrong:100", "1000", "plain_asserts:30", "damaged:30", "loops:30"]
MAX_COMPARISON_SIZE = 100  # nbgrader would take an hour for 1,000 submissions

# The call that Formgrader's Autograde button makes, in a server that has already started.
AUTOGRADE_SCRIPT = """
import time
from nbgrader.apps import NbGraderAPI, NbGraderApp
app = NbGraderApp()
app.load_config_file()
api = NbGraderAPI(config=app.config)
start_time = time.perf_counter()
assert api.autograde("homework", "s0000")["success"]
print(time.perf_counter() - start_time)
"""


def time_autograde_button(course: Path) -> float:
    time_command(course, sys.executable, "-c", AUTOGRADE_SCRIPT)
    return float((course / LOG_FILE).read_text().split()[-1])


def require_equal_scores(course: Path, other_course: Path) -> None:
    """Exit, naming the differences, unless both gradebooks have the same score for every submission."""
    scores, other_scores = read_gradebook_scores(course), read_gradebook_scores(other_course)
    if differences := sorted(scores.items() ^ other_scores.items()):
        sys.exit(f"The scores in {course.name} and {other_course.name} differ: {differences}")


def time_graders(courses: dict[Path, Path], run_count: int) -> list[float]:
    """Return the median time of `kernellab grade` for each of `courses`, which maps a course to a Python.

    The graders alternate, and all but the last run grade a copy of the course.
    """
    durations: dict[Path, list[float]] = {course: [] for course in courses}
    for index in reversed(range(run_count)):
        for course, python in courses.items():
            directory = shutil.copytree(course, f"{course}-{index}") if index else course
            durations[course].append(
                time_command(Path(directory), python, "-m", "kernellab", "grade").seconds
            )
    return [median(values) for values in durations.values()]


def compare_with_nbgrader(course: Path, plain_course: Path, seconds: float) -> str:
    """Grade `plain_course` with unconfigured nbgrader, and compare with `course`, graded in `seconds`."""
    plugin_seconds = time_command(course, "nbgrader", "autograde", "homework", "--force").seconds
    (plain_course / "nbgrader_config.py").unlink()
    time_command(plain_course, "nbgrader", "generate_assignment", "homework", "--force")
    plain_seconds = time_command(plain_course, "nbgrader", "autograde", "homework").seconds
    require_equal_scores(course, plain_course)
    report = f"; through nbgrader's command {plugin_seconds:.1f} s"
    report += f"; plain nbgrader {plain_seconds:.1f} s, {plain_seconds / seconds:.1f}x, same scores"
    if len(read_gradebook_scores(course)) == 1:
        button_seconds, plain_seconds = map(time_autograde_button, [course, plain_course])
        report += f"; Formgrader's button {button_seconds:.1f} s against {plain_seconds:.1f} s"
    return report


def measure_class(kind: str, size: int, directory: Path, arguments: Namespace) -> str:
    """Grade a class of `kind` and `size` in `directory`, and return the line to print."""
    course = CLASS_BUILDERS[kind](directory, size)
    if size > MAX_COMPARISON_SIZE:
        measurement = time_command(course, "kernellab", "grade", measure_memory=True)
        return f"kernellab {measurement.seconds:.1f} s, peak memory {measurement.megabytes:.0f} MB"
    plain_course = shutil.copytree(course, directory / "plain")
    courses = {course: Path(sys.executable)}
    if arguments.checkout and kind in ("typical", "half_wrong"):
        other_course = classes.copy_class(course, arguments.checkout, directory / "checkout")
        courses[other_course] = arguments.checkout.resolve() / ".venv/bin/python"
    seconds, *other_seconds = time_graders(courses, arguments.runs)
    report = f"kernellab {seconds:.1f} s"
    if other_seconds:
        require_equal_scores(*courses)
        report += f"; the checkout {other_seconds[0]:.1f} s, {other_seconds[0] / seconds:.2f}x, same scores"
    # nbgrader stops at a truncated file, and scores damaged notebooks differently.
    if not arguments.skip_nbgrader and kind != "damaged":
        report += compare_with_nbgrader(course, plain_course, seconds)
    return report


def measure_infinite_loops(size: int, directory: Path) -> str:
    """Return a line with the time that three submissions with an infinite loop add to a class of `size`."""
    seconds, loop_seconds = (
        time_command(classes.make_typical_class(directory / name, size, loop), "kernellab", "grade").seconds
        for name, loop in [("baseline", ""), ("loops", classes.INFINITE_LOOP)]
    )
    return f"{seconds:.1f} s; three infinite loops add {loop_seconds - seconds:.1f} s"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=DEFAULT_CASES, metavar="[KIND:]SIZE")
    parser.add_argument("--checkout", type=Path, metavar="DIR", help="also time this checkout's .venv")
    parser.add_argument("--skip-nbgrader", action="store_true", help="plain nbgrader takes minutes")
    parser.add_argument("--runs", type=int, default=3, metavar="N", help="for each median; default: 3")
    arguments = parser.parse_args()
    compile_bytecode()
    if arguments.checkout:
        compile_bytecode(arguments.checkout / "course", arguments.checkout / ".venv/lib")
    for case in arguments.cases:
        kind, _, size = case.rpartition(":")
        with tempfile.TemporaryDirectory() as directory:
            if kind == "loops":
                report = measure_infinite_loops(int(size), Path(directory))
            else:
                report = measure_class(kind or "typical", int(size), Path(directory), arguments)
        print(f"{case:18} {report}", flush=True)


if __name__ == "__main__":
    main()
