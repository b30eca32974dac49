"""The form between SSA and text: statements whose operands are lists of scalar values.

Most statements are packs: groups of scalars that one GLSL operation computes together.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple, TypeAlias

from glslc.ir.ops import CALL
from glslc.ir.qualifiers import Precision
from glslc.ir.source import NOWHERE, Location
from glslc.ir.ssa.nodes import Value
from glslc.ir.tree.traits import Trait
from glslc.ir.types import FLOAT, Base, Numeric, Type
from glslc.lowering.for_gpu.paths import Leaf, Paths

Scalars: TypeAlias = list[Value]


@dataclass(slots=True, eq=False, repr=False)
class PlannedStatement:
    """A statement of the output. `start` and `end` give its extent in program order."""

    arguments: list[Scalars] = field(default_factory=list)
    start: int = 0
    end: int = 0
    block: PlannedBlock | None = None
    declares: list[Local] = field(default_factory=list)


@dataclass(slots=True, eq=False, repr=False)
class PlannedBlock:
    statements: list[PlannedStatement]
    owner: PlannedStatement | None = None
    end: int = 0

    @property
    def breaks(self) -> bool:
        return bool(self.statements) and isinstance(self.statements[-1], Leave)


@dataclass(slots=True, eq=False, repr=False)
class Local:
    """A local variable of the written GLSL, or a part of one of the shader's outputs."""

    name: str
    type: Type
    precision: Precision | None = None
    precise: bool = False
    is_output: bool = False
    used: set[int] = field(default_factory=set)  # The components that ever hold a value.
    first: PlannedStatement | None = None
    last: int = 0


class LocalSlot(NamedTuple):
    local: Local
    component: int


class Form(Enum):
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
    type: Numeric = FLOAT
    result: Numeric = FLOAT  # The type of the operation, before any picking or conversion.
    picks: Sequence[int] | None = None
    outputs: list[Pack] = field(default_factory=list)  # For a call's `out` parameters.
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
        return self.head.op is CALL and Trait.INTERPOLATES in self.head.callee.function.traits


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
    """A loop, after the Copies that start its phis. Its argument starts the counter, if any."""

    body: PlannedBlock = field(kw_only=True)
    entry: Copies = field(kw_only=True)
    exits: list[Pack] = field(default_factory=list)
    counter: Pack | None = None
    location: Location = NOWHERE
    step: Value | None = None  # The counter plus or minus a constant.


@dataclass(slots=True, eq=False, repr=False)
class Leave(PlannedStatement):
    """`break`."""


def blocks_of(statement: PlannedStatement) -> list[PlannedBlock]:
    if isinstance(statement, Branch):
        return statement.arms
    return [statement.body] if isinstance(statement, Repeat) else []


def walk(block: PlannedBlock) -> Iterator[PlannedStatement]:
    stack = block.statements[::-1]
    while stack:
        statement = stack.pop()
        yield statement
        for inner in blocks_of(statement)[::-1]:
            stack += inner.statements[::-1]


class ScalarSource(NamedTuple):
    """Where a scalar is read from."""

    holder: Hashable
    type: Numeric
    component: int


class Run(NamedTuple):
    """Scalars that one swizzle can take from their holder."""

    holder: Hashable
    type: Numeric
    components: list[int]
    values: Scalars


def runs(values: Scalars, source: Callable[[Value], ScalarSource]) -> list[Run]:
    """Cut scalars wherever the holder or its column changes, unless they are a whole matrix."""
    sources = [source(value) for value in values]
    holder, type, _ = sources[0]
    if len(values) == type.size and sources == [(holder, type, i) for i in range(type.size)]:
        return [Run(holder, type, list(range(type.size)), values)]
    found: list[Run] = []
    for value, (holder, type, component) in zip(values, sources, strict=True):
        last = found[-1] if found and found[-1].holder == holder else None
        if (
            not last
            or len(last.values) == 4
            or last.components[0] // type.rows != component // type.rows
        ):
            found.append(last := Run(holder, type, [], []))
        last.components.append(component)
        last.values.append(value)
    return found


@dataclass(slots=True, eq=False, repr=False)
class Plan:
    """A whole `main`. A value in no pack is a constant, or a load that is simply named."""

    body: PlannedBlock
    paths: Paths = field(default_factory=Paths)
    places: dict[Value, tuple[Pack, int]] = field(default_factory=dict)
    arrays: dict[PlannedStatement, Local] = field(
        default_factory=dict
    )  # The array that each access is to.

    def add(self, pack: Pack) -> Pack:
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
