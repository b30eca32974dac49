"""Moves inputs and outputs between the host's rows, which are interleaved, and the lanes."""

from collections.abc import Callable, Sequence

from glslc.ir.layout import WORD
from glslc.ir.ops import I32, Kind
from glslc.ir.ssa.launch import EXTENT, NARROW, Launch, Shape, key_of
from glslc.ir.ssa.memory import Access, Memory
from glslc.ir.tuples import NamedTuple
from glslc.lowering.to_llvm import masked
from glslc.lowering.to_llvm.memory import (
    Address,
    Memories,
    from_words,
    join_words,
    split_words,
    to_word,
)
from glslc.lowering.to_llvm.patterns import lane_numbers
from glslc.lowering.to_llvm.registers import Reg, integer, integers, zero


class _Span(NamedTuple):
    """Consecutive rows, of which the last few may lie past the end of the launch."""

    first: Reg
    present: Reg  # For each of their words, whether it exists.
    whole: Reg  # Whether they all do.


class Interface:
    """Narrow inputs are read as a batch starts. Outputs are held in registers until it ends."""

    def __init__(
        self, memories: Memories, launch: Launch, coordinate: Callable[[int], Reg]
    ) -> None:
        self.out = memories.out
        self.memories = memories
        self.launch = launch
        self.coordinate = coordinate  # Of the current item, by axis.
        self.inputs: dict[Memory, Reg] = {}
        self.outputs: dict[Memory, dict[int, Reg]] = {}

    def extent(self, axis: int) -> Reg:
        """The number of rows or pixels that the launch has along an axis."""
        with self.out.hoisted():
            words = self.memories.unit(EXTENT, integer(0))[0]
            return self.out.load("i32", 0, self.out.offset(words, integer(axis)))

    def row(self, memory: Memory, row: Reg) -> Reg:
        """A pointer to a row. An array of them may hold more than 2³² bytes."""
        base = self.memories.unit(key_of(memory), integer(0))[0]
        return self.out.offset(base, self.out.cast("zext", row, "i64"), f"[{memory.size} x i32]")

    def span(self, count: int, words: int) -> _Span:
        """The batch's `count` rows, or pixels of a line, with `words` words in each."""
        out = self.out
        first = out.binary("mul", self.coordinate(0), integer(count))
        left = out.binary("sub", self.extent(0), first)
        present = out.binary("icmp slt", integers([n // words for n in range(count * words)]), left)
        return _Span(first, present, out.binary("icmp sge", left, integer(count)))

    def strided(self, memory: Memory, word: int) -> Address:
        """One word of each of the batch's rows."""
        out, span = self.out, self.span(self.out.lanes, 1)
        offsets = out.binary("mul", lane_numbers(out), integer(memory.size or 0))
        return Address(
            out.offset(self.row(memory, span.first), integer(word)), offsets, span.present
        )

    def fetch(self, memory: Memory) -> None:
        """Read a narrow input whole, at the start of a batch."""
        if memory.size and memory.size <= NARROW:
            first, present, _ = self.span(self.out.lanes, memory.size)
            self.inputs[memory] = masked.load(self.out, "i32", self.row(memory, first), present)

    def load(self, kind: Kind, access: Access) -> Reg:
        if access.size > WORD:
            return join_words(self.out, kind, *[self.load(I32, half) for half in access.halves()])
        out, memory = self.out, access.memory
        if memory.size and memory in self.inputs:
            order = range(access.word, out.lanes * memory.size, memory.size)
            words = out.shuffle(out.reach(self.inputs[memory]), order)
        else:
            words = self.memories.gather("i32", self.strided(memory, access.word))
        return from_words(out, words, kind)

    def store(self, access: Access, value: Reg) -> None:
        for half, word in split_words(self.out, access, value):
            words = self.out.splat(to_word(self.out, word))
            self.outputs.setdefault(half.memory, {})[half.word] = words

    def flush(self) -> None:
        """Write the outputs, at the end of a batch."""
        for memory, words in self.outputs.items():
            size, nothing = memory.size or 0, zero("i32", self.out.lanes)
            columns = [words.get(word, nothing) for word in range(size)]
            if self.launch.shape is Shape.IMAGE:
                self.write_tile(memory, columns)
            elif size <= NARROW:
                mixed = self.interleave(self.out.join(columns), size, range(self.out.lanes))
                first, present, whole = self.span(self.out.lanes, size)
                masked.store(self.out, mixed, self.row(memory, first), present, whole)
            else:
                for word, value in words.items():
                    base, offsets, valid, _ = self.strided(memory, word)
                    masked.scatter(self.out, value, self.out.offset(base, offsets), valid)

    def write_tile(self, memory: Memory, columns: list[Reg]) -> None:
        out, (width, height) = self.out, self.launch.tile
        left, present, whole = self.span(width, len(columns))
        bottom = out.binary("mul", self.coordinate(1), integer(height))
        across, up = self.extent(0), self.extent(1)
        joined, lanes, done = self.out.join(columns), self.launch.pixel_lanes(), out.label("tiled")
        for line in range(height):
            y = out.binary("add", bottom, integer(line))
            out.unless(out.binary("icmp slt", y, up), done)
            pixels = self.interleave(joined, len(columns), lanes[line * width :][:width])
            first = out.binary("add", out.binary("mul", y, across), left)
            masked.store(out, pixels, self.row(memory, first), present, whole)
        out.enter(done)

    def interleave(self, joined: Reg, size: int, lanes: Sequence[int]) -> Reg:
        """From `size` vectors end to end, one for each word, make the rows of these lanes."""
        order = [word * self.out.lanes + lane for lane in lanes for word in range(size)]
        return self.out.shuffle(joined, order)
