"""Command-line options that several subcommands share."""

from argparse import ArgumentParser
from pathlib import Path


def add_course_option(parser: ArgumentParser) -> None:
    """Add `--course` to `parser`."""
    parser.add_argument("--course", type=Path, default=Path(), metavar="DIR", help="default: this folder")


def add_assignment_option(parser: ArgumentParser, all_help: str = "") -> None:
    """Add `--course` and `--assignment` to `parser`, and `--all` with the help text `all_help`, if given."""
    add_course_option(parser)
    group = parser.add_mutually_exclusive_group()
    group.add_argument("-a", "--assignment", default="homework", metavar="NAME", help="default: homework")
    if all_help:
        group.add_argument("--all", action="store_true", help=all_help)
