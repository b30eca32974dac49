"""Moves values between lanes, in ways for which LLVM has no single instruction."""

from glslc.ir.ops import Kind
from glslc.lowering.to_llvm.emitter import Emitter
from glslc.lowering.to_llvm.registers import Reg, integer, type_of, zero


def scalars(out: Emitter, vector: Reg) -> list[Reg]:
    """Every lane. Going through memory is quicker than extracting each of them."""
    slot, element = out.alloca(vector.element, vector.width), vector.element
    slot.store(vector)
    lanes = [out.offset(slot.pointer, integer(n), element) for n in range(vector.width)]
    return [out.value(element, 0, f"load volatile {element}, {each}") for each in lanes]


def unzip(out: Emitter, vector: Reg, part: str) -> list[Reg]:
    """Split each lane into narrower integers, and give a vector of each, lowest first."""
    count = vector.kind.width // Kind(part).width
    total = count * vector.width
    parts = out.value(part, total, f"bitcast {vector} to {type_of(part, total)}")
    return [out.shuffle(parts, range(n, total, count)) for n in range(count)]


def permute(out: Emitter, vector: Reg, order: Reg) -> Reg:
    """Lane n gets lane `order[n]`, which must exist."""
    if not order.width:
        return out.extract(vector, order)
    return out.inline(f"permute.{vector.mangled}", _lane_by_lane, vector, order)


def _lane_by_lane(out: Emitter, vector: Reg, order: Reg) -> Reg:
    """LLVM knows this idiom, and makes one instruction of it where the CPU has one."""
    result = zero(vector.element, vector.width)
    for lane in map(integer, range(vector.width)):
        result = out.insert(result, out.extract(vector, out.extract(order, lane)), lane)
    return result
