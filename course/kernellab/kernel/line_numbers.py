"""Keep the line numbers of compiled cells equal to those in the editor."""

from typing import Any


def preserve_line_numbers(shell: Any) -> None:
    """Make `shell` restore the leading blank lines that IPython strips from a cell before compiling it."""
    blank_lines: list[str] = []

    def record_blank_lines(lines: list[str]) -> list[str]:
        blank_lines[:] = ["\n"] * next((index for index, line in enumerate(lines) if line.strip()), 0)
        return lines

    shell.input_transformers_cleanup.insert(0, record_blank_lines)
    shell.input_transformers_post.append(lambda lines: blank_lines + lines)
