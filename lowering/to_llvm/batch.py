"""The control flow of one batch of invocations, shaped by divergence analysis.

A uniform condition is a real branch. A divergent one narrows the mask of active lanes, and both
arms run. A loop goes round for as long as any lane is left in it.
"""

from glslc.ir import ops
from glslc.ir.ops import Op
from glslc.ir.qualifiers import Storage
from glslc.ir.records import dataclass
from glslc.ir.ssa.helpers import loops_skipped_by_helpers
from glslc.ir.ssa.launch import needs_quads
from glslc.ir.ssa.nodes import Block, Break, Code, If, Loop, Node, Value, defined_by, ends_in_break
from glslc.lowering.to_llvm import runs
from glslc.lowering.to_llvm.carried import updated_in_place
from glslc.lowering.to_llvm.emitter import CACHE_LINE, LONG_BLOCK, Slot
from glslc.lowering.to_llvm.instructions import Instructions
from glslc.lowering.to_llvm.interface import Interface
from glslc.lowering.to_llvm.registers import TYPES, Reg, integer

CHEAP = 12  # An arm this short costs less to run than a test for whether any lane wants it.
SUSPEND = "suspend"  # Where a batch goes at a barrier.
STOP = "stop"
POLL_WORK = 1 << 20  # About how many instructions may run between two looks at the stop flag.
RARELY = '!{!"branch_weights", i32 1, i32 1000}'


@dataclass(slots=True)
class _OpenLoop:
    """A loop whose body is being written."""

    exit: str  # The label after it.
    exits: list[Slot]  # For the phis after it.
    remaining: Slot | None  # The lanes that have not left, if they can leave apart.
    masked: int = 0  # How many divergent ifs of this loop the code is in.
    departures: int = 0  # How many times so far some lanes may have left.


