"""The comparison behind "the same bits". NumPy's `assert_equal` takes −0.0 for 0.0."""

from collections.abc import Mapping

import numpy as np


def assert_same_bits(found, expected):
    """Compare arrays, or any nesting of mappings, sequences and records of them, bit for bit.

    Any NaN matches any other, because the sign and payload of a computed NaN may differ. To check
    that a NaN which is only moved keeps its bits, compare integer views.
    """
    np.testing.assert_equal(_bits(found), _bits(expected))


def _bits(value):
    if isinstance(value, Mapping):
        return {name: _bits(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_bits(each) for each in value]
    array = np.asarray(value)
    if array.dtype.names:
        return {name: _bits(array[name]) for name in array.dtype.names}
    described = {"dtype": array.dtype.name, "shape": array.shape}
    if array.dtype.kind == "f":
        array = np.where(np.isnan(array), np.nan, array).view(f"u{array.itemsize}")
    return described | {"bits": array}
