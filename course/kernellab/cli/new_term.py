"""Archive this term, and start another with no students, a new seed and a new secret."""

import shlex
from argparse import ArgumentParser, Namespace

from kernellab.cli.options import add_course_option
from kernellab.errors import UserError
lazy from kernellab.teach.assignment.course import Course
lazy from kernellab.teach.publishing.build import build_release
lazy from kernellab.teach.term_archive import start_new_term


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help='the new term, like "Spring 2027"; it becomes the seed')
    add_course_option(parser)


def run(arguments: Namespace) -> int:
    directory = start_new_term(Course.from_directory(arguments.course), arguments.name)
    print(f"Archived the last term. To read it, give any command --course {shlex.quote(str(directory))}")
    course = Course.from_directory(arguments.course)
    try:
        build_release(course, course.list_assignments())
    except UserError as error:
        cause = f"The new term has begun, but release/ is stale. {error}"
        raise UserError(f"{cause} Then run `kernellab build`.") from None
    print(f"Built release/ for {arguments.name}. Set the due dates in course.toml, and publish again.")
    print("If you use nbgrader's exchange, give the course a new course_id in nbgrader_config.py.")
    return 0
