"""Reading rosters and grade sheets. The students are made up."""

import pytest

from kernellab.errors import UserError
from kernellab.teach.lms.csv_file import parse_number
from kernellab.teach.lms.sheets import read_sheet
from sample_class.platforms import PLATFORMS, Student, build_sheet

CLASS = [Student(1, "Zoë", "Núñez"), Student(2, "Šárka", "O’Neil"), Student(3, "Sam", "Lee")]
ENCODERS = {
    "no byte-order mark": lambda text: text.encode(),
    "Windows": lambda text: text.encode("cp1252"),
    "Unicode text": lambda text: text.encode("utf-16"),
    "old Mac line ends": lambda text: text.replace("\r\n", "\r").encode(),
    "title": lambda text: ("Kernels; autumn, 2025\r\nName,Kernels\r\n\r\n" + text).encode(),
    "empty rows": lambda text: text.replace("\r\n", "\r\n\r\n").encode(),
    "capitals": lambda text: (text.partition("\n")[0].upper() + "\n" + text.partition("\n")[2]).encode(),
    "footer": lambda text: (text + "3 students in all\r\n").encode(),
}


@pytest.fixture
def read_people(tmp_path):
    def read(content, encoding=None):
        (tmp_path / "roster.csv").write_bytes(content)
        return [person for _, person in read_sheet(tmp_path / "roster.csv", "homework", encoding).students]

    return read


@pytest.mark.parametrize("platform", [*PLATFORMS, "folder"])
@pytest.mark.parametrize("separator", ",;\t")
def test_spreadsheet_variants_parse_identically(platform, separator, read_people):
    expected = read_people(build_sheet(platform, CLASS))
    assert [person.name for person in expected] == [student.name for student in CLASS]
    text = build_sheet(platform, CLASS, separator=separator).decode("utf-8-sig")
    assert {form: read_people(encode(text)) for form, encode in ENCODERS.items()} == dict.fromkeys(
        ENCODERS, expected
    )


def test_valid_utf8_is_never_taken_for_windows_text(read_people):
    assert read_people("ID,Name\r\n0,Иван Ли\r\n1,Sam Lee\r\n".encode())[0].name == "Иван Ли"


def test_another_code_page(read_people):
    assert read_people("ID;Name\n1;Łucja Wąs\n".encode("cp1250"), "cp1250")[0].name == "Łucja Wąs"


def test_a_translated_moodle_worksheet(read_people):
    [person] = read_people(
        "ID,Vollständiger Name,E-Mail-Adresse,Status,Bewertung,Bestwertung,Änderbar\n"
        'Teilnehmer/in701,Zoë Núñez,z@example.edu,Abgegeben,,"100,00",Ja\n'.encode()
    )
    assert (person.name, person.keys) == (
        "Zoë Núñez",
        (("moodle/homework", "701"), ("email", "z@example.edu")),
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no header"),
        (b"1,Sam Lee\n", "no header"),
        (b"ID,Name\n", "no students"),
        (b"PK\x03\x04", "Save the sheet as CSV"),
        (b"ID,Name\n1,Lee, Sam\n", "line 2, has more cells"),
        (b'ID,Name\n1,"Sam Lee\n2,Ada Byron\n', "line 2, opens a quotation mark"),
        (b"ID,Name\n1.23E+11,Sam Lee\n", "line 2, has '1.23E\\+11' for an id"),
        (b"ID,Name\n007,Sam Lee\n7,Ada Byron\n", "on lines 2 and 3"),
        (b"ID,First name,Last name\n,Sam,Lee\n", "line 2, has no id"),
    ],
)
def test_ambiguous_roster_is_rejected_with_its_cause(content, cause, read_people):
    with pytest.raises(UserError, match=cause):
        read_people(content)


def test_parse_number_accepts_either_decimal_mark():
    texts = ["7", "7.50", "7,5", "1,000.00", "1.000,00", "100.00000", "EX", ""]
    assert [parse_number(text) for text in texts] == [7, 7.5, 7.5, 1000, 1000, 100, None, None]
