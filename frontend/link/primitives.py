"""What the geometry and tessellation stages add to a program's checks.

GLSL 4.60, sections 4.4.1, 4.4.2 and 7.1.7; OpenGL 4.6, section 11.2.
"""

from collections.abc import Iterable, Sequence

from glslc.frontend.check.builtins import vertex_members
from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.link.usage import start_of, usage
from glslc.ir.errors import CompileError
from glslc.ir.ops import EMIT_VERTEX, END_PRIMITIVE
from glslc.ir.qualifiers import Storage
from glslc.ir.stage import (
    DOMAINS,
    GRAPHICS,
    INPUT_PRIMITIVES,
    MAX_STREAMS,
    OUTPUT_PRIMITIVES,
    PER_VERTEX,
    Stage,
)
from glslc.ir.tree.nodes import Constant, Field, Module, Node, Operation
from glslc.ir.tree.walk import root, walk
from glslc.ir.types import Struct
from glslc.ir.versions import Availability

_HAS_BLOCKS = Availability(150)
_EMITTING = (EMIT_VERTEX, END_PRIMITIVE)
_NEEDED_LAYOUTS = [
    (Stage.TESS_CONTROL, Storage.OUTPUT, ("vertices",), "vertices = 3"),
    (Stage.TESS_EVALUATION, Storage.INPUT, DOMAINS, "triangles"),
    (Stage.GEOMETRY, Storage.INPUT, tuple(INPUT_PRIMITIVES), "triangles"),
    (Stage.GEOMETRY, Storage.OUTPUT, OUTPUT_PRIMITIVES, "triangle_strip"),
    (Stage.GEOMETRY, Storage.OUTPUT, ("max_vertices",), "max_vertices = 3"),
]


def check_order(first: Module, second: Module, report: Diagnostics) -> None:
    """OpenGL 4.6, section 11.2. Only GLSL ES needs a control stage before an evaluation stage."""
    if first.stage not in GRAPHICS[:-1]:
        report.fatal(start_of(first), "expected a vertex shader")
    if second.stage not in GRAPHICS[GRAPHICS.index(first.stage) + 1 :]:
        report.fatal(start_of(second), "expected a fragment shader")
    controls, evaluates = first.stage is Stage.TESS_CONTROL, second.stage is Stage.TESS_EVALUATION
    if controls and not evaluates:
        report.fatal(start_of(first), "tessellation control needs an evaluation shader after it")
    if evaluates and not controls and second.es:
        report.fatal(start_of(second), "in GLSL ES, tessellation needs a control shader too")


def check_layout(module: Module, report: Diagnostics) -> None:
    """Sections 4.4.1 and 4.4.2: some source of the stage must give each of these."""
    for stage, storage, choices, example in _NEEDED_LAYOUTS:
        layout = module.layout if storage is Storage.INPUT else module.output_layout
        if module.stage is stage and layout.keys().isdisjoint(choices):
            message = f"a {stage.noun} shader needs a layout such as 'layout({example}) {storage};'"
            report.error(start_of(module), message)
    if module.stage is Stage.GEOMETRY:
        _check_streams(module, report)


def _nodes(module: Module) -> Iterable[Node]:
    return walk([statement for each in module.functions for statement in each.body or ()])


def _emitting(module: Module) -> list[Operation]:
    """Each call of `EmitVertex`, `EndPrimitive` and their like."""
    return [node for node in _nodes(module) if type(node) is Operation and node.op in _EMITTING]


def reads_position(module: Module) -> bool:
    """Whether a stage mentions `gl_in[…].gl_Position`."""
    for node in _nodes(module):
        if type(node) is Field and isinstance(block := node.base.type, Struct):
            is_input = (variable := root(node)) and variable.storage is Storage.INPUT
            if is_input and block.members[node.member].name == "gl_Position":
                return True
    return False


def warn_if_invisible(last: Module, writes_position: bool, report: Diagnostics) -> None:
    """Name the omissions that leave a picture empty. `last` is the stage before the rasteriser."""
    if last.stage is Stage.GEOMETRY and all(n.op is not EMIT_VERTEX for n in _emitting(last)):
        report.warning(start_of(last), "EmitVertex is never called, so nothing is drawn")
    elif last.stage is not Stage.VERTEX and not writes_position:
        note = "it does not pass through from an earlier stage"
        report.warning(start_of(last), "gl_Position is never written, so nothing is drawn", note)


def _check_streams(module: Module, report: Diagnostics) -> None:
    for node in _emitting(module):
        match node.arguments:
            case [Constant(bits=[stream])]:
                if stream >= MAX_STREAMS:
                    report.error(node.location, f"a stream must be from 0 to {MAX_STREAMS - 1}")
                elif stream and "points" not in module.output_layout:
                    report.error(node.location, "only a shader that emits points may use streams")


def redeclared_members(module: Module, storage: Storage) -> tuple[str, ...] | None:
    """What a source keeps of its `in` or `out` gl_PerVertex, if it redeclares that."""
    if module.stage and module.stage.has_vertex_arrays(storage):
        return module.redeclared.get("gl_in" if storage is Storage.INPUT else "gl_out")
    return module.redeclared.get(PER_VERTEX) if storage is Storage.OUTPUT else None


def uses_per_vertex(module: Module, storage: Storage) -> bool:
    """Whether a source names any member of its `in` or `out` gl_PerVertex."""
    loose = vertex_members(Stage.VERTEX) if storage is Storage.OUTPUT else {}
    used = [v for v in usage(module).used if v.builtin and v.storage is storage]
    return any(variable.per_vertex or variable.name in loose for variable in used)


def unlike_redeclarations(sides: Sequence[tuple[Module, Storage]]) -> list[tuple[Module, str]]:
    """Each source whose gl_PerVertex is not that of the first to redeclare it, with a note."""
    said = [(module, storage, redeclared_members(module, storage)) for module, storage in sides]
    first = next(((module, members) for module, _, members in said if members), None)
    return [
        (module, f"it is redeclared in {first[0].file}")
        for module, storage, members in said
        if first and members != first[1] and (members or uses_per_vertex(module, storage))
    ]


def check_separable(module: Module) -> None:
    """Raise CompileError unless a stage redeclares the gl_PerVertex blocks that it uses.

    OpenGL asks this of a separable program from GLSL 1.50 on (GL_ARB_separate_shader_objects).
    """
    for storage in (Storage.INPUT, Storage.OUTPUT) if module.language.has(_HAS_BLOCKS) else ():
        if uses_per_vertex(module, storage) and not redeclared_members(module, storage):
            message = f"a separable program must redeclare its '{storage} gl_PerVertex' block"
            raise CompileError.at(start_of(module), message)
