"""Loads, stores and atomics, each checked against its bounds in every lane.

An address that all lanes share is one scalar access, one that rises by a word from lane to lane is
one vector access, and any other is a gather or a scatter.
"""

from collections.abc import Sequence

from glslc.ir import ops
from glslc.ir.layout import WORD, round_up
from glslc.ir.ops import Kind
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import RESOURCES, Key, key_of
from glslc.ir.ssa.memory import Access, Memory, Subscript
from glslc.ir.tuples import NamedTuple
from glslc.lowering.to_llvm import masked
from glslc.lowering.to_llvm.alu import operate
from glslc.lowering.to_llvm.emitter import CACHE_LINE, Emitter
from glslc.lowering.to_llvm.patterns import in_lane, lane_numbers
from glslc.lowering.to_llvm.registers import EVERYWHERE, TYPES, Reg, integer, integers

TABLE = Reg("ptr", 0, "%units")
_PROVIDED = (Storage.INPUT, Storage.OUTPUT, Storage.UNIFORM, Storage.BUFFER)


class Address(NamedTuple):
    """Where an access goes. Each register is a scalar, or has a value for each lane."""

    base: Reg
    offset: Reg  # In elements.
    valid: Reg | None  # Whether it is in range. None if that is certain.
    element: str = "i32"

    @property
    def is_scalar(self) -> bool:
        return not (self.base.width or self.offset.width or (self.valid and self.valid.width))

    def start(self, out: Emitter) -> Reg | None:
        """The offset of lane 0, if the lanes address consecutive elements.

        It is negative if they hang over the start, which an unsigned count of bytes cannot say.
        """
        pattern = None if self.element == "i8" and self.valid else self.offset.pattern
        if pattern and pattern.base and pattern.is_consecutive and not self.base.width:
            return in_lane(out, self.offset, 0)
        return None


