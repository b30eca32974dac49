"""The form between SSA and a writer: statements whose operands are lists of scalar values.

    %3 = fmul %x, %k;  %4 = fmul %y, %k      =>      Pack(values=[%3, %4],
                                                          arguments=[[%x, %y], [%k, %k]])

Most statements are packs: scalars that one operation on vectors computes together. Phis become
packs too, and each block that leads to them ends in the `Copies` that give them their values.

SPIR-V is in SSA form itself, and is written straight from this. GLSL also needs types, expressions
and variables, for which `to_glsl` fills in the fields and the classes that are marked as its own.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from enum import Enum
from typing import NamedTuple, TypeAlias

from glslc.ir.qualifiers import Precision
from glslc.ir.records import dataclass, field
from glslc.ir.source import NOWHERE, Location
from glslc.ir.ssa.nodes import Callee, User, Value
from glslc.ir.tree.traits import Trait
from glslc.ir.types import FLOAT, Base, Numeric, Type
from glslc.lowering.for_gpu.paths import Leaf, Paths

Scalars: TypeAlias = list[Value]


def is_splat(values: Scalars) -> bool:
    """Whether an operand is one scalar, repeated."""
    return all(value is values[0] for value in values)


def interpolates(user: User) -> bool:
    """Whether it calls an `interpolateAt` function, which must name the input itself."""
    callee = user.payload if isinstance(user, Value) else None
    return isinstance(callee, Callee) and Trait.INTERPOLATES in callee.function.traits


@dataclass(slots=True, eq=False, repr=False)
class PlannedStatement:
    """A statement of the output. Each of its `arguments` is one operand, scalar by scalar."""

    arguments: list[Scalars] = field(default_factory=list)
    # For GLSL: its extent in program order, its block, and the locals declared before it.
    start: int = 0
    end: int = 0
    block: PlannedBlock | None = None
    declares: list[Local] = field(default_factory=list)


@dataclass(slots=True, eq=False, repr=False)
class PlannedBlock:
    """A list of statements. It ends in `Copies`, or in `Copies` and a `Leave`."""

    statements: list[PlannedStatement]
    # For GLSL: the `if` or loop that it belongs to, and where it ends in program order.
    owner: PlannedStatement | None = None
    end: int = 0

    @property
    def breaks(self) -> bool:
        return bool(self.statements) and isinstance(self.statements[-1], Leave)


@dataclass(slots=True, eq=False, repr=False)
class Local:
    """For GLSL: a local variable of the output, or a part of one of the shader's outputs."""

    name: str
    type: Type
    precision: Precision | None = None
    precise: bool = False
    is_output: bool = False
    used: set[int] = field(default_factory=set)  # The components that ever hold a value.
    first: PlannedStatement | None = None
    last: int = 0


class LocalSlot(NamedTuple):
    """For GLSL: the component of a local that holds one scalar."""

    local: Local
    component: int


class Form(Enum):
    """For GLSL: where the expression of a pack is written."""

    STATEMENT = "is assigned to a variable, or yields nothing"
    FOLDED = "is written where its one use is"
    REPEATED = "is written at each use"


@dataclass(slots=True, eq=False, repr=False)
class Pack(PlannedStatement):
    """Scalars made together: by one operation on vectors, by one call, or as phis.

    A call's results that nobody uses are left out: `picks` are the positions of the others.
    """

    values: Scalars = field(default_factory=list)
    head: Value = field(kw_only=True)  # The instruction that stands for all.
    type: Numeric = FLOAT  # Grouping sets it only for a matrix. `to_glsl` infers the others.
    picks: Sequence[int] | None = None
    outputs: list[Pack] = field(default_factory=list)  # For a call's `out` parameters.
    # For GLSL:
    result: Numeric = FLOAT  # The type of the operation, before any picking or conversion.
    function: str = ""  # The built-in that spells it, if an operator does not.
    parameters: Sequence[Type] = ()  # What each argument is written as.
    precision: Precision | None = None
    needed: Precision | None = None  # The lowest precision that its variable may have.
    origin: Leaf | None = None
    needs_precise: bool = False  # It is `precise`, and no variable of the author's says so.
    is_pinned: bool = False  # It needs a variable, to state a precision or `precise`.
    form: Form = Form.STATEMENT
    slots: list[LocalSlot] = field(default_factory=list)

    @property
    def interpolates(self) -> bool:
        """Whether it is a call whose first argument must be an input itself, and not a copy."""
        return interpolates(self.head)


