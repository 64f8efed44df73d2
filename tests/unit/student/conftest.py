from tests.support.student import course_directory, run_command

__all__ = ["course_directory", "run_command"]