class Memories:
    """Finds each memory of a shader, and writes the accesses to it.

    A *unit* is an array that the host provides. The kernel gets a table with a pointer, a size in
    words and one in bytes for each.

    Entry 0 is empty, and stands in for a unit that does not exist. Then come the memories, as
    `slots` lists them, and last the resources, however many there are.
    """

    def __init__(self, out: Emitter, memories: Sequence[Memory], entries: Reg) -> None:
        self.out = out
        self.entries = entries
        self.slots = {key_of(m): m.units for m in memories if m.storage in _PROVIDED}
        self.slots.pop(RESOURCES, None)
        self._first: dict[Key, int] = {}
        count = 1
        for key, units in (self.slots | {RESOURCES: 0}).items():
            self._first[key], count = count, count + units
        self.shared_bytes = 0
        self._homes = {m: self._place(m) for m in memories if m.storage not in _PROVIDED}
        self._units: dict[tuple[Key, str, int], tuple[Reg, Reg]] = {}
        self._arrays: dict[Memory, tuple[Reg, Reg]] = {}  # Those that are clamped.
        out.globals[f"@zeros = private constant <{out.lanes} x i32> zeroinitializer"] = None
        self.zeros = Reg("ptr", 0, "@zeros")
        self.trash = out.alloca("i32", out.lanes).pointer  # Takes the writes that are dropped.

    def _place(self, memory: Memory) -> int:
        """Make room for a memory that the host does not provide.

        Gives its offset in the frame or in shared memory, or the number of its constant table.
        """
        size = (memory.size or 0) * WORD
        if memory.storage is Storage.TEMPORARY:
            return self.out.reserve(size * (self.out.lanes if memory.divergent else 1))
        if memory.storage is Storage.SHARED:
            start = self.shared_bytes
            self.shared_bytes += round_up(size, CACHE_LINE)
            return start
        number, words = len(self.out.globals), integers(memory.data).name[1:-1]
        table = f"@table{number} = private constant [{memory.size} x i32] [{words}]"
        self.out.globals[table] = None
        return number

    # Addresses.

    def unit(self, key: Key, number: Reg, grain: int = WORD) -> tuple[Reg, Reg]:
        """The pointer to a unit, and its size in steps of `grain` bytes."""
        if number.width or number.segment != EVERYWHERE:  # It varies.
            return self._look_up(key, number, grain)
        if (key, number.name, grain) not in self._units:
            if not self.out.may_hoist:
                return self._look_up(key, number, grain)
            with self.out.hoisted():
                self._units[key, number.name, grain] = self._look_up(key, number, grain)
        return self._units[key, number.name, grain]

    def _look_up(self, key: Key, number: Reg, grain: int) -> tuple[Reg, Reg]:
        out = self.out
        entry = out.binary("add", number, integer(self._first[key]))
        entry = out.select(out.binary("icmp ult", entry, self.entries), entry, integer(0))
        pointer = out.offset(TABLE, entry, "{ptr, i64}")
        size = out.offset(out.offset(pointer, integer(1), "ptr"), integer(grain < WORD))
        if number.width:
            base = masked.gather(out, "ptr", pointer, None)
            size = masked.gather(out, "i32", size, None)
        else:
            base, size = out.load("ptr", 0, pointer), out.load("i32", 0, size)
        return base, out.binary("lshr", size, integer(1)) if grain == 2 else size

    def clamped(self, access: Access, operands: Sequence[Reg]) -> list[Reg]:
        """The operands of an access, with the index brought into range if its memory allows that.

        An index with a pattern is left alone, as it is already tested once for all the lanes.
        """
        if not (access.memory.may_clamp and access.subscripts) or operands[0].pattern:
            return list(operands)
        out, index, outer = self.out, operands[0], access.subscripts[0]
        if outer != Subscript.of(None, outer.stride):
            return list(operands)
        if (key := (access.memory, index)) not in out.local:
            safe = operate(out, "umin", index, self._array(access)[1])
            safe.within = access.memory
            out.local[key] = safe, safe, None
        return [out.local[key][0], *operands[1:]]

    def _array(self, access: Access) -> tuple[Reg, Reg]:
        """The start and the last index of a clamped array. An empty one gets a spare element."""
        out, memory, stride = self.out, access.memory, access.subscripts[0].stride
        if memory not in self._arrays:
            with out.hoisted():
                base, size = self._look_up(key_of(memory), integer(0), 1)
                length = out.binary("udiv", size, integer(stride))
                spare = out.alloca("i32", round_up(stride, WORD) // WORD)
                spare.clear()
                base = out.select(out.binary("icmp eq", length, integer(0)), spare.pointer, base)
                # LLVM would otherwise repeat that choice at every access.
                base = out.value("ptr", 0, f"freeze {base}")
                self._arrays[memory] = base, out.intrinsic("usub.sat", length, integer(1))
        return self._arrays[memory]

    def _moved(self, access: Access, indices: Sequence[Reg]) -> tuple[Reg, Reg, Reg | None]:
        """How far the indices move the offset and the unit, and whether they are in range."""
        out = self.out
        key = (access.subscripts, access.unit, access.grain, *indices[: len(access.subscripts)])
        if key not in out.local:
            moved, valid = [integer(0), integer(access.unit)], None
            for subscript, index in zip(access.subscripts, indices, strict=False):
                is_clamped = index.within is access.memory
                if index.most >= subscript.length and not is_clamped:
                    inside = out.binary("icmp ult", index, integer(subscript.length))
                    valid = out.both(valid, inside)
                side = 1 if subscript.units else 0  # An array of blocks has a unit for each.
                stride = subscript.units or subscript.stride // access.grain
                if index.bits is not None:
                    index = integer(index.bits * stride)
                elif stride != 1:
                    index = operate(out, "imul", index, integer(stride))
                moved[side] = (
                    operate(out, "iadd", moved[side], index) if moved[side].bits != 0 else index
                )
            out.local[key] = moved[0], moved[1], valid
        return out.local[key]

    def address(self, access: Access, indices: Sequence[Reg]) -> Address:
        out, memory, grain = self.out, access.memory, access.grain
        offset, unit, valid = self._moved(access, indices)
        scale = out.lanes if memory.storage is Storage.TEMPORARY and memory.divergent else 1
        if access.subscripts and indices[0].within is memory:
            base = self._array(access)[0]
        elif memory.storage in _PROVIDED:
            base, size = self.unit(key_of(memory), unit, grain)
            if memory.size is None:
                room = out.intrinsic("usub.sat", *out.alike(size, integer(access.offset // grain)))
                valid = out.both(valid, out.binary("icmp ult", offset, room))
        elif memory.storage is Storage.TEMPORARY:
            base = out.in_frame(self._homes[memory])
        elif memory.storage is Storage.SHARED:
            base = out.offset(Reg("ptr", 0, "%scratch"), integer(self._homes[memory]), "i8")
        else:
            base = Reg("ptr", 0, f"@table{self._homes[memory]}")
        if scale > 1:  # Each word of a divergent private array is a whole vector.
            offset = operate(out, "imul", offset, integer(scale))
            offset = operate(out, "iadd", offset, lane_numbers(out))
        if access.offset % WORD:  # The base stays on a word, which `_gather_narrow` relies on.
            offset = operate(out, "iadd", offset, integer(access.offset % WORD // grain))
        base = out.offset(base, integer(access.word * scale))
        return Address(base, offset, valid, f"i{8 * grain}")

    def pointer(self, address: Address, offset: Reg) -> Reg:
        """LLVM takes an index as signed, and a count of bytes may need all 32 bits."""
        index = self.out.cast("zext", offset, "i64") if address.element == "i8" else offset
        return self.out.offset(address.base, index, address.element)

    # Accesses.

    def gather(self, element: str, address: Address) -> Reg:
        """An element from the address in each lane, or zero where that is not valid."""
        out = self.out
        if out.has_masks or address.base.width:
            pointers = out.splat(self.pointer(address, address.offset))
            return masked.gather(out, element, pointers, address.valid, address.element)
        loaded = masked.gather_all(out, element, *self.harmless(address), address.element)
        return out.or_zero(address.valid, loaded)

    def harmless(self, address: Address) -> tuple[Reg, Reg]:
        """A base and offsets at which every lane may read, whether or not it is in range.

        A lane that is out of range reads offset 0, which exists if any lane is in range.
        """
        out, (base, offset, valid, _) = self.out, address
        base = out.select(out.any(valid), base, self.zeros) if valid else base
        return base, out.or_zero(valid, offset)

    def load(self, kind: Kind, access: Access, indices: Sequence[Reg]) -> Reg:
        out = self.out
        if access.size > WORD and [(x.within, x.width) for x in indices] == [(access.memory, 0)]:
            address = self.address(access, indices)
            return out.load(TYPES[kind], 0, self.pointer(address, address.offset))
        if access.size > WORD:
            low, high = [self.load(ops.I32, half, indices) for half in access.halves()]
            return join_words(out, kind, low, high)
        _, offset, valid, element = address = self.address(access, indices)
        element = TYPES[kind] if kind is ops.F32 else element
        start = offset if address.is_scalar else address.start(out)
        if start is None and access.size < WORD:
            words = self._gather_narrow(address, access.size)
        elif start is None:
            words = self.gather(element, address)
        elif valid and valid.width:
            words = masked.load(out, element, self.pointer(address, start), valid)
        else:
            pointer = self.pointer(address, start)
            pointer = out.select(valid, pointer, self.zeros) if valid else pointer
            words = out.load(element, offset.width, pointer)
        return from_words(out, words, kind)

    def _gather_narrow(self, address: Address, size: int) -> Reg:
        """No CPU gathers bytes or half words, so gather the words that hold them, and shift."""
        out = self.out
        byte = operate(out, "ishl", address.offset, integer(size // 2))
        word = operate(out, "ushr", byte, integer(2))
        words = self.gather("i32", Address(address.base, word, address.valid))
        return operate(out, "ushr", words, out.binary("shl", byte, integer(3)))

    def store(self, access: Access, indices: Sequence[Reg], value: Reg, mask: Reg | None) -> None:
        for part, bits in split_words(self.out, access, value):
            self._store(self.address(part, indices), bits, mask)

    def _store(self, address: Address, value: Reg, mask: Reg | None) -> None:
        out, (_, offset, valid, element) = self.out, address
        value = value if value.element == "float" else to_word(out, value, element)
        if address.is_scalar and not value.width:
            wanted = out.any(out.both(valid, out.any(mask)))
            out.store(value, out.select(wanted, self.pointer(address, offset), self.trash))
        elif start := address.start(out):
            if active := out.both(valid, mask):
                masked.store(out, out.splat(value), self.pointer(address, start), out.mask(active))
            else:  # Volatile, or LLVM makes a slow masked store of one that keeps some old values.
                out.store(out.splat(value), self.pointer(address, start), volatile=True)
        else:
            pointers = out.splat(self.pointer(address, offset))
            active = out.both(valid, mask)
            if active and element != "i32":  # No CPU scatters these, and LLVM would branch on each.
                pointers, active = out.select(active, pointers, self.trash), None
            masked.scatter(out, out.splat(value), pointers, active)

    def clear(self, memory: Memory) -> None:
        """For all lanes: the array's life begins here, so it holds nothing for inactive ones."""
        size = (memory.size or 0) * WORD * (self.out.lanes if memory.divergent else 1)
        self.out.clear(self.out.in_frame(self._homes[memory]), size)

    def length(self, access: Access, indices: Sequence[Reg], stride: Reg) -> Reg:
        return operate(self.out, "udiv", self.extent(access, indices)[1], stride)

    def extent(self, access: Access, indices: Sequence[Reg]) -> tuple[Reg, Reg]:
        """The start of a runtime-sized array, and how many of the access's grains follow it."""
        out, (_, unit, valid) = self.out, self._moved(access, indices)
        base, size = self.unit(key_of(access.memory), unit, access.grain)
        skipped = integer(access.offset // access.grain)
        room = out.intrinsic("usub.sat", *out.alike(size, skipped)) if skipped.bits else size
        start = out.offset(base, skipped, f"i{8 * access.grain}")
        return start, out.or_zero(valid, room)


def to_word(out: Emitter, value: Reg, element: str = "i32") -> Reg:
    """The bits of a value, as an integer that is at least as wide."""
    bits = operate(out, "f2bits", value) if value.kind.is_float else value
    return bits if bits.element == element else out.cast("zext", bits, element)


def from_words(out: Emitter, words: Reg, kind: Kind) -> Reg:
    """The value whose bits are the lowest of `words`."""
    if kind is ops.BOOL:
        return out.binary("icmp ne", words, integer(0))
    if words.kind is kind:
        return words
    bits = operate(out, "u2u", words, to=ops.integer_kind(kind))
    return operate(out, "bits2f", bits) if kind.is_float else bits


def split_words(out: Emitter, access: Access, value: Reg) -> list[tuple[Access, Reg]]:
    """A 64-bit store as two of a word each, and any other as it is."""
    if access.size <= WORD:
        return [(access, value)]
    bits = to_word(out, value, "i64")
    parts = bits, operate(out, "ushr", bits, integer(32))
    return [
        (half, out.cast("trunc", x, "i32")) for half, x in zip(access.halves(), parts, strict=True)
    ]


def join_words(out: Emitter, kind: Kind, low: Reg, high: Reg) -> Reg:
    top = operate(out, "ishl", out.cast("zext", high, "i64"), integer(32))
    return from_words(out, out.binary("or", top, out.cast("zext", low, "i64")), kind)
