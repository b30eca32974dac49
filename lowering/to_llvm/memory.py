"""Loads, stores and atomics, each checked against its bounds in every lane.

An address that all lanes share is one scalar access, one that rises by a word from lane to lane is
one vector access, and any other is a gather or a scatter.
"""

from collections.abc import Sequence
from typing import NamedTuple

from glslc.ir import ops
from glslc.ir.layout import WORD, round_up
from glslc.ir.ops import Kind, Op
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import RESOURCES, Key, key_of
from glslc.ir.ssa.memory import Access, Memory
from glslc.lowering.to_llvm.alu import operate
from glslc.lowering.to_llvm.emitter import (
    CACHE_LINE,
    TYPES,
    Emitter,
    Reg,
    integer,
    integers,
    zero,
)

TABLE = Reg("ptr", 0, "%units")
ALIGN = integer(WORD)
_PROVIDED = (Storage.INPUT, Storage.OUTPUT, Storage.UNIFORM, Storage.BUFFER)
_READ_MODIFY_WRITE = {
    "iadd": "add", "imin": "min", "imax": "max", "umin": "umin", "umax": "umax",
    "iand": "and", "ior": "or", "ixor": "xor",
}  # fmt: skip


class Address(NamedTuple):
    base: Reg
    offset: Reg  # In words.
    valid: Reg | None

    @property
    def is_scalar(self) -> bool:
        return not (self.base.width or self.offset.width or (self.valid and self.valid.width))

    @property
    def start(self) -> Reg | None:
        """The offset of lane 0, if the lanes address consecutive words."""
        linear = self.offset.linear
        return linear[0] if linear and linear[1] == 1 and not self.base.width else None


