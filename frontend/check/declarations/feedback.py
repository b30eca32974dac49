"""The layout qualifiers of transform feedback (section 4.4.2.1).

They say where OpenGL records each output. Once checked, each recorded variable or member has its
own `xfb_offset`, and each variable its `xfb_buffer`, whatever it inherited them from.
"""

from collections.abc import Iterator, Mapping, Sequence

from glslc.frontend.check import builtins, places
from glslc.frontend.check.context import Analysis
from glslc.ir.layout import WORD, word_count
from glslc.ir.qualifiers import FEEDBACK_LAYOUTS, Qualifiers, Storage
from glslc.ir.source import Location
from glslc.ir.tree.nodes import Module, Variable
from glslc.ir.types import Array, Member, Numeric, Struct, Type, parts


def set_defaults(cx: Analysis, layout: Mapping[str, int | None], at: Location) -> None:
    """`layout(xfb_buffer = 1, xfb_stride = 32) out;`"""
    cx.feedback_buffer = _buffer(cx, layout, cx.feedback_buffer, at)


def check_block(
    cx: Analysis, storage: Storage, block: Member, members: Sequence[Member]
) -> tuple[Qualifiers, list[Member]]:
    """The block's qualifiers and its members, with their places spelled out."""
    if storage is Storage.OUTPUT:
        return _place(cx, block, members)
    for each in (block, *members):
        for name in sorted(each.qualifiers.layout.keys() & FEEDBACK_LAYOUTS):
            cx.error(each.location, f"the layout qualifier '{name}' is only for outputs")
    return block.qualifiers, list(members)


def check_output(cx: Analysis, output: Member) -> Qualifiers:
    """The qualifiers of an output variable, with its place spelled out."""
    return _place(cx, output, ())[0]


def strides(module: Module) -> dict[int, int]:
    """The bytes that a vertex takes in each buffer: as declared, or else as few as will do."""
    ends: dict[int, list[tuple[int, Type]]] = {}
    for variable in module.variables:
        whole = Member(variable.name, variable.type, variable.qualifiers)
        for _, type, said, _ in variable.block.members if variable.block else [whole]:
            if (offset := said.layout.get("xfb_offset")) is not None:
                buffer = variable.qualifiers.layout.get("xfb_buffer") or 0
                ends.setdefault(buffer, []).append((_end(type, offset), type))
    least = {
        buffer: max(_round_up(end, type) for end, _ in found for _, type in found)
        for buffer, found in ends.items()
    }
    return least | module.feedback_strides


