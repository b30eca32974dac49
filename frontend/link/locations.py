"""Where inputs, outputs, uniforms and counters are placed, and whether any two collide.

GLSL 4.60, sections 4.4.1 to 4.4.3 and 4.4.6.
"""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple

from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.link.agreement import ASPECTS, conflict
from glslc.ir.layout import WORD, word_count
from glslc.ir.qualifiers import Qualifiers, Storage
from glslc.ir.source import Location
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Module, Variable
from glslc.ir.types import Array, Numeric, Opaque, Resource, Struct, Type, innermost, leaves

COMPONENTS = 4  # Of 32 bits, in one location.


class PortSlot(NamedTuple):
    """Where one scalar of an input or output lies."""

    location: int
    component: int


class Port(NamedTuple):
    """An input or output that is matched as a whole: a variable, or one member of a block."""

    variable: Variable
    name: str
    type: Type
    qualifiers: Qualifiers
    location: Location
    word: int  # Where it starts in the variable.
    slots: list[PortSlot]  # One for each scalar, or none if it is matched by name.


def ports(variable: Variable, is_attribute: bool = False) -> list[Port]:
    """Split an input or output into the parts that are matched between stages.

    Of a per-vertex array, they are those of one vertex.
    An attribute is a vertex shader's input in OpenGL, where even a `dvec4` takes one location.
    """
    outer, block, whole = variable.qualifiers, variable.block, variable.vertex_type
    position = outer.layout.get("location")
    if not block:
        slots = _slots(whole, position, outer, is_attribute)
        return [Port(variable, variable.name, whole, outer, variable.location, 0, slots)]
    found, word = [], 0
    for element in range(whole.size // (block.size or 1)):
        prefix = f"{block.name}[{element}]" if whole is not block else block.name
        for name, type, inner, location in block.members:
            if element == 0:  # Later elements of an array of blocks follow on.
                position = inner.layout.get("location", position)
            slots = _slots(type, position, inner, is_attribute)
            position = slots[-1].location + 1 if slots else None
            both = inner._replace(
                interpolation=inner.interpolation or outer.interpolation,
                sampling=inner.sampling or outer.sampling,
            )
            found.append(Port(variable, f"{prefix}.{name}", type, both, location, word, slots))
            word += word_count(type)
    return found


def _slots(
    type: Type, location: int | None, qualifiers: Qualifiers, is_attribute: bool
) -> list[PortSlot]:
    """Each scalar, vector and matrix column starts a location of its own.

    A 64-bit scalar takes two components, so a `dvec3` runs on into the next location.
    """
    if location is None:
        return []
    first = qualifiers.layout.get("component") or 0
    parts = [part for _, part in leaves(type) if isinstance(part, Numeric)]
    slots = []
    for column in [part for part in parts for _ in range(part.columns)]:
        for row in range(column.rows):
            component = first + row * column.base.words
            spill = 0 if is_attribute else component // COMPONENTS
            slots.append(PortSlot(location + spill, component - spill * COMPONENTS))
        location = slots[-1].location + 1
    return slots


def assign_slots(
    variables: list[Variable], are_attributes: bool = False
) -> dict[Variable, list[PortSlot]]:
    """The slots of each variable's scalars. One with no location takes the lowest free ones."""
    slots = {
        v: [slot for port in ports(v, are_attributes) for slot in port.slots] for v in variables
    }
    for variable in variables:
        taken = {location for others in slots.values() for location, _ in others}
        candidates = (
            _slots(variable.vertex_type, at, variable.qualifiers, are_attributes) for at in count()
        )
        slots[variable] = slots[variable] or next(
            candidate for candidate in candidates if taken.isdisjoint(at for at, _ in candidate)
        )
    return slots


def claim_numbers(taken: set[int], length: int, given: int | None, base: int = 0) -> int:
    """Take `length` consecutive bindings or locations, and return the first.

    They start at `given`, or else they are the lowest that are free from `base` upwards.
    """
    first = given
    if first is None:
        first = next(n for n in count(base) if taken.isdisjoint(range(n, n + length)))
    taken.update(range(first, first + length))
    return first


def check_locations(module: Module, report: Diagnostics) -> None:
    """All that one stage can get wrong in placing its variables."""
    inputs, outputs, uniforms = (
        [v for v in module.variables if v.storage is storage and not v.builtin]
        for storage in (Storage.INPUT, Storage.OUTPUT, Storage.UNIFORM)
    )
    may_alias = module.stage is Stage.VERTEX and not module.es and not module.vulkan
    _check_slots([port for v in inputs for port in ports(v, may_alias)], may_alias, report)
    _check_slots([port for variable in outputs for port in ports(variable)], False, report)
    check_uniform_places(uniforms, report)
    if module.es and module.stage is Stage.FRAGMENT and len(outputs) > 1:
        for output in outputs:
            if "location" not in output.qualifiers.layout:
                message = f"'{output.name}' needs a location, as there are several outputs"
                report.error(output.location, message)


def _check_slots(ports: Iterable[Port], may_alias: bool, report: Diagnostics) -> None:
    """No component is used twice, and those that share a location are of one kind."""
    components: dict[tuple[int, PortSlot], Port] = {}
    locations: dict[tuple[int, int], tuple[Port, list[object]]] = {}
    for port in ports:
        index = port.qualifiers.layout.get("index") or 0
        for slot, base in zip(port.slots, port.type.bases if port.slots else (), strict=False):
            kind = [
                base.is_float,
                base.width,
                *(ASPECTS[a](port.qualifiers) for a in ("interpolation", "sampling")),
            ]
            owner = components.setdefault((index, slot), port)
            neighbour, its_kind = locations.setdefault((index, slot.location), (port, kind))
            if owner is not port and not may_alias:
                message = f"'{port.name}' overlaps '{owner.name}' at location {slot.location}"
                conflict(report, port.location, owner.location, message)
                break
            if owner is port and kind != its_kind:
                message = (
                    f"'{port.name}' shares location {slot.location} with '{neighbour.name}', "
                    "so they must agree in basic type and interpolation"
                )
                conflict(report, port.location, neighbour.location, message)
                break


def check_uniform_places(uniforms: Iterable[Variable], report: Diagnostics) -> None:
    """No two uniforms share a location, and no two atomic counters share memory."""
    owners: dict[str, Variable] = {}
    for variable in uniforms:
        for place in _places(variable):
            owner = owners.setdefault(place, variable)
            if owner.name != variable.name:
                message = f"'{variable.name}' overlaps '{owner.name}' at {place}"
                conflict(report, variable.location, owner.location, message)
                break


def _places(uniform: Variable) -> Iterator[str]:
    layout, element = uniform.qualifiers.layout, innermost(uniform.type)
    location, offset = layout.get("location"), layout.get("offset")
    if isinstance(element, Opaque) and element.resource is Resource.COUNTER and offset is not None:
        for i in range(leaf_count(uniform.type)):
            yield f"offset {offset + i * WORD} of binding {layout.get('binding') or 0}"
    elif location is not None:
        for i in range(leaf_count(uniform.type)):
            yield f"uniform location {location + i}"


def leaf_count(type: Type) -> int:
    return len(leaves(type)) if isinstance(type, Array | Struct) else 1
