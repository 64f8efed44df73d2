"""Mark the written answers in a browser, one question at a time, and settle the exceptions."""

from argparse import ArgumentParser, Namespace

from kernellab.cli.options import add_assignment_option


def add_arguments(parser: ArgumentParser) -> None:
    add_assignment_option(parser)
    parser.add_argument("--no-browser", action="store_true", help="print the page's address instead")
    parser.add_argument(
        "--ip",
        metavar="ADDRESS",
        help="listen on this address, for markers on other machines; default: loopback",
    )
    parser.add_argument("--port", type=int, metavar="N", help="default: the first free port from 8888")
    parser.add_argument(
        "--enable", action="store_true", help="add the page to your own Jupyter server, as under JupyterHub"
    )


def run(arguments: Namespace) -> int:
    from kernellab.teach.assignment.course import Course
    from kernellab.teach.marking.launcher import enable_extension, serve_marking

    course = Course.from_directory(arguments.course)
    if arguments.enable:
        enable_extension(course, arguments.assignment)
    else:
        serve_marking(course, arguments.assignment, not arguments.no_browser, arguments.ip, arguments.port)
    return 0
