"""Folds the integers and conditions that depend on nothing but the lane's number.

    %2 = ixor (subgroup_invocation), 1      =>      <1, 0, 3, 2, …>

SSA has no constant that differs between lanes, but LLVM has. A shuffle by such a constant is one
or two machine instructions, where one by a computed order goes through memory.
"""

from glslc.ir import ops
from glslc.ir.ops import BOOL, CONST, I32
from glslc.ir.ssa.nodes import Value
from glslc.lowering.to_llvm.emitter import Emitter
from glslc.lowering.to_llvm.patterns import constant_vector
from glslc.lowering.to_llvm.registers import Reg


class LaneConstants:
    """The value in each lane, for those instructions so far where that is known."""

    def __init__(self, out: Emitter) -> None:
        self.out = out
        self.known: dict[Value, list[int]] = {}

    def of(self, value: Value) -> list[int]:
        """The value in each lane, or an empty list."""
        return self.known.get(value, [])

    def fold(self, value: Value) -> Reg | None:
        """The instruction as a constant vector, if it is one."""
        if value.op is ops.SUBGROUP_INVOCATION:
            self.known[value] = list(range(self.out.lanes))
        elif self._is_foldable(value):
            signature = value.type, *[x.type for x in value.operands]
            operands = [self.of(x) or [x.constant_bits] * self.out.lanes for x in value.operands]
            lanes = zip(*operands, strict=True)
            self.known[value] = [ops.fold(value.op, signature, *bits) for bits in lanes]
        else:
            return None
        numbers = self.of(value)
        if value.type is BOOL:
            return Reg("i1", self.out.lanes, f"<{', '.join([f'i1 {bit}' for bit in numbers])}>")
        return constant_vector(self.out, numbers)

    def _is_foldable(self, value: Value) -> bool:
        if not (value.op.meaning and value.divergent and value.type in (I32, BOOL)):
            return False
        variables = [x for x in value.operands if x.op is not CONST]
        return bool(variables) and all(x in self.known for x in variables)
