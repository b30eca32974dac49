"""Vector loads and stores in which only some lanes take part.

AVX-512 has a quick instruction for each. On other CPUs LLVM would branch for every lane of a
gather, and a masked store can cost twenty plain ones, so these functions avoid both there.
"""

from glslc.lowering.to_llvm.emitter import Emitter, alignment
from glslc.lowering.to_llvm.registers import Reg, integer, zero
from glslc.lowering.to_llvm.shuffles import scalars


def gather(out: Emitter, element: str, pointers: Reg, mask: Reg | None, part: str = "") -> Reg:
    """An element from each pointer, which is aligned for a `part`. Other lanes get zero."""
    empty, align = zero(element, out.lanes), integer(alignment(part or element))
    name = f"masked.gather.{empty.mangled}.{pointers.mangled}"
    return out.call(element, out.lanes, name, pointers, align, out.mask(mask), empty)


def gather_all(out: Emitter, element: str, base: Reg, offsets: Reg, part: str) -> Reg:
    """An element from each of these offsets, which count `part`s and must all be in range."""

    def lane_by_lane(inner: Emitter, base: Reg, offsets: Reg) -> Reg:
        result = zero(element, inner.lanes)
        for lane, offset in enumerate(scalars(inner, offsets)):
            pointer = inner.offset(base, inner.cast("zext", offset, "i64"), part)
            text = f"load {element}, {pointer}, align {alignment(part)}"
            result = inner.insert(result, inner.value(element, 0, text), integer(lane))
        return result

    if out.has_masks:
        return gather(out, element, out.offset(base, offsets, part), None, part)
    return out.inline(f"gather.{element}.{part}", lane_by_lane, base, out.splat(offsets))


def scatter(out: Emitter, value: Reg, pointers: Reg, mask: Reg | None) -> None:
    name = f"masked.scatter.{value.mangled}.{pointers.mangled}"
    out.call("void", 0, name, value, pointers, integer(alignment(value.element)), out.mask(mask))


def load(out: Emitter, element: str, pointer: Reg, mask: Reg) -> Reg:
    empty, align = zero(element, mask.width), integer(alignment(element))
    name = f"masked.load.{empty.mangled}.p0"
    return out.call(element, mask.width, name, pointer, align, mask, empty)


def store(out: Emitter, value: Reg, pointer: Reg, mask: Reg, whole: Reg | None = None) -> None:
    """`whole` says whether every lane is in the mask, if the caller can tell that more cheaply."""

    def in_all_lanes() -> list[Reg]:
        out.store(value, pointer)
        return []

    def in_some_lanes() -> list[Reg]:
        align = integer(alignment(value.element))
        out.call("void", 0, f"masked.store.{value.mangled}.p0", value, pointer, align, mask)
        return []

    if out.has_masks:
        in_some_lanes()
    else:
        out.either(whole or out.all(mask), in_all_lanes, in_some_lanes)
