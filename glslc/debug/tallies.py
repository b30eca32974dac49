"""The SSA with which a screened kernel counts sites and flags suspects.

Each invocation keeps its counts and flags in a private array, and adds them to two buffers when it
ends or is discarded. A helper invocation cannot write to a buffer, so it leaves no record.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from glslc.debug.findings import Fault
from glslc.debug.visibility import Followed
from glslc.ir import ops
from glslc.ir.layout import WORD
from glslc.ir.ops import I32, VOID, Kind
from glslc.ir.qualifiers import Storage
from glslc.ir.source import NOWHERE, Location
from glslc.ir.ssa.builder import Builder
from glslc.ir.ssa.memory import Access, Memory, Subscript
from glslc.ir.ssa.nodes import If, Value

FLAGS = (Storage.BUFFER, "gl_Flags")  # For each item, a bit for each suspect.
MARKS = (Storage.BUFFER, "gl_Marks")  # The same for each lane. Only an image binds it.
COUNTS = (Storage.BUFFER, "gl_Counts")  # For each counter, `SHARDS` partial sums of 64 bits.
GRID = (Storage.UNIFORM, "gl_Grid")  # The width and height of the grid, and its number of items.
SHARDS = 64  # Threads work on distant items, so they seldom add to the same sum.
SHARD_BYTES = 64  # A cache line.


class Suspect(NamedTuple):
    """A fault that may happen at one place or, with no fault, a line that may be printed."""

    fault: Fault | None
    location: Location


def load(builder: Builder, access: Access, indices: Sequence[Value] = ()) -> Value:
    return builder.make(ops.LOAD, I32, indices, access)


def store(builder: Builder, access: Access, value: Value, indices: Sequence[Value] = ()) -> None:
    builder.make(ops.STORE, VOID, [*indices, value], access)


def private_word(builder: Builder, name: str) -> Access:
    """A word for each invocation, which is cleared before the first instruction of the shader."""
    access = Access(Memory(name, Storage.TEMPORARY, 1))
    builder.code.body.insert(0, Value(ops.CLEAR, VOID, (), access))
    return access


@contextmanager
def only_if(builder: Builder, condition: Value) -> Iterator[None]:
    """Put what is built inside the `with` under an `if`."""
    node = If(condition, builder.location)
    with builder.inside(node.then):
        yield
    builder.append(node)


# Any race on a buffer. It may involve two items, of which only the later is flagged.
BUFFER_RACE = Suspect(Fault.RACE, NOWHERE)


class Tallies:
    """Hands out the flags and counters of one screen, and writes the SSA that updates them."""

    def __init__(self, builder: Builder, followed: Followed | None) -> None:
        self.builder, self.followed = builder, followed
        self._seen = private_word(builder, "seen")  # The taints that have become visible.
        self.suspects: dict[Suspect, int] = {}  # The number of each one's bit.
        self.flags: list[Access] = []
        self.counters: list[Access] = []
        self._buffers = [
            Memory(name, storage, None, is_volatile=True)
            for storage, name in (FLAGS, MARKS, COUNTS)
        ]
        self._grid = Memory(GRID[1], GRID[0], 3, readonly=True)

    def flag(self, suspect: Suspect, condition: Value) -> None:
        """Set a suspect's bit in the invocations where the condition holds."""
        builder = self.builder
        word, bit = divmod(self.suspects.setdefault(suspect, len(self.suspects)), 32)
        if word == len(self.flags):
            self.flags.append(private_word(builder, f"flags{word}"))
        new = builder.emit("bcsel", condition, 1 << bit, 0)
        store(builder, self.flags[word], builder.emit("ior", load(builder, self.flags[word]), new))

    def see(self, taint: Value) -> None:
        """Note that a value with this taint has become visible."""
        builder = self.builder
        store(builder, self._seen, builder.emit("ior", load(builder, self._seen), taint))

    def _visible(self, word: int) -> Value:
        """A word of flags, without the suspects that are followed but have not been seen."""
        builder, emit = self.builder, self.builder.emit
        flags = load(builder, self.flags[word])
        for suspect, number in self.suspects.items() if self.followed else ():
            if number // 32 == word and self.followed and (bit := self.followed.bit(*suspect)):
                is_seen = emit("ine", emit("iand", load(builder, self._seen), bit), 0)
                flags = emit("bcsel", is_seen, flags, emit("iand", flags, ~(1 << number % 32)))
        return flags

    def count(self, amount: Value | int) -> int:
        """Add to a new counter here, and give its number."""
        builder = self.builder
        self.counters.append(word := private_word(builder, f"count{len(self.counters)}"))
        store(builder, word, builder.emit("iadd", load(builder, word), amount))
        return len(self.counters) - 1

    def item(self) -> Value:
        """The number of the item that the invocation belongs to."""
        emit = self.builder.emit
        width, height = [load(self.builder, Access.of_word(self._grid, n)) for n in range(2)]
        row = emit("iadd", emit("imul", emit("batch", 2), height), emit("batch", 1))
        return emit("iadd", emit("imul", row, width), emit("batch", 0))

    def publish(self) -> None:
        """Add the invocation's flags and counts to the buffers."""
        builder, emit, (flags, marks, counts) = self.builder, self.builder.emit, self._buffers
        item, items = self.item(), load(builder, Access.of_word(self._grid, 2))
        for number in range(len(self.flags)):
            with only_if(builder, emit("ine", bits := self._visible(number), 0)):
                index = emit("iadd", emit("imul", items, number), item)
                access = Access(flags, 0, (Subscript.of(None, WORD),))
                builder.make(ops.OPS["atomic_ior"], I32, [index, bits], access)
                first = emit("imul", index, emit("subgroup_size"))
                lane = emit("iadd", first, emit("subgroup_invocation"))
                store(builder, access._replace(memory=marks), bits, [lane])
        shard = emit("iand", emit("ushr", item, 7), SHARDS - 1)
        for number, word in enumerate(self.counters):
            shards = (Subscript(SHARDS, SHARD_BYTES),)
            access = Access(counts, number * SHARDS * SHARD_BYTES, shards, size=2 * WORD)
            amount = emit("u2u", load(builder, word), to=Kind.I64)
            builder.make(ops.OPS["atomic_iadd"], Kind.I64, [shard, amount], access)
