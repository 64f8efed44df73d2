"""The compiled checks that students get give the same verdicts as the references."""

import pytest

from kernellab.content.registry import ContentPath, use_content
from sample_class.paths import HOMEWORK, ROOT, SETS
from tests.support.portable import list_bank_attempts
from tests.support.verdicts import collect_verdicts


@pytest.mark.parametrize("path", [HOMEWORK, *SETS], ids=lambda path: path.stem)
def test_bank_gets_the_same_verdicts_and_underlines(path):
    setup, attempts = list_bank_attempts(path)
    expected = collect_verdicts(setup, attempts, localize=True)
    with use_content(ContentPath.for_student(ROOT)):
        actual = collect_verdicts(setup, attempts, localize=True)
    assert actual == expected
    assert {"✓", "✗"} <= {verdict[0] for verdicts in actual for verdict in verdicts}
