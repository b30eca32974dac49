"""Moves a vector's components together where each lane has its own address, as in `bones[j]`.

A gather costs the same for each word, and about as much as loading four adjacent words in every
lane. So a *run* of accesses to adjacent words becomes one access for each lane and a transposition.
Where the addresses have a pattern, `windows.py` does better still. Where the four lanes of a quad
share an address, as the fragments of one triangle do, one load serves them all.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import cast

from glslc.ir import ops
from glslc.ir.layout import WORD
from glslc.ir.ops import CONST, LOAD, STORE, Kind, bits_signed
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.nodes import Block, Node, Value
from glslc.lowering.to_llvm import masked, texels, windows
from glslc.lowering.to_llvm.emitter import Emitter, alignment
from glslc.lowering.to_llvm.memory import (
    Address,
    Memories,
    from_words,
    join_words,
    split_words,
    to_word,
)
from glslc.lowering.to_llvm.patterns import in_lane
from glslc.lowering.to_llvm.registers import TYPES, Reg, integer
from glslc.lowering.to_llvm.shuffles import scalars, unzip
from glslc.lowering.to_llvm.windows import Site

LONGEST = 4
GATHERED_BYTES = (4, 8)  # The sizes of element that a CPU can gather.
_DROPPED = integer(-1)  # No run starts at this offset, since it would end beyond any array.
Operands = Sequence[Sequence[Reg]]  # Those of each access.


def group(block: Block) -> Iterator[Node | list[Value]]:
    """The nodes of a block, with each run as a list, even if it has only one access."""
    position = 0
    while position < len(block):
        node, position = block[position], position + 1
        if not (isinstance(node, Value) and node.op in (LOAD, STORE) and _is_scattered(node)):
            yield node
            continue
        run = [node]
        longest = LONGEST * WORD // max(node.access.size, WORD)
        for following in block[position : position + longest - 1]:
            if not (isinstance(following, Value) and _continues(run[-1], following)):
                break
            run.append(following)
        if len(run) == 1 and position < len(block) and _may_follow(node, block[position]):
            run.append(cast(Value, block[position]))
        position += len(run) - 1
        yield run


def _indices(value: Value) -> list[Value]:
    return value.operands[: len(value.access.subscripts)]


def _is_scattered(value: Value) -> bool:
    """In a private array, adjacent words are those of adjacent lanes."""
    is_private = value.access.memory.storage is Storage.TEMPORARY
    pairs = zip(value.access.subscripts, value.operands, strict=False)
    divergent = [step for step, index in pairs if index.divergent]
    return bool(divergent) and not is_private and not any(step.units for step in divergent)


def _continues(last: Value, value: Value) -> bool:
    if value.op is not last.op or not _is_scattered(value):
        return False
    (start, offset), following = _position(last), _position(value)
    return following == (start, offset + last.access.size) and value.access.size == last.access.size


def _may_follow(first: Value, second: Node) -> bool:
    """Whether these are two loads from one texture, which `texels.py` guesses to be neighbours."""
    if not (isinstance(second, Value) and first.op is second.op is LOAD and _is_scattered(second)):
        return False
    is_alike = first.access == second.access and first.operands[:-1] == second.operands[:-1]
    return is_alike and first.access.memory.is_unit_table and second.operands[-1] is not first


def _position(value: Value) -> tuple[object, int]:
    """An address, as a start and a number of bytes. `a[i].y` and `a[i + 1]` start at `a[i]`."""
    access, (*outer, index) = value.access, _indices(value)
    offset = access.offset
    is_sum = index.op is ops.IADD and index.operands[1].op is CONST
    if is_sum and access.subscripts[-1].stride and not access.memory.may_clamp:
        offset += bits_signed(index.operands[1].constant_bits) * access.subscripts[-1].stride
        index = index.operands[0]
    return (access.memory, access.subscripts, access.unit, outer, index), offset


def load(memories: Memories, run: list[Value], operands: Operands) -> list[Reg]:
    """The value of each load of a run."""
    out, sites = memories.out, _sites(run, operands)
    if not all(map(_continues, run, run[1:])):
        words = texels.load(memories, sites)
        return [from_words(out, word, v.type) for v, word in zip(run, words, strict=True)]
    if run[0].access.size <= WORD:
        columns = _load_columns(memories, sites)
        return [from_words(out, column, v.type) for v, column in zip(run, columns, strict=True)]
    in_quads = all(index.is_same_in_quads for index in sites[0].indices)
    if in_quads and all(_is_in_range(memories, site) for site in sites):
        return [_broadcast(memories, v.type, site) for v, site in zip(run, sites, strict=True)]
    halves = [Site(half, site.indices) for site in sites for half in site.access.halves()]
    words = _load_columns(memories, halves)
    return [join_words(out, v.type, *words[2 * n : 2 * n + 2]) for n, v in enumerate(run)]


def _is_in_range(memories: Memories, site: Site) -> bool:
    """Whether an access needs no test of its bounds."""
    return memories.address(*site).valid is None


def _broadcast(memories: Memories, kind: Kind, site: Site) -> Reg:
    """A 64-bit value for each quad. It fills a register, which a CPU does in the load itself."""
    out, address = memories.out, memories.address(*site)
    pointers = _pointers(memories, address._replace(valid=None), 4)
    return out.join([out.splat(out.load(TYPES[kind], 0, pointer), 4) for pointer in pointers])


def _load_columns(memories: Memories, sites: list[Site]) -> list[Reg]:
    """The bits that each site holds, which are no more than a word."""
    out, size, count = memories.out, sites[0].access.size, len(sites)
    kind, is_short = Kind(f"i{8 * size}"), count * size in GATHERED_BYTES
    in_quads = size == WORD and all(index.is_same_in_quads for index in sites[0].indices)

    def together(address: Address) -> list[Reg]:
        way = _load_quads if in_quads else _load_whole if is_short else _load_rows
        return way(memories, address, count)

    def apart() -> list[Reg]:
        return [memories.load(kind, *site) for site in sites]

    if covered := windows.cover(sites, out.lanes, stores=False):
        columns = windows.load(memories, covered, apart)
    elif in_quads or (count > 1 and (size == WORD or is_short)):
        columns = _either(memories, sites, together, apart)
    elif sites[0].access.memory.is_unit_table:
        columns = texels.load(memories, sites)
    else:
        columns = apart()
    for column in columns:
        column.quadwise = in_quads
    return columns


def _sites(run: list[Value], operands: Operands) -> list[Site]:
    pairs = zip([value.access for value in run], operands, strict=True)
    return [Site(access, regs[: len(access.subscripts)]) for access, regs in pairs]


def _load_whole(memories: Memories, address: Address, count: int) -> list[Reg]:
    """The run fits one element of a gather."""
    out, part = memories.out, address.element
    bits = Kind(part).width
    whole = memories.gather(f"i{count * bits}", address)
    words = [whole] if whole.element == "i32" else unzip(out, whole, "i32")
    if bits == 32:
        return words
    shifts = [integer(shift) for shift in range(0, 32, bits)]
    return [out.cast("trunc", out.binary("lshr", word, n), part) for word in words for n in shifts]


def _load_rows(memories: Memories, address: Address, words: int) -> list[Reg]:
    out = memories.out
    rows = _rows(memories, address, words, 1)
    columns = _transpose(out, [out.join(rows[i::LONGEST]) for i in range(LONGEST)])
    return [out.or_zero(address.valid, column) for column in columns[:words]]


def _load_quads(memories: Memories, address: Address, words: int) -> list[Reg]:
    """Each quad gets its run, a word to a lane, and then each word is spread over the quad."""
    out = memories.out
    rows = _rows(memories, address, words, 4)
    joined = out.or_zero(address.valid, out.join(rows))
    return [out.shuffle(joined, [i & ~3 | word for i in range(out.lanes)]) for word in range(words)]


def _rows(memories: Memories, address: Address, words: int, step: int) -> list[Reg]:
    """The run of every `step`th lane, padded to the longest."""
    out = memories.out

    def row(pointer: Reg) -> Reg:
        if words != 3:
            return out.shuffle(out.load("i32", words, pointer), [n % words for n in range(LONGEST)])
        # LLVM would take three words apart in scalar registers.
        low, high = [out.load("i32", 2, out.offset(pointer, integer(n))) for n in (0, 1)]
        return out.shuffle(low, [0, 1, 3, 3], high)

    return [row(pointer) for pointer in _pointers(memories, address, step)]


def _pointers(memories: Memories, address: Address, step: int) -> list[Reg]:
    """For every `step`th lane, a pointer that is safe to read."""
    out, (base, offsets) = memories.out, memories.harmless(address)
    if step == 1:
        starts = scalars(out, out.splat(offsets))
    else:  # These are few, and LLVM shares them between the loads of one index.
        starts = [out.extract(offsets, integer(lane)) for lane in range(0, out.lanes, step)]
    return [out.offset(base, out.cast("zext", start, "i64")) for start in starts]


def store(memories: Memories, run: list[Value], operands: Operands, mask: Reg | None) -> None:
    """Do the stores of a run, for the lanes in the mask."""
    out, sites, values = memories.out, list[Site](), list[Reg]()
    if len(run) == 1 and (start := _start_of_wide_vector(memories, *_sites(run, operands))):
        if mask:
            masked.store(out, out.splat(operands[0][-1]), start, out.mask(mask))
        else:
            out.store(out.splat(operands[0][-1]), start)
        return
    for (access, indices), regs in zip(_sites(run, operands), operands, strict=True):
        for part, bits in split_words(out, access, regs[-1]):
            sites.append(Site(part, indices))
            values.append(bits)

    def together(address: Address) -> list[Reg]:
        columns = [out.splat(to_word(out, value, address.element)) for value in values]
        rows = _as_rows(out, _in_words(out, columns))
        for row, pointer in zip(rows, _destinations(memories, address, mask), strict=True):
            out.do(f"store {row}, {pointer}, align {alignment(address.element)}")
        return []

    def apart() -> list[Reg]:
        for site, value in zip(sites, values, strict=True):
            memories.store(*site, value, mask)
        return []

    if covered := windows.cover(sites, out.lanes, stores=True):
        windows.store(memories, covered, values, mask, apart)
    elif len(sites) > 1:
        _either(memories, sites, together, apart)
    else:
        apart()


def _in_words(out: Emitter, columns: list[Reg]) -> list[Reg]:
    """Narrow columns joined into words, if they fill them. Shifts cost less than byte shuffles."""
    bits = columns[0].kind.width
    if bits == 32 or len(columns) * bits % 32:
        return columns
    wide = [out.cast("zext", column, "i32") for column in columns]
    parts = [out.binary("shl", each, integer(n * bits % 32)) for n, each in enumerate(wide)]
    step = 32 // bits
    starts = range(0, len(parts), step)
    return [reduce(partial(out.binary, "or"), parts[n : n + step]) for n in starts]


def _as_rows(out: Emitter, columns: list[Reg]) -> list[Reg]:
    """For each lane, what the columns hold in it."""
    if len(columns) == 1:
        return [out.extract(columns[0], integer(lane)) for lane in range(out.lanes)]
    squares = _transpose(out, (columns * 2)[:LONGEST])
    corners = range(0, out.lanes, LONGEST)
    return [out.shuffle(row, range(n, n + len(columns))) for n in corners for row in squares]


def _destinations(memories: Memories, address: Address, mask: Reg | None) -> Iterator[Reg]:
    """Where each lane writes. This is scalar work, which leaves the vector units to the shader."""
    out, active = memories.out, memories.out.both(address.valid, mask)
    offsets = out.select(active, address.offset, _DROPPED) if active else address.offset
    for offset in scalars(out, out.splat(offsets)):
        pointer = out.offset(address.base, out.cast("zext", offset, "i64"), address.element)
        if active:  # Without the hint, LLVM would make a branch of it.
            is_kept = out.binary("icmp ne", offset, _DROPPED)
            choice = f"select {is_kept}, {pointer}, {memories.trash}, !unpredictable !{{}}"
            pointer = out.value("ptr", 0, choice)
        yield pointer


def _start_of_wide_vector(memories: Memories, site: Site) -> Reg | None:
    """Where lane 0 points, if the lanes have consecutive 64-bit elements that are all in range."""
    (access, (index, *others)), pattern = site, site.indices[0].pattern
    if others or access.size != 2 * WORD or access.subscripts[0].stride != access.size:
        return None
    if not (pattern and pattern.base and pattern.is_consecutive and _is_in_range(memories, site)):
        return None
    first = memories.address(access, [in_lane(memories.out, index, 0)])
    return memories.pointer(first, first.offset)


def _either(
    memories: Memories,
    sites: list[Site],
    together: Callable[[Address], list[Reg]],
    apart: Callable[[], list[Reg]],
) -> list[Reg]:
    """Go word by word only if an array begins or ends in the middle of some lane's run."""
    out = memories.out
    if len(sites) > 2 and all(site.indices == sites[0].indices for site in sites):
        sites = [sites[0], sites[-1]]  # No offset wraps, so what lies between is as they are.
    first, *rest = [memories.address(*site) for site in sites]
    if sites[0].access.memory.is_unit_table:  # Texels are seldom out of range.
        in_range = reduce(out.both, [each.valid for each in rest], first.valid)
        return out.either(out.all(in_range), partial(together, first._replace(valid=None)), apart)
    whole = out.mask(first.valid)
    others = [out.mask(each.valid) for each in rest if each.valid is not first.valid]
    unlike = [out.binary("xor", valid, whole) for valid in others]
    if not unlike:
        return together(first)
    is_cut = out.any(reduce(partial(out.binary, "or"), unlike))
    return out.either(out.invert(is_cut), partial(together, first), apart)


def _transpose(out: Emitter, four: list[Reg]) -> list[Reg]:
    """Transpose each 4×4 square of four vectors, in the eight shuffles that every CPU has."""

    def mix(a: Reg, b: Reg, *picks: int) -> Reg:
        starts = range(0, out.lanes, 4)
        return out.shuffle(a, [s + i % 4 + i // 4 * out.lanes for s in starts for i in picks], b)

    halves = [[mix(four[i], four[i + 1], *p) for i in (0, 2)] for p in ((0, 4, 1, 5), (2, 6, 3, 7))]
    return [mix(a, b, *picks) for a, b in halves for picks in ((0, 1, 4, 5), (2, 3, 6, 7))]
