"""Writes `main`: each `if` and loop of the plan becomes blocks with a merge block after them.

    loop { A; if c { break }; B }   =>   header:    phis; OpLoopMerge merge next_trip
                                         first:     A; OpBranchConditional c merge more
                                         more:      B; OpBranch next_trip
                                         next_trip: OpBranch header
                                         merge:     the phis of the results

A block of the plan ends in the copies for some phis. Those write no instruction of their own: their
values go with the jump, as an `_Edge`, and the block that it leads to makes the `OpPhi`s.
"""

from collections import defaultdict
from typing import NamedTuple

from glslc.ir import ops
from glslc.ir.ops import STORE
from glslc.ir.ssa.nodes import Code
from glslc.ir.tree.nodes import Hint
from glslc.ir.types import BOOL, Numeric
from glslc.lowering.for_gpu.plan import Branch, Copies, Leave, Pack, Plan, PlannedBlock, Repeat
from glslc.lowering.for_gpu.source import DEMOTE, loop_hints
from glslc.lowering.to_spirv.body import Body, Result, base_of
from glslc.lowering.to_spirv.builder import Section
from glslc.lowering.to_spirv.encoding import Instruction, Operand, enumerant
from glslc.lowering.to_spirv.interface import Interface
from glslc.lowering.to_spirv.memory import Memories
from glslc.lowering.to_spirv.operations import Operations

DEEPEST_NESTING = 1023  # SPIR-V, section 2.17.
_HINTS = {Hint.UNROLL: ["Unroll"], Hint.DONT_UNROLL: ["DontUnroll"], None: []}
_TERMINATES = (1, 6)  # This version deprecates OpKill.


class _Edge(NamedTuple):
    """A way into a block: the block that it comes from, and the value for each phi."""

    source: int
    values: list[Result]


def write_main(interface: Interface, code: Code, plan: Plan) -> int:
    """Write the function, and return its id."""
    builder, body = interface.builder, Body(interface, code)
    void = builder.unique("TypeVoid", 0)
    signature = enumerant("FunctionControl"), builder.unique("TypeFunction", 0, void)
    function = builder.define(Section.FUNCTION, "Function", void, *signature)
    body.label = builder.define(Section.FUNCTION, "Label", 0)  # The local variables follow it.
    _Flow(body, plan).block(plan.body)
    if body.label:
        body.emit("Return")
    body.emit("FunctionEnd")
    return function


