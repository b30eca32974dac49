"""A block as a table of offsets, with its padding."""

from collections.abc import Iterator
from typing import NamedTuple

from glslc.ir.layout import Layout
from glslc.ir.types import Array, Numeric, Struct
from glslc.runtime.binding.blocks import BlockLayout, is_runtime_sized, members, scalar_size


class _TableRow(NamedTuple):
    offset: object
    size: object
    type: str = ""
    name: str = "(padding)"
    remark: str = ""


def listing(block: BlockLayout) -> str:
    facts = [block.packing, block.set is not None and f"set {block.set}"]
    facts += [block.binding is not None and f"binding {block.binding}"]
    _, offset, last = members(block.layout)[-1]
    size = f"{offset} + {last.stride} n" if is_runtime_sized(last) else block.layout.size
    title = (
        f"{block.storage} {block.name} ({', '.join(map(str, filter(None, facts)))}): {size} bytes"
    )
    rows = [_TableRow("offset", "size", "type", "name"), *_rows(block.layout, 0, "")]
    types, names = max(len(row.type) for row in rows), max(len(row.name) for row in rows)
    lines = [
        f"{r.offset:>8} {r.size:>6}  {r.type:{types}}  {r.name:{names}}  {r.remark}" for r in rows
    ]
    return "".join(f"{line.rstrip()}\n" for line in [title, *lines])


def _rows(layout: Layout, start: int, prefix: str) -> Iterator[_TableRow]:
    """The members of a structure, each followed by its own if it has any."""
    end = 0
    for name, offset, member in members(layout):
        if offset > end:
            yield _TableRow(start + end, offset - end)
        size = f"{member.stride} n" if is_runtime_sized(member) else member.size
        yield _TableRow(start + offset, size, str(member.type), prefix + name, _remark(member))
        end = layout.size if is_runtime_sized(member) else offset + member.size
        while isinstance(member.type, Array) and member.element:
            member, name = member.element, f"{name}[0]"
        if isinstance(member.type, Struct):
            yield from _rows(member, start + offset, f"{prefix}{name}.")
    if layout.size > end:
        yield _TableRow(start + end, layout.size - end)


def _remark(layout: Layout) -> str:
    type, element = layout.type, layout.element
    if isinstance(type, Array) and element:
        own = _stride("array", layout.stride, element.size)
        return "; ".join(filter(None, [own, _remark(element)]))
    if isinstance(type, Numeric) and type.is_matrix and element:
        if layout.stride == (size := scalar_size(layout)):
            return _stride("row", element.stride, type.columns * size)
        return _stride("column", layout.stride, type.rows * size)
    return ""


def _stride(kind: str, stride: int, used: int) -> str:
    return f"{kind} stride {stride}" + f" ({stride - used} of padding)" * (stride > used)
