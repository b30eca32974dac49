"""Checks C structs against the blocks and structures that have their names.

Members are matched by name too, and any others in C count as padding. A vector, matrix or array
may be any C type that has its scalars in the right places.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from glslc.ir.errors import Diagnostic
from glslc.ir.layout import Layout, Packing, lay_out, round_up
from glslc.ir.source import Location
from glslc.ir.types import Base, Numeric, Struct, innermost, numeric
from glslc.runtime.binding.blocks import (
    BlockLayout,
    is_runtime_sized,
    members,
    scalar_size,
    stored_shape,
)
from glslc.tools.host_layout.c_header import Header
from glslc.tools.host_layout.c_names import c_name, member_names, struct_names, structures
from glslc.tools.host_layout.c_types import CArray, CField, CType, Record, Scalar, scalars_at
from glslc.tools.host_layout.writer import SCALARS


class _Subject(NamedTuple):
    """A member being checked: how to refer to it, where C declares it, and its offset."""

    path: str
    location: Location
    start: int = 0

    def fault(self, problem: str, fix: str) -> Diagnostic:
        return Diagnostic(self.location, f"'{self.path}' {problem}", note=fix)


def compare(
    blocks: Sequence[BlockLayout], header: Header
) -> Iterator[tuple[str, Diagnostic | None]]:
    """The first fault, if any, of each block and structure that the header has a struct for."""
    uses: dict[str, list[tuple[Layout, bool]]] = {}
    for block in blocks:
        for layout, repeated in structures(block.layout):
            uses.setdefault(str(layout.type), []).append((layout, repeated))
    tags = struct_names(blocks)
    for name, layouts in uses.items():
        type = header.find(name) or header.find(tags[name])
        if isinstance(type, Record):
            subject = _Subject(name, type.location)
            faults = [next(_whole(*use, type, subject), None) for use in layouts]
            # One C struct cannot serve two layouts of a structure, so it may follow either.
            yield name, faults[0] if all(faults) else None


def _whole(layout: Layout, repeated: bool, type: Record, subject: _Subject) -> Iterator[Diagnostic]:
    yield from _members(layout, type, subject)
    if repeated and type.size != layout.size:
        problem = f"takes {type.size} bytes in C, but {layout.size} in the shader's array"
        yield subject.fault(problem, _resize(type.size, layout.size))


def _faults(layout: Layout, type: CType, subject: _Subject) -> Iterator[Diagnostic]:
    """The differences. Only the first is reliable, as the rest may follow from it."""
    if isinstance(layout.type, Struct) and isinstance(type, Record):
        return _members(layout, type, subject)
    if isinstance(type, Record) and len(type.fields) == 1 and not type.fields[0].offset:
        return _faults(layout, type.fields[0].type, subject)  # A wrapper, such as `mat4.m`.
    is_vector = isinstance(layout.type, Numeric) and not layout.type.is_matrix
    if layout.element and not is_vector and isinstance(type, CArray):
        return _elements(layout, type, subject)
    return _scalars(layout, type, subject, layout.offsets() or [0])


def _members(layout: Layout, type: Record, subject: _Subject) -> Iterator[Diagnostic]:
    names = member_names(layout)
    fields = {field.name: field for field in type.fields}
    found = [fields.get(name) or fields.get(names[name]) for name in names]
    for index, (name, offset, member) in enumerate(members(layout)):
        field, at = found[index], subject.start + offset
        inner = _Subject(f"{subject.path}.{name}", field.location if field else type.location, at)
        if field and field.offset == offset:
            yield from _faults(member, field.type, inner)
        elif field:
            actual = subject.start + field.offset
            problem = f"is at offset {actual} in C, but at {at} in the shader"
            later = [each for each in found[index + 1 :] if each and each.offset < field.offset]
            reorder = later and f"move it before '{min(later, key=lambda f: f.offset).name}'"
            fix = reorder or _move(field, offset, member, type)
            if any(scalar.size > scalar_size(member) for scalar in scalars_at(field.type, 0)):
                fix = _declare_as(member, inner)  # A `double` is misplaced because of its type.
            yield inner.fault(problem, fix)
        elif not is_runtime_sized(member):  # That may be uploaded apart from the struct.
            fix = f"add `{_declaration(member, names[name])};`"
            for other in type.fields:
                if other.offset == offset and other not in found:
                    fix = f"members are matched by name: rename '{other.name}', or {fix}"
            yield inner.fault(f"is missing from C; the shader has it at offset {at}", fix)
        elif type.size > offset and len(names) == 1:
            fix = f"name the struct as its element, or declare `{_declaration(member, name)};`"
            yield inner.fault("is missing from C, and it is the block's only member", fix)
        elif type.size != offset:
            problem = f"starts at offset {at} in the shader, but the C struct ends at {type.size}"
            yield inner.fault(
                problem, f"add `alignas({member.align}) {_declaration(member, name)};`"
            )


def _move(field: CField, offset: int, layout: Layout, type: Record) -> str:
    if (gap := offset - field.offset) > 0:
        fix = f"add {gap} bytes of padding before it"
        aligns = round_up(field.offset, layout.align) == offset
        return f"{fix}, or declare it `alignas({layout.align})`" if aligns else fix
    for other in type.fields:
        if other.offset < field.offset and other.offset + other.type.size > offset:
            if other.offset >= offset:
                return f"remove {-gap} bytes before it, starting with '{other.name}'"
            return f"shrink '{other.name}' from {other.type.size} to {offset - other.offset} bytes"
    return f"lower its alignment, which adds {-gap} bytes before it"


def _elements(layout: Layout, type: CArray, subject: _Subject) -> Iterator[Diagnostic]:
    (length, *_), inner = stored_shape(layout)
    assert layout.element
    element, stride = layout.element, layout.stride
    if isinstance(layout.type, Numeric):  # A matrix is stored as an array of columns, or of rows.
        element = lay_out(numeric(layout.type.base, layout.type.size // length), Packing.SCALAR)
        stride = layout.size // length
    fix, first = _declare_as(layout, subject), subject._replace(path=f"{subject.path}[0]")
    if isinstance(type.element, Scalar) and isinstance(inner.type, Numeric):
        yield from _scalars(layout, type, subject, [0])
        unpadded = element.type.size * scalar_size(layout)
        if type.size == layout.size if length else stride == unpadded:
            return  # One flat array of all the scalars.
        if length and element.size > scalar_size(layout):
            problem = f"takes {type.size} bytes in C, but {layout.size} in the shader"
            yield subject.fault(problem, fix)
    if isinstance(element.type, Struct):
        yield from _faults(element, type.element, first)
    if type.element.size != stride:
        problem = f"has a stride of {type.element.size} bytes in C, but {stride} in the shader"
        is_struct = isinstance(element.type, Struct)
        yield subject.fault(problem, _resize(type.element.size, stride) if is_struct else fix)
    if length and type.length != length:
        yield subject.fault(
            f"has {type.length or 0} elements in C, but {length} in the shader", fix
        )
    if not isinstance(element.type, Struct):
        yield from (fault._replace(note=fix) for fault in _faults(element, type.element, first))


def _scalars(
    layout: Layout, type: CType, subject: _Subject, offsets: list[int]
) -> Iterator[Diagnostic]:
    scalar, fix = innermost(layout.type), _declare_as(layout, subject)
    if not isinstance(scalar, Numeric):
        yield subject.fault(f"is {layout.type} in the shader, but not in C", fix)
        return
    size = scalar_size(layout)
    article = "an" if size == 8 else "a"
    for offset in offsets:
        found = scalars_at(type, offset)
        if not any(_can_hold(each, scalar.base) for each in found):
            has = found[0].name if found else "nothing"
            needs = f"{article} {size}-byte {scalar.base} at offset {subject.start + offset}"
            yield subject.fault(f"is {layout.type}, so it needs {needs}, where C has {has}", fix)


def _can_hold(scalar: Scalar, base: Base) -> bool:
    """A half float may be `_Float16`, or its bits in an integer."""
    is_same_kind = scalar.is_float == base.is_float or base is Base.FLOAT16
    return is_same_kind and 8 * scalar.size == base.width


def _resize(size: int, wanted: int) -> str:
    if size < wanted:
        return f"add {wanted - size} bytes of padding at the end of the element's struct"
    return f"remove {size - wanted} bytes from the end of the element's struct"


def _declare_as(layout: Layout, subject: _Subject) -> str:
    name = subject.path.rpartition(".")[2].partition("[")[0]
    return f"declare it as `{_declaration(layout, c_name(name))}`"


def _declaration(layout: Layout, name: str) -> str:
    shape, inner = stored_shape(layout)
    base = SCALARS[inner.type.base] if isinstance(inner.type, Numeric) else inner.type
    return f"{base} {name}" + "".join(f"[{length or ''}]" for length in shape)
