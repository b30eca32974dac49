"""Whether two declarations of one global, in different sources, say the same thing.

GLSL 4.60, sections 4.2 (scoping), 4.3.5 (uniforms), 4.3.9 (blocks) and 4.4 (layout qualifiers).
"""

import re
from collections.abc import Callable, Iterable, Iterator

from glslc.frontend.check.declarations.layouts import MATRIX_ORDERS
from glslc.frontend.diagnostics import Diagnostics
from glslc.ir.layout import lay_out_block
from glslc.ir.qualifiers import Interpolation, Qualifiers, Storage
from glslc.ir.source import Location
from glslc.ir.tree.nodes import Module, Variable
from glslc.ir.types import Array, Member, Struct, Type, innermost

PACKINGS = ("std140", "std430", "scalar", "packed", "shared")
# Only one of two declarations need give these, but if both do they must agree.
NUMBERED = (
    "location", "component", "index", "binding", "set", "offset", "constant_id", "xfb_buffer",
    "xfb_offset", "stream",
)  # fmt: skip
_IMAGE_FORMAT = re.compile(r"r(g|gb|gba)?\d")
_IN_MEMORY = (Storage.UNIFORM, Storage.BUFFER)

# Each aspect of a declaration that has to be the same everywhere, as an author would spell it.
ASPECTS: dict[str, Callable[[Qualifiers], str]] = {
    "interpolation": lambda q: q.interpolation or Interpolation.SMOOTH,
    "sampling": lambda q: q.sampling or "neither centroid nor sample",
    "invariance": lambda q: "invariant" if q.invariant else "not invariant",
}


def link_report(modules: Iterable[Module]) -> Diagnostics:
    """Linking is strict if any source was compiled for a named target environment."""
    sources = [options for module in modules for _, _, options in module.sources]
    return Diagnostics(strict=any(options.target_env for options in sources))


def conflict(report: Diagnostics, here: Location, there: Location, message: str) -> None:
    report.error(here, message, f"the other declaration is at {there}")


def type_difference(here: Type, there: Type) -> str | None:
    """How two types differ, if they do. Structures are compared by name and members."""
    if isinstance(here, Array) and isinstance(there, Array) and here.length == there.length:
        if isinstance(innermost(here), Struct) and str(here) == str(there):
            return type_difference(here.element, there.element)
    elif isinstance(here, Struct) and isinstance(there, Struct) and here.name == there.name:
        return members_difference(here, there)
    return None if here == there else f"has type {here} here but {there} elsewhere"


def members_difference(here: Struct, there: Struct) -> str | None:
    names = [", ".join(member.name for member in type.members) for type in (here, there)]
    if names[0] != names[1]:
        return f"has the members {names[0]} here but {names[1]} elsewhere"
    for mine, theirs in zip(here.members, there.members, strict=True):
        if difference := type_difference(mine.type, theirs.type):
            return f"has a member '{mine.name}' that {difference}"
    return None


def check_agreement(here: Variable, there: Variable, precision: bool, report: Diagnostics) -> None:
    """Report each way in which `here` contradicts `there`, comparing precisions if asked to."""
    name = here.interface_name
    contradictions = list(_differences(here, there, precision))
    for difference in contradictions:
        conflict(report, here.location, there.location, f"'{name}' {difference}")
    if not contradictions and (harmless := _harmless_difference(here, there, precision)):
        note = f"the other declaration is at {there.location}"
        report.tolerate(here.location, f"'{name}' {harmless}", note)


def _harmless_difference(here: Variable, there: Variable, precision: bool) -> str | None:
    """A difference that GLSL forbids, though both declarations describe the same bytes."""
    if here.block and there.block:
        for mine, theirs in zip(here.block.members, there.block.members, strict=True):
            first, second = _matrix_order(here, mine), _matrix_order(there, theirs)
            if first != second:
                return f"has a member '{mine.name}' that is {first} here but {second} elsewhere"
    return _precision_difference(here.type, there.type) if precision else None


def _matrix_order(block: Variable, member: Member) -> str:
    said = [*member.qualifiers.layout, *block.qualifiers.layout]
    return next((name for name in said if name in MATRIX_ORDERS), "column_major")


