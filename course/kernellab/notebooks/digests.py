"""The digest by which a released cell is recognized as unedited."""

from kernellab.notebooks.submission import hash_content


def hash_source(source: str) -> str:
    """Return a short digest of a cell's `source`, ignoring surrounding whitespace."""
    return hash_content(source.strip().encode())[:8]
