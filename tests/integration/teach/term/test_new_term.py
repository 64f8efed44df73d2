"""Work from one term never counts in the next without a decision."""

import pytest

from kernellab.teach.secret import derive_secret
from tests.support.assignments import add_settings


@pytest.fixture(autouse=True)
def grade_first_term(stub, monkeypatch):
    monkeypatch.setattr("kernellab.teach.publishing.build.validate_solutions", lambda *_: None)
    stub.configure(due="2027-02-01", slip_days=1)
    stub.submit("ada", seed="first", essay="Words.")
    stub.submit("bo")
    stub.run("grade")
    stub.mark("ada", 4)


def test_the_archive_reads_as_before_and_the_new_term_starts_empty(stub):
    root, secret = stub.root, derive_secret(stub.root, "project")
    explanation = stub.run("explain", "ada")
    stub.run("new-term", "Spring 2027")
    assert derive_secret(root, "project") != secret == derive_secret(root / "archive/first", "project")
    outline = (root / "course.toml").read_text()
    assert 'seed = "Spring 2027"' in outline and "slip_days = 1" in outline and "due" not in outline
    assert "no students yet" in stub.run("export", "--all", status=2)
    assert "already" in stub.run("new-term", "first", status=2)

    stub.submit("ada", seed="first")
    stub.submit("bo")
    stub.submit("cy", seed="other")
    stub.run("grade", status=1)
    ada, bo, cy = stub.read_grades().values()
    assert (ada.total, ada.problems) == (None, ("the work is keyed to “first”, the seed of an earlier term",))
    assert (bo.total, bo.problems) == (None, ("the same files were handed in during the term “first”",))
    assert (cy.total, cy.notes) == (6, ("keyed to the seed “other”, and not to the course's “Spring 2027”",))
    stub.run("accept", "ada")
    assert [grade.total for grade in stub.read_grades().values()] == [6, None, 6]

    stub.root = root / "archive/first"
    assert stub.run("explain", "ada") == explanation


def test_changing_the_seed_by_hand_exports_none_of_last_terms_grades(stub):
    stub.outline["term"]["seed"] = "second"
    stub.configure()
    assert "kernellab new-term" in stub.run("grade", "--force", status=1)
    assert [grade.total for grade in stub.read_grades().values()] == [None, None]
    stub.run("new-term", "second")
    stub.root /= "archive/first"
    assert stub.read_totals() == {"ada": 100, "bo": 60}


def test_a_seed_that_changed_during_the_term_can_be_accepted_for_everyone(stub):
    stub.outline["term"]["seed"] = "second"
    stub.configure()
    stub.run("accept", "--everyone")
    assert stub.read_totals() == {"ada": 100, "bo": 60}


def test_a_gradebook_that_the_archive_would_share_is_refused_and_nothing_is_lost(stub):
    add_settings(stub.root, f"c.CourseDirectory.db_url = {f'sqlite:///{stub.root}/gradebook.db'!r}")
    assert "would share" in stub.run("new-term", "second", status=2)
    assert stub.read_totals() == {"ada": 100, "bo": 60}
