"""Moves a vector's components together where each lane has its own address, as in `bones[j]`.

A gather costs the same for each word, and about as much as loading four adjacent words in every
lane. So a *run* of accesses to adjacent words becomes one access for each lane and a transposition.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce

from glslc.ir import ops
from glslc.ir.layout import WORD
from glslc.ir.ops import CONST, I32, LOAD, STORE, bits_signed
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.nodes import Block, Node, Value
from glslc.lowering.to_llvm.emitter import Emitter, Reg, integer
from glslc.lowering.to_llvm.memory import Address, Memories, from_words, to_word

LONGEST = 4
Operands = Sequence[Sequence[Reg]]  # Those of each access.


def group(block: Block) -> Iterator[Node | list[Value]]:
    """The nodes of a block, with each run as a list."""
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
        yield run if len(run) > 1 else node


def _indices(value: Value) -> list[Value]:
    return value.operands[: len(value.access.subscripts)]


def _is_scattered(value: Value) -> bool:
    """In a private array, adjacent words are those of adjacent lanes."""
    is_private = value.access.memory.storage is Storage.TEMPORARY
    pairs = zip(value.access.subscripts, value.operands, strict=False)
    divergent = [step for step, index in pairs if index.divergent]
    is_word = value.access.size == WORD
    return (
        is_word and not is_private and bool(divergent) and not any(step.units for step in divergent)
    )


def _continues(last: Value, value: Value) -> bool:
    if value.op is not last.op or not _is_scattered(value):
        return False
    (start, offset), following = _position(last), _position(value)
    return following == (start, offset + WORD)


def _position(value: Value) -> tuple[object, int]:
    """An address, as a start and a number of bytes. `a[i].y` and `a[i + 1]` start at `a[i]`."""
    access, (*outer, index) = value.access, _indices(value)
    offset = access.offset
    if index.op is ops.IADD and access.subscripts[-1].stride and index.operands[1].op is CONST:
        offset += bits_signed(index.operands[1].constant_bits) * access.subscripts[-1].stride
        index = index.operands[0]
    return (access.memory, access.subscripts, access.unit, outer, index), offset


def load(memories: Memories, run: list[Value], operands: Operands) -> list[Reg]:
    out = memories.out
    results = [out.alloca("i32", out.lanes) for _ in run]

    def together(address: Address, valid: Reg) -> None:
        columns = (_load_pairs if len(run) == 2 else _load_rows)(memories, address, valid, len(run))
        for result, column in zip(results, columns, strict=True):
            result.store(column)

    def apart() -> None:
        for value, indices, result in zip(run, operands, results, strict=True):
            result.store(memories.load(I32, value.access, indices))

    _either(memories, run, operands, together, apart)
    return [from_words(out, r.load(), value.type) for value, r in zip(run, results, strict=True)]


def _load_pairs(memories: Memories, address: Address, valid: Reg, words: int) -> list[Reg]:
    """Two words fit one element of a gather."""
    out, total = memories.out, words * memories.out.lanes
    pairs = memories.gather("i64", out.offset(address.base, address.offset), valid)
    both = out.value("i32", total, f"bitcast {pairs} to <{total} x i32>")
    return [out.shuffle(both, range(word, total, words)) for word in range(words)]


def _load_rows(memories: Memories, address: Address, valid: Reg, words: int) -> list[Reg]:
    """Lanes that are out of range read at offset 0, which exists if any lane is in range."""
    out = memories.out
    base = out.select(out.any(valid), address.base, memories.zeros)
    offsets = out.select(valid, address.offset, integer(0))
    lanes = [out.cast("zext", out.extract(offsets, integer(i)), "i64") for i in range(out.lanes)]
    rows = [out.load("i32", words, out.offset(base, lane)) for lane in lanes]
    rows = [out.shuffle(row, [word % words for word in range(LONGEST)]) for row in rows]
    columns = _transpose(out, [out.join(rows[i::LONGEST]) for i in range(LONGEST)])
    return [out.select(valid, column, integer(0)) for column in columns[:words]]


def store(memories: Memories, run: list[Value], operands: Operands, mask: Reg) -> None:
    out = memories.out

    def together(address: Address, valid: Reg) -> None:
        pointers = out.offset(address.base, address.offset)
        pointers = out.select(out.binary("and", valid, mask), pointers, memories.trash)
        columns = [out.splat(to_word(out, regs[-1])) for regs in operands]
        rows = _transpose(out, (columns * 2)[:LONGEST])
        for lane in range(out.lanes):
            first = lane - lane % LONGEST
            row = out.shuffle(rows[lane % LONGEST], range(first, first + len(run)))
            out.store(row, out.extract(pointers, integer(lane)))

    def apart() -> None:
        for each, regs in zip(run, operands, strict=True):
            memories.store(each.access, regs, regs[-1], mask)

    _either(memories, run, operands, together, apart)


def _either(
    memories: Memories,
    run: list[Value],
    operands: Operands,
    together: Callable[[Address, Reg], None],
    apart: Callable[[], None],
) -> None:
    """Go word by word only if an array begins or ends in the middle of some lane's run."""
    out = memories.out
    first, *rest = map(memories.address, [value.access for value in run], operands)
    whole = out.mask(first.valid)
    others = [out.mask(each.valid) for each in rest if each.valid is not first.valid]
    unlike = [out.binary("xor", valid, whole) for valid in others]
    if not unlike:
        return together(first, whole)
    cut, done = out.label("cut"), out.label("done")
    out.unless(out.invert(out.any(reduce(partial(out.binary, "or"), unlike))), cut)
    together(first, whole)
    out.jump(done)
    out.start(cut)
    apart()
    return out.enter(done)


def _transpose(out: Emitter, four: list[Reg]) -> list[Reg]:
    """Transpose each 4×4 square of four vectors, in the eight shuffles that every CPU has."""

    def mix(a: Reg, b: Reg, *picks: int) -> Reg:
        starts = range(0, out.lanes, 4)
        return out.shuffle(a, [s + i % 4 + i // 4 * out.lanes for s in starts for i in picks], b)

    halves = [[mix(four[i], four[i + 1], *p) for i in (0, 2)] for p in ((0, 4, 1, 5), (2, 6, 3, 7))]
    return [mix(a, b, *picks) for a, b in halves for picks in ((0, 1, 4, 5), (2, 3, 6, 7))]