class Memories:
    """The kernel is given a table with a pointer and a size in words for each unit.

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
        self._units: dict[tuple[Key, int], tuple[Reg, Reg]] = {}
        out.globals[f"@zeros = private constant <{out.lanes} x i32> zeroinitializer"] = None
        self.zeros = Reg("ptr", 0, "@zeros")
        self.trash = out.alloca("i32", out.lanes).pointer  # Takes the writes that are dropped.

    def _place(self, memory: Memory) -> int:
        size = (memory.size or 0) * WORD
        if memory.storage is Storage.TEMPORARY:
            return self.out.reserve(size * (self.out.lanes if memory.divergent else 1))
        if memory.storage is Storage.SHARED:
            start, self.shared_bytes = (
                self.shared_bytes,
                self.shared_bytes + round_up(size, CACHE_LINE),
            )
            return start
        number, words = len(self.out.globals), integers(memory.data).name[1:-1]
        self.out.globals[f"@table{number} = private constant [{memory.size} x i32] [{words}]"] = (
            None
        )
        return number

    # Addresses.

    def unit(self, key: Key, number: Reg) -> tuple[Reg, Reg]:
        """The pointer and the size of a unit."""
        if number.bits is None:
            return self._look_up(key, number)
        if (key, number.bits) not in self._units:
            if not self.out.may_hoist:
                return self._look_up(key, number)
            with self.out.hoisted():
                self._units[key, number.bits] = self._look_up(key, number)
        return self._units[key, number.bits]

    def _look_up(self, key: Key, number: Reg) -> tuple[Reg, Reg]:
        out = self.out
        entry = out.binary("add", number, integer(self._first[key]))
        entry = out.select(out.binary("icmp ult", entry, self.entries), entry, integer(0))
        pointer = out.offset(TABLE, entry, "{ptr, i64}")
        size = out.offset(pointer, integer(1), "ptr")
        if number.width:
            return self.gather("ptr", pointer, None), self.gather("i32", size, None)
        return out.load("ptr", 0, pointer), out.load("i32", 0, size)

    def _moved(self, access: Access, indices: Sequence[Reg]) -> tuple[Reg, Reg, Reg | None]:
        """How far the indices move the offset and the unit, and whether they are in range."""
        out, key = self.out, (access.subscripts, access.unit, *indices[: len(access.subscripts)])
        if key not in out.local:
            moved, valid = [integer(0), integer(access.unit)], None
            for subscript, index in zip(access.subscripts, indices, strict=False):
                valid = out.both(valid, out.binary("icmp ult", index, integer(subscript.length)))
                side, stride = (
                    (1, subscript.units) if subscript.units else (0, subscript.stride // WORD)
                )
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
        out, memory = self.out, access.memory
        offset, unit, valid = self._moved(access, indices)
        scale = out.lanes if memory.storage is Storage.TEMPORARY and memory.divergent else 1
        if memory.storage in _PROVIDED:
            base, size = self.unit(key_of(memory), unit)
            if memory.size is None:
                room = out.intrinsic("usub.sat", *out.alike(size, integer(access.word)))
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
        return Address(out.offset(base, integer(access.word * scale)), offset, valid)

    # Accesses.

    def gather(self, element: str, pointers: Reg, mask: Reg | None) -> Reg:
        out, empty = self.out, zero(element, self.out.lanes)
        name = f"masked.gather.{empty.mangled}.{pointers.mangled}"
        return out.call(element, out.lanes, name, pointers, ALIGN, out.mask(mask), empty)

    def scatter(self, value: Reg, pointers: Reg, mask: Reg | None) -> None:
        name = f"masked.scatter.{value.mangled}.{pointers.mangled}"
        self.out.call("void", 0, name, value, pointers, ALIGN, self.out.mask(mask))

    def load_masked(self, element: str, pointer: Reg, mask: Reg) -> Reg:
        empty = zero(element, mask.width)
        name = f"masked.load.{empty.mangled}.p0"
        return self.out.call(element, mask.width, name, pointer, ALIGN, mask, empty)

    def store_masked(self, value: Reg, pointer: Reg, mask: Reg) -> None:
        self.out.call("void", 0, f"masked.store.{value.mangled}.p0", value, pointer, ALIGN, mask)

    def load(self, kind: Kind, access: Access, indices: Sequence[Reg]) -> Reg:
        out, address = self.out, self.address(access, indices)
        base, offset, valid = address
        element = "i32" if kind is ops.BOOL else TYPES[kind]
        start = offset if address.is_scalar else address.start
        if start is None:
            words = self.gather(element, out.splat(out.offset(base, offset)), valid)
        elif valid and valid.width:
            words = self.load_masked(element, out.offset(base, start), valid)
        else:
            pointer = out.offset(base, start)
            pointer = out.select(valid, pointer, self.zeros) if valid else pointer
            words = out.load(element, offset.width, pointer)
        return from_words(out, words, kind)

    def store(self, access: Access, indices: Sequence[Reg], value: Reg, mask: Reg | None) -> None:
        out, address = self.out, self.address(access, indices)
        base, offset, valid = address
        value = to_word(out, value) if value.element == "i1" else value
        if address.is_scalar and not value.width:
            wanted = out.any(out.both(valid, out.any(mask)))
            out.store(value, out.select(wanted, out.offset(base, offset), self.trash))
        elif start := address.start:
            active = out.mask(out.both(valid, mask))
            self.store_masked(out.splat(value), out.offset(base, start), active)
        else:
            pointers = out.splat(out.offset(base, offset))
            self.scatter(out.splat(value), pointers, out.both(valid, mask))

    def clear(self, memory: Memory) -> None:
        """For all lanes: the array's life begins here, so it holds nothing for inactive ones."""
        size = (memory.size or 0) * WORD * (self.out.lanes if memory.divergent else 1)
        self.out.clear(self.out.in_frame(self._homes[memory]), size)

    def length(self, access: Access, indices: Sequence[Reg], stride: Reg) -> Reg:
        out, (_, unit, valid) = self.out, self._moved(access, indices)
        size = self.unit(key_of(access.memory), unit)[1]
        room = out.intrinsic("usub.sat", *out.alike(size, integer(access.word)))
        length = operate(out, "udiv", room, stride)
        return out.select(valid, length, integer(0)) if valid else length

    def atomic(self, op: Op, access: Access, operands: Sequence[Reg], mask: Reg | None) -> Reg:
        """A loop over the active lanes, lowest first."""
        out, (base, offset, valid) = self.out, self.address(access, operands)
        values, pointers = operands[len(access.subscripts) :], out.offset(base, offset)
        waiting, results = out.alloca(f"i{out.lanes}", 0), out.alloca(values[0].element, out.lanes)
        waiting.store(out.bits(out.mask(out.both(valid, mask))))
        results.clear()
        turn, done = out.label("atomic"), out.label("done")
        out.enter(turn)
        bits = waiting.load()
        out.unless(out.binary("icmp ne", bits, zero(bits.element, 0)), done)
        waiting.store(out.binary("and", bits, out.binary("add", bits, Reg(bits.element, 0, "-1"))))
        lane = out.intrinsic("cttz", bits, zero("i1", 0))
        arguments = ", ".join([str(out.extract(reg, lane)) for reg in (pointers, *values)])
        if len(values) == 2:
            pair = out.value("{i32, i1}", 0, f"cmpxchg {arguments} seq_cst seq_cst")
            old = out.value("i32", 0, f"extractvalue {pair}, 0")
        else:
            name = _READ_MODIFY_WRITE[op.combines.name] if op.combines else "xchg"
            old = out.value(values[0].element, 0, f"atomicrmw {name} {arguments} seq_cst")
        text = f"insertelement {results.load()}, {old}, {lane}"
        results.store(out.value(old.element, out.lanes, text))
        out.jump(turn)
        out.start(done)
        return results.load()


def lane_numbers(out: Emitter) -> Reg:
    numbers = integers(range(out.lanes))
    numbers.linear = integer(0), 1
    return numbers


def to_word(out: Emitter, value: Reg) -> Reg:
    if value.element == "i32":
        return value
    return out.cast("zext" if value.element == "i1" else "bitcast", value, "i32")


def from_words(out: Emitter, words: Reg, kind: Kind) -> Reg:
    if kind is ops.BOOL:
        return out.binary("icmp ne", words, integer(0))
    return words if words.element == TYPES[kind] else out.cast("bitcast", words, TYPES[kind])
