"""Where variables live, and how a part of one is read and written.

Arrays and structures are split here: a variable becomes scalar values, unless the host provides
it, or it is large, or something indexes it by a variable. Then it is a memory.
"""

from math import prod
from typing import NamedTuple

from glslc.ir import limits
from glslc.ir.layout import WORD, Layout, lay_out, lay_out_block
from glslc.ir.ops import I32, KINDS, OPS, VOID, Op
from glslc.ir.qualifiers import Storage
from glslc.ir.source import CompileError
from glslc.ir.ssa.builder import Builder
from glslc.ir.ssa.memory import UNBOUNDED, Access, Memory, Step
from glslc.ir.ssa.nodes import LOAD, STORE, Value
from glslc.ir.tree.nodes import Constant, Variable
from glslc.ir.types import Array, Numeric, Type, innermost, lengths
from glslc.lowering.to_ssa.registers import Registers, Scalars, zeros

MAX_SPLIT = 128  # Scalars. Past this, each write and each merge would copy too long a list.
UNSIZED_BLOCKS = 64  # How many buffers can be bound to `buffer B {...} b[]`.
_BUDGETS = {Storage.TEMPORARY: limits.PRIVATE_BYTES, Storage.SHARED: limits.SHARED_BYTES}


class Place(NamedTuple):
    """A part of a split variable, of a memory, or of a plain value.

    It is what `layout` describes at `offset`, until a swizzle or an index that addresses nothing
    lists the words themselves in `choices`. Then `selector` picks one list, or there is just one,
    or none at all if a constant index was out of range.
    """

    root: Variable | Memory | Scalars
    type: Type
    layout: Layout
    offset: int = 0
    unit: int = 0
    steps: tuple[Step, ...] = ()
    indices: tuple[Value, ...] = ()
    choices: list[list[int]] | None = None
    selector: Value | None = None

    def words(self) -> list[list[int]]:
        if self.choices is not None:
            return self.choices
        return [[self.offset + at // WORD for at in self.layout.offsets()]]

    def access(self, word: int) -> Access:
        assert isinstance(self.root, Memory)
        return Access(self.root, word, self.steps, self.unit)


class Places:
    """Each variable's home, in registers or a memory, and reads and writes of its parts."""

    def __init__(self, builder: Builder, indexed: set[Variable]) -> None:
        self.builder = builder
        self.registers = Registers()
        self._indexed = indexed
        self._homes: dict[Variable, Place] = {}
        self._tables: dict[Constant, Place] = {}
        self._bytes = dict.fromkeys(_BUDGETS, 0)
        self._copied = 0

    # Finding places.

    def variable(self, variable: Variable) -> Place:
        """Outputs, and inputs that are indexed, are worked on as private copies."""
        if variable not in self._homes:
            storage, indexed = variable.storage, variable in self._indexed
            if storage is Storage.CONSTANT:
                assert variable.value
                place = self.table(variable.value, variable.name)
            elif (storage is Storage.INPUT and not indexed) or storage in (
                Storage.UNIFORM,
                Storage.BUFFER,
            ):
                place = self.interface(variable)
            elif storage is Storage.SHARED:
                place = self._allocate(variable, storage)
            elif indexed or variable.type.size > MAX_SPLIT:
                place = self._allocate(variable, Storage.TEMPORARY)
            else:
                place = Place(variable, variable.type, lay_out(variable.type))
            self._homes[variable] = place
        return self._homes[variable]

    def interface(self, variable: Variable) -> Place:
        """The memory through which the host or the other stage sees a variable."""
        storage, type = variable.storage, variable.type
        readonly = storage in (Storage.INPUT, Storage.UNIFORM)
        memory = Memory(variable.interface_name, storage, type.size or None, readonly)
        memory.variable = variable
        if variable.block and storage in (Storage.UNIFORM, Storage.BUFFER):
            is_aliased = memory.name in self.builder.context.aliased
            memory.readonly |= variable.is_qualified("readonly") and not is_aliased
            memory.size, memory.units = None, _blocks_in(type)
            memory.name = variable.name if variable.name.startswith("__") else memory.name
            return Place(memory, type, lay_out_block(variable.block, variable.qualifiers))
        return Place(memory, type, lay_out(type))

    def table(self, constant: Constant, name: str = "") -> Place:
        if constant not in self._tables:
            memory = Memory(name or "table", Storage.CONSTANT, len(constant.bits), readonly=True)
            memory.data = constant.bits
            memory.variable = Variable(memory.name, constant.type, Storage.CONSTANT, value=constant)
            self._tables[constant] = Place(memory, constant.type, lay_out(constant.type))
        return self._tables[constant]

    def _allocate(self, variable: Variable, storage: Storage) -> Place:
        self._bytes[storage] += variable.type.size * WORD
        if self._bytes[storage] > _BUDGETS[storage]:
            what = "shared variables per work group"
            what = what if storage is Storage.SHARED else "private variables per invocation"
            subject = f"'{variable.name}'" if variable.name else f"this {variable.type}"
            message = f"exceeds the limit of {_BUDGETS[storage] >> 20} MB of {what}"
            raise CompileError.at(variable.location, f"{subject} {message}")
        memory = Memory(variable.name or "temporary", storage, variable.type.size)
        memory.variable = variable
        return Place(memory, variable.type, lay_out(variable.type))

    def member(self, place: Place, member: int) -> Place:
        place = self._settle(place)
        start, layout = place.layout.members[member]
        return place._replace(type=layout.type, layout=layout, offset=place.offset + start // WORD)

    def swizzle(self, place: Place, type: Type, components: tuple[int, ...]) -> Place:
        choices = [[words[i] for i in components] for words in place.words()]
        return place._replace(type=type, choices=choices)

    def element(self, place: Place, index: Value) -> Place:
        place = self._settle(place) if place.selector else place
        root, type, layout = place.root, place.type, place.layout
        assert isinstance(type, Array | Numeric)
        inner = place._replace(type=type.element)
        if isinstance(root, Memory) and layout.type is innermost(type) and isinstance(type, Array):
            blocks = UNBOUNDED if root.is_unit_table else type.length or UNSIZED_BLOCKS
            return self._step(inner, index, Step(blocks, 0, _blocks_in(type.element)))
        if place.choices is None and (index.bits is not None or _is_addressable(place)):
            assert layout.element
            words = layout.stride // WORD
            step = Step(type.length or UNBOUNDED // max(words, 1), words)
            return self._step(inner._replace(layout=layout.element), index, step)
        size = type.element.size
        parts = [w[i : i + size] for w in place.words() for i in range(0, len(w), size)]
        if index.bits is not None:
            return inner._replace(choices=parts[index.bits : index.bits + 1])
        return inner._replace(choices=parts, selector=index)

    def _step(self, place: Place, index: Value, step: Step) -> Place:
        if index.bits is not None and index.bits < step.length:
            offset, unit = index.bits * step.words, index.bits * step.units
            return place._replace(offset=place.offset + offset, unit=place.unit + unit)
        if isinstance(place.root, Memory) and place.root.storage is not Storage.INPUT:
            return place._replace(steps=(*place.steps, step), indices=(*place.indices, index))
        return place._replace(choices=[])

    def _settle(self, place: Place) -> Place:
        """A place that can be narrowed further. One with choices is read, or leads nowhere."""
        if place.choices is None:
            return place
        return Place(self.read(place), place.type, lay_out(place.type))

    # Using them.

    def read(self, place: Place) -> Scalars:
        emit, result = self.builder.emit, None
        self._charge(place)
        for position, words in enumerate(place.words()):
            scalars = self._get(place, words)
            if place.selector:
                chosen = emit("ieq", place.selector, position)
                pairs = zip(scalars, result or zeros(self.builder, place.type), strict=True)
                scalars = [emit("bcsel", chosen, new, old) for new, old in pairs]
            result = scalars
        return zeros(self.builder, place.type) if result is None else result

    def write(self, place: Place, scalars: Scalars) -> None:
        emit = self.builder.emit
        self._charge(place)
        for position, words in enumerate(place.words()):
            merged = scalars
            if place.selector:
                chosen = emit("ieq", place.selector, position)
                pairs = zip(scalars, self._get(place, words), strict=True)
                merged = [emit("bcsel", chosen, new, old) for new, old in pairs]
            self._put(place, words, merged)

    def declare(self, variable: Variable, scalars: Scalars | None) -> None:
        place = self.variable(variable)
        if place.root is variable:
            initial = zeros(self.builder, variable.type) if scalars is None else scalars
            self.registers.set(variable, initial)
        elif scalars is None:
            self.builder.make(OPS["clear"], VOID, (), place.access(0))
        else:
            self.write(place, scalars)

    def atomic(self, op: Op, place: Place, operands: Scalars) -> Value:
        if place.selector:  # A swizzled vector, indexed: find the word by arithmetic.
            word = self.builder.constant(UNBOUNDED)
            for position, (choice,) in enumerate(place.words()):
                chosen = self.builder.emit("ieq", place.selector, position)
                word = self.builder.emit("bcsel", chosen, choice, word)
            place = self._step(place._replace(choices=[[0]], offset=0), word, Step(UNBOUNDED, 1))
        for (word_offset,) in place.words():
            access = place.access(word_offset)
            return self.builder.make(op, operands[0].type, [*place.indices, *operands], access)
        return self.builder.code.constant(operands[0].type, 0)

    def array_length(self, place: Place) -> Value:
        stride = self.builder.constant(place.layout.stride // WORD)
        operands = [*place.indices, stride]
        return self.builder.make(OPS["array_length"], I32, operands, place.access(place.offset))

    def _charge(self, place: Place) -> None:
        """Count the copies that the call graph does not show, such as those of arguments."""
        self._copied += place.type.size * (place.type.size > MAX_SPLIT)
        if self._copied > limits.INSTRUCTIONS:
            message = f"copying a {place.type} exceeds the limit of {limits.INSTRUCTIONS:,}"
            raise CompileError.at(self.builder.location, f"{message} instructions")

    def _get(self, place: Place, words: list[int]) -> Scalars:
        root = place.root
        if isinstance(root, Memory):
            kinds = [KINDS[base] for base in place.type.bases]
            pairs = zip(kinds, words, strict=True)
            return [self.builder.make(LOAD, k, place.indices, place.access(w)) for k, w in pairs]
        scalars = self.registers.values[root] if isinstance(root, Variable) else root
        return [scalars[word] for word in words]

    def _put(self, place: Place, words: list[int], scalars: Scalars) -> None:
        root = place.root
        if isinstance(root, Memory):
            for word, value in zip(words, scalars, strict=True):
                self.builder.make(STORE, VOID, [*place.indices, value], place.access(word))
        elif isinstance(root, Variable):
            updated = self.registers.values[root][:]
            for word, value in zip(words, scalars, strict=True):
                updated[word] = value
            self.registers.set(root, updated)


def _blocks_in(type: Type) -> int:
    return prod([length or UNSIZED_BLOCKS for length in lengths(type)])


def _is_addressable(place: Place) -> bool:
    """A vector's component is chosen by selects, except where other invocations may write."""
    if not isinstance(place.root, Memory):
        return False
    is_vector = isinstance(place.type, Numeric) and place.type.is_vector
    return not is_vector or place.root.storage in (Storage.BUFFER, Storage.SHARED)