def recorded_words(variable: Variable) -> Iterator[tuple[int, int, int]]:
    """Each word of an output that is recorded, with its buffer and its byte offset in a vertex.

    Each element of an array of blocks goes to the next buffer.
    """
    whole, word = Member(variable.name, variable.type, variable.qualifiers), 0
    first = variable.qualifiers.layout.get("xfb_buffer") or 0
    for element in range(variable.type.size // variable.block.size if variable.block else 1):
        for _, type, said, _ in variable.block.members if variable.block else [whole]:
            if (offset := said.layout.get("xfb_offset")) is not None:
                for n, at in enumerate(_word_offsets(type, offset), word):
                    yield n, first + element, at
            word += word_count(type)


def _word_offsets(type: Type, start: int) -> Iterator[int]:
    start = _round_up(start, type)
    if isinstance(type, Struct):
        inner = [member.type for member in type.members]
    elif isinstance(type, Array):
        inner = [type.element] * (type.length or 0)
    else:
        yield from range(start, _end(type, start), WORD)
        return
    for part in inner:
        yield from _word_offsets(part, start)
        start = _end(part, start)


def _place(
    cx: Analysis, output: Member, members: Sequence[Member]
) -> tuple[Qualifiers, list[Member]]:
    layout, placed = dict(output.qualifiers.layout), list(members)
    buffer = _buffer(cx, layout, cx.feedback_buffer, output.location)
    offset = layout.get("xfb_offset")
    if members and offset is not None:
        _check_alignment(cx, output, offset)
    for position, member in enumerate(members or [output]):
        own = member.qualifiers.layout
        if members and _buffer(cx, own, buffer, member.location) != buffer:
            cx.error(member.location, f"'{member.name}' must be in its block's buffer, {buffer}")
        if (written := own.get("xfb_offset")) is not None:
            _check_alignment(cx, member, written)
            _capture(cx, member, buffer, written)
        if offset is not None:
            start = _round_up(offset, member.type) if written is None else written
            offset = _end(member.type, start)
            if written is None:
                _capture(cx, member, buffer, start)
                said = member.qualifiers._replace(layout={**own, "xfb_offset": start})
                placed[position] = member._replace(qualifiers=said)
    if members:
        layout.pop("xfb_offset", None)
    if any(each.qualifiers.layout.keys() & FEEDBACK_LAYOUTS for each in (output, *members)):
        layout["xfb_buffer"] = buffer
    return output.qualifiers._replace(layout=layout), placed


def _buffer(cx: Analysis, layout: Mapping[str, int | None], inherited: int, at: Location) -> int:
    """The buffer that a declaration is about. Records the stride, if it gives one."""
    buffer = layout.get("xfb_buffer", inherited) or 0
    if buffer and buffer >= (count := builtins.limit("gl_MaxTransformFeedbackBuffers")):
        cx.error(at, f"xfb_buffer must be less than {count}")
    if (stride := layout.get("xfb_stride")) is not None:
        longest = builtins.limit("gl_MaxTransformFeedbackInterleavedComponents") * WORD
        if stride > longest:
            cx.error(at, f"xfb_stride must be at most {longest}")
        elif (first := cx.module.feedback_strides.setdefault(buffer, stride)) != stride:
            cx.error(at, f"buffer {buffer} already has an xfb_stride of {first}")
        else:
            _check_stride(cx, buffer, at)
    return buffer


def _capture(cx: Analysis, output: Member, buffer: int, start: int) -> None:
    if places.is_unsized(output.type):
        cx.error(output.location, f"'{output.name}' has an xfb_offset, so it needs a size")
        return
    captured, end = cx.feedback_outputs.setdefault(buffer, {}), _end(output.type, start)
    for taken, name in captured.items():
        if start < taken.stop and taken.start < end:
            cx.error(output.location, f"'{output.name}' overlaps '{name}' in buffer {buffer}")
    captured[range(start, end)] = output.name
    _check_stride(cx, buffer, output.location)


def _check_stride(cx: Analysis, buffer: int, at: Location) -> None:
    stride = cx.module.feedback_strides.get(buffer)
    for taken, name in cx.feedback_outputs.get(buffer, {}).items():
        if stride is not None and taken.stop > stride:
            cx.error(at, f"'{name}' ends at byte {taken.stop}, past the xfb_stride of {stride}")
            return


def _check_alignment(cx: Analysis, output: Member, offset: int) -> None:
    if offset % (alignment := _alignment(output.type)):
        message = f"the xfb_offset of '{output.name}' must be a multiple of {alignment}"
        cx.reject(output.location, message)


def _alignment(type: Type) -> int:
    """The size of the widest scalar inside a type."""
    widths = [part.base.width for part in parts(type) if isinstance(part, Numeric)]
    return max([8, *widths]) // 8


def _round_up(offset: int, type: Type) -> int:
    return offset + -offset % _alignment(type)


def _end(type: Type, start: int) -> int:
    """Where a value ends that is placed at or just after `start`. Only alignment leaves gaps."""
    end = _round_up(start, type)
    if isinstance(type, Array):
        return end + (type.length or 0) * _end(type.element, 0)
    if not isinstance(type, Struct):
        return end + type.size * _alignment(type)
    for member in type.members:
        end = _end(member.type, end)
    return _round_up(end, type)
