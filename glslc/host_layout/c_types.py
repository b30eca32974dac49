"""C's types, and where GCC and Clang put the members of a struct on a 64-bit machine."""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from glslc.ir.layout import round_up
from glslc.ir.source import Location


class Scalar(NamedTuple):
    name: str
    size: int
    align: int
    is_float: bool = False


class CArray(NamedTuple):
    element: "CType"
    length: int | None  # None for a flexible array member.
    align: int

    @property
    def size(self) -> int:
        return self.element.size * (self.length or 0)


class Field(NamedTuple):
    name: str
    type: "CType"
    offset: int
    location: Location


class Record(NamedTuple):
    """A struct or a union. The members of an anonymous member are among its own `fields`."""

    fields: tuple[Field, ...]
    size: int
    align: int
    location: Location


CType: TypeAlias = Scalar | CArray | Record


class Request(NamedTuple):
    """A member as it was declared. `align` is what it asked for, and `bits` a bit-field's width."""

    name: str
    type: CType
    location: Location
    align: int = 1
    packed: bool = False
    bits: int | None = None


def scalar(words: list[str]) -> Scalar | None:
    """The type that keywords such as `unsigned long int` spell, if they are all keywords."""
    sizes = {"double": 8, "long": 8, "char": 1, "_Bool": 1, "short": 2}
    if not set(words) <= {*sizes, "int", "float", "signed", "unsigned"}:
        return None
    size = next((size for word, size in sizes.items() if word in words), 4)
    size *= 1 + ({"long", "double"} <= set(words))
    return Scalar(" ".join(words), size, size, "float" in words or "double" in words)


def record(
    members: Iterable[Request], is_union: bool, align: int, pack: int | None, location: Location
) -> Record:
    """Place the members. Positions are counted in bits, for the sake of bit-fields."""
    fields: list[Field] = []
    end = 0
    for name, type, at, asked, packed, bits in members:
        own = max(asked, 1 if packed and not (bits and pack) else type.align)
        own = min(own, pack or own)
        start = 0 if is_union else end
        if bits is None:
            start = round_up(start, 8 * own)
        elif not bits or (not (packed or pack) and start % (8 * own) + bits > 8 * type.size):
            start = round_up(start, 8 * type.align)
        end = max(end, start + (8 * type.size if bits is None else bits))
        align = max(align, own if name or bits is None else 1)
        if name:
            type = type if bits is None else Scalar("a bit-field", 0, 1)
            fields.append(Field(name, type, start // 8, at))
        elif isinstance(type, Record):
            fields += [each._replace(offset=each.offset + start // 8) for each in type.fields]
    return Record(tuple(fields), round_up(end, 8 * align) // 8, align, location)


def scalars_at(type: CType, offset: int) -> list[Scalar]:
    """The scalars that start at an offset. A union may have several."""
    if isinstance(type, Record):
        return [s for each in type.fields for s in scalars_at(each.type, offset - each.offset)]
    if isinstance(type, CArray):
        inside = offset >= 0 and type.element.size and (type.length is None or offset < type.size)
        return scalars_at(type.element, offset % type.element.size) if inside else []
    return [] if offset else [type]
