"""Probes: instructions that compute nothing, and tell the watcher what the source is doing.

A probe's note is one of these classes or a site, and its operands are the values concerned.
"""

from collections.abc import Callable
from typing import NamedTuple

from glslc.debug.sites import BranchSite
from glslc.ir.builtin_variables import builtin
from glslc.ir.layout import WORD, lay_out
from glslc.ir.ops import ANY, VOID, Op
from glslc.ir.ssa.nodes import Value
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import Base, Type

PROBE = Op("probe", None, VOID, effect=True)
BLANK = Op("blank", (), ANY)  # An uninitialised scalar. It reads as zero; its note is the variable.
Consumed = Callable[[Variable, int], bool]  # Whether anything reads this word of an output.


class Calling(NamedTuple):
    """A call to a user function starts. With no `name`, the innermost call ends."""

    name: str = ""


class Decision(NamedTuple):
    """A condition has been evaluated."""

    outcomes: tuple[BranchSite, BranchSite]


class Assigned(NamedTuple):
    """A variable, or a part of one, has been given these scalars."""

    name: str
    type: Type


class Read(NamedTuple):
    """These scalars are read from a variable. If not `strict`, the read may be a mere copy."""

    name: str
    components: list[str]
    strict: bool


class Output(NamedTuple):
    """The scalars of an output, as the shader ends."""

    variable: Variable

    def required(self, consumed: Consumed) -> list[int]:
        """The positions of the scalars that the shader must write."""
        variable = self.variable
        if variable.builtin and not builtin(variable.name).must_be_written:
            return []
        offsets = enumerate(lay_out(variable.type).offsets())
        return [index for index, offset in offsets if consumed(variable, offset // WORD)]


class Bounds(NamedTuple):
    """An index, and the length that it must stay below."""

    name: str
    base: Base
    message: str = "index {index} is out of range for {what}, whose length is {length}"


class Dereference(NamedTuple):
    """An address is about to be used as a reference of this type."""

    name: str
    align: int


class Operand(NamedTuple):
    name: str  # Of the variable that it was read from, if any.
    base: Base


class Computed(NamedTuple):
    """The operands of an op or a built-in function, then its results."""

    name: str
    operands: list[Operand]
    target: str  # The variable that the statement assigns, if any.


class Rounded(NamedTuple):
    """A value is about to lose all but the 16 bits of `mediump`."""

    rounding: Op
    what: str  # Such as "'uv.x'" or "the product".
    target: str  # The variable that the statement assigns, if any.


class Derivative(NamedTuple):
    """A built-in has read the rest of its quad: whether its results depend on that, then those."""

    name: str


class LaneRead(NamedTuple):
    """Whether a built-in has read a lane that is inactive, then its results."""

    name: str


class Escapes(NamedTuple):
    """These values go where `visibility` cannot follow them."""


class Seen(NamedTuple):
    """A value with this taint has got to an output, to shared memory or to a branch."""


def results(probe: Value) -> list[Value]:
    """The operands that a fault at this probe leaves with a bad value."""
    match note := probe.note:
        case Computed():
            return probe.operands[len(note.operands) :]
        case LaneRead() | Derivative():
            return probe.operands[1:]
    return []
