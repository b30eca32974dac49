"""Moves a vector's components together where each lane has its own address, as in `bones[j]`.

A gather costs the same for each word, and about as much as loading four adjacent words in every
lane. So a *run* of accesses to adjacent words becomes one access for each lane and a transposition.
Where the addresses have a pattern, `windows.py` does better still. Where the four lanes of a quad
share an address, as the fragments of one triangle do, one load serves them all.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce

from glslc.ir import ops
from glslc.ir.layout import WORD
from glslc.ir.ops import CONST, LOAD, STORE, Kind, bits_signed
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.nodes import Block, Node, Value
from glslc.lowering.to_llvm import windows
from glslc.lowering.to_llvm.emitter import Emitter
from glslc.lowering.to_llvm.memory import Address, Memories, from_words, to_word
from glslc.lowering.to_llvm.registers import Reg, integer
from glslc.lowering.to_llvm.windows import Site

LONGEST = 4
GATHERED_BYTES = (4, 8)  # The sizes of element that a CPU can gather.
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
        for following in block[position : position + LONGEST - 1]:
            if not (isinstance(following, Value) and _continues(run[-1], following)):
                break
            run.append(following)
        position += len(run) - 1
        yield run


def _indices(value: Value) -> list[Value]:
    return value.operands[: len(value.access.subscripts)]


def _is_scattered(value: Value) -> bool:
    """In a private array, adjacent words are those of adjacent lanes."""
    is_private = value.access.memory.storage is Storage.TEMPORARY
    pairs = zip(value.access.subscripts, value.operands, strict=False)
    divergent = [step for step, index in pairs if index.divergent]
    if is_private or value.access.size > WORD:
        return False
    return bool(divergent) and not any(step.units for step in divergent)


def _continues(last: Value, value: Value) -> bool:
    if value.op is not last.op or not _is_scattered(value):
        return False
    (start, offset), following = _position(last), _position(value)
    return following == (start, offset + last.access.size) and value.access.size == last.access.size


def _position(value: Value) -> tuple[object, int]:
    """An address, as a start and a number of bytes. `a[i].y` and `a[i + 1]` start at `a[i]`."""
    access, (*outer, index) = value.access, _indices(value)
    offset = access.offset
    if index.op is ops.IADD and access.subscripts[-1].stride and index.operands[1].op is CONST:
        offset += bits_signed(index.operands[1].constant_bits) * access.subscripts[-1].stride
        index = index.operands[0]
    return (access.memory, access.subscripts, access.unit, outer, index), offset


def load(memories: Memories, run: list[Value], operands: Operands) -> list[Reg]:
    out, sites = memories.out, _sites(run, operands)
    size = run[0].access.size
    kind, is_short = Kind(f"i{8 * size}"), len(run) * size in GATHERED_BYTES
    in_quads = size == WORD and all(index.is_same_in_quads for index in sites[0].indices)

    def together(address: Address, valid: Reg) -> list[Reg]:
        way = _load_quads if in_quads else _load_whole if is_short else _load_rows
        return way(memories, address, valid, len(run))

    def apart() -> list[Reg]:
        return [memories.load(kind, *site) for site in sites]

    if covered := windows.cover(sites, out.lanes, stores=False):
        columns = windows.load(memories, covered, apart)
    elif in_quads or (len(run) > 1 and (size == WORD or is_short)):
        columns = _either(memories, sites, together, apart)
    else:
        columns = apart()
    for column in columns:
        column.quadwise = in_quads
    return [from_words(out, column, v.type) for v, column in zip(run, columns, strict=True)]


def _sites(run: list[Value], operands: Operands) -> list[Site]:
    pairs = zip([value.access for value in run], operands, strict=True)
    return [Site(access, regs[: len(access.subscripts)]) for access, regs in pairs]


def _load_whole(memories: Memories, address: Address, valid: Reg, count: int) -> list[Reg]:
    """The run fits one element of a gather."""
    out, part, total = memories.out, address.element, count * memories.out.lanes
    pointers = out.splat(memories.pointer(address, address.offset))
    runs = memories.gather(f"i{count * Kind(part).width}", pointers, valid, aligned_as=part)
    parts = out.value(part, total, f"bitcast {runs} to <{total} x {part}>")
    return [out.shuffle(parts, range(n, total, count)) for n in range(count)]


def _load_rows(memories: Memories, address: Address, valid: Reg, words: int) -> list[Reg]:
    out = memories.out
    rows = _rows(memories, address, valid, words, range(out.lanes))
    columns = _transpose(out, [out.join(rows[i::LONGEST]) for i in range(LONGEST)])
    return [out.select(valid, column, integer(0)) for column in columns[:words]]


def _load_quads(memories: Memories, address: Address, valid: Reg, words: int) -> list[Reg]:
    """Each quad gets its run, a word to a lane, and then each word is spread over the quad."""
    out = memories.out
    rows = _rows(memories, address, valid, words, range(0, out.lanes, 4))
    joined = out.select(valid, out.join(rows), integer(0))
    return [out.shuffle(joined, [i & ~3 | word for i in range(out.lanes)]) for word in range(words)]


def _rows(memories: Memories, address: Address, valid: Reg, words: int, lanes: range) -> list[Reg]:
    """Lanes that are out of range read at offset 0, which exists if any lane is in range."""
    out = memories.out
    base = out.select(out.any(valid), address.base, memories.zeros)
    offsets = out.select(valid, address.offset, integer(0))
    starts = [out.cast("zext", out.extract(offsets, integer(i)), "i64") for i in lanes]
    rows = [out.load("i32", words, out.offset(base, start)) for start in starts]
    return [out.shuffle(row, [word % words for word in range(LONGEST)]) for row in rows]


def store(memories: Memories, run: list[Value], operands: Operands, mask: Reg | None) -> None:
    out, sites, values = memories.out, _sites(run, operands), [regs[-1] for regs in operands]

    def together(address: Address, valid: Reg) -> list[Reg]:
        pointers = memories.pointer(address, address.offset)
        pointers = out.select(out.mask(out.both(valid, mask)), pointers, memories.trash)
        columns = [out.splat(to_word(out, value, address.element)) for value in values]
        rows = _transpose(out, (columns * 2)[:LONGEST])
        for lane in range(out.lanes):
            first = lane - lane % LONGEST
            row = out.shuffle(rows[lane % LONGEST], range(first, first + len(run)))
            out.store(row, out.extract(pointers, integer(lane)))
        return []

    def apart() -> list[Reg]:
        for site, value in zip(sites, values, strict=True):
            memories.store(*site, value, mask)
        return []

    if covered := windows.cover(sites, out.lanes, stores=True):
        windows.store(memories, covered, values, mask, apart)
    elif len(run) > 1:
        _either(memories, sites, together, apart)
    else:
        apart()


def _either(
    memories: Memories,
    sites: list[Site],
    together: Callable[[Address, Reg], list[Reg]],
    apart: Callable[[], list[Reg]],
) -> list[Reg]:
    """Go word by word only if an array begins or ends in the middle of some lane's run."""
    out = memories.out
    if len(sites) > 2 and all(site.indices == sites[0].indices for site in sites):
        sites = [sites[0], sites[-1]]  # No offset wraps, so what lies between is as they are.
    first, *rest = [memories.address(*site) for site in sites]
    whole = out.mask(first.valid)
    others = [out.mask(each.valid) for each in rest if each.valid is not first.valid]
    unlike = [out.binary("xor", valid, whole) for valid in others]
    if not unlike:
        return together(first, whole)
    is_cut = out.any(reduce(partial(out.binary, "or"), unlike))
    return out.either(out.invert(is_cut), partial(together, first, whole), apart)


def _transpose(out: Emitter, four: list[Reg]) -> list[Reg]:
    """Transpose each 4×4 square of four vectors, in the eight shuffles that every CPU has."""

    def mix(a: Reg, b: Reg, *picks: int) -> Reg:
        starts = range(0, out.lanes, 4)
        return out.shuffle(a, [s + i % 4 + i // 4 * out.lanes for s in starts for i in picks], b)

    halves = [[mix(four[i], four[i + 1], *p) for i in (0, 2)] for p in ((0, 4, 1, 5), (2, 6, 3, 7))]
    return [mix(a, b, *picks) for a, b in halves for picks in ((0, 1, 4, 5), (2, 3, 6, 7))]
