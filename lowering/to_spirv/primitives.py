"""What SPIR-V needs for the geometry and tessellation stages: modes, streams and `gl_in`."""

from collections.abc import Sequence

from glslc.ir.records import replace
from glslc.ir.ssa.memory import Memory
from glslc.ir.ssa.nodes import Code
from glslc.ir.stage import SPACINGS, WINDINGS, Stage
from glslc.ir.tree.nodes import Module
from glslc.ir.types import Array
from glslc.lowering.for_gpu.streams import EMITTING
from glslc.lowering.to_spirv.environment import ChosenLayouts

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
        for words, modes in [(layout, _INPUT_MODES), (module.output_layout, _OUTPUT_MODES)]
        for word, value in words.items()
        if word in modes
    }


def uses_streams(code: Code) -> bool:
    return any(each.op in EMITTING and each.operands[0].bits for each in code.instructions())


def split_vertex_arrays(code: Code, layouts: ChosenLayouts) -> None:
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
            name, type, qualifiers, _ = whole.block.members[position or 0]
            qualifiers = qualifiers._replace(
                layout={**qualifiers.layout, **layouts.get((whole, position or 0), {})}
            )
            array = Array(type, whole.type.length)
            member = replace(whole, name=name, type=array, qualifiers=qualifiers)
            own = arrays.setdefault((memory, position or 0), replace(memory, variable=member))
            value.payload = value.access._replace(memory=own, path=(vertex, *rest))
