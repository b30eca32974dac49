"""Replaces a gather or a scatter by plain vector accesses, where its indices have a pattern.

    a[base + (0, 2, 4, 6, 8, 10, 12, 14)]      =>      load a[base : base + 16], and shuffle

The elements that the lanes want are covered by a few *windows* of adjacent elements. All of them
lie between the lowest address and the highest, so only those two are checked. If either is out of
range, or a pattern was a wrong guess, the access is done in the general way instead.
"""

from collections.abc import Callable, Sequence

from glslc.ir.layout import WORD
from glslc.ir.ssa.memory import Access
from glslc.ir.tuples import NamedTuple
from glslc.lowering.to_llvm import masked
from glslc.lowering.to_llvm.emitter import CACHE_LINE
from glslc.lowering.to_llvm.memory import Address, Memories, to_word
from glslc.lowering.to_llvm.patterns import in_lane
from glslc.lowering.to_llvm.registers import Reg, integer, zero

FURTHEST = 1 << 20  # Lanes that are more elements apart than this are left to a gather.


class Site(NamedTuple):
    """An access with the registers of its indices."""

    access: Access
    indices: Sequence[Reg]


class Windows(NamedTuple):
    """How to reach a run of adjacent elements in each lane. Places count from the lowest one."""

    run: Sequence[Site]
    places: list[int]  # Of each lane's first element.
    width: int
    starts: list[int]

    @property
    def element(self) -> str:
        return f"i{8 * self.run[0].access.size}"


def cover(run: Sequence[Site], lanes: int, stores: bool) -> Windows | None:
    """The fewest windows that hold a run, or None if the general way is as good."""
    (access, indices), places = run[0], [0] * lanes
    if not all(index.pattern for index in indices if index.width):
        return None
    for subscript, index in zip(access.subscripts, indices, strict=True):
        if index.pattern:
            low, stride = min(index.pattern.offsets), subscript.stride // access.size
            places = [
                place + (offset - low) * stride
                for place, offset in zip(places, index.pattern.offsets, strict=True)
            ]
    is_consecutive = len(run) == 1 and places == list(range(lanes)) and _is_proved(indices)
    if is_consecutive and access.size > 1:
        return None  # See `Address.start`: that is one vector access already, with no branch.
    wanted = sorted({place + step for place in places for step in range(len(run))})
    if wanted[-1] > FURTHEST or (stores and len(wanted) < lanes * len(run)):
        return None  # Where two lanes store to one element, a scatter decides which wins.
    widest = min(min(CACHE_LINE, lanes * WORD) // access.size, wanted[-1] + 1)
    options = [(_starts(wanted, 1 << n), 1 << n) for n in range(widest.bit_length())]
    starts, width = min(options, key=lambda option: len(option[0]))
    return Windows(run, places, width, starts) if len(starts) <= lanes // 2 else None


def _is_proved(indices: Sequence[Reg]) -> bool:
    return all(index.pattern.base for index in indices if index.pattern)


def _starts(wanted: list[int], width: int) -> list[int]:
    starts: list[int] = []
    for place in wanted:
        if not starts or place >= starts[-1] + width:
            starts.append(min(place, wanted[-1] + 1 - width))
    return starts


def load(memories: Memories, windows: Windows, general: Callable[[], list[Reg]]) -> list[Reg]:
    """The bits of each element of the run."""
    out, (run, places, width, starts) = memories.out, windows
    pointers, usable = _locate(memories, windows)
    position = {start + i: n * width + i for n, start in enumerate(starts) for i in range(width)}

    def quick() -> list[Reg]:
        joined = out.join([out.load(windows.element, width, pointer) for pointer in pointers])
        return [out.shuffle(joined, [position[p + n] for p in places]) for n in range(len(run))]

    return out.either(usable, quick, general) if usable else quick()


def store(
    memories: Memories,
    windows: Windows,
    values: Sequence[Reg],
    mask: Reg | None,
    general: Callable[[], list[Reg]],
) -> None:
    out, (run, places, width, starts) = memories.out, windows
    pointers, usable = _locate(memories, windows)
    owners = {place + n: (n, lane) for lane, place in enumerate(places) for n in range(len(run))}

    def quick() -> list[Reg]:
        joined = out.join([out.splat(to_word(out, value, windows.element)) for value in values])
        for start, pointer in zip(starts, pointers, strict=True):
            # An element that belongs to no lane takes its bit of the mask from a vector of zeros.
            sources = [owners.get(start + i, (0, out.lanes)) for i in range(width)]
            data = out.shuffle(joined, [n * out.lanes + lane % out.lanes for n, lane in sources])
            lanes = [lane for _, lane in sources]
            if mask or out.lanes in lanes:
                written = out.shuffle(out.mask(mask), lanes, zero("i1", out.lanes))
                masked.store(out, data, pointer, written)
            else:
                out.store(data, pointer)
        return []

    _ = out.either(usable, quick, general) if usable else quick()


def _locate(memories: Memories, windows: Windows) -> tuple[list[Reg], Reg | None]:
    """A pointer to each window, and whether they may be used. None means that they always may."""
    out, (first, last) = memories.out, (windows.run[0], windows.run[-1])
    offsets = [index.pattern.offsets if index.pattern else (0,) for index in first.indices]

    def corner(site: Site, choose: Callable[[Sequence[int]], int]) -> Address:
        pairs = zip(site.indices, [each.index(choose(each)) for each in offsets], strict=True)
        return memories.address(site.access, [in_lane(out, *pair) for pair in pairs])

    low, high = corner(first, min), corner(last, max)
    usable = out.both(low.valid, high.valid)
    if first.access.memory.size is None:  # The lanes must not wrap around the largest offset.
        usable = out.both(usable, out.binary("icmp ule", low.offset, high.offset))
    for index in first.indices:
        if index.pattern and not index.pattern.base:
            guess = out.spread(out.anchor(index, index.pattern))
            wrong = out.any(out.binary("icmp ne", index, guess))
            usable = out.both(usable, out.invert(wrong))
    start = memories.pointer(low, low.offset)
    return [out.offset(start, integer(at), windows.element) for at in windows.starts], usable
