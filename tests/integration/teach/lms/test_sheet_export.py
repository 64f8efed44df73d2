"""From import to `export --into`, on a course with a stub grader. The students are made up."""

import csv
from dataclasses import replace

import pytest

from sample_class.platforms import Student, build_download, build_sheet
from tests.support.stub_course import make_stub_course, make_submission  # noqa: F401 (a fixture)

ZOE = Student(1, "Zoë", "Núñez", make_submission(1), "problem.ipynb")
SAM = Student(2, "Sam", "Lee", make_submission(0.5), "problem.ipynb")
CANVAS_SHEET = """Student,ID,Section,Homework (1),Project proposal (2),Final project (3),Total (4)
Points Possible,,,6,6,6,100
"Núñez, Zoë",4101,A,,,,
"Lee, Sam",4102,A,,,EX,
"""
MOODLE_GRADEBOOK = """First name,Last name,ID number,Email address,Assignment: Homework (Real),\
Assignment: Homework (Percentage),Assignment: Homework (Feedback),Assignment: Project (Real),\
Course total (Real),Last downloaded from this course
Zoë,Núñez,,s_0001@example.edu,-,-,,-,-,1760000000
Sam,Lee,,s_0002@example.edu,-,-,,-,-,1760000000
"""


@pytest.fixture
def import_class(stub):
    """Return a function that imports and grades both students' homework, and Zoë's project."""

    def import_and_grade(platform):
        stub.add_assignment("project")
        for name, students in [("homework", [ZOE, SAM]), ("project", [ZOE, replace(SAM, notebook=None)])]:
            stub.write_source(name, essay_points=None)
            (download := stub.root / "download.zip").write_bytes(build_download(platform, students))
            (roster := stub.root / "roster.csv").write_bytes(build_sheet(platform, students))
            stub.run("import", download, "--roster", roster, "-a", name, "--due", "2025-10-11")
        stub.run("grade", "--all")

    return import_and_grade


def export_into(stub, text, *options, status=0):
    """Return the command's output, and the rows that it wrote."""
    (sheet := stub.root / "sheet.csv").write_text(text, "utf-8")
    path = stub.root / "upload.csv"
    output = stub.run("export", "--into", sheet, "--output", path, "--no-feedback", *options, status=status)
    return output, [] if status else list(csv.reader(path.read_text("utf-8").splitlines()))


def test_similar_titles_are_chosen_and_ex_leaves_the_total(stub, import_class):
    import_class("canvas")
    assert stub.read_totals() == {"4101": 100, "4102": 25}
    output, _ = export_into(stub, CANVAS_SHEET, "--all", status=2)
    assert '--column "project=TITLE"' in output
    _, rows = export_into(
        stub, CANVAS_SHEET, "--all", "--column", "project=Final project", "--column", "Total"
    )
    assert [row[3:] for row in rows[2:]] == [["6", "", "6", "100"], ["3", "", "EX", "50"]]
    assert stub.read_totals() == {"4101": 100, "4102": 50}


def test_moodle_gradebook_is_filled(stub, import_class):
    import_class("moodle")
    output, rows = export_into(stub, MOODLE_GRADEBOOK, "--all", "--maximum", "homework=100")
    assert [row[4:9] for row in rows[1:]] == [["100", "-", "", "6", "-"], ["50", "-", "", "-", "-"]]
    assert "overridden" in output
    assert "like 20" in export_into(stub, MOODLE_GRADEBOOK, "--maximum", "x", status=2)[0]


def test_changed_resends_only_rows_that_were_not_exported(stub, import_class):
    import_class("canvas")
    conflicting_sheet = CANVAS_SHEET.replace("4102,A,", "4102,A,1")
    assert "the sheet has 1" in export_into(stub, conflicting_sheet)[0]
    output, rows = export_into(stub, conflicting_sheet, "--changed")
    assert [row[1:4] for row in rows[2:]] == [["4102", "A", "3"]] and "Not placed" not in output
