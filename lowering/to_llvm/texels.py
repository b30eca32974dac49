"""Loads from textures and images, where neighbouring invocations mostly want neighbouring texels.

Nothing proves that they do, so each of these two shortcuts is tested at run time:

- If an index is a row that all lanes share plus a column for each, the columns often lie within
  one vector's length of the first. One plain load and a permutation then replace the gather.
- Of two loads together, as in linear filtering, the second is usually of the next texel. One
  gather of twice the width then fetches both. Where a lane wraps, both are still in range.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce

from glslc.ir.ops import I32, I64
from glslc.lowering.to_llvm import masked
from glslc.lowering.to_llvm.emitter import Emitter
from glslc.lowering.to_llvm.memory import Memories
from glslc.lowering.to_llvm.registers import Reg, constant, integer
from glslc.lowering.to_llvm.shuffles import permute, unzip
from glslc.lowering.to_llvm.windows import Site

_NOWHERE = constant(I64, 1 << 40)  # Past the end of any texture, in whichever row.
Way = Callable[[], list[Reg]]


def load(memories: Memories, sites: Sequence[Site]) -> list[Reg]:
    """The word at each of one or two sites."""

    def apart() -> list[Reg]:
        return [memories.load(I32, *site) for site in sites]

    otherwise = partial(_as_pair, memories, sites, apart) if len(sites) == 2 else apart
    if all(site.indices[-1].terms for site in sites):
        return _from_rows(memories, sites, otherwise)
    return otherwise()


def _from_rows(memories: Memories, sites: Sequence[Site], otherwise: Way) -> list[Reg]:
    out, (access, (*unit, _)) = memories.out, sites[0]
    base, size = memories.extent(access, unit)
    [limit] = out.once_for(size, partial(_limit, out))
    windows = []
    for columns, row in filter(None, [site.indices[-1].terms for site in sites]):
        leftmost, places = out.once_for(columns, partial(_window, out))
        windows.append((out.binary("add", out.cast("sext", row, "i64"), leftmost), places))
    fits = [out.binary("icmp ult", start, limit) for start, _ in windows]

    def permuted() -> list[Reg]:
        return [
            permute(out, out.load("i32", out.lanes, out.offset(base, start)), places)
            for start, places in windows
        ]

    return out.either(reduce(partial(out.binary, "and"), fits), permuted, otherwise)


def _limit(out: Emitter, size: Reg) -> list[Reg]:
    """How many of a texture's words have room for a whole vector from there on."""
    return [out.cast("zext", out.intrinsic("usub.sat", size, integer(out.lanes - 1)), "i64")]


def _window(out: Emitter, columns: Reg) -> list[Reg]:
    """The first column, or _NOWHERE if any other is far from it, and each lane's distance."""
    leftmost = out.extract(columns, integer(0))
    places = out.binary("sub", columns, leftmost)
    beyond = out.binary("and", places, integer(-out.lanes))
    is_far = out.any(out.binary("icmp ne", beyond, integer(0)))
    return [out.select(is_far, _NOWHERE, out.cast("sext", leftmost, "i64")), places]


def _as_pair(memories: Memories, sites: Sequence[Site], apart: Way) -> list[Reg]:
    out, (access, (*unit, left)), right = memories.out, sites[0], sites[1].indices[-1]
    base, size = memories.extent(access, unit)
    left, right = out.splat(left), out.splat(right)

    def beyond(index: Reg, count: int) -> Reg:
        """Nonzero unless the texture has `count` words from the index on."""
        return out.intrinsic("usub.sat", index, out.splat(out.binary("sub", size, integer(count))))

    def without(*faults: Reg) -> Reg:
        """Faults stay integers until this one test, as masks are slow to join without AVX-512."""
        joined = out.binary("or", *faults)
        found = out.call("i32", 0, f"vector.reduce.or.{joined.mangled}", joined)
        is_clear = out.binary("icmp eq", found, integer(0))
        return out.binary("and", is_clear, out.binary("icmp ugt", size, integer(1)))

    def together() -> list[Reg]:
        return unzip(out, masked.gather_all(out, "i64", base, left, "i32"), "i32")

    def unchecked() -> list[Reg]:
        return [masked.gather_all(out, "i32", base, index, "i32") for index in (left, right)]

    def wrapped() -> list[Reg]:
        return out.either(without(beyond(left, 1), beyond(right, 1)), unchecked, apart)

    gap = out.binary("xor", out.binary("sub", right, left), integer(1))
    return out.either(without(gap, beyond(left, 2)), together, wrapped)
