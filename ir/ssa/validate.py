"""Checks every invariant that `nodes.py` states, so that a broken pass is caught at once."""

from collections.abc import Sequence

from glslc.ir.layout import WORD
from glslc.ir.ops import (
    BOOL,
    CALL,
    CONST,
    I32,
    I64,
    KINDS,
    LOAD,
    PARAMETER,
    PHI,
    RESULT,
    VOID,
    Kind,
)
from glslc.ir.qualifiers import Storage
from glslc.ir.source import NOWHERE, Location
from glslc.ir.ssa.memory import ADDRESS
from glslc.ir.ssa.nodes import Block, Break, Callee, Code, If, Loop, Node, User, Value
from glslc.ir.stage import Stage


class InvalidSSA(ValueError):
    def __init__(self, node: object, problem: str) -> None:
        super().__init__(f"{node!r} {problem}")
        self.location: Location = getattr(node, "location", NOWHERE)


def validate(code: Code) -> None:
    _CodeValidator(code).run()


class _CodeValidator:
    def __init__(self, code: Code) -> None:
        self.code = code
        self.visible: dict[Value, None] = dict.fromkeys(code.parameters)
        self.placed: set[Node | User] = {code.returns}
        self.loops: list[tuple[Loop, list[Break]]] = []
        self.depth = 0

    def run(self) -> None:
        self.nodes(self.code.body)
        self.uses(self.code.returns, self.code.returns.operands)
        for value in self.placed:
            if isinstance(value, Value):
                for user in value.users:
                    if user not in self.placed or value not in user.operands:
                        raise InvalidSSA(value, f"lists {user!r} as a user, which it is not")

    def uses(self, user: User, operands: Sequence[Value]) -> None:
        for operand in operands:
            if not isinstance(operand, Value):
                raise InvalidSSA(user, f"has {operand!r} for an operand")
            if operand.op is not CONST and operand not in self.visible:
                raise InvalidSSA(user, f"uses {operand!r} where that is not defined")
            if user not in operand.users:
                raise InvalidSSA(user, f"is missing from the users of {operand!r}")

    def place(self, node: Node) -> None:
        if node in self.placed:
            raise InvalidSSA(node, "appears twice")
        self.placed.add(node)

    def scope(self, block: Block, phis: list[Value], edge: int) -> None:
        known = len(self.visible)
        self.depth += 1
        self.nodes(block)
        self.depth -= 1
        for phi in phis:
            self.uses(phi, phi.operands[edge : edge + 1])
        for _ in range(len(self.visible) - known):
            self.visible.popitem()

    def define(self, phis: list[Value], edges: int) -> None:
        for phi in phis:
            self.place(phi)
            if (
                phi.op is not PHI
                or [operand.type for operand in phi.operands] != [phi.type] * edges
            ):
                raise InvalidSSA(phi, f"should be a phi with {edges} operands of its own type")
            self.visible[phi] = None

    def nodes(self, block: Block) -> None:
        for node in block:
            if not isinstance(node, Node):
                raise InvalidSSA(node, "is not a node")
            self.place(node)
            if isinstance(node, Value):
                self.uses(node, node.operands)
                self.instruction(node)
                self.visible[node] = None
            elif isinstance(node, If):
                self.uses(node, node.operands)
                _expect(node, [BOOL])
                self.scope(node.then, node.phis, 0)
                self.scope(node.otherwise, node.phis, 1)
                self.define(node.phis, 2)
            elif isinstance(node, Loop):
                self.loop(node)
            else:
                self.leave(node, block)

    def loop(self, node: Loop) -> None:
        for phi in node.phis:
            self.uses(phi, phi.operands[:1])
        self.define(node.phis, 2)
        self.loops.append((node, []))
        self.scope(node.body, node.phis, 1)
        if len(self.loops.pop()[1]) != len(node.breaks):
            raise InvalidSSA(node, "lists a break that is not in it")
        for phi in node.phis:
            del self.visible[phi]
        self.define(node.exits, len(node.breaks))

    def leave(self, node: Break, block: Block) -> None:
        if not self.loops or node.loop is not self.loops[-1][0] or node not in node.loop.breaks:
            raise InvalidSSA(node, "does not belong to the innermost loop")
        if node is not block[-1]:
            raise InvalidSSA(node, "is not last in its block")
        self.loops[-1][1].append(node)
        position = node.loop.breaks.index(node)
        for phi in node.loop.exits:
            self.uses(phi, phi.operands[position : position + 1])

    def instruction(self, value: Value) -> None:
        op = value.op
        if op in (PHI, CONST, PARAMETER):
            raise InvalidSSA(value, "cannot stand in a block")
        if value.memory:
            self.access(value)
        elif op is RESULT:
            call = value.operands[0] if len(value.operands) == 1 else value
            if call.op is not CALL or call.callee.results[value.position :][:1] != (value.type,):
                raise InvalidSSA(value, "does not match its call")
        elif op is CALL:
            if not isinstance(value.payload, Callee):
                raise InvalidSSA(value, "has no callee")
            self.call(value)
        elif op.operands is None:
            raise InvalidSSA(value, "has no access")
        else:
            given, signatures = tuple([each.type for each in value.operands]), op.signatures()
            _expect(value, list(next((s for s in signatures if s[1:] == given), signatures[0])[1:]))
            if (value.type, *given) not in signatures:
                raise InvalidSSA(value, f"cannot have type {value.type}")

    def call(self, value: Value) -> None:
        function, results = value.callee.function, value.callee.results
        inputs = function.inputs
        _expect(value, [KINDS[base] for each in inputs for base in each.type.bases])
        if value.type is not (results[0] if len(results) == 1 else VOID):
            raise InvalidSSA(value, f"does not have the type of {function.signature}")

    def access(self, value: Value) -> None:
        memory, steps = value.access.memory, value.access.subscripts
        values = [operand.type for operand in value.operands[len(steps) :]]
        if len(values) != value.op.values or VOID in values:
            raise InvalidSSA(value, "has the wrong operands for its access")
        _expect(value, [I64 if step == ADDRESS else I32 for step in steps] + values)
        if ADDRESS in steps[1:] or (ADDRESS in steps and not memory.is_referenced):
            raise InvalidSSA(value, "has an address in place of an index")
        if (value.type is VOID) != (value.op.result is VOID):
            raise InvalidSSA(value, f"cannot have type {value.type}")
        farthest = value.access.offset + sum((step.length - 1) * step.stride for step in steps)
        if value.access.offset < 0 or (
            memory.size is not None and farthest + value.access.size > memory.size * WORD
        ):
            raise InvalidSSA(value, f"can reach outside {memory!r}")
        if value.op.effect and memory.readonly:
            raise InvalidSSA(value, f"writes {memory!r}, which is read-only")
        stage = self.code.stage
        if stage and stage.has_vertex_arrays(memory.storage):
            return
        if memory.storage in (Storage.INPUT, Storage.OUTPUT) and steps:
            raise InvalidSSA(value, f"indexes {memory!r}")
        is_nested = self.depth and stage is not Stage.GEOMETRY
        if memory.storage is Storage.OUTPUT and (is_nested or value.op is LOAD):
            raise InvalidSSA(value, f"uses {memory!r} other than by a store at the top level")


def _expect(user: User, kinds: list[Kind]) -> None:
    found = [operand.type for operand in user.operands]
    if found != kinds:
        raise InvalidSSA(user, f"takes ({', '.join(kinds)}), not ({', '.join(found)})")
