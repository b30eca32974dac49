"""Writes `main`: each `if` and loop of the plan becomes blocks with a merge block after them.

loop { A; if c { break }; B }      =>      header: phis; OpLoopMerge after next; OpBranch body
                                           body:   A; OpBranchConditional c after more
                                           more:   B; OpBranch next
                                           next:   OpBranch header
                                           after:  the phis of the results
"""

from collections import defaultdict
from typing import NamedTuple

from glslc.ir import ops
from glslc.ir.ops import STORE
from glslc.ir.tree.nodes import Hint
from glslc.ir.types import BOOL, Numeric
from glslc.lowering.for_gpu.plan import (
    Branch,
    Copies,
    Leave,
    Pack,
    Plan,
    PlannedBlock,
    Repeat,
)
from glslc.lowering.for_gpu.prepare import DEMOTE, loop_hints
from glslc.lowering.to_spirv.body import Body, Held, base_of
from glslc.lowering.to_spirv.builder import Section
from glslc.lowering.to_spirv.encoding import Instruction, Operand, enumerant
from glslc.lowering.to_spirv.memory import Memories
from glslc.lowering.to_spirv.operations import Operations

DEEPEST_NESTING = 1023  # SPIR-V, section 2.17.
_HINTS = {Hint.UNROLL: ["Unroll"], Hint.DONT_UNROLL: ["DontUnroll"], None: []}
_TERMINATES = (1, 6)  # This version deprecates OpKill.


class _Edge(NamedTuple):
    """A way into a block: the block that it comes from, and the value for each phi."""

    source: int
    values: list[Held]


def write_main(body: Body, plan: Plan) -> int:
    """Write the function, and return its id."""
    builder = body.builder
    void = builder.unique("TypeVoid", 0)
    signature = enumerant("FunctionControl"), builder.unique("TypeFunction", 0, void)
    function = builder.define(Section.FUNCTION, "Function", void, *signature)
    body.label = builder.define(Section.FUNCTION, "Label", 0)  # The local variables follow it.
    _Flow(body, plan).block(plan.body)
    if body.label:
        body.do("Return")
    body.do("FunctionEnd")
    return function


