"""Where the scalars of a variable lie in memory (OpenGL 4.6, section 7.6.2.2)."""

from collections.abc import Iterable
from enum import StrEnum

from glslc.ir.qualifiers import Qualifiers
from glslc.ir.tuples import NamedTuple
from glslc.ir.types import Array, Numeric, Struct, Type

WORD = 4


class Packing(StrEnum):
    STD140 = "std140"
    STD430 = "std430"
    SCALAR = "scalar"  # Each scalar is aligned to its own size, and there is no other padding.
    # Everything outside a block. A narrow scalar has a word to itself, and a 64-bit one has two.
    WORDS = "words"


class Layout(NamedTuple):
    """A type placed in memory. Every figure is in bytes."""

    type: Type
    size: int
    align: int
    stride: int = 0  # From one element, column or component to the next.
    element: "Layout | None" = None
    members: "tuple[tuple[int, Layout], ...]" = ()  # Each with its offset.
    # How much specialisation constants have added to `size`, or taken from it. In a block, that
    # moves nothing else: offsets and strides come from the default lengths of arrays.
    growth: int = 0

    def offsets(self) -> list[int]:
        """The offset of each scalar, in the order of the flat value."""
        if self.element:
            assert isinstance(self.type, Array | Numeric)
            inner = self.element.offsets()
            return [i * self.stride + at for i in range(self.type.length or 0) for at in inner]
        if self.members:
            return [start + at for start, member in self.members for at in member.offsets()]
        return list(range(0, self.type.size * WORD, WORD))

    def scalar_sizes(self) -> list[int]:
        """The bytes that each scalar takes, in the same order."""
        if self.element:
            assert isinstance(self.type, Array | Numeric)
            return self.element.scalar_sizes() * (self.type.length or 0)
        if self.members:
            return [size for _, member in self.members for size in member.scalar_sizes()]
        return [self.size] if isinstance(self.type, Numeric) else [WORD] * self.type.size


def lay_out(type: Type, packing: Packing = Packing.WORDS, row_major: bool = False) -> Layout:
    """Place a type. An array of unknown length takes no room."""
    match type:
        case Numeric(is_vector=True):
            scalar = lay_out(type.element, packing)
            align = _vector_align(scalar, type.rows, packing)
            return Layout(type, type.rows * scalar.size, align, scalar.size, scalar)
        case Numeric(is_matrix=True):
            count, width = (type.rows, type.columns) if row_major else (type.columns, type.rows)
            scalar = lay_out(type.element.element, packing)
            align = _aggregate_align(_vector_align(scalar, width, packing), packing)
            stride, column = round_up(width * scalar.size, align), lay_out(type.element, packing)
            if row_major:
                column = column._replace(stride=stride)
                return Layout(type, count * stride, align, scalar.size, column)
            return Layout(type, count * stride, align, stride, column)
        case Numeric() if packing is Packing.WORDS:
            return Layout(type, round_up(type.base.width // 8, WORD), WORD)
        case Numeric():
            return Layout(type, type.base.width // 8, type.base.width // 8)
        case Array():
            element = lay_out(type.element, packing, row_major)
            align = _aggregate_align(element.align, packing)
            stride, length = round_up(element.size - element.growth, align), type.length or 0
            default = length if packing is Packing.WORDS else type.default_length or length
            growth = stride * (length - default)
            return Layout(type, stride * length, align, stride, element, growth=growth)
        case Struct():
            return _lay_out_members(type, packing, row_major)
    return Layout(type, type.size * WORD, WORD)


def lay_out_block(block: Struct, qualifiers: Qualifiers) -> Layout:
    """Place a uniform, buffer or shared block as its qualifiers ask."""
    packing, align = packing_of(qualifiers), qualifiers.layout.get("align") or 1
    return _lay_out_members(block, packing, "row_major" in qualifiers.layout, align)


def reference_align(qualifiers: Qualifiers) -> int:
    """What the address of a `buffer_reference` block is a multiple of."""
    return qualifiers.layout.get("buffer_reference_align") or 16


def reference_stride(block: Layout, qualifiers: Qualifiers) -> int:
    """What adding 1 to a reference adds to its address (GL_EXT_buffer_reference2)."""
    offset, last = block.members[-1]
    return round_up(offset + last.size, reference_align(qualifiers))


def packing_of(qualifiers: Qualifiers) -> Packing:
    """`shared` and `packed` are std140."""
    return next((p for p in Packing if p in qualifiers.layout), Packing.STD140)


def _lay_out_members(type: Struct, packing: Packing, row_major: bool, align: int = 1) -> Layout:
    members, end = [], 0
    for member in type.members:
        asked = member.qualifiers.layout
        by_rows = "row_major" in asked or (row_major and "column_major" not in asked)
        layout = lay_out(member.type, packing, by_rows)
        offset = asked.get("offset")
        start = round_up(end if offset is None else offset, asked.get("align") or align)
        start = round_up(start, layout.align)
        members.append((start, layout))
        end = start + layout.size - layout.growth
    default_end = max((start + each.size - each.growth for start, each in members), default=0)
    end = max([default_end, *[start + layout.size for start, layout in members]])
    whole = _aggregate_align(max((layout.align for _, layout in members), default=WORD), packing)
    size, default_size = round_up(end, whole), round_up(default_end, whole)
    return Layout(type, size, whole, members=tuple(members), growth=size - default_size)


def _vector_align(scalar: Layout, components: int, packing: Packing) -> int:
    if packing in (Packing.SCALAR, Packing.WORDS):
        return scalar.align
    return scalar.align * (2 if components == 2 else 4)


def _aggregate_align(align: int, packing: Packing) -> int:
    return round_up(align, 4 * WORD) if packing is Packing.STD140 else align


def word_count(type: Type) -> int:
    """How many words a value takes outside a block."""
    return lay_out(type).size // WORD


def as_words(type: Type, bits: Iterable[int]) -> tuple[int, ...]:
    """The words of a constant outside a block, given the bits of each scalar. Low words first."""
    pairs = zip(type.bases, bits, strict=True)
    return tuple([x >> at & 0xFFFFFFFF for base, x in pairs for at in range(0, base.width, 32)])


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple
