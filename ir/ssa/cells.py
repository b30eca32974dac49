"""Which accesses touch the same bytes, and what a load after a store reads.

The passes that optimise memory assume that no invocation races with another. So between two
*fences*, which are barriers, atomics, image accesses and all other effects but plain stores, only
an invocation's own stores change what it reads. `coherent` and `volatile` memory is left alone.
"""

from functools import cached_property

from glslc.ir.ops import ARRAY_LENGTH, CLEAR, CONST, I32, IADD, LOAD, STORE, Kind
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.builder import Builder
from glslc.ir.ssa.launch import needs_quads
from glslc.ir.ssa.memory import MAX_BYTES, Access, Memory, Subscript
from glslc.ir.ssa.nodes import Code, Value
from glslc.ir.tuples import NamedTuple

MAX_CELLS = 32  # The most that a pass follows at once, which keeps it linear.
MAX_USERS = 64  # How far `is_only_stored_back` looks.
_WRITABLE = (Storage.TEMPORARY, Storage.SHARED, Storage.BUFFER)


class Cell(NamedTuple):
    """The scalar that a load or a store addresses. Equal cells are the same bytes."""

    access: Access
    indices: tuple[Value, ...]
    type: Kind

    @classmethod
    def of(cls, value: Value) -> "Cell":
        """The cell of a load or a store."""
        if value.op is LOAD:
            return cls(value.access, tuple(value.operands), value.type)
        return cls(value.access, tuple(value.operands[:-1]), value.operands[-1].type)

    @property
    def memory(self) -> Memory:
        return self.access.memory

    @property
    def is_private(self) -> bool:
        return self.memory.storage is Storage.TEMPORARY

    def may_overlap(self, other: "Cell") -> bool:
        """Whether the two can have a byte in common."""
        one, two = self.access, other.access
        if one.memory is not two.memory:
            return one.memory.may_change(two.memory)
        if self._unit() != other._unit():  # The host may bind one array to both.
            return True
        if _end(one) <= two.offset or _end(two) <= one.offset:
            return False
        if one.subscripts != two.subscripts:
            return True
        distance = two.offset - one.offset
        for step, first, second in zip(one.subscripts, self.indices, other.indices, strict=True):
            (base, added), (other_base, other_added) = _split(first), _split(second)
            if base is not other_base:
                return True
            distance += (other_added - added) * step.stride
        return distance % MAX_BYTES < one.size or -distance % MAX_BYTES < two.size

    def _unit(self) -> object:
        pairs = zip(self.access.subscripts, self.indices, strict=True)
        return self.access.unit, [pair for pair in pairs if pair[0].units]


def _end(access: Access) -> int:
    """The offset just past the last byte that an access can reach."""
    return access.offset + access.size + sum((s.length - 1) * s.stride for s in access.subscripts)


def _is_sized(step: Subscript) -> bool:
    """Whether an index has a limit other than the size of its buffer."""
    return (step.length + 1) * step.stride < MAX_BYTES


def _split(index: Value) -> tuple[Value, int]:
    """An index as a value plus a constant."""
    if index.op is IADD and index.operands[1].op is CONST:
        return index.operands[0], index.operands[1].constant_bits
    return index, 0


def is_plain_access(value: Value) -> bool:
    """Whether it is a load or a store of memory that the shader may write."""
    if value.op is not LOAD and value.op is not STORE:
        return False
    memory = value.access.memory
    return memory.storage in _WRITABLE and not memory.readonly and not memory.is_volatile


def disturbs(effect: Value, cell: Cell) -> bool:
    """Whether an instruction with an effect, other than a plain store, may change or see a cell."""
    if effect.op is CLEAR or cell.is_private:
        return effect.memory is cell.memory
    return True


def is_only_stored_back(load: Value) -> bool:
    """Whether a loaded value is only computed with, and the results stored to the same cell."""
    cell, reached = Cell.of(load), [load]
    for value in reached:
        for user in value.users:
            if type(user) is not Value or len(reached) > MAX_USERS:
                return False
            if user.op is STORE and Cell.of(user) == cell:
                continue
            if not user.is_movable:
                return False
            if user not in reached:
                reached.append(user)
    return True


class Forwarder:
    """Gives the value that a load reads from a cell, when the last store to it is known.

    That is not always what was stored: out of range, the store is dropped and the load gives zero.
    So the value goes through a select, unless all that it leads to would be dropped as well.
    """

    def __init__(self, code: Code, builder: Builder) -> None:
        self.code, self.builder = code, builder

    @cached_property
    def helpers_matter(self) -> bool:
        """Whether a derivative could show what a helper reads, whose stores are dropped too."""
        return needs_quads(self.code)

    def can_forward(self, load: Value) -> bool:
        memory = load.access.memory
        if memory.size is not None:
            return True
        can_measure = not memory.is_referenced and self.builder.context.can_write is None
        return (can_measure and not self.helpers_matter) or is_only_stored_back(load)

    def forwarded(self, load: Value, stored: Value) -> Value:
        """What replaces a load for which `can_forward` holds."""
        if is_only_stored_back(load):
            return stored
        zero = self.code.constant(stored.type, 0)
        return self.builder.emit("bcsel", self.in_range(Cell.of(load)), stored, zero)

    def in_range(self, cell: Cell) -> Value:
        emit, access = self.builder.emit, cell.access
        pairs = list(zip(access.subscripts, cell.indices, strict=True))
        tests = [emit("ult", index, step.length) for step, index in pairs if _is_sized(step)]
        if access.memory.size is None:
            tests += self.within_buffer(cell)
        result = self.builder.constant(True)
        for test in tests:
            result = test if result.bits else emit("iand", result, test)
        return result

    def within_buffer(self, cell: Cell) -> list[Value]:
        """Tests that each index leaves the scalar inside the array that the host has bound."""
        builder, access, grain = self.builder, cell.access, cell.access.grain
        emit, pairs = builder.emit, list(zip(access.subscripts, cell.indices, strict=True))
        units = [pair for pair in pairs if pair[0].units]
        steps, indices = tuple(step for step, _ in units), [index for _, index in units]
        last = Access(
            access.memory, access.offset + access.size - grain, steps, access.unit, size=grain
        )
        # How many grains the buffer holds, from the scalar's last one at index zero onwards.
        room = builder.make(ARRAY_LENGTH, I32, [*indices, builder.constant(1)], last)
        tests = [emit("ine", room, 0)]
        spare = emit("isub", room, 1)
        for step, index in pairs:
            if stride := step.stride // grain:
                tests.append(emit("ule", index, emit("udiv", spare, stride)))
                spare = emit("isub", spare, emit("imul", index, stride))
        return tests