class _Flow:
    def __init__(self, body: Body, plan: Plan) -> None:
        self.body = body
        self.plan = plan
        self.builder = body.builder
        self.code = body.builder.sections[Section.CODE]
        self.memories = Memories(body, plan.paths)
        self.operations = Operations(body, self.memories)
        self.hints = loop_hints(body.interface.module)
        self.depth = 0
        self.loops: list[int] = []  # The merge block of each loop around the code.
        self.edges: dict[int, list[_Edge]] = defaultdict(list)
        self.types: dict[Pack, Numeric] = {}  # Of phis.

    def block(self, block: PlannedBlock) -> list[Held]:
        """Write statements. Returns the values that the last one gives to phis."""
        copied: list[Held] = []
        if self.depth >= DEEPEST_NESTING:
            note = "each `else if`, and each early `return`, nests what follows it"
            raise self.builder.unsupported(f"control flow that is {self.depth:,} levels deep", note)
        self.depth += 1
        for statement in block.statements:
            match statement:
                case _ if not self.body.label:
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

    def copies(self, copies: Copies) -> list[Held]:
        found = []
        for target, values in zip(copies.targets, copies.arguments, strict=True):
            if target.head.op is STORE:
                self.pack(target)
                continue
            if target not in self.types:
                self.types[target] = self.type_of(target, self.body.natural(values[:4]))
            found.append(self.body.gather(values, self.types[target]))
        return found

    def type_of(self, phi: Pack, natural: Numeric) -> Numeric:
        """The type of the author's variable, if there was one."""
        origin = self.plan.paths.origin(phi.head)
        if phi.type.is_matrix or not origin:
            return phi.type if phi.type.is_matrix else natural
        leaf = origin.leaf
        return leaf.reference or natural.with_base(base_of(phi.head.type, leaf.type.base))

    def jump(self, target: int, values: list[Held]) -> None:
        """End the current block, if control reaches this point."""
        if self.body.label:
            self.edges[target].append(_Edge(self.body.label, values))
            self.body.do("Branch", target)
            self.body.label = 0

    def merge(self, label: int, phis: list[Pack]) -> None:
        """Start the block where control comes together."""
        body, edges = self.body, self.edges[label]
        body.start(label)
        if not edges:
            body.do("Unreachable")
            body.label = 0
        for n, phi in enumerate(phis if edges else ()):
            value = edges[0].values[n]
            if any(edge.values[n] != value for edge in edges):
                pairs = [each for edge in edges for each in (edge.values[n], edge.source)]
                value = self.relaxed(phi, body.compute("Phi", value.type, *pairs))
            body.hold(phi.values, value)

    def relaxed(self, phi: Pack, value: Held) -> Held:
        origin = self.plan.paths.origin(phi.head)
        is_shared = any(each.merged for each in phi.values)  # With a more precise variable, maybe.
        if origin and not is_shared and self.body.interface.is_relaxed(origin.leaf.precision):
            self.builder.decorate(value.id, "RelaxedPrecision")
        return value

    def select(self, condition: Held, merge: int) -> list[Operand]:
        """End a block with a choice. The caller adds the targets to the operands returned."""
        operands: list[Operand] = [condition.id]
        self.body.do("SelectionMerge", merge, enumerant("SelectionControl"))
        self.code.append(Instruction("BranchConditional", 0, 0, operands))
        return operands

    def branch(self, branch: Branch) -> None:
        body, merge = self.body, self.builder.new_id()
        condition = body.gather(branch.arguments[0], BOOL)
        header, targets = body.label, self.select(condition, merge)
        for arm in branch.arms:
            label, start = self.builder.new_id(), len(self.code)
            body.start(label)
            with body.scope():
                self.jump(merge, self.block(arm))
            is_jump = [each.name for each in self.code[start : start + 2]] == ["Label", "Branch"]
            target = self.code[-1].operands[0] if is_jump and len(self.code) == start + 2 else None
            if isinstance(target, int) and target not in targets:  # It needs no block.
                del self.code[start:]
                label, self.edges[target][-1] = (
                    target,
                    self.edges[target][-1]._replace(source=header),
                )
            targets.append(label)
        self.merge(merge, branch.phis)

    def loop(self, loop: Repeat, entering: list[Held]) -> None:
        body, new_id = self.body, self.builder.new_id
        header, first, following, merge = new_id(), new_id(), new_id(), new_id()
        before = body.label
        self.jump(header, [])
        body.start(header)
        positions = range(len(self.code), len(self.code) + len(entering))
        for phi, value in zip(loop.entry.targets, entering, strict=True):
            body.hold(phi.values, self.relaxed(phi, body.compute("Phi", value.type, value, before)))
        body.at(loop.location)
        hint = enumerant("LoopControl", *_HINTS[self.hints.get(loop.location)])
        body.do("LoopMerge", merge, following, hint)
        body.do("Branch", first)
        body.start(first)
        self.loops.append(merge)
        with body.scope():
            self.jump(following, self.block(loop.body))
        self.loops.pop()
        body.start(following)
        body.do("Branch", header)
        repeated = self.edges[following][0].values if self.edges[following] else entering
        for position, value in zip(positions, repeated, strict=True):
            phi_so_far = self.code[position]
            operands = *phi_so_far.operands, value.id, following
            self.code[position] = phi_so_far._replace(operands=operands)
        self.merge(merge, loop.exits)

    def discard(self, pack: Pack) -> None:
        """SSA has one op for `discard` and `demote`, so it demotes if the shader can."""
        body, builder, [[condition]] = self.body, self.builder, pack.arguments
        merge = 0
        if not condition.bits:
            taken, merge = builder.new_id(), builder.new_id()
            self.select(body.gather([condition], BOOL), merge).extend([taken, merge])
            body.start(taken)
        if DEMOTE in body.interface.module.extensions:
            builder.require("DemoteToHelperInvocation")
            body.do("DemoteToHelperInvocation")
        else:
            body.do("TerminateInvocation" if builder.version >= _TERMINATES else "Kill")
            body.label = 0
        if merge:
            self.jump(merge, [])
            body.start(merge)
