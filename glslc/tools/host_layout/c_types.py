"""C's types, reduced to the sizes and offsets that a block is compared with."""

from typing import NamedTuple, TypeAlias

from glslc.ir.source import Location


class Scalar(NamedTuple):
    name: str
    size: int
    is_float: bool = False


class CArray(NamedTuple):
    element: "CType"
    length: int | None  # None for a flexible array member.

    @property
    def size(self) -> int:
        return self.element.size * (self.length or 0)


class CField(NamedTuple):
    name: str
    type: "CType"
    offset: int
    location: Location
    addressable: bool = True  # Whether `offsetof` can name it, as it cannot a bit-field.


class Record(NamedTuple):
    """A struct or a union. The members of an anonymous member are among its own `fields`."""

    fields: tuple[CField, ...]
    size: int
    location: Location


CType: TypeAlias = Scalar | CArray | Record


def scalars_at(type: CType, offset: int) -> list[Scalar]:
    """The scalars that start at an offset. A union may have several."""
    if isinstance(type, Record):
        return [s for each in type.fields for s in scalars_at(each.type, offset - each.offset)]
    if isinstance(type, CArray):
        inside = offset >= 0 and type.element.size and (type.length is None or offset < type.size)
        return scalars_at(type.element, offset % type.element.size) if inside else []
    return [] if offset else [type]
