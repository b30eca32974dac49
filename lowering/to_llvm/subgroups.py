"""The ops that read other lanes. A batch is one subgroup wherever they occur."""

from glslc.ir import ops
from glslc.ir.ops import Op, lanes
from glslc.lowering.to_llvm.alu import operate
from glslc.lowering.to_llvm.emitter import Emitter
from glslc.lowering.to_llvm.registers import Reg, integer, zero
from glslc.lowering.to_llvm.shuffles import permute


def derivative(out: Emitter, op: Op, mask: Reg | None, x: Reg) -> Reg:
    x = out.splat(x)

    def read(order: list[int]) -> Reg:
        theirs = out.shuffle(x, order)
        return out.select(out.shuffle(mask, order), theirs, x) if mask else theirs

    high, low = lanes.derivative(op, out.lanes)
    difference = operate(out, "fsub", read(high), read(low))
    difference.quadwise = not mask and all(len(set(each[:4])) == 1 for each in (high, low))
    return difference


def subgroup(out: Emitter, op: Op, mask: Reg | None, x: Reg, other: Reg | None = None) -> Reg:
    active = out.mask(mask)
    if op.combines:
        assert op.combines.identity is not None
        identity = out.splat(x.like(op.combines.identity))
        x = out.select(active, x, identity)
        for left, right in lanes.collective(op, out.lanes, other.bits if other else None):
            moved = out.shuffle(x, [lane if lane >= 0 else out.lanes for lane in left], identity)
            x = operate(out, op.combines.name, moved, out.shuffle(x, right)) if right else moved
        return x
    nothing = zero(x.element, 0)
    x = out.select(active, x, nothing)
    if op is ops.VOTE_ANY:
        return out.any(x)
    if op is ops.READ_FIRST:
        return out.first_active(x, active)
    assert other
    if op is ops.BALLOT:
        word = [min(32 * (other.bits or 0) + bit, out.lanes) for bit in range(32)]
        return out.bits(out.shuffle(x, word, zero("i1", out.lanes)))
    exists = out.binary("icmp ult", other, integer(out.lanes))
    return out.select(
        exists, permute(out, x, out.binary("and", other, integer(out.lanes - 1))), nothing
    )


def fixed_shuffle(out: Emitter, mask: Reg | None, x: Reg, order: list[int]) -> Reg:
    """A shuffle in which it is already known which lane each one reads."""
    nothing, active = zero(x.element, out.lanes), out.mask(mask)
    return out.shuffle(out.select(active, x, nothing), [min(n, out.lanes) for n in order], nothing)
