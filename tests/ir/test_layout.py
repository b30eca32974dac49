"""Offsets worked out from section 7.6.2.2 of the OpenGL 4.6 specification."""

import pytest

from glslc.ir.layout import Packing, lay_out, lay_out_block
from glslc.ir.qualifiers import Qualifiers
from glslc.ir.type_names import named
from glslc.ir.types import FLOAT, Array, Member, Struct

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


def member(name, type, **layout):
    return Member(name, type, Qualifiers(layout=layout))


MAT2 = named("mat2")
BY_COLUMNS, BY_ROWS = [0, 4, 8, 12], [0, 8, 4, 12]
ROW_MAJOR, COLUMN_MAJOR = {"row_major": None}, {"column_major": None}


def block(*members, **layout):
    placed = lay_out_block(Struct("Block", members), Qualifiers(layout=layout))
    return placed.offsets(), placed.size


@pytest.mark.parametrize(
    "type", [MAT2, Array(MAT2, 1), Struct("Holder", (Member("m", MAT2),))], ids=str
)
@pytest.mark.parametrize(
    ("of_block", "of_member", "offsets"),
    [
        ({}, {}, BY_COLUMNS),
        ({}, ROW_MAJOR, BY_ROWS),
        (ROW_MAJOR, {}, BY_ROWS),
        (ROW_MAJOR, COLUMN_MAJOR, BY_COLUMNS),
        (COLUMN_MAJOR, ROW_MAJOR, BY_ROWS),
    ],
    ids=str,
)
def test_a_member_overrides_the_matrix_order_of_its_block(type, of_block, of_member, offsets):
    assert block(member("m", type, **of_member), std430=None, **of_block) == (offsets, 16)


@pytest.mark.parametrize(
    ("of_block", "of_member", "offset"),
    [
        ({"align": 32}, {}, 32),
        ({}, {"align": 32}, 32),
        ({"align": 32}, {"align": 16}, 16),
        ({}, {"align": 4}, 8),  # Never less than the alignment of the type.
        ({}, {"offset": 24}, 24),
        ({}, {"offset": 24, "align": 16}, 32),
    ],
    ids=str,
)
def test_offset_and_align_place_a_member(of_block, of_member, offset):
    """Section 4.4.5 of the GLSL 4.60 specification."""
    members = member("a", FLOAT), member("b", named("vec2"), **of_member)
    assert block(*members, std430=None, **of_block)[0] == [0, offset, offset + 4]


def test_offsets_may_go_backwards_as_vulkan_allows():
    members = member("a", FLOAT, offset=8), member("b", FLOAT, offset=0), member("c", FLOAT)
    assert block(*members, std430=None) == ([8, 0, 4], 12)


@pytest.mark.parametrize("packing", ["shared", "packed"])
def test_other_packings_are_std140(packing):
    assert block(member("a", Array(FLOAT, 2)), **{packing: None}) == ([0, 16], 32)
