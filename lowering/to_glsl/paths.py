"""From a word of a variable back to the way that an author reaches it: `lights[i].color`."""

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

from glslc.ir.layout import WORD, Layout, lay_out, lay_out_block
from glslc.ir.qualifiers import Precision, Storage
from glslc.ir.ssa.memory import UNBOUNDED, Access, Step
from glslc.ir.ssa.nodes import Value
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import Array, Numeric, Opaque, Struct, Type


class Leaf(NamedTuple):
    """A scalar, vector, matrix or opaque value within a variable.

    A selector is a member's name, a constant index, or None for the next dynamic index.
    """

    variable: Variable
    selectors: tuple[str | int | None, ...]
    type: Numeric | Opaque
    precision: Precision | None

    def spell(self, name: str, indices: Iterator[str]) -> str:
        for each in self.selectors:
            if isinstance(each, str):
                name = f"{name}.{each}" if name else each
            else:
                name += f"[{next(indices) if each is None else each}]"
        return name


class Path(NamedTuple):
    leaf: Leaf
    component: int


class Paths:
    def __init__(self) -> None:
        self._layouts: dict[Variable, Layout] = {}
        self._found: dict[tuple[object, ...], Path] = {}

    def accessed(self, value: Value) -> Path:
        """What a load, a store or an atomic addresses."""
        access: Access = value.detail
        assert access.memory.variable
        return self._path(access.memory.variable, access.offset, access.steps, access.unit)

    def origin(self, value: Value) -> Path | None:
        """The part of the author's variable that first held a value."""
        return self._path(*value.origin, (), 0) if value.origin else None

    def _path(self, variable: Variable, offset: int, steps: tuple[Step, ...], unit: int) -> Path:
        key = variable, offset, steps, unit
        if key not in self._found:
            selectors: list[str | int | None] = []
            rest = list(steps[::-1])
            if variable.block and variable.storage in (Storage.UNIFORM, Storage.BUFFER):
                selectors = _block_indices(variable.type, rest, unit)
            self._found[key] = _descend(variable, self._layout(variable), selectors, offset, rest)
        return self._found[key]

    def _layout(self, variable: Variable) -> Layout:
        if variable not in self._layouts:
            if variable.block and variable.storage in (Storage.UNIFORM, Storage.BUFFER):
                self._layouts[variable] = lay_out_block(variable.block, variable.qualifiers)
            else:
                self._layouts[variable] = lay_out(variable.type)
        return self._layouts[variable]


def _block_indices(type: Type, steps: list[Step], unit: int) -> list[str | int | None]:
    """The indices into an array of blocks. It takes those that are dynamic from `steps`."""
    lengths: list[int] = []
    while isinstance(type, Array):
        lengths, type = [*lengths, type.length or 1], type.element
    selectors: list[str | int | None] = []
    for depth in range(len(lengths)):
        stride = prod(lengths[depth + 1 :])
        index, unit = divmod(unit, stride)
        is_dynamic = bool(steps) and steps[-1].units == stride and not index
        selectors.append(None if is_dynamic and steps.pop() else index)
    return selectors


def _descend(
    variable: Variable,
    layout: Layout,
    selectors: list[str | int | None],
    offset: int,
    steps: list[Step],
) -> Path:
    precision = variable.qualifiers.precision
    while isinstance(type := layout.type, Array | Struct) or steps:
        if isinstance(type, Struct):
            starts = [(at // WORD, n) for n, (at, _) in enumerate(layout.members)]
            start, member = max(each for each in starts if each[0] <= offset)
            selectors.append(type.members[member].name)
            precision = type.members[member].qualifiers.precision
            offset, layout = offset - start, layout.members[member][1]
            continue
        assert layout.element and isinstance(type, Array | Numeric)
        stride = layout.stride // WORD
        if steps and steps[-1] == Step(type.length or UNBOUNDED // stride, stride):
            steps.pop()
            selectors.append(None)
        else:
            index = offset // stride % (type.length or UNBOUNDED)
            if isinstance(type, Numeric) and stride == 1:  # A row-major matrix.
                index = offset % (layout.element.stride // WORD)
            selectors.append(index)
            offset -= index * stride
        layout = layout.element
    assert isinstance(type, Numeric | Opaque)
    leaf = Leaf(variable, tuple(selectors), type, precision)
    return Path(leaf, layout.offsets().index(offset * WORD))
