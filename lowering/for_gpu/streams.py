"""The names for a geometry shader's two ops. GLSL's functions and SPIR-V's instructions agree."""

from typing import NamedTuple

from glslc.ir.ops import EMIT_VERTEX, END_PRIMITIVE


class Names(NamedTuple):
    plain: str  # For the first stream. Every version has it.
    with_stream: str


EMITTING = {
    EMIT_VERTEX: Names("EmitVertex", "EmitStreamVertex"),
    END_PRIMITIVE: Names("EndPrimitive", "EndStreamPrimitive"),
}
