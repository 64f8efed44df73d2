"""This file marks the course folder. Plain `nbgrader` and Formgrader then work as `kernellab` does."""

from pathlib import Path

from kernellab.teach.plugin import configure

c = get_config()
configure(c, Path(__file__).parent)

# Your own nbgrader settings go below. For example:
# c.CourseDirectory.course_id = "kernels-spring"
# c.Exchange.root = "/srv/shared/exchange"
# c.LateSubmissionPlugin.penalty_method = "zero"
