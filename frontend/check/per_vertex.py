"""Inputs and outputs with an element for each vertex of a primitive (4.3.4, 4.3.6 and 4.4).

    layout(triangles) in;    in vec3 normal[];      =>      in vec3 normal[3];

The layout may come before or after the arrays, or in another source of the stage.
"""

from glslc.frontend.check.context import Analysis
from glslc.ir import ops
from glslc.ir.qualifiers import Sampling, Storage
from glslc.ir.source import Location
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Evaluate, Exit, Expression, Index, Name, Node, Operation, Variable
from glslc.ir.tree.walk import walk
from glslc.ir.types import Array


def declare(cx: Analysis, variable: Variable) -> None:
    """If a new variable has to be a per-vertex array, mark it and give it its size."""
    stage, name, at = cx.language.stage, variable.name or variable.interface_name, variable.location
    if not stage or not stage.has_vertex_arrays(variable.storage):
        return
    if variable.qualifiers.sampling is Sampling.PATCH:
        return
    if not isinstance(variable.type, Array):
        side = "input" if variable.storage is Storage.INPUT else "output"
        message = f"the {stage.noun} {side} '{name}' must be an array"
        cx.reject(at, message, "it has an element for each vertex: end its name with []")
    variable.per_vertex = True
    if count := cx.module.vertex_count(variable.storage):
        _resize(cx, variable, count, at)
    elif length := variable.type.length:
        for other in _arrays(cx, variable.storage):
            if isinstance(other.type, Array) and other.type.length not in (None, length):
                cx.reject(at, f"'{name}' and '{other.name}' must have the same number of vertices")


def apply_layout(cx: Analysis, storage: Storage, at: Location) -> None:
    """Size the arrays that were declared before the layout that counts their vertices."""
    if count := cx.module.vertex_count(storage):
        for variable in _arrays(cx, storage):
            _resize(cx, variable, count, at)


def _arrays(cx: Analysis, storage: Storage) -> list[Variable]:
    return [each for each in cx.module.variables if each.per_vertex and each.storage is storage]


def _resize(cx: Analysis, variable: Variable, count: int, at: Location) -> None:
    assert isinstance(variable.type, Array)
    name, used = variable.name, cx.extents.pop((variable, None), 0)
    if variable.type.length not in (None, count):
        message = f"'{name}' must have {count} elements, not {variable.type.length}"
        cx.error(at, message, f"it has one for each vertex: write '{name}[]'")
    elif used > count:
        cx.error(at, f"'{name}' has {count} elements, but element {used - 1} has been used")
    variable.type = Array(variable.type.element, count)


def check_own_vertex(cx: Analysis, vertex: Expression, at: Location) -> None:
    """A tessellation control invocation writes only its own element of a per-vertex output."""
    index = vertex.index if isinstance(vertex, Index) else None
    if not (isinstance(index, Name) and index.variable is cx.builtins.get("gl_InvocationID")):
        cx.error(at, "a per-vertex output can be written only at the index gl_InvocationID")


def check_barriers(cx: Analysis) -> None:
    """Section 8.16: every invocation of a patch must be seen to reach each `barrier()`."""
    if cx.language.stage is not Stage.TESS_CONTROL:
        return
    for function in cx.module.functions:
        may_wait = function is cx.module.main
        for statement in function.body or ():
            if may_wait and isinstance(statement, Evaluate) and _is_barrier(statement.value):
                continue
            for node in walk([statement]):
                if _is_barrier(node):
                    note = "it must be in main(), outside control flow and before any return"
                    cx.error(node.location, "barrier() cannot be called here", note)
                may_wait &= not (isinstance(node, Exit) and node.label is function.label)


def _is_barrier(node: Node) -> bool:
    return isinstance(node, Operation) and node.op is ops.BARRIER
