"""Places: the parts of variables that are read, assigned and passed as `out` (section 5.8)."""

from collections.abc import Iterator
from itertools import takewhile

from glslc.frontend.check import features, per_vertex
from glslc.frontend.check.context import Analysis
from glslc.frontend.syntax import nodes as syntax
from glslc.ir.qualifiers import Qualifiers, Storage
from glslc.ir.records import replace
from glslc.ir.source import Location
from glslc.ir.tree.nodes import (
    Call,
    Constant,
    Declare,
    Expression,
    Field,
    Index,
    Name,
    Operation,
    Sequence,
    Statement,
    Swizzle,
    Variable,
)
from glslc.ir.tree.walk import root, walk
from glslc.ir.types import Array, Numeric, Opaque, Struct, Type, parts

_READ_ONLY = {
    Storage.CONSTANT: ("is const", ""),
    Storage.INPUT: ("is an input", "copy it to a local variable and change that"),
    Storage.UNIFORM: ("is a uniform", "copy it to a local variable and change that"),
}


def opaque_in(type: Type) -> Opaque | None:
    if isinstance(type, Numeric):
        return None
    return next((part for part in parts(type) if isinstance(part, Opaque)), None)


def is_unsized(type: Type) -> bool:
    return isinstance(type, Array) and (type.length is None or is_unsized(type.element))


def steps(place: Expression) -> Iterator[Expression]:
    """A place and each larger one around it, ending with the variable's name."""
    yield place
    while isinstance(place, Index | Field | Swizzle):
        place = place.base
        yield place


def _declarations(place: Expression) -> Iterator[tuple[str, Qualifiers]]:
    for step in steps(place):
        if isinstance(step, Name):
            yield step.variable.name, step.variable.qualifiers
        elif isinstance(step, Field) and isinstance(struct := step.base.type, Struct):
            yield struct.members[step.member].name, struct.members[step.member].qualifiers


def memory_qualifiers(place: Expression) -> set[str]:
    return {word for _, qualifiers in _declarations(place) for word in qualifiers.memory}


def layout_qualifiers(place: Expression) -> set[str]:
    return {name for _, qualifiers in _declarations(place) for name in qualifiers.layout}


def describe(place: Expression) -> str:
    """A place's name in quotes, without its indices."""
    name = ".".join(reversed([name for name, _ in _declarations(place) if name]))
    return f"'{name}'" if name else "this value"


def check_whole(cx: Analysis, value: Expression, location: Location) -> None:
    """Reject what has elements or members to select, but no value of its own."""
    type = value.type
    if isinstance(type, Array) and type.length is None:
        cx.reject(location, f"{describe(value)} has no size, so it cannot be used as a whole")
    while isinstance(type, Array):
        type = type.element
    if isinstance(type, Struct) and type.is_block:
        cx.reject(location, f"{describe(value)} is a block, so only its members can be used")


def check_readable(cx: Analysis, value: Expression, location: Location) -> None:
    if not isinstance(value.type, Numeric):
        check_whole(cx, value, location)
    variable = root(value)
    if variable and variable.subroutines is not None:
        cx.reject(location, f"the subroutine uniform '{variable.name}' can only be called")
    if variable and variable.storage is Storage.BUFFER and "writeonly" in memory_qualifiers(value):
        # shaderc accepts this, and kernels that people ship rely on it. Their builds fail on
        # any message, so there is none on the way to SPIR-V.
        report = cx.error if cx.strictly_opengl else cx.diagnostics.warning
        if not cx.language.spirv:
            report(location, f"cannot read {describe(value)}, which is writeonly")


def check_writable(cx: Analysis, place: Expression, written: syntax.Expression) -> None:
    """Check an assignment's target. `written` tells `v.xy` from `vec2(v)`, whose tree is equal."""
    location = written.location
    letters = []
    while isinstance(written, syntax.Index | syntax.Field):
        letters += [written.name] if isinstance(written, syntax.Field) else []
        written = written.base
    variable = root(place)
    if variable and variable.is_referent:  # Whatever gave the reference is only read.
        fields = [name for name, _ in _declarations(place)][:-1]
        letters = [*takewhile(lambda name: name != fields[0], letters), *fields]
        written = syntax.Name(location, variable.name)
    if not isinstance(written, syntax.Name):
        cx.reject(location, "only a variable, or a part of one, can be changed")
    storage = Storage.CONSTANT if not variable or variable in cx.read_only else variable.storage
    if storage in _READ_ONLY:
        reason, note = _READ_ONLY[storage]
        cx.reject(location, f"cannot change '{written.name}', which {reason}", note)
    assert variable
    if not isinstance(place.type, Numeric):
        check_whole(cx, place, location)
    if opaque := opaque_in(place.type):
        cx.reject(location, f"cannot change '{written.name}': {opaque} is an opaque type")
    if storage is Storage.BUFFER and "readonly" in memory_qualifiers(place):
        cx.error(location, f"cannot change {describe(place)}, which is readonly")
    if variable.per_vertex:
        per_vertex.check_own_vertex(cx, [*steps(place)][-2:][0], location)
    # The innermost selections are members, and any after those are swizzles.
    members = sum([isinstance(step, Field) for step in steps(place)]) - (not variable.name)
    for swizzle in letters[: len(letters) - members]:
        if len(set(swizzle)) < len(swizzle):
            cx.error(location, "cannot write through a swizzle that repeats a component")
    cx.written.setdefault(variable, location)


def holds_array(type: Type) -> bool:
    """Whether it is a struct with an array in it, at any depth."""
    return isinstance(type, Struct) and any(isinstance(part, Array) for part in parts(type))


def require_array_values(cx: Analysis, type: Type, location: Location) -> None:
    """Early versions copy and compare neither arrays nor the structs that hold them."""
    if isinstance(type, Array):
        cx.require(features.ARRAY_VALUES, location)
    elif holds_array(type):
        cx.require(features.STRUCT_ARRAY_VALUES, location)


def has_effects(value: Expression) -> bool:
    """Whether evaluating it twice might differ from evaluating it once."""
    return any(
        isinstance(node, Sequence | Call) or (isinstance(node, Operation) and node.op.effect)
        for node in walk([value])
    )


def temporary(type: Type, value: Expression | None, body: list[Statement], at: Location) -> Name:
    """Declare a variable with no name at the end of `body`."""
    variable = Variable("", type, location=at)
    body.append(Declare(variable, value, at))
    return Name(variable, at)


def hold(value: Expression, body: list[Statement]) -> Expression:
    """Evaluate `value` at the end of `body`, for use later."""
    if isinstance(value, Constant):
        return value
    return temporary(value.type, value, body, value.location)


def pin(place: Expression, body: list[Statement]) -> Expression:
    """The same place, with its indices evaluated once, at the end of `body`."""
    if isinstance(place, Index):
        return replace(place, base=pin(place.base, body), index=hold(place.index, body))
    if isinstance(place, Field | Swizzle):
        return replace(place, base=pin(place.base, body))
    return place