def _precision_difference(here: Type, there: Type) -> str | None:
    """How the members of two structs, which are otherwise the same, differ in precision."""
    here, there = innermost(here), innermost(there)
    if isinstance(here, Struct) and isinstance(there, Struct):
        for mine, theirs in zip(here.members, there.members, strict=True):
            first, second = mine.qualifiers.precision, theirs.qualifiers.precision
            if first and second and first != second:
                return f"has a member '{mine.name}' that is {first} here but {second} elsewhere"
            if difference := _precision_difference(mine.type, theirs.type):
                return f"has a member '{mine.name}' that {difference}"
    return None


def _differences(here: Variable, there: Variable, precision: bool) -> Iterator[str]:
    """Each way in which `here` contradicts `there`, worded to follow its name."""
    if here.storage is not there.storage:
        yield f"is {_storage(here)} here but {_storage(there)} elsewhere"
    elif difference := type_difference(here.type, there.type):
        yield difference
    else:
        if here.value and there.value and here.value.bits != there.value.bits:
            yield "has another initialiser elsewhere"
        if not here.builtin:
            yield from _qualifier_differences(here.qualifiers, there.qualifiers, precision)
        if here.block and there.block:
            yield from _block_differences(here, there, precision)


def _storage(variable: Variable) -> str:
    return "a plain global" if variable.storage is Storage.TEMPORARY else f"'{variable.storage}'"


def _qualifier_differences(here: Qualifiers, there: Qualifiers, precision: bool) -> Iterator[str]:
    for aspect in ASPECTS.values():
        if aspect(here) != aspect(there):
            yield f"is {aspect(here)} here but {aspect(there)} elsewhere"
    if precision and here.precision and there.precision and here.precision != there.precision:
        yield f"is {here.precision} here but {there.precision} elsewhere"
    for name in NUMBERED:
        mine, theirs = here.layout.get(name), there.layout.get(name)
        if mine is not None and theirs is not None and mine != theirs:
            yield f"has {name} {mine} here but {theirs} elsewhere"
    starts = {q.layout.get("component") or 0 for q in (here, there) if "location" in q.layout}
    if len(starts) > 1:
        yield "starts at another component elsewhere"
    if _format(here) and _format(there) and _format(here) != _format(there):
        yield f"has the format {_format(here)} here but {_format(there)} elsewhere"


def _format(qualifiers: Qualifiers) -> str | None:
    return next((name for name in qualifiers.layout if _IMAGE_FORMAT.match(name)), None)


def _block_differences(here: Variable, there: Variable, precision: bool) -> Iterator[str]:
    assert here.block and there.block
    if bool(here.name) != bool(there.name):
        yield "has an instance name in one declaration only"
    elif here.name != there.name and here.storage not in _IN_MEMORY:
        yield f"has the instance name '{here.name}' here but '{there.name}' elsewhere"
    for mine, theirs in zip(here.block.members, there.block.members, strict=True):
        for difference in _qualifier_differences(mine.qualifiers, theirs.qualifiers, precision):
            yield f"has a member '{mine.name}' that {difference}"
    if here.storage in _IN_MEMORY:
        if _packing(here) != _packing(there):
            yield f"is {_packing(here)} here but {_packing(there)} elsewhere"
        elif _placement(here) != _placement(there):
            yield "has its members at other offsets, or in another matrix order, elsewhere"


def _packing(block: Variable) -> str:
    return next((name for name in PACKINGS if name in block.qualifiers.layout), "shared")


def _placement(variable: Variable) -> list[tuple[int, list[int]]]:
    """Where each member starts, and the offsets within the first element of each."""
    assert variable.block
    placement = []
    for start, layout in lay_out_block(variable.block, variable.qualifiers).members:
        while isinstance(layout.type, Array) and layout.element:
            layout = layout.element
        placement.append((start, layout.offsets()))
    return placement


def global_key(variable: Variable) -> tuple[Storage | None, str]:
    """Identify a global across sources. Blocks of each storage have their own name space."""
    return (variable.storage if variable.block else None), variable.interface_name


def check_member_names(variables: list[Variable], report: Diagnostics) -> None:
    """The members of a block with no instance name are globals, and clash with other globals."""
    owners: dict[str, Variable] = {}
    for variable in variables:
        block = variable.block
        if block and variable.name:
            continue
        for name in [member.name for member in block.members] if block else [variable.name]:
            first = owners.setdefault(name, variable)
            if global_key(first) != global_key(variable):
                message = f"'{name}' is declared both {_place(variable)} and {_place(first)}"
                conflict(report, variable.location, first.location, message)


def _place(variable: Variable) -> str:
    return f"in the block '{variable.block.name}'" if variable.block else "outside any block"
