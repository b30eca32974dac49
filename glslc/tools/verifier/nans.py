"""Tells a NaN that arithmetic made from one that was only copied.

The reference gives each computed NaN the one payload that is reserved for its width. Where that
appears in a result, the optimised code may give any NaN of that width.
"""

import numpy as np

from glslc.ir.ops import F16, F32, F64, Kind, Lanes, from_bits, to_words
from glslc.ir.ssa.launch import Words

COMPUTED = {F16: 0x7F5D, F32: 0x7FC6_3A1D, F64: 0x7FFD_59C3_6B2E_91A7}
_HIGH, _LOW = divmod(COMPUTED[F64], 1 << 32)


def marked(lanes: Lanes, kind: Kind) -> Lanes:
    """These floats, with every NaN made a computed one."""
    nan = lanes != lanes
    return np.where(nan, from_bits(COMPUTED[kind], kind), lanes) if nan.any() else lanes


def is_marked(lanes: Lanes, kind: Kind) -> Lanes:
    return np.asarray(to_words(lanes) == COMPUTED[kind])


def holds_mark(words: Words, kind: Kind) -> Lanes:
    """Which words hold a computed NaN of this type, or a part of one."""
    if kind is F16:
        return np.asarray((words & 0xFFFF == COMPUTED[F16]) | (words >> 16 == COMPUTED[F16]))
    return np.isin(words, [_LOW, _HIGH] if kind is F64 else [COMPUTED[F32]])


def differing_bytes(expected: Words, actual: Words) -> Lanes:
    """Which bytes differ, apart from those of a NaN that stands where a computed one should."""
    expected, actual = np.ascontiguousarray(expected), np.ascontiguousarray(actual)
    free = (expected == COMPUTED[F32]) & np.isnan(actual.view(np.float32))
    # A double may start at any word, and an overlapping view may end in the middle of one.
    doubles = (actual[..., 1:].astype(np.uint64) << 32 | actual[..., :-1]).view(np.float64)
    free[..., 1:] |= (expected[..., 1:] == _HIGH) & np.isnan(doubles)
    free |= expected == _LOW
    halves = (expected.view(np.uint16) == COMPUTED[F16]) & np.isnan(actual.view(np.float16))
    free_bytes = (free.repeat(2, axis=-1) | halves).repeat(2, axis=-1)
    return np.asarray((expected.view(np.uint8) != actual.view(np.uint8)) & ~free_bytes)
