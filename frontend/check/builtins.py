"""Built-in variables. Each is made on first use, so a module lists only those that it needs."""

from collections.abc import Iterator, Sequence
from functools import cache

from glslc.frontend.check import builtin_table as table
from glslc.frontend.check import per_vertex
from glslc.frontend.check.context import Analysis
from glslc.frontend.check.features import Feature
from glslc.ir import type_names
from glslc.ir.builtin_variables import ALIASES, builtin
from glslc.ir.ops import ALL_BITS
from glslc.ir.qualifiers import Qualifiers, Sampling, Storage
from glslc.ir.records import replace
from glslc.ir.source import Location
from glslc.ir.stage import Stage
from glslc.ir.tree.fragment_variables import LAST_COLORS
from glslc.ir.tree.nodes import Constant, Construct, Expression, Field, Name, Variable
from glslc.ir.tuples import NamedTuple
from glslc.ir.types import Array, Base, Member, Struct, Type, numeric
from glslc.ir.versions import Availability


class BuiltinRow(NamedTuple):
    stage: Stage | None
    storage: Storage
    availability: Availability
    type: Type
    bits: tuple[int, ...] = ()


def _members(text: str) -> Iterator[Member]:
    """Reads `vec4 a b[2]; float c[]`."""
    for declaration in text.split(";"):
        type_name, *declarators = declaration.split()
        type = type_names.named(type_name) or struct(type_name)
        for declarator in declarators:
            name, bracket, length = declarator.rstrip("]").partition("[")
            yield Member(name, Array(type, int(length or 0) or None) if bracket else type)


@cache
def struct(name: str) -> Struct:
    return Struct(name, tuple(_members(table.STRUCTS[name][1])))


@cache
def rows() -> dict[str, list[BuiltinRow]]:
    found: dict[str, list[BuiltinRow]] = {}
    for stage, storage, availability, text in table.VARIABLES:
        for member in _members(text):
            found.setdefault(member.name, []).append(
                BuiltinRow(stage, storage, availability, member.type)
            )
    for availability, text in table.LIMITS:
        for entry in text.split():
            name, _, values = entry.partition("=")
            bits = tuple([int(value) & ALL_BITS for value in values.split(",")])
            row = BuiltinRow(
                None, Storage.CONSTANT, availability, numeric(Base.INT, len(bits)), bits
            )
            found[f"gl_{name}"] = [row]
    return found


def limit(name: str, component: int = 0) -> int:
    return rows()[name][0].bits[component]


def largest_length(array: Expression) -> int | None:
    """How long a built-in array with no size may become."""
    name = array.variable.name if isinstance(array, Name) else ""
    if isinstance(array, Field) and isinstance(block := array.base.type, Struct):
        name = block.members[array.member].name
    return limit(table.ARRAY_LIMITS[name]) if name in table.ARRAY_LIMITS else None


def vertex_members(stage: Stage) -> dict[str, tuple[Member, Availability]]:
    """What `gl_PerVertex` may hold in a stage."""
    return {m.name: (m, where) for where, text in table.PER_VERTEX[stage] for m in _members(text)}


def vertex_array(cx: Analysis, variable: Variable, members: Sequence[Member]) -> None:
    """Make a variable `gl_in` or `gl_out`, with these members in its block."""
    block = Struct("gl_PerVertex", tuple(members), is_block=True)
    length = variable.type.length if isinstance(variable.type, Array) else None
    variable.type, variable.builtin = Array(block, length), True
    per_vertex.declare(cx, variable)
    for position, member in enumerate(members):
        if isinstance(member.type, Array) and member.type.length is None:
            cx.extents[variable, position] = 1
    cx.builtins[variable.name] = variable
    cx.module.variables.append(variable)


def visible(cx: Analysis) -> dict[str, BuiltinRow]:
    """The built-in variables that this stage and version have."""
    return {
        name: row
        for name in rows()
        if (row := _row_for_stage(cx, name)) and cx.language.has(row.availability)
    }


