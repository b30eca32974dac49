"""The LLVM IR for each instruction: a scalar if its value is uniform, and otherwise a vector.

Arithmetic runs in every lane. The mask of active lanes matters only to effects and subgroup ops.
"""

from glslc.ir import ops
from glslc.ir.ops import CONST, LOAD, VOID
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.nodes import Code, Value
from glslc.ir.stage import Stage
from glslc.lowering.to_llvm import runs, subgroups
from glslc.lowering.to_llvm.alu import operate
from glslc.lowering.to_llvm.atomics import add_unseen, atomic
from glslc.lowering.to_llvm.emitter import Slot
from glslc.lowering.to_llvm.interface import Interface
from glslc.lowering.to_llvm.lane_constants import LaneConstants
from glslc.lowering.to_llvm.registers import EVERYWHERE, TYPES, Reg, constant, integer, zero


class Instructions:
    """Holds the register of each value, and the state of the lanes at the current instruction."""

    def __init__(self, code: Code, interface: Interface, helper: Slot) -> None:
        self.code = code
        self.interface = interface
        self.memories = interface.memories
        self.out = interface.out
        self.regs: dict[Value, Reg] = {}
        self.lane_constants = LaneConstants(self.out)
        self.mask: Reg | None = None  # The active lanes. None stands for all of them.
        self.helper = helper  # The lanes that compute, but have no effect.
        # A draw has helpers only from the discard that opens its shader to the promote after it.
        effects = {value.op for value in code.instructions()}
        self.has_helpers = ops.DISCARD_IF in effects and ops.PROMOTE not in effects

    def get(self, value: Value) -> Reg:
        """The register that holds a value here."""
        if value.op is CONST and value not in self.regs:
            self.regs[value] = constant(value.type, value.constant_bits)
        return self.out.reach(self.regs[value])

    def fit(self, reg: Reg, divergent: bool) -> Reg:
        """The register as a vector if its value is divergent, and otherwise as a scalar."""
        if divergent:
            return self.out.splat(reg)
        return self.out.first_active(reg, self.mask) if reg.width else reg

    def live(self) -> Reg | None:
        """The lanes that are not helpers."""
        return self.out.invert(self.helper.load()) if self.has_helpers else None

    def participants(self) -> Reg | None:
        """The active lanes that are not helpers."""
        return self.out.both(self.mask, self.live())

    def instruction(self, value: Value) -> None:
        """Write one instruction: into the preamble, if it is the same for every batch."""
        if folded := self.lane_constants.fold(value):
            self.regs[value] = folded
            return
        operands = [self.get(operand) for operand in value.operands]
        if (
            all(reg.segment == EVERYWHERE for reg in operands)
            and self.out.may_hoist
            and _is_invariant(value)
        ):
            with self.out.hoisted():
                reg = self.compute(value, operands)
                if reg and (value.divergent or not reg.width):
                    self.regs[value] = self.fit(reg, value.divergent)
                    return
        else:
            reg = self.compute(value, operands)
        if reg and value.type is not VOID:
            self.regs[value] = self.fit(reg, value.divergent)

    def run(self, run: list[Value]) -> None:
        """Write loads or stores that `runs.py` has grouped."""
        regs = {x: self.get(x) for value in run for x in value.operands}
        if len(run) == 1 and all(reg.segment == EVERYWHERE for reg in regs.values()):
            self.instruction(run[0])  # It may be hoisted.
            return
        operands = [self.memories.clamped(v.access, [regs[x] for x in v.operands]) for v in run]
        if run[0].op is LOAD:
            self.regs.update(zip(run, runs.load(self.memories, run, operands), strict=True))
        else:
            runs.store(self.memories, run, operands, self.participants())

    def compute(self, value: Value, operands: list[Reg]) -> Reg | None:
        out, op = self.out, value.op
        if op.meaning:
            return operate(out, op.name, *operands, to=value.type if op.converts else None)
        if value.memory:
            return self.access(value, operands)
        match op:
            case ops.BATCH:
                return self.interface.coordinate(value.operands[0].constant_bits)
            case ops.SHUFFLE if order := self.lane_constants.of(value.operands[1]):
                return subgroups.fixed_shuffle(out, self.participants(), operands[0], order)
            case ops.SUBGROUP_SIZE:
                return integer(out.lanes)
            case ops.IS_HELPER:
                return self.helper.load()
            case ops.DISCARD_IF:
                demoted = out.mask(out.both(self.mask, operands[0]))
                self.helper.store(out.binary("or", self.helper.load(), demoted))
                self.has_helpers = True
            case ops.PROMOTE:
                self.helper.clear()
                self.has_helpers = False
            case ops.CLOCK:
                return out.cast("trunc", out.call("i64", 0, "readcyclecounter"), "i32")
            case _ if op not in ops.DERIVATIVES:
                return subgroups.subgroup(out, op, self.participants(), *operands)
            case _ if self.code.stage is Stage.FRAGMENT:
                return subgroups.derivative(out, op, self.mask, *operands)
            case _:
                return zero(TYPES[value.type], 0)
        return None

    def access(self, value: Value, operands: list[Reg]) -> Reg | None:
        access, memories, storage = value.access, self.memories, value.access.memory.storage
        operands = memories.clamped(access, operands)
        match value.op:
            case ops.LOAD if storage is Storage.INPUT:
                return self.interface.load(value.type, access)
            case ops.LOAD:
                return memories.load(value.type, access, operands)
            case ops.STORE if storage is Storage.OUTPUT:
                self.interface.store(access, operands[-1])
            case ops.STORE:
                mask = self.mask if storage is Storage.TEMPORARY else self.participants()
                memories.store(access, operands, operands[-1], mask)
            case ops.CLEAR:
                memories.clear(access.memory)
            case ops.ARRAY_LENGTH:
                return memories.length(access, operands, operands[-1])
            case _ if value.op.combines is ops.IADD and not value.users:
                return add_unseen(memories, value.op, access, operands, self.participants())
            case _:
                return atomic(memories, value.op, access, operands, self.participants())
        return None


def _is_invariant(value: Value) -> bool:
    """Whether it is the same for every batch, given that its operands are."""
    if value.memory:
        return value.is_movable and value.memory.storage is not Storage.INPUT
    return value.is_movable and value.op is not ops.BATCH
