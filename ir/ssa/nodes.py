"""The nodes of SSA.

Code is a list of instructions, ifs and loops, nested as in the source. Scope is lexical: a value
is visible from its definition to the end of its list, and leaves an `if` or a loop only through a
phi. So loops are always in closed form, and dominance needs no analysis. The only jump is `break`:
lowering has turned `continue` and `return` into ifs.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import TypeAlias

from glslc.ir.accuracy import FULL
from glslc.ir.ops import CALL, CONST, LOAD, PHI, RESULT, Kind, Op
from glslc.ir.source import NOWHERE, Location
from glslc.ir.ssa.memory import Access, Memory
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Function, Variable
from glslc.ir.tuples import NamedTuple


class Callee(NamedTuple):
    """The built-in of a `call`. Its results are the returned scalars, then its out parameters'."""

    function: Function
    results: tuple[Kind, ...]
    convergent: bool
    effect: bool

    @property
    def crosses_lanes(self) -> bool:
        """Whether it reads other lanes, not counting a texture op's implicit derivatives."""
        return self.convergent and not self.function.late


class Note(NamedTuple):
    """What a tool attaches to an instruction of its own. No pass looks inside."""

    about: object


# What a value needs besides its operands. An int is a constant's bits or a result's position.
Payload: TypeAlias = int | Access | Callee | Note | None


class User:
    """A node with operands. Change them only through its methods, which update the use lists."""

    __slots__ = ("location", "operands")

    def __init__(self, operands: Iterable[Value], location: Location) -> None:
        self.operands = list(operands)
        self.location = location
        for operand in self.operands:
            operand.users[self] = None

    def set_operands(self, operands: Iterable[Value]) -> None:
        """Replace all the operands, and bring their `users` up to date."""
        new = list(operands)
        for operand in self.operands:
            operand.users.pop(self, None)
        self.operands = new
        for operand in new:
            operand.users[self] = None


class Value(User):
    """An instruction, a phi or a constant, and the scalar that it yields.

    Its op decides what kind of `payload` it has, and each kind has a property that reads it.
    `origin` is the variable and component that first held it, and so its name and precision.
    """

    __slots__ = (
        "accuracy",
        "divergent",
        "examined",
        "examined_at",
        "merged",
        "op",
        "origin",
        "payload",
        "type",
        "users",
    )

    def __init__(
        self,
        op: Op,
        type: Kind,
        operands: Iterable[Value] = (),
        payload: Payload = None,
        location: Location = NOWHERE,
    ) -> None:
        User.__init__(self, operands, location)
        self.op = op
        self.type = type
        self.payload = payload
        self.users: dict[User, None] = {}  # An ordered set.
        self.origin: tuple[Variable, int] | None = None
        self.accuracy = FULL  # Only arithmetic and calls of built-ins have another.
        self.examined: object = None  # The rules that last left it alone, and its operands then.
        self.examined_at = 0  # When that was, by the builder's clock.
        self.merged = False  # Whether it also stands for another expression of the source.
        self.divergent = op is not CONST  # Until divergence analysis knows better.

    @property
    def bits(self) -> int | None:
        """The bits of a constant, else None."""
        return self.constant_bits if self.op is CONST else None

    @property
    def constant_bits(self) -> int:
        """The bits of a value that is known to be a constant."""
        assert isinstance(self.payload, int)
        return self.payload

    @property
    def position(self) -> int:
        """Which of its call's results a `result` is."""
        assert isinstance(self.payload, int)
        return self.payload

    @property
    def callee(self) -> Callee:
        """The built-in that a `call` runs."""
        assert type(self.payload) is Callee
        return self.payload

    @property
    def access(self) -> Access:
        """What a load, a store or another op on memory addresses."""
        assert type(self.payload) is Access
        return self.payload

    @property
    def memory(self) -> Memory | None:
        """The memory that it accesses, or None if it is no op on memory."""
        return self.payload.memory if type(self.payload) is Access else None

    @property
    def note(self) -> object:
        """What a tool has said about its own instruction, or None."""
        return self.payload.about if type(self.payload) is Note else None

    @property
    def has_effect(self) -> bool:
        """Whether it does more than yield a value, and so must stay even if it is unused."""
        return self.callee.effect if self.op is CALL else self.op.effect

    @property
    def is_convergent(self) -> bool:
        """Whether it reads other lanes, and so must not move across control flow."""
        return self.callee.convergent if self.op is CALL else self.op.convergent

    @property
    def is_movable(self) -> bool:
        """Whether it has no effect, and gives the same value wherever it is placed."""
        if self.op.meaning:
            return True
        if self.op is LOAD:
            return self.access.memory.readonly
        if self.op is RESULT:
            return self.operands[0].is_movable
        return not (self.op is PHI or self.has_effect or self.is_convergent)

    def replace_with(self, other: Value) -> None:
        """Make every user read `other` instead."""
        for user in self.users:
            user.operands = [other if operand is self else operand for operand in user.operands]
        other.users |= self.users
        other.merged = True
        self.users = {}
        if other.origin is None and other.op is not CONST:
            other.origin = self.origin

    def __repr__(self) -> str:
        return f"<{self.op.name}.{self.type} at {self.location}>"


