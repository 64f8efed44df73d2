"""What each module of `teach.nbgrader` assumes about nbgrader, tested against the installed version."""

import logging
import shutil

import pytest
from nbgrader.apps import NbGraderAPI
from nbgrader.converters import Autograde, GenerateAssignment, GenerateFeedback, NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeError
from nbgrader.exchange.default import ExchangeReleaseFeedback
from nbgrader.preprocessors import Execute
from traitlets.config import Config

from kernellab.errors import UserError
from kernellab.teach.nbgrader.api_patches import patch_get_autograded_students, patch_release_feedback
from kernellab.teach.nbgrader.config import get_explicit_settings
from kernellab.teach.nbgrader.exporter import ReplacementExporter
from kernellab.teach.nbgrader.feedback_release import NOT_COLLECTED_MESSAGE, ReleaseFeedback

LOGGER = logging.getLogger(__name__)


@pytest.fixture
def config(tmp_path):
    """Return the configuration of a course with an exchange, and a damaged notebook at each step."""
    for directory in ("source", "submitted/ada", "autograded/ada"):
        (tmp_path / directory / "quiz").mkdir(parents=True)
        (tmp_path / directory / "quiz/problem.ipynb").write_text("{")
    (tmp_path / "exchange").mkdir()
    config = Config({"Exchange": {"root": str(tmp_path / "exchange")}})
    config.CourseDirectory = Config(root=str(tmp_path), assignment_id="quiz", course_id="kernels")
    config.ExchangeFactory.release_feedback = ReleaseFeedback
    return config


def instantiate(nbgrader_class, config):
    return nbgrader_class(coursedir=CourseDirectory(config=config), config=config, log=LOGGER)


def write_feedback(root, student, *receipts):
    (directory := root / "feedback" / student / "quiz").mkdir(parents=True)
    for name in ("problem.html", *receipts):
        (directory / name).write_text(student)


@pytest.fixture
def mixed_feedback(tmp_path):
    """Write feedback for two collected submissions, and for two that were copied into submitted/."""
    write_feedback(tmp_path, "ada")
    write_feedback(tmp_path, "bo[1]", "timestamp.txt", "submission_secret.txt")
    write_feedback(tmp_path, "cy", "timestamp.txt")
    write_feedback(tmp_path, "di", "timestamp.txt", "submission_secret.txt")


def read_released_pages(root):
    return sorted(page.read_text() for page in root.glob("exchange/kernels/feedback/*.html"))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, False),
        ({"Execute": {"timeout": 30}}, True),
        ({"ExecutePreprocessor": {"timeout": 30}}, True),
        ({"Autograde": {"Execute": {"timeout": 30}}}, True),
        ({"Validator": {"Execute": {"timeout": 30}}}, False),
    ],
)
def test_explicit_settings_include_base_classes_and_parents(settings, expected):
    execute = Execute(parent=Autograde(config=Config(settings)))
    assert ("timeout" in get_explicit_settings(execute)) == expected


@pytest.mark.parametrize("converter_class", [GenerateAssignment, Autograde, GenerateFeedback])
def test_replacement_exporter_runs_once_and_no_notebook_is_read(config, converter_class):
    calls = []

    class RecordingExporter(ReplacementExporter):
        convert = calls.append

    converter = instantiate(converter_class, config)
    converter.exporter_class = RecordingExporter
    converter.start()
    assert calls == [converter]


def test_replacement_exporter_reports_user_errors(config):
    class FailingExporter(ReplacementExporter):
        def convert(self, converter):
            raise UserError("the cause")

    with pytest.raises(NbGraderException, match="the cause"):
        FailingExporter(instantiate(Autograde, config))


def test_nbgrader_crashes_on_an_uncollected_submission(config, mixed_feedback):
    with pytest.raises(FileNotFoundError):
        instantiate(ExchangeReleaseFeedback, config).start()


def test_release_feedback_skips_uncollected_submissions(config, mixed_feedback, tmp_path, caplog):
    instantiate(ReleaseFeedback, config).start()
    assert read_released_pages(tmp_path) == ["bo[1]", "di"]
    assert caplog.text.count(NOT_COLLECTED_MESSAGE) == 2


def test_release_feedback_fails_if_nothing_was_collected(config, tmp_path):
    write_feedback(tmp_path, "ada")
    with pytest.raises(ExchangeError, match="kernellab export"):
        instantiate(ReleaseFeedback, config).start()


def test_formgrader_releases_feedback_or_names_the_cause(config, mixed_feedback, tmp_path):
    patch_release_feedback()
    api = instantiate(NbGraderAPI, config)
    assert api.release_feedback("quiz", "ada") == {"success": False, "log": NOT_COLLECTED_MESSAGE}
    assert api.release_feedback("quiz")["success"]
    assert read_released_pages(tmp_path) == ["bo[1]", "di"]
    shutil.rmtree(tmp_path / "feedback")
    assert "Generate Feedback" in api.release_feedback("quiz")["log"]


def test_formgrader_shows_a_refusal_without_a_traceback(config, mixed_feedback, monkeypatch):
    monkeypatch.setattr(ReleaseFeedback, "copy_files", lambda exchange: exchange.fail("the cause"))
    patch_release_feedback()
    result = instantiate(NbGraderAPI, config).release_feedback("quiz")
    assert result.keys() == {"success", "log"} and "the cause" in result["log"]


def test_formgrader_lists_a_stale_submission_as_ungraded(config, monkeypatch):
    monkeypatch.setattr(NbGraderAPI, "get_autograded_students", lambda api, assignment_id: {"ada"})
    monkeypatch.setattr("nbgrader.api.get_alembic_version", lambda: "unused")  # avoids a subprocess
    patch_get_autograded_students(lambda api, assignment_id: {"ada"})
    config.Autograde.exporter_class = "kernellab.teach.hooks.GradingExporter"
    (submission,) = instantiate(NbGraderAPI, config).get_submissions("quiz")
    assert (submission["student"], submission["autograded"]) == ("ada", False)
