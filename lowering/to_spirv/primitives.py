"""What SPIR-V needs for the geometry and tessellation stages: modes, streams and `gl_in`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from glslc.ir.ops import EMIT_VERTEX, END_PRIMITIVE
from glslc.ir.ssa.memory import Memory
from glslc.ir.ssa.nodes import Code
from glslc.ir.stage import SPACINGS, WINDINGS, Stage
from glslc.ir.tree.nodes import Module, Variable
from glslc.ir.types import Array

# The locations and bindings that the source leaves out, for a variable or a member of its block.
Placed: TypeAlias = Mapping[Variable | tuple[Variable, int], Mapping[str, int]]

_INPUT_MODES = {
    "points": "InputPoints", "lines": "InputLines", "lines_adjacency": "InputLinesAdjacency",
    "triangles": "Triangles", "triangles_adjacency": "InputTrianglesAdjacency",
    "invocations": "Invocations", "quads": "Quads", "isolines": "Isolines",
    "equal_spacing": "SpacingEqual", "fractional_even_spacing": "SpacingFractionalEven",
    "fractional_odd_spacing": "SpacingFractionalOdd", "cw": "VertexOrderCw",
    "ccw": "VertexOrderCcw", "point_mode": "PointMode",
}  # fmt: skip
_OUTPUT_MODES = {
    "points": "OutputPoints", "line_strip": "OutputLineStrip",
    "triangle_strip": "OutputTriangleStrip", "max_vertices": "OutputVertices",
    "vertices": "OutputVertices",
}  # fmt: skip
# The instruction for a shader with one stream, and for one with several.
EMITTING = {
    EMIT_VERTEX: ("EmitVertex", "EmitStreamVertex"),
    END_PRIMITIVE: ("EndPrimitive", "EndStreamPrimitive"),
}


def primitive_modes(module: Module) -> dict[str, Sequence[int]]:
    """The execution modes for a stage's layout. SPIR-V spells out what GLSL leaves to defaults."""
    layout = dict(module.layout)
    if module.stage is Stage.GEOMETRY:
        layout.setdefault("invocations", 1)
    for choices in (SPACINGS, WINDINGS) if module.stage is Stage.TESS_EVALUATION else ():
        if layout.keys().isdisjoint(choices):
            layout[choices[0]] = None
    return {
        modes[word]: () if value is None else (value,)
        for said, modes in [(layout, _INPUT_MODES), (module.output_layout, _OUTPUT_MODES)]
        for word, value in said.items()
        if word in modes
    }


def uses_streams(code: Code) -> bool:
    return any(each.op in EMITTING and each.operands[0].bits for each in code.instructions())


def split_vertex_arrays(code: Code, placed: Placed) -> None:
    """Make each member of `gl_in` and `gl_out` an array of its own.

        gl_in[i].gl_Position      =>      gl_Position[i]

    Other stages' built-ins are separate variables too, and an unused one is never declared.
    """
    arrays: dict[tuple[Memory, int], Memory] = {}
    for value in code.instructions():
        whole = value.memory.variable if value.memory else None
        if whole and whole.builtin and whole.per_vertex:
            assert whole.block and isinstance(whole.type, Array)
            memory, (vertex, position, *rest) = value.access.memory, value.access.path
            name, type, said, _ = whole.block.members[position or 0]
            said = said._replace(layout={**said.layout, **placed.get((whole, position or 0), {})})
            array = Array(type, whole.type.length)
            member = replace(whole, name=name, type=array, qualifiers=said)
            own = arrays.setdefault((memory, position or 0), replace(memory, variable=member))
            value.payload = value.access._replace(memory=own, path=(vertex, *rest))