class If(User):
    """A branch. Each phi has an operand for each arm, unused if that arm ends in `break`."""

    __slots__ = ("otherwise", "phis", "then")

    def __init__(self, condition: Value, location: Location = NOWHERE) -> None:
        super().__init__([condition], location)
        self.then: Block = []
        self.otherwise: Block = []
        self.phis: list[Value] = []

    @property
    def condition(self) -> Value:
        """The bool that chooses `then` if it is true, and `otherwise` if not."""
        return self.operands[0]

    @property
    def arms(self) -> tuple[Block, Block]:
        """The two blocks, in the order of each phi's operands."""
        return self.then, self.otherwise

    def __repr__(self) -> str:
        return f"<if at {self.location}>"


class Loop:
    """Repeats its body until a `break`.

    Each of `phis` has two operands: its value on entry and at the end of the body. Each of
    `exits` has one for each of `breaks`, and is visible after the loop.
    """

    __slots__ = ("body", "breaks", "divergent", "exits", "location", "phis")

    def __init__(self, location: Location = NOWHERE) -> None:
        self.location = location
        self.phis: list[Value] = []
        self.body: Block = []
        self.breaks: list[Break] = []
        self.exits: list[Value] = []
        self.divergent = True  # Whether lanes may leave at different times.

    def __repr__(self) -> str:
        return f"<loop at {self.location}>"


class Break:
    """Leaves the innermost loop. It is always the last node of its block."""

    __slots__ = ("location", "loop")

    def __init__(self, loop: Loop, location: Location = NOWHERE) -> None:
        self.loop = loop
        self.location = location
        loop.breaks.append(self)

    def __repr__(self) -> str:
        return f"<break at {self.location}>"


Node: TypeAlias = Value | If | Loop | Break
Block: TypeAlias = list[Node]


class Code:
    """One stage with every call inlined, or the body of one built-in."""

    def __init__(self, stage: Stage | None = None) -> None:
        self.stage = stage
        self.local_size = (1, 1, 1)
        self.body: Block = []
        self.parameters: list[Value] = []  # Only a built-in has parameters and results.
        self.returns = User((), NOWHERE)
        self._constants: dict[tuple[Kind, int], Value] = {}

    def constant(self, type: Kind, bits: int) -> Value:
        """The one Value for this constant. It is in no block, and is visible everywhere."""
        value = self._constants.get((type, bits))
        if value is None:
            value = self._constants[type, bits] = Value(CONST, type, (), bits)
        return value

    def instructions(self) -> list[Value]:
        """Every instruction in program order, at any depth. Phis and constants are left out."""
        found: list[Value] = []
        stack = [iter(self.body)]
        while stack:  # This is `walk`, which would take twice as long.
            for node in stack[-1]:
                if type(node) is not Value:
                    stack.append(iter(_inside(node)))
                    break
                found.append(node)
            else:
                stack.pop()
        return found

    @property
    def is_straight(self) -> bool:
        """Whether it has no `if` and no loop."""
        return set(map(type, self.body)) <= {Value}

    def memories(self) -> list[Memory]:
        """The memories in use, in the order of first use."""
        accesses = [each.payload for each in self.instructions() if type(each.payload) is Access]
        return list({access.memory: None for access in accesses})


def walk(block: Block) -> Iterator[Node]:
    """Every node under `block` in program order, phis aside."""
    stack = [iter(block[:])]
    while stack:
        for node in stack[-1]:
            yield node
            if type(node) is not Value:
                stack.append(iter(_inside(node)))
                break
        else:
            stack.pop()


def _inside(node: Node) -> Block:
    """The nodes directly under an `if` or a loop, in a new list."""
    if type(node) is If:
        return node.then + node.otherwise
    return node.body[:] if type(node) is Loop else []


def blocks_in(code: Code) -> list[Block]:
    """The body, and every arm and loop body under it."""
    blocks = [code.body]
    for node in walk(code.body):
        blocks += node.arms if type(node) is If else [node.body] if type(node) is Loop else []
    return blocks


def defined_by(node: Node) -> list[Value]:
    """The values that a node defines itself."""
    if type(node) is Value:
        return [node]
    if type(node) is If:
        return node.phis
    return node.phis + node.exits if type(node) is Loop else []


def values_in(block: Block) -> list[Value]:
    """Every instruction and phi under `block`."""
    return [value for node in walk(block) for value in defined_by(node)]


def ends_in_break(block: Block) -> bool:
    """Whether control leaves the loop at the end of this block."""
    return bool(block) and type(block[-1]) is Break


def delete(code: Code, block: Block) -> None:
    """Unlink nodes that are being dropped. A phi that still names one of them reads zero."""
    for node in walk(block):
        if type(node) is If:
            node.set_operands(())
        elif type(node) is Break:
            position = node.loop.breaks.index(node)
            del node.loop.breaks[position]
            for phi in node.loop.exits:
                phi.set_operands(phi.operands[:position] + phi.operands[position + 1 :])
    values = values_in(block)
    for value in values:
        value.set_operands(())
    for value in values:
        if value.users:
            value.replace_with(code.constant(value.type, 0))


def remove(code: Code, instructions: Collection[Node]) -> None:
    """Take instructions out of whichever blocks they are in, and delete them."""
    for block in blocks_in(code) if instructions else ():
        block[:] = [node for node in block if node not in instructions]
    delete(code, list(instructions))
