"""Writes blocks as C structs, for C11 and C++11, with static assertions of every offset.

All padding is spelled out, so no compiler adds any. C11 has no half float, so a `float16_t` is its
bits in a `uint16_t`.
"""

from collections.abc import Sequence
from itertools import count
from zlib import crc32

from glslc.ir.layout import WORD, Layout
from glslc.ir.types import Base, Numeric, Struct
from glslc.runtime.binding.blocks import (
    BlockLayout,
    is_runtime_sized,
    members,
    scalar_size,
    stored_shape,
)
from glslc.tools.host_layout.c_names import member_names, struct_names

SCALARS = {base: str(base) for base in Base} | {
    Base.INT: "int32_t", Base.UINT: "uint32_t", Base.BOOL: "uint32_t", Base.FLOAT16: "uint16_t",
}  # fmt: skip
_OPENING = """\
/* Written by `glslc layout --header`. */
#include <assert.h>
#include <stddef.h>
#include <stdint.h>
"""
_FLEXIBLE = """\
/* C++ has no flexible array members. */
#ifdef __cplusplus
#define GLSLC_UNSIZED 1
#else
#define GLSLC_UNSIZED
#endif
"""


def header(blocks: Sequence[BlockLayout]) -> str:
    writer = _HeaderWriter(struct_names(blocks))
    for block in blocks:
        writer.struct(block.layout)
    flexible = [_FLEXIBLE] * any("GLSLC_UNSIZED" in each for each in writer.definitions)
    return "\n".join([_OPENING, *flexible, *writer.definitions])


class _HeaderWriter:
    def __init__(self, tags: dict[str, str]) -> None:
        self.definitions: list[str] = []
        self._names: dict[Layout, str] = {}
        self._tags = tags

    def struct(self, layout: Layout) -> str:
        """Define a structure, once for each way that it is laid out. Gives its name."""
        type = layout.type
        assert isinstance(type, Struct)
        if layout not in self._names:
            name = first = self._tags[str(type)]
            variants = (f"{first}_{number}" for number in count(2))
            if name in self._names.values():
                taken = {*self._tags, *self._tags.values(), *self._names.values()}
                name = next(each for each in variants if each not in taken)
            self._names[layout] = name
            # The headers of two shaders may share a structure, and must clash if they disagree.
            text = self._definition(layout, name)
            guard = f"GLSLC_{name}_{crc32(text.encode()):08X}"
            self.definitions.append(f"#ifndef {guard}\n#define {guard}\n{text}#endif\n")
        return self._names[layout]

    def _definition(self, layout: Layout, tag: str) -> str:
        names = member_names(layout)
        pads = (pad for number in count() if (pad := f"_pad{number}") not in names)
        lines, facts, end = [], {}, 0
        for name, offset, member in members(layout):
            if offset > end:
                lines.append(_padding(next(pads), end, offset, layout))
            name, end = names[name], offset + member.size
            # Not even C lets a struct begin with a flexible array.
            declaration = self._declare(member, name, "GLSLC_UNSIZED" if lines else "1")
            lines.append(f"{declaration}; /* {_describe(member)} */")
            facts[f"offsetof({tag}, {name})"] = offset
        if is_runtime_sized(member):
            facts[f"sizeof((({tag} *)0)->{name}[0])"] = member.stride
        else:
            if end < layout.size:
                lines.append(_padding(next(pads), end, layout.size, layout))
            facts[f"sizeof({tag})"] = layout.size
        body = "".join(f"    {line}\n" for line in lines)
        checks = [
            f'static_assert({what} == {n}, "{tag} differs from GLSL");\n'
            for what, n in facts.items()
        ]
        return "".join([f"typedef struct {tag} {{\n{body}}} {tag};\n", *checks])

    def _declare(self, layout: Layout, declarator: str, unsized: str) -> str:
        shape, inner = stored_shape(layout)
        lengths = "".join(f"[{length or unsized}]" for length in shape)
        if isinstance(inner.type, Numeric):
            return f"{SCALARS[inner.type.base]} {declarator}{lengths}"
        return f"struct {self.struct(inner)} {declarator}{lengths}"


def _padding(name: str, start: int, end: int, struct: Layout) -> str:
    """A member that fills a gap: of words, unless their alignment would move or grow anything."""
    size = 1 if (start | end | struct.align) % WORD else WORD
    return f"uint{8 * size}_t {name}[{(end - start) // size}];"


def _describe(layout: Layout) -> str:
    _, inner = stored_shape(layout)
    if isinstance(inner.type, Numeric) and inner.type.is_matrix:
        order = "[row][column]" if inner.stride == scalar_size(inner) else "[column][row]"
        return f"{layout.type}, as {order}"
    return str(layout.type)
