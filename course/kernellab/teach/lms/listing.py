"""Print lists that contain students' text."""

from collections.abc import Sequence


def print_list(heading: str, lines: Sequence[str]) -> None:
    """Print `heading` with a count, and then `lines` indented. Print nothing if `lines` is empty."""
    if lines:
        print(f"{heading} ({len(lines)}):")
    for line in lines:
        # A control character in a name could move the cursor or forge a line.
        print("  " + "".join(character if character.isprintable() else " " for character in line))
