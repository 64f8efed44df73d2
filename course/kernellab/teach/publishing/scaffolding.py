"""Create a new course directory from the package's template."""

from pathlib import Path

from kernellab.errors import UserError
from kernellab.files import write_files

TEMPLATE_DIRECTORY = Path(__file__).with_name("template")


def create_course_directory(directory: Path) -> None:
    """Copy the template into `directory`. Raises `UserError`, and writes nothing, if a file exists there."""
    if directory.is_file():
        raise UserError(f"{directory} is a file. Name a new folder for the course.")
    files = {}
    for template in sorted(TEMPLATE_DIRECTORY.rglob("*.in")):
        name = template.relative_to(TEMPLATE_DIRECTORY).with_suffix("").as_posix().replace("dot-", ".")
        if not (directory / name).exists():
            files[directory / name] = template.read_bytes()
        elif name != ".gitignore":
            raise UserError(f"{directory / name} exists, and init overwrites nothing. Name a new folder.")
    write_files(files)