class Batch:
    """Writes the LLVM IR that runs the shader once, for all lanes."""

    def __init__(self, code: Code, interface: Interface, running: Reg) -> None:
        self.code = code
        self.interface = interface
        self.out = interface.out
        self.running = running  # Points to the flag that the host clears to stop the kernel.
        self.loops: list[_OpenLoop] = []
        self.in_place: dict[Value, Slot] = {}  # Next values of phis that are stored at once.
        self.resumes: list[str] = []  # The label after each barrier.
        self.quads = needs_quads(code)
        self.skipped = loops_skipped_by_helpers(code) if self.quads else set()
        self.barriers: set[Node] = set()  # The ifs and loops that hold one.
        self.discards: set[Node] = set()
        suspends = ops.BARRIER in self.survey(code.body)
        helper = self.out.slot("i1", self.out.lanes, suspends)
        self.instructions = Instructions(code, interface, helper)
        self.resume = self.out.slot("i32", 0, suspends)  # Which of `resumes` is next, from 1.
        cleared = (self.out.frame_bytes + interface.memories.shared_bytes) // CACHE_LINE
        self.interval = integer(max(POLL_WORK // (len(code.instructions()) + cleared + 1), 1))
        self.trips = self.out.alloca("i32", 0)  # How many are left until the next poll.
        with self.out.hoisted():
            self.trips.store(self.interval)

    def survey(self, block: Block) -> set[Op]:
        """Note the ifs and loops that hold a barrier or a discard. Gives all effects found."""
        effects = set()
        for node in block:
            if isinstance(node, If | Loop):
                inner = self.survey(
                    node.body if isinstance(node, Loop) else node.then + node.otherwise
                )
                self.barriers.update([node] if ops.BARRIER in inner else [])
                self.discards.update([node] if ops.DISCARD_IF in inner else [])
                effects |= inner
            elif isinstance(node, Value) and node.op.effect:
                effects.add(node.op)
        return effects

    def generate(self) -> None:
        self.instructions.helper.clear()
        for memory in self.code.memories():
            if memory.storage is Storage.INPUT:
                self.interface.fetch(memory)
        self.block(self.code.body)
        self.interface.flush()

    def reach(self, mask: Reg | None) -> Reg | None:
        return mask and self.out.reach(mask)

    def slots(self, node: Node, phis: list[Value]) -> list[Slot]:
        """A variable for each phi. They are in the frame if the node holds a barrier."""
        lanes, lasting = self.out.lanes, node in self.barriers
        return [self.out.slot(TYPES[phi.type], lanes * phi.divergent, lasting) for phi in phis]

    def incoming(self, phi: Value, edge: int) -> Reg:
        """The operand that a phi has for an edge, as wide as the phi."""
        return self.instructions.fit(self.instructions.get(phi.operands[edge]), phi.divergent)

    def store_phis(self, slots: list[Slot], phis: list[Value], edge: int) -> None:
        """Store the operand that each phi has for an edge.

        All are read before any is stored, since a slot may be the home of one of them.
        """
        regs = [self.incoming(phi, edge) for phi in phis]
        for slot, reg in zip(slots, regs, strict=True):
            slot.store(reg)

    def load_phis(self, slots: list[Slot], phis: list[Value]) -> None:
        self.instructions.regs.update(zip(phis, [slot.take() for slot in slots], strict=True))

    def needed(self, mask: Reg | None, loop: Loop) -> Reg:
        """The lanes of `mask` whose results from a loop can be seen.

        Those of a helper can, through a derivative, if any lane of its quad is not a helper.
        """
        out, live = self.out, self.instructions.live()
        if live and self.quads and loop not in self.skipped:
            for bit in (1, 2):
                live = out.binary(
                    "or", live, out.shuffle(live, [i ^ bit for i in range(out.lanes)])
                )
        return out.mask(out.both(mask, live))

    # Control flow.

    def block(self, block: Block) -> None:
        for node in runs.group(block):
            if len(self.out.lines) - self.out.block_start > LONG_BLOCK:
                self.poll()  # LLVM would undo a plain jump.
            if type(node) is Value and node.op is ops.BARRIER:
                self.barrier()
            elif type(node) is Value:
                self.instructions.instruction(node)
                if slot := self.in_place.get(node):
                    slot.store(slot.adopt(self.instructions.get(node)))
            elif type(node) is list:
                self.instructions.run(node)
            elif type(node) is If:
                self.branch(node)
            elif type(node) is Loop:
                self.loop(node)
            elif type(node) is Break:
                self.break_out(node)

    def branch(self, node: If) -> None:
        """Write an `if`, and then narrow the mask by the lanes that met a `break` in it."""
        loop, entry = self.loops[-1] if self.loops else None, self.instructions.mask
        departures = loop.departures if loop else 0
        if node.condition.divergent:
            self.masked_branch(node, loop)
        else:
            self.real_branch(node)
        self.instructions.mask = self.reach(entry)
        if loop and loop.remaining and loop.departures > departures:
            remaining = loop.remaining.load()
            self.instructions.mask = (
                self.out.both(self.instructions.mask, remaining) if loop.masked else remaining
            )
            if not loop.masked:
                self.out.unless(self.out.any(remaining), loop.exit)

    def real_branch(self, node: If) -> None:
        out, entry, slots = self.out, self.instructions.mask, self.slots(node, node.phis)
        labels, end = [out.label("then"), out.label("else")], out.label("endif")
        condition = self.instructions.get(node.condition)
        out.do(f"br {condition}, label %{labels[0]}, label %{labels[1]}")
        for side, arm in enumerate(node.arms):
            out.start(labels[side])
            self.instructions.mask = self.reach(entry)
            self.block(arm)
            self.store_phis(slots, node.phis, side)
            out.jump(end)
        out.start(end)
        self.load_phis(slots, node.phis)

    def masked_branch(self, node: If, loop: _OpenLoop | None) -> None:
        out, entry, arms = self.out, self.instructions.mask, []
        if loop:
            loop.masked += 1
        for side, arm in enumerate(node.arms):
            condition = self.instructions.get(node.condition)
            self.instructions.mask = out.both(
                self.reach(entry), out.invert(condition) if side else condition
            )
            arms.append(self.masked_arm(node, arm, side))
        if loop:
            loop.masked -= 1
        for phi, then, otherwise in zip(node.phis, *arms, strict=True):
            if not phi.divergent:  # One arm breaks, or both have the same value.
                self.instructions.regs[phi] = otherwise if ends_in_break(node.then) else then
            else:
                condition = self.instructions.get(node.condition)
                chosen = out.select(condition, out.reach(then), out.reach(otherwise))
                self.instructions.regs[phi] = chosen

    def masked_arm(self, node: If, arm: Block, side: int) -> list[Reg]:
        """Run an arm, or skip it if it is costly and no lane is in it. Gives its phi operands."""
        sources = [phi.operands[side] for phi in node.phis]
        if len(arm) <= CHEAP and all(map(_is_cheap, arm)):
            self.block(arm)
            return [self.instructions.get(source) for source in sources]
        out, end, inside = self.out, self.out.label("skip"), _defined_in(arm)
        own = list({source: None for source in sources if source in inside})
        slots = self.slots(node, own)
        for slot in slots:
            slot.clear()
        out.unless(out.any(self.instructions.mask), end)
        self.block(arm)
        for slot, source in zip(slots, own, strict=True):
            slot.store(self.instructions.get(source))
        out.enter(end)
        self.load_phis(slots, own)
        return [self.instructions.get(source) for source in sources]

    def loop(self, node: Loop) -> None:
        out, entry, lasting = self.out, self.instructions.mask, node in self.barriers
        remaining = out.slot("i1", out.lanes, lasting) if node.divergent else None
        loop = _OpenLoop(out.label("endloop"), self.slots(node, node.exits), remaining)
        header, slots = out.label("loop"), self.slots(node, node.phis)
        for slot in loop.exits:
            slot.clear()
        self.store_phis(slots, node.phis, 0)
        self.admit(node, loop)
        out.enter(header)
        out.segment += lasting
        self.instructions.mask = remaining.load() if remaining else self.reach(entry)
        self.load_phis(slots, node.phis)
        self.keep_patterns(node)
        pending = dict(zip(node.phis, slots, strict=True))
        for following, phi in updated_in_place(node).items() if lasting else ():
            self.in_place[following] = pending.pop(phi)
        self.loops.append(loop)
        self.block(node.body)
        self.loops.pop()
        self.store_phis(list(pending.values()), list(pending), 1)
        if node in self.discards:
            self.admit(node, loop)
        self.poll()
        out.jump(header)
        out.start(loop.exit)
        self.instructions.mask = self.reach(entry)
        self.load_phis(loop.exits, node.exits)

    def keep_patterns(self, node: Loop) -> None:
        """A counter that all lanes advance by the same step keeps its first pattern."""
        for phi in node.phis:
            start, following = phi.operands
            pattern = start in self.instructions.regs and self.instructions.regs[start].pattern
            if not (pattern and phi.divergent and following.op is ops.IADD):
                continue
            if [each for each in following.operands if each.divergent] == [phi]:
                reg = self.instructions.regs[phi]
                reg.pattern = self.out.anchor(reg, pattern) if pattern.base else pattern

    def admit(self, node: Loop, loop: _OpenLoop) -> None:
        """Go round only for lanes that are needed: the others might never leave."""
        wanted = self.needed(self.instructions.mask, node)
        if loop.remaining:
            loop.remaining.store(wanted)
        self.out.unless(self.out.any(wanted), loop.exit)

    def poll(self) -> None:
        """Count a trip, and now and then see whether the host wants the kernel to stop."""
        out, look, onward = self.out, self.out.label("poll"), self.out.label("on")
        self.trips.store(left := out.binary("sub", self.trips.load(), integer(1)))
        due = out.binary("icmp eq", left, integer(0))
        out.do(f"br {due}, label %{look}, label %{onward}, !prof {RARELY}")
        out.start(look)
        self.trips.store(self.interval)
        flag = out.value("i32", 0, f"load atomic i32, {self.running} monotonic, align 4")
        out.do(f"br {out.binary('icmp ne', flag, integer(0))}, label %{onward}, label %{STOP}")
        out.start(onward)

    def break_out(self, node: Break) -> None:
        """Each lane keeps the values that it has at its own `break`."""
        out, loop, position = self.out, self.loops[-1], node.loop.breaks.index(node)
        for slot, phi in zip(loop.exits, node.loop.exits, strict=True):
            value = self.incoming(phi, position)
            if loop.remaining and phi.divergent:
                value = out.select(out.mask(self.instructions.mask), value, slot.load())
            slot.store(value)
        if loop.remaining and loop.masked:
            staying = out.invert(out.mask(self.instructions.mask))
            loop.remaining.store(out.binary("and", loop.remaining.load(), staying))
            loop.departures += 1
        else:
            out.jump(loop.exit)
            out.start(out.label("unreachable"))

    def barrier(self) -> None:
        out = self.out
        self.resumes.append(out.label("resume"))
        self.resume.store(integer(len(self.resumes)))
        out.jump(SUSPEND)
        out.start(self.resumes[-1])
        out.segment += 1
        self.instructions.mask = self.reach(self.instructions.mask)


def _is_cheap(node: Node) -> bool:
    if isinstance(node, Value):
        return node.op.meaning is not None or not (node.operands or node.op.effect)
    return isinstance(node, Break) and len(node.loop.exits) <= CHEAP


def _defined_in(block: Block) -> set[Value]:
    return {value for node in block for value in defined_by(node)}
