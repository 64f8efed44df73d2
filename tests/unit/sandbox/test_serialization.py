import json
from fractions import Fraction

import numpy as np
import pytest

from kernellab.sandbox.serialization import decode_value, encode_value

VALUES = [
    [None, True, 3, -0.5, "σ", b"\0", 2**200, 1j, Fraction(1, 3), ..., slice(1, None, 2)],
    {"a": (1, {2}), (1, 2): frozenset([3])},
    np.arange(6, dtype=np.uint8).reshape(2, 3).T,
    np.zeros((0, 4)),
    np.array([np.nan, np.inf]),
    np.array([[Fraction(1, 2), None]]),
    [np.float32(0.1), np.True_, np.str_("a"), np.array(2.0)],
]


@pytest.mark.parametrize("value", VALUES, ids=range(len(VALUES)))
def test_values_cross_unchanged(value):
    assert repr(decode_value(json.loads(json.dumps(encode_value(value, None))), None)) == repr(value)


@pytest.mark.parametrize("data", [["array", "O", [1], "AAAAAAAAAAA="], ["pickle", "gA=="], {"a": 1}, []])
def test_only_plain_data_is_accepted(data):
    with pytest.raises(ValueError, match="not a value"):
        decode_value(data, None)
