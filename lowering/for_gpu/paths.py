"""Spells the path of an access as an author would: `lights[i].color`, and then a component."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from glslc.ir.qualifiers import Precision
from glslc.ir.ssa.nodes import Value
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import (
    Array,
    Numeric,
    Opaque,
    Path,
    Reference,
    Struct,
    Type,
    numeric,
    scalar_path,
    scalar_paths,
)


class Leaf(NamedTuple):
    """A scalar, vector, matrix or opaque value within a variable.

    A selector is a member's name, a constant index, or None for the next dynamic index.
    """

    variable: Variable
    selectors: tuple[str | int | None, ...]
    type: Numeric | Opaque
    precision: Precision | None
    reference: Reference | None = None  # What it is declared as, if `type` stands in for that.

    def spell(self, name: str, indices: Iterator[str]) -> str:
        """Its text in GLSL, given the name of the variable and the text of each dynamic index."""
        for each in self.selectors:
            if isinstance(each, str):
                name = f"{name}.{each}" if name else each
            else:
                name += f"[{next(indices) if each is None else each}]"
        return name


class Component(NamedTuple):
    """One scalar of a leaf."""

    leaf: Leaf
    component: int


class Paths:
    """Finds the component that a value stands for, and remembers it."""

    def __init__(self) -> None:
        self._found: dict[tuple[Variable, Path], Component] = {}

    def accessed(self, value: Value) -> Component:
        """What a load, a store or an atomic addresses."""
        assert value.access.memory.variable
        return self._component(value.access.memory.variable, value.access.path)

    def origin(self, value: Value) -> Component | None:
        """The part of the author's variable that first held a value."""
        if value.origin is None:
            return None
        variable, index = value.origin
        return self._component(variable, scalar_path(variable.type, index))

    def _component(self, variable: Variable, path: Path) -> Component:
        if (variable, path) not in self._found:
            self._found[variable, path] = _follow(variable, path)
        return self._found[variable, path]


def _follow(variable: Variable, path: Path) -> Component:
    """Go down to a leaf, and on into it for as long as a dynamic index is left.

    A path that ends early, as that of an array's length does, leads to the first scalar.
    """
    type, precision = variable.type, variable.qualifiers.precision
    selectors: list[str | int | None] = []
    while isinstance(type, Array | Struct) or None in path:
        step, path = path[0] if path else 0, path[1:]
        if isinstance(type, Struct) and step is not None:
            member = type.members[step]
            selectors.append(member.name)
            type, precision = member.type, member.qualifiers.precision
        elif isinstance(type, Array | Numeric):
            selectors.append(step)
            type = type.element
    assert isinstance(type, Numeric | Opaque)
    leaf = Leaf(variable, tuple(selectors), type, precision)
    if isinstance(type, Reference):
        leaf = leaf._replace(type=numeric(type.base), reference=type)
    return Component(leaf, scalar_paths(type).index(path) if path else 0)


def items_of(
    type: Array | Numeric | Struct, bits: Sequence[int]
) -> list[tuple[Type, Sequence[int]]]:
    """The type and the bits of each element, column, component or member of a constant."""
    if isinstance(type, Struct):
        types = [member.type for member in type.members]
    else:
        types = [type.element] * (type.length or 0)
    ends = accumulate(each.size for each in types)
    return [(each, bits[end - each.size : end]) for each, end in zip(types, ends, strict=True)]
