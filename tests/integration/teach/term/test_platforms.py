"""From a platform's download to the exported grades."""

import csv
from datetime import datetime

import pytest

from sample_class.platforms import Student, build_download, build_sheet, build_zip
from tests.support.assignments import add_settings
from tests.support.stub_course import make_submission

SOLVED, BLANK = make_submission(1), make_submission(0)


def import_download(stub, download, roster, *options):
    (stub.root / "work.zip").write_bytes(download)
    (stub.root / "roster.csv").write_bytes(roster)
    return stub.run("import", stub.root / "work.zip", "--roster", stub.root / "roster.csv", *options)


def export_totals(stub):
    stub.run("grade")
    stub.run("export", "--no-feedback")
    return {row["name"]: row["total"] for row in stub.read_export().values()}


def test_moodles_extensions_and_drafts(stub):
    add_settings(stub.root, 'c.LateSubmissionPlugin.penalty_method = "zero"')
    students = [Student(n, name, "Lee", SOLVED, late=True) for n, name in enumerate(["Al", "Bo", "Cy"], 1)]
    students.append(Student(4, "Di", "Lee", SOLVED, time=datetime(2025, 10, 1)))
    roster = build_sheet("moodle", students)
    for day in (b"Sunday, 12", b"Friday, 10"):
        status = b'"Submitted for grading - Extension granted until: %s October 2025, 9:00 AM"' % day
        roster = roster.replace(b"Submitted for grading - 2 hours late", status, 1)
    roster = roster.replace(b"Submitted for grading,", b"Draft (not submitted),")
    output = import_download(stub, build_download("moodle", students), roster, "--due", "2025-10-09")
    assert "Late (2)" in output and "a draft" in output
    assert export_totals(stub) == {"Al Lee": "6", "Bo Lee": "0", "Cy Lee": "0", "Di Lee": "6"}
    assert [path.parts[-3][:2] for path in stub.root.glob("submitted/*/*/platform-draft.txt")] == ["di"]


def test_each_member_gets_their_own_groups_grade(stub):
    """Each group's number is that of a participant in the other group."""
    download = build_zip(
        {
            "Team Red_2_assignsubmission_file/a.ipynb": SOLVED,
            "Team Blue_1_assignsubmission_file/a.ipynb": BLANK,
        }
    )
    rows = ["Identifier,Full name,Status,Group,Grade,Maximum Grade"] + [
        f"Participant {n},{name},Submitted for grading,Team {team},,10"
        for n, name, team in [(1, "Ada Byron", "Red"), (2, "Bo Lee", "Blue"), (3, "Cy Day", "Red")]
    ]
    (stub.root / "work.zip").write_bytes(download)
    (roster := stub.root / "roster.csv").write_text("\n".join(rows))
    stub.run("import", stub.root / "work.zip")
    stub.run("grade")
    assert "For group work" in stub.run("export", "--into", roster, status=2)

    import_download(stub, download, roster.read_bytes())
    stub.run("grade")
    assert "Upload the grades first" in stub.run("export", "--into", roster)
    upload = csv.DictReader((stub.root / "grades/homework-upload.csv").read_text().splitlines())
    assert [row["Grade"] for row in upload] == ["6", "0", "6"]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["anon_7Gh2k_88213_homework.ipynb", "LATE_anon_x9PqR_88214_homework.ipynb"], "anonymous grading"),
        (["export/submission_metadata.yml", "export/submission_1/homework.ipynb"], "Gradescope's export"),
    ],
)
def test_a_download_that_names_nobody_is_refused(names, cause, stub):
    (stub.root / "work.zip").write_bytes(build_zip(dict.fromkeys(names, SOLVED)))
    assert cause in stub.run("import", stub.root / "work.zip", status=2)
    assert not (stub.root / "submitted").exists()


def test_ids_saved_as_decimals_and_a_grade_above_the_maximum(stub):
    students = [Student(1, "Ada", "Byron", SOLVED)]
    roster = build_sheet("canvas", students).replace(b"4101", b"4101.0")
    import_download(stub, build_download("canvas", students), roster)
    assert export_totals(stub) == {"Ada Byron": "6"}
    (stub.root / "small.csv").write_bytes(build_sheet("moodle", students, points=2))
    assert "Moodle will skip it" in stub.run("export", "--into", stub.root / "small.csv", "--points", "keep")
