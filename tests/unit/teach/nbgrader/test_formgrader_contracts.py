"""What `formgrader_patches` assumes about nbgrader. test_formgrader.py runs the patches in a server."""

import inspect
import logging

import pytest
from nbgrader.apps import NbGraderAPI
from nbgrader.server_extensions.formgrader import apihandlers, handlers
from traitlets.config import Config

from kernellab.teach.nbgrader.formgrader_patches import patch_formgrader


def test_only_the_patched_handlers_write_marks():
    classes = {handler for _, handler in apihandlers.default_handlers}
    writers = {handler for handler in classes if ".manual_" in inspect.getsource(handler)}
    assert writers == {apihandlers.GradeHandler, apihandlers.CommentHandler}


def test_the_redirected_handlers_serve_the_grading_pages():
    routes = {route[1]: route[0] for route in handlers.default_handlers}
    assert routes[handlers.SubmissionHandler] == "/formgrader/submissions/([^/]+)/?"
    assert routes[handlers.GradebookNotebookSubmissionsHandler] == "/formgrader/gradebook/([^/]+)/([^/]+)/?"


@pytest.mark.parametrize("assignment", ["set[1]", "set 1 (resit)"])
@pytest.mark.parametrize(("exporter", "expected"), [("kernellab.Exporter", {"ada", "bo[2]"}), ("", set())])
def test_submissions_are_counted_for_a_name_with_brackets(tmp_path, assignment, exporter, expected):
    for student in ("ada", "bo[2]"):
        (tmp_path / "submitted" / student / assignment).mkdir(parents=True)
    config = Config({"CourseDirectory": {"root": str(tmp_path)}, "Autograde": {"exporter_class": exporter}})
    patch_formgrader()
    api = NbGraderAPI(config=config, log=logging.getLogger(__name__))
    assert api.get_submitted_students(assignment) == expected
