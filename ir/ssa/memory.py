"""What loads and stores address. Memory is counted in 32-bit words."""

from dataclasses import dataclass
from typing import NamedTuple

from glslc.ir.qualifiers import Storage
from glslc.ir.tree.nodes import Variable

UNBOUNDED = 1 << 30  # No buffer holds more words, so an offset that is in range never wraps.


@dataclass(slots=True, eq=False, repr=False)
class Memory:
    """A variable that is not split into values.

    Inputs and outputs are only ever accessed at constant offsets, and outputs only stored once,
    at the end. A TEMPORARY memory is a private array. What the host provides is a *unit*: one
    array of words. An array of blocks has a unit for each element.
    """

    name: str
    storage: Storage
    size: int | None  # None if the bound buffer decides.
    readonly: bool = False  # Nothing changes it during a launch, not even through another name.
    units: int = 1
    data: tuple[int, ...] = ()  # The words of a constant table.
    variable: Variable | None = None
    divergent: bool = True  # Whether a private array may differ from lane to lane.

    @property
    def is_unit_table(self) -> bool:
        """Whether this is the built-in library's view of all units, to reach texels through."""
        return self.name.startswith("__") and self.storage is Storage.BUFFER

    @property
    def is_builtin(self) -> bool:
        return self.name.startswith("gl_")

    def may_change(self, other: "Memory") -> bool:
        """Whether a store to this memory may change what a load from `other` reads."""
        if self is other or other.readonly:
            return self is other
        return self.storage is other.storage is Storage.BUFFER

    def __repr__(self) -> str:
        return f"<{self.storage} {self.name}>"


class Step(NamedTuple):
    """One dynamic index. Unless it is below `length`, a read gives zero and a write is dropped."""

    length: int
    words: int  # How far each increment moves within a unit,
    units: int = 0  # or from unit to unit.


class Access(NamedTuple):
    """The word at `offset` in `unit`, moved by one index operand for each step."""

    memory: Memory
    offset: int = 0
    steps: tuple[Step, ...] = ()
    unit: int = 0

    def at(self, position: int, index: int) -> "Access":
        """This access with the step at `position` fixed to an index that is in range."""
        step, rest = self.steps[position], self.steps[:position] + self.steps[position + 1 :]
        offset, unit = self.offset + index * step.words, self.unit + index * step.units
        return Access(self.memory, offset, rest, unit)