def _row_for_stage(cx: Analysis, name: str) -> BuiltinRow | None:
    stage = cx.language.stage
    if not stage and name in table.VERTEX_ARRAYS.values():
        return None
    return next((row for row in rows()[name] if not stage or row.stage in (stage, None)), None)


def find(cx: Analysis, name: str, at: Location) -> Variable | None:
    """The built-in variable of this name, if any. One of another stage or version is rejected."""
    if name in cx.withdrawn:
        cx.reject(at, f"'{name}' was left out when its block was redeclared")
    if name in cx.builtins:
        return cx.builtins[name]
    if name not in rows():
        return None
    row = _row_for_stage(cx, name)
    if row is None:
        *others, last = [s.noun for s in Stage if any(row.stage is s for row in rows()[name])]
        stages = f"{', '.join(others)} and {last}" if others else last
        cx.reject(at, f"'{name}' exists only in {stages} shaders")
    if not cx.language.has(row.availability):
        cx.reject(at, f"'{name}' {cx.language.lacks(row.availability)}", _SUCCESSORS.get(name, ""))
    cx.require(Feature(name, row.availability), at)
    if name == LAST_COLORS and cx.language.es and cx.language.version > 100:
        cx.reject(at, f"'{name}' was removed in GLSL ES 3.00", "declare an 'inout' output instead")
    if name in table.REMOVED:
        cx.tolerate(Feature(f"'{name}'", table.REMOVED[name]), at)
    canonical = ALIASES.get(name, name)
    if canonical not in cx.builtins:
        cx.builtins[canonical] = _create(cx, canonical, row, at)
    return cx.builtins[canonical]


_SUCCESSORS = {
    "gl_FragColor": "declare an output instead, such as 'out vec4 color;'",
    "gl_FragData": "declare outputs instead, such as 'layout(location = 0) out vec4 color;'",
    "gl_VertexID": "Vulkan has gl_VertexIndex",
    "gl_InstanceID": "Vulkan has gl_InstanceIndex",
}


def _create(cx: Analysis, name: str, row: BuiltinRow, at: Location) -> Variable:
    variable = Variable(name, row.type, row.storage, at, builtin=True)
    if name == "gl_WorkGroupSize":
        if cx.language.stage and "local_size_x" not in cx.module.layout:
            cx.reject(at, f"'{name}' is used before 'layout(local_size_x = ...) in;' gives it")
        declared = cx.local_size or {}
        default = tuple([declared.get(f"local_size_{axis}") or 1 for axis in "xyz"])
        has_ids = any(f"local_size_{axis}_id" in cx.module.layout for axis in "xyz")
        variable.value = Constant(
            row.type, cx.module.local_size, at, default=default if has_ids else None
        )
        if cx.open and cx.module.open_local_size:
            axes = tuple([cx.open.read(each, at) for each in cx.module.open_local_size])
            variable.value = replace(variable.value, unfolded=Construct(row.type, axes, at))
    elif name in table.VERTEX_ARRAYS.values():
        assert row.stage
        members = vertex_members(row.stage).values()
        vertex_array(cx, variable, [member for member, where in members if cx.language.has(where)])
    elif row.bits:
        variable.value = Constant(row.type, row.bits, at)
    else:
        if builtin(name).patch:
            variable.qualifiers = Qualifiers(sampling=Sampling.PATCH)
        cx.module.variables.append(variable)
    return variable


def ftransform(cx: Analysis, at: Location) -> Expression:
    if cx.language.stage not in (Stage.VERTEX, None):
        cx.reject(at, "'ftransform' exists only in vertex shaders")
    if not cx.language.has(table.COMPATIBILITY):
        cx.reject(at, f"'ftransform' {cx.language.lacks(table.COMPATIBILITY)}")
    matrix, vertex = find(cx, "gl_ModelViewProjectionMatrix", at), find(cx, "gl_Vertex", at)
    assert matrix and vertex
    return cx.bodies.product(Name(matrix, at), Name(vertex, at), at)