@dataclass(slots=True, eq=False, repr=False)
class Copies(PlannedStatement):
    """Assigns each of `arguments` to its target, all at once."""

    targets: list[Pack] = field(default_factory=list)


@dataclass(slots=True, eq=False, repr=False)
class Branch(PlannedStatement):
    """An `if`, whose argument is the condition. Each arm ends by assigning the phis."""

    arms: list[PlannedBlock] = field(default_factory=list)
    phis: list[Pack] = field(default_factory=list)


@dataclass(slots=True, eq=False, repr=False)
class Repeat(PlannedStatement):
    """A loop. The statement before it is `entry`, which gives its phis their first values."""

    body: PlannedBlock = field(kw_only=True)
    entry: Copies = field(kw_only=True)
    exits: list[Pack] = field(default_factory=list)  # The phis that carry values out of it.
    location: Location = NOWHERE
    # For GLSL, if it is a `for` loop. Its one argument is then the counter's first value.
    counter: Pack | None = None
    step: Value | None = None  # The counter plus or minus a constant.


@dataclass(slots=True, eq=False, repr=False)
class Leave(PlannedStatement):
    """`break`."""


def blocks_of(statement: PlannedStatement) -> list[PlannedBlock]:
    if isinstance(statement, Branch):
        return statement.arms
    return [statement.body] if isinstance(statement, Repeat) else []


def walk(block: PlannedBlock) -> Iterator[PlannedStatement]:
    """Every statement under `block`, in program order."""
    stack = block.statements[::-1]
    while stack:
        statement = stack.pop()
        yield statement
        for inner in blocks_of(statement)[::-1]:
            stack += inner.statements[::-1]


class ScalarSource(NamedTuple):
    """Where a scalar is read from: a component of a pack, or of a leaf of memory."""

    holder: Hashable
    type: Numeric
    component: int


@dataclass(slots=True, eq=False, repr=False)
class Plan:
    """A whole `main`. A value in no pack is a constant, or a load that is read in place."""

    body: PlannedBlock
    paths: Paths = field(default_factory=Paths)
    places: dict[Value, tuple[Pack, int]] = field(default_factory=dict)  # With the component.
    # For GLSL: the local array that each load or store means.
    arrays: dict[PlannedStatement, Local] = field(default_factory=dict)

    def add(self, pack: Pack) -> Pack:
        """Record that its values are now in this pack. The caller puts it in a block."""
        self.places |= {value: (pack, index) for index, value in enumerate(pack.values)}
        return pack

    def pack(self, value: Value) -> Pack | None:
        return self.places[value][0] if value in self.places else None

    def source(self, value: Value) -> ScalarSource:
        """The pack or the leaf of memory that a value is in. A constant is its own holder."""
        if value in self.places:
            pack, index = self.places[value]
            return ScalarSource(pack, pack.type, index)
        if value.memory:
            leaf, component = self.paths.accessed(value)
            return ScalarSource(
                leaf, leaf.type if isinstance(leaf.type, Numeric) else FLOAT, component
            )
        return ScalarSource(value, FLOAT, 0)

    def base(self, value: Value) -> Base | None:
        """None for a constant, which is of whatever sign it is wanted."""
        return None if value.bits is not None else self.source(value).type.base

    def reads(self, arguments: Sequence[Scalars]) -> Scalars:
        """The values in variables that these are computed from."""
        found, pending, seen = [], [value for each in arguments for value in each], set()
        while pending:
            pack = self.pack(value := pending.pop())
            if pack and pack.form is Form.STATEMENT:
                found.append(value)
            elif pack and pack not in seen:
                seen.add(pack)
                pending += [value for each in pack.arguments for value in each]
        return found
