"""Offsets worked out from section 7.6.2.2 of the OpenGL 4.6 specification."""

import pytest

from glslc.ir.layout import Packing, lay_out
from glslc.ir.types import FLOAT, Array, Member, Struct, named

PAIR = Struct("Pair", (Member("a", FLOAT), Member("b", FLOAT)))
MIXED = Struct("Mixed", (Member("a", FLOAT), Member("b", named("vec3")), Member("c", FLOAT)))


@pytest.mark.parametrize(
    ("type", "packing", "row_major", "offsets", "size"),
    [
        (Array(FLOAT, 2), "std140", False, [0, 16], 32),
        (Array(FLOAT, 2), "std430", False, [0, 4], 8),
        (Array(named("vec3"), 2), "std430", False, [0, 4, 8, 16, 20, 24], 32),
        (Array(named("vec3"), 2), "scalar", False, [0, 4, 8, 12, 16, 20], 24),
        (named("mat2"), "std140", False, [0, 4, 16, 20], 32),
        (named("mat2"), "std430", False, [0, 4, 8, 12], 16),
        (named("mat2x3"), "std430", True, [0, 8, 16, 4, 12, 20], 24),
        (Array(PAIR, 2), "std140", False, [0, 4, 16, 20], 32),
        (Array(PAIR, 2), "std430", False, [0, 4, 8, 12], 16),
        (MIXED, "std430", False, [0, 16, 20, 24, 28], 32),
    ],
    ids=str,
)
def test_offsets_and_size(type, packing, row_major, offsets, size):
    layout = lay_out(type, Packing(packing), row_major)
    assert (layout.offsets(), layout.size) == (offsets, size)
