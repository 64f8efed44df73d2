"""The bank of answers. They are made up, and their diagnoses are model-labelled.

Each TOML file lists `[[wrong]]` and `[[right]]` answers to one notebook's exercises. A wrong answer's
`mistake` is the diagnosis it deserves; without one, the check must name no mistake. With `underlined`, no
entry of the catalogue gives its cause, and the check must point into its code.
"""

import tomllib
from dataclasses import dataclass

from sample_class.paths import ROOT


@dataclass(frozen=True)
class BankAnswer:
    exercise: str
    code: str
    right: bool
    mistake: str | None = None
    note: str = ""
    underlined: bool = False


def _load_entries(notebook):
    return tomllib.loads((ROOT / "tests/bank" / f"{notebook}.toml").read_text(encoding="utf-8"))


def load_answers(notebook):
    entries = _load_entries(notebook)
    return [
        BankAnswer(right=kind == "right", **entry)
        for kind in ("wrong", "right")
        for entry in entries.get(kind, [])
    ]


def load_equivalent_mutants(assignment):
    """Return the mutants of `assignment` that still meet its specification, each with the reason."""
    return _load_entries(assignment).get("equivalent", {})
