"""The lessons' checks. The registry adds a course directory's own checks to this package's search path."""

from kernellab.content.registry import get_content_path

__path__ = list(map(str, get_content_path().list_directories("exercises")))