class _Flow:
    """Walks the plan. `body.label` is the block being written, or 0 after a jump."""

    def __init__(self, body: Body, plan: Plan) -> None:
        self.body = body
        self.plan = plan
        self.builder = body.builder
        self.code = body.builder.sections[Section.CODE]
        self.memories = Memories(body, plan.paths)
        body.load_in_place = self.memories.load_in_place
        self.operations = Operations(body, self.memories)
        self.hints = loop_hints(body.interface.module)
        self.depth = 0
        self.loops: list[int] = []  # The merge block of each loop around the code.
        self.edges: dict[int, list[_Edge]] = defaultdict(list)  # By the block that they lead to.
        self.phi_types: dict[Pack, Numeric] = {}  # Each is fixed by the first copy to it.

    def block(self, block: PlannedBlock) -> list[Result]:
        """Write statements. Returns the values that the last one gives to phis."""
        copied: list[Result] = []
        if self.depth >= DEEPEST_NESTING:
            note = "each `else if`, and each early `return`, nests what follows it"
            raise self.builder.unsupported(f"control flow that is {self.depth:,} levels deep", note)
        self.depth += 1
        for statement in block.statements:
            match statement:
                case _ if not self.body.label:  # Control cannot reach the rest.
                    break
                case Pack():
                    self.pack(statement)
                case Copies():
                    copied = self.copies(statement)
                case Branch():
                    self.branch(statement)
                case Repeat():
                    self.loop(statement, copied)
                case Leave():
                    self.jump(self.loops[-1], copied)
        self.depth -= 1
        return copied

    def pack(self, pack: Pack) -> None:
        self.body.at(pack.head.location)
        if pack.head.op is ops.DISCARD_IF:
            self.discard(pack)
        else:
            self.operations.write(pack)

    def copies(self, copies: Copies) -> list[Result]:
        """The value for each phi. A target that is an output of the shader is stored instead."""
        found = []
        for target, values in zip(copies.targets, copies.arguments, strict=True):
            if target.head.op is STORE:
                self.pack(target)
                continue
            if target not in self.phi_types:
                self.phi_types[target] = self.phi_type(target, self.body.natural_type(values[:4]))
            found.append(self.body.gather(values, self.phi_types[target]))
        return found

    def phi_type(self, phi: Pack, natural: Numeric) -> Numeric:
        """The type of the author's variable if there was one, or else that of the first value."""
        origin = self.plan.paths.origin(phi.head)
        if phi.type.is_matrix or not origin:
            return phi.type if phi.type.is_matrix else natural
        leaf = origin.leaf
        return leaf.reference or natural.with_base(base_of(phi.head.type, leaf.type.base))

    def jump(self, target: int, values: list[Result]) -> None:
        """End the current block, if control reaches this point."""
        if self.body.label:
            self.edges[target].append(_Edge(self.body.label, values))
            self.body.emit("Branch", target)
            self.body.label = 0

    def merge(self, label: int, phis: list[Pack]) -> None:
        """Start the block where control comes together."""
        body, edges = self.body, self.edges[label]
        body.start(label)
        if not edges:
            body.emit("Unreachable")
            body.label = 0
        for n, phi in enumerate(phis if edges else ()):
            value = edges[0].values[n]
            if any(edge.values[n] != value for edge in edges):
                pairs = [each for edge in edges for each in (edge.values[n], edge.source)]
                value = self.relax(phi, body.compute("Phi", value.type, *pairs))
            body.hold(phi.values, value)

    def relax(self, phi: Pack, value: Result) -> Result:
        """Mark a phi as `RelaxedPrecision` if the author's variable was, and return it."""
        origin = self.plan.paths.origin(phi.head)
        is_shared = any(each.merged for each in phi.values)  # With a more precise variable, maybe.
        if origin and not is_shared and self.body.interface.is_relaxed(origin.leaf.precision):
            self.builder.decorate(value.id, "RelaxedPrecision")
        return value

    def choose(self, condition: Result, merge: int) -> list[Operand]:
        """End a block with a choice. The caller adds the targets to the operands returned."""
        operands: list[Operand] = [condition.id]
        self.body.emit("SelectionMerge", merge, enumerant("SelectionControl"))
        self.code.append(Instruction("BranchConditional", 0, 0, operands))
        return operands

    def branch(self, branch: Branch) -> None:
        body, merge = self.body, self.builder.new_id()
        condition = body.gather(branch.arguments[0], BOOL)
        header, targets = body.label, self.choose(condition, merge)
        for arm in branch.arms:
            label, start = self.builder.new_id(), len(self.code)
            body.start(label)
            with body.scope():
                self.jump(merge, self.block(arm))
            target = self.only_jump(start)
            if target and target not in targets:  # The header can jump there, without this block.
                del self.code[start:]
                self.edges[target][-1] = self.edges[target][-1]._replace(source=header)
                label = target
            targets.append(label)
        self.merge(merge, branch.phis)

    def only_jump(self, start: int) -> int | None:
        """If the code from `start` on is one block that does nothing but jump, where it jumps."""
        match self.code[start : start + 3]:
            case [Instruction("Label"), Instruction("Branch", operands=[int(target)])]:
                return target
        return None

    def loop(self, loop: Repeat, entering: list[Result]) -> None:
        """The header's phis start with `entering`, and gain their second operands at the end."""
        body, new_id = self.body, self.builder.new_id
        header, first, next_trip, merge = new_id(), new_id(), new_id(), new_id()
        before = body.label
        self.jump(header, [])
        body.start(header)
        positions = range(len(self.code), len(self.code) + len(entering))
        for phi, value in zip(loop.entry.targets, entering, strict=True):
            body.hold(phi.values, self.relax(phi, body.compute("Phi", value.type, value, before)))
        body.at(loop.location)
        hint = enumerant("LoopControl", *_HINTS[self.hints.get(loop.location)])
        body.emit("LoopMerge", merge, next_trip, hint)
        body.emit("Branch", first)
        body.start(first)
        self.loops.append(merge)
        with body.scope():
            self.jump(next_trip, self.block(loop.body))
        self.loops.pop()
        body.start(next_trip)
        body.emit("Branch", header)
        repeated = self.edges[next_trip][0].values if self.edges[next_trip] else entering
        for position, value in zip(positions, repeated, strict=True):
            phi_so_far = self.code[position]
            operands = *phi_so_far.operands, value.id, next_trip
            self.code[position] = phi_so_far._replace(operands=operands)
        self.merge(merge, loop.exits)

    def discard(self, pack: Pack) -> None:
        """SSA has one op for `discard` and `demote`, so it demotes if the shader can."""
        body, builder, [[condition]] = self.body, self.builder, pack.arguments
        merge = 0
        if not condition.bits:
            taken, merge = builder.new_id(), builder.new_id()
            self.choose(body.gather([condition], BOOL), merge).extend([taken, merge])
            body.start(taken)
        if DEMOTE in body.interface.module.extensions:
            builder.require("DemoteToHelperInvocation")
            body.emit("DemoteToHelperInvocation")
        else:
            body.emit("TerminateInvocation" if builder.version >= _TERMINATES else "Kill")
            body.label = 0
        if merge:
            self.jump(merge, [])
            body.start(merge)
