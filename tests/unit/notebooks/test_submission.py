"""The limits on a submission, and what does not count toward them."""

import pytest

from kernellab.notebooks import submission
from kernellab.notebooks.submission import NeedsAttentionError, read_directory, read_notebook
from tests.support.notebooks import make_cell, serialize_cells


@pytest.fixture
def write_files(tmp_path, monkeypatch):
    """Lower the limits to 10 bytes per file, 15 in total and 2 files, and return a file writer."""
    for name, limit in {"MAX_FILE_BYTES": 10, "MAX_DIRECTORY_BYTES": 15, "MAX_FILE_COUNT": 2}.items():
        monkeypatch.setattr(submission, name, limit)

    def write(sizes):
        for name, size in sizes.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(bytes(size))
        return tmp_path

    return write


@pytest.mark.parametrize(
    "sizes",
    [
        {"table": 50, "a": 10, "b": 5},
        {"table": 60},
        {"quiz/table": 50},
        {"output/.gitkeep": 0, "a": 1, "b": 1},
    ],
)
def test_handed_out_files_are_exempt(write_files, sizes):
    assert read_directory(write_files(sizes), (), {"table": 50, "output/.gitkeep": 0}).keys() == sizes.keys()


@pytest.mark.parametrize(
    "sizes",
    [
        {"table": 61},
        {"a": 11},
        {"table": 58, "a": 8},
        {"table": 50, "copy/table": 50},
        {"a": 0, "b": 0, "c": 0},
    ],
)
def test_the_students_own_data_is_limited(write_files, sizes):
    with pytest.raises(NeedsAttentionError, match="past the limit"):
        read_directory(write_files(sizes), (), {"table": 50})


def test_hidden_and_ignored_files_are_skipped(write_files):
    directory = write_files({"a": 1, ".env": 99, ".git/b": 99, "c.bin": 99, "drafts/d": 99})
    assert list(read_directory(directory, ["*.bin", "drafts"])) == ["a"]


@pytest.mark.parametrize(("prefix", "cell_type"), [("![](", "markdown"), ("data:image/png;base64,", "code")])
def test_text_other_than_a_pasted_image_is_limited(prefix, cell_type):
    with pytest.raises(NeedsAttentionError, match="500,000 characters"):
        read_notebook("quiz.ipynb", serialize_cells([make_cell(prefix + "A" * 500_001, cell_type)]))
