"""Reading an assignment from source/: its files, its limits and nbgrader's settings."""

import os
import stat
import sys

import pytest
from nbgrader.converters import Autograde, GenerateAssignment

from kernellab.errors import UserError
from kernellab.notebooks.submission import MAX_FILE_BYTES, NeedsAttentionError
from kernellab.teach.assignment.course import Course
from kernellab.teach.assignment.settings import reject_unsupported_settings
from kernellab.teach.assignment.source import read_source
from tests.support.assignments import add_settings, make_doubling_cells, make_empty_course, write_source


@pytest.fixture
def root(tmp_path):
    root = make_empty_course(tmp_path)
    write_source(root, make_doubling_cells())
    return root


def test_directories_without_files_are_released_with_a_placeholder(root):
    source = root / "source/quiz"
    for name in ("empty/nested", "output", "logs", "data", ".hidden", "__pycache__"):
        (source / name).mkdir(parents=True)
    for name in ("output/.gitkeep", "logs/.env", "data/.gitkeep", "data/table.csv"):
        (source / name).write_text("text")
    placeholders = dict.fromkeys(["empty/nested/.gitkeep", "output/.gitkeep", "logs/.gitkeep"], b"")
    assert read_source(Course.from_directory(root), "quiz").assignment.files == placeholders | {
        "data/table.csv": b"text"
    }


def test_a_handed_out_file_does_not_count_toward_the_limits(root):
    (root / "submitted/ada/quiz").mkdir(parents=True)
    (root / "submitted/ada/quiz/table.csv").write_bytes(bytes(MAX_FILE_BYTES + 1))
    with pytest.raises(NeedsAttentionError, match="table.csv is 25 MB"):
        Course.from_directory(root).read_submission("quiz", "ada")
    os.link(root / "submitted/ada/quiz/table.csv", root / "source/quiz/table.csv")
    assert list(Course.from_directory(root).read_submission("quiz", "ada")) == ["table.csv"]


@pytest.mark.parametrize(
    ("converter_class", "setting"),
    [
        (Autograde, "Execute.kernel_name = 'julia'"),
        (Autograde, "Execute.extra_arguments = ['--pylab']"),
        (Autograde, "IgnorePattern.enabled = True"),
        (Autograde, "Autograde.post_convert_hook = print"),
        (Autograde, "Autograde.autograde_preprocessors = ['nbgrader.preprocessors.Execute']"),
        (Autograde, "GenerateAssignment.create_assignment = False"),
        (GenerateAssignment, "GenerateAssignment.create_assignment = False"),
        (GenerateAssignment, "GenerateAssignment.permissions = 444"),
    ],
)
def test_an_unsupported_setting_is_named(root, converter_class, setting):
    add_settings(root, f"c.{setting}")
    with pytest.raises(UserError, match=f"setting {setting.split()[0]}\\."):
        reject_unsupported_settings(Course.from_directory(root), converter_class)


@pytest.mark.skipif(sys.platform != "linux", reason="the setgid bit is inherited on Linux")
def test_groupshared_makes_outputs_group_writable(root):
    add_settings(root, "c.CourseDirectory.groupshared = True")
    previous_umask = os.umask(0o022)
    try:
        with Course.from_directory(root).lock():
            (root / "gradebook.db").touch(0o644)  # SQLite's mode
            (root / "feedback/ada").mkdir()
            (root / "feedback/ada/page.html").touch()
    finally:
        os.umask(previous_umask)
    names = [
        "feedback/ada",
        "autograded",
        ".kernellab",
        "feedback/ada/page.html",
        "gradebook.db",
        ".kernellab/lock",
    ]
    assert [stat.S_IMODE((root / name).stat().st_mode) for name in names] == [0o2775] * 3 + [0o664] * 3
