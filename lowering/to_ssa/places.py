"""Where variables live, and how a part of one is read and written.

Arrays and structures are split here: a variable becomes scalar values, unless the host provides
it, or it is large, or something indexes it by a variable. Then it is a memory.
"""

from math import prod

from glslc.ir import limits
from glslc.ir.errors import CompileError
from glslc.ir.layout import WORD, Layout, as_words, lay_out, lay_out_block, round_up, word_count
from glslc.ir.ops import I32, KINDS, LOAD, OPS, STORE, VOID, Op
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.builder import Builder
from glslc.ir.ssa.memory import ADDRESS, UNBOUNDED, Access, Memory, Subscript
from glslc.ir.ssa.nodes import Value
from glslc.ir.tree.nodes import Constant, Variable
from glslc.ir.tuples import NamedTuple
from glslc.ir.types import (
    Array,
    Member,
    Numeric,
    Struct,
    Type,
    innermost,
    is_open,
    lengths,
    scalar_paths,
)
from glslc.lowering.to_ssa.registers import Registers, Scalars, zeros

MAX_SPLIT = 128  # Scalars. Past this, each write and each merge would copy too long a list.
UNSIZED_BLOCKS = 64  # How many buffers can be bound to `buffer B {...} b[]`.
_FROM_HOST = (Storage.UNIFORM, Storage.BUFFER, Storage.SPECIALISED)
_BUDGETS = {Storage.TEMPORARY: limits.PRIVATE_BYTES, Storage.SHARED: limits.SHARED_BYTES}


class Place(NamedTuple):
    """A part of a split variable, of a memory, or of a plain value.

    Without `choices`, it is the whole value that `layout` describes. A swizzle, or an index that
    cannot become an address, narrows it to lists of that value's scalars: one list if the part is
    known, none if a constant index is out of range, or several for `selector` to pick at run time.
    """

    root: Variable | Memory | Scalars
    type: Type
    layout: Layout
    first: int = 0  # Outside a memory: where its scalars begin among those of the root.
    start: Access | None = None  # In a memory: where it begins.
    indices: tuple[Value, ...] = ()  # One for each subscript of `start`.
    choices: list[list[int]] | None = None
    selector: Value | None = None

    @classmethod
    def whole(cls, memory: Memory, type: Type, layout: Layout | None = None) -> "Place":
        return cls(memory, type, layout or lay_out(type), start=Access(memory))

    def alternatives(self) -> list[list[int]]:
        """The lists of scalars that it may denote, numbered within the value of `layout`."""
        return [list(range(self.type.size))] if self.choices is None else self.choices

    def accesses(self, scalars: list[int]) -> list[Access]:
        assert self.start
        memory, offset, subscripts, unit, path, _ = self.start
        offsets, paths = self.layout.offsets(), scalar_paths(self.layout.type)
        sizes = self.layout.scalar_sizes()
        return [
            Access(memory, offset + offsets[n], subscripts, unit, path + paths[n], sizes[n])
            for n in scalars
        ]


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
        self._shared_blocks = Memory("shared", Storage.SHARED, 0)

    # Finding places.

    def variable(self, variable: Variable) -> Place:
        """Where a variable lives. Outputs, and inputs that are indexed, get private copies."""
        if variable not in self._homes:
            storage, indexed = variable.storage, variable in self._indexed
            if storage is Storage.CONSTANT:
                assert variable.value
                place = self.table(variable.value, variable.name)
            elif (
                (storage is Storage.INPUT and not indexed)
                or storage in _FROM_HOST
                or variable.is_in_patch_memory
            ):
                place = self.interface(variable)
            elif storage is Storage.SHARED and variable.block:
                place = self._overlay(variable)
            elif storage is Storage.SHARED:
                place = self._allocate(variable, storage)
            elif indexed or variable.type.size > MAX_SPLIT or is_open(variable.type):
                place = self._allocate(variable, Storage.TEMPORARY)
            else:
                place = Place(variable, variable.type, lay_out(variable.type))
            self._homes[variable] = place
        return self._homes[variable]

    def interface(self, variable: Variable) -> Place:
        """The memory through which the host or the other stage sees a variable."""
        storage, type = variable.storage, variable.type
        readonly = storage in (Storage.INPUT, Storage.UNIFORM, Storage.SPECIALISED)
        memory = Memory(variable.interface_name, storage, _words_in(type), readonly)
        memory.variable = variable
        if variable.block and storage in (Storage.UNIFORM, Storage.BUFFER):
            is_aliased = memory.name in self.builder.context.aliased
            memory.readonly |= variable.is_qualified("readonly") and not is_aliased
            memory.size, memory.units = None, _blocks_in(type)
            memory.name = variable.name if variable.name.startswith("__") else memory.name
            memory.is_aliased = is_aliased or variable.is_referent or memory.is_unit_table
            memory.is_volatile = variable.is_volatile
            if variable.is_referent:  # Never `readonly`, since any other reference may alias it.
                memory.is_referenced, memory.readonly, memory.units = True, False, 1
            return Place.whole(memory, type, lay_out_block(variable.block, variable.qualifiers))
        return Place.whole(memory, type)

    def table(self, constant: Constant, name: str = "") -> Place:
        if constant not in self._tables:
            data = as_words(constant.type, constant.bits)
            memory = Memory(name or "table", Storage.CONSTANT, len(data), readonly=True, data=data)
            memory.variable = Variable(memory.name, constant.type, Storage.CONSTANT, value=constant)
            self._tables[constant] = Place.whole(memory, constant.type)
        return self._tables[constant]

    def _overlay(self, variable: Variable) -> Place:
        """Add a shared block to the one memory that they all begin at.

        That memory's variable is like a union in C. It has no name, and a member for each block.
        """
        assert variable.block
        memory, layout = self._shared_blocks, lay_out_block(variable.block, variable.qualifiers)
        earlier = memory.variable.block.members if memory.variable and memory.variable.block else ()
        union = Struct("", (*earlier, Member(variable.name, variable.type)), is_block=True)
        memory.variable = Variable("", union, Storage.SHARED, variable.location)
        growth = max(0, round_up(layout.size, 2 * WORD) // WORD - (memory.size or 0))
        self._reserve(variable, Storage.SHARED, growth)
        memory.size = None if is_open(union) else (memory.size or 0) + growth
        memory.is_volatile |= variable.is_volatile
        return Place(memory, variable.type, layout, start=Access(memory, path=(len(earlier),)))

    def _allocate(self, variable: Variable, storage: Storage) -> Place:
        self._reserve(variable, storage, word_count(variable.type))
        memory = Memory(variable.name or "temporary", storage, _words_in(variable.type))
        memory.variable, memory.is_volatile = variable, variable.is_volatile
        return Place.whole(memory, variable.type)

    def _reserve(self, variable: Variable, storage: Storage, words: int) -> None:
        self._bytes[storage] += words * WORD
        if self._bytes[storage] > _BUDGETS[storage]:
            what = "shared variables per work group"
            what = what if storage is Storage.SHARED else "private variables per invocation"
            subject = f"'{variable.name}'" if variable.name else f"this {variable.type}"
            message = f"exceeds the limit of {_BUDGETS[storage] >> 20} MB of {what}"
            raise CompileError.at(variable.location, f"{subject} {message}")

    def member(self, place: Place, member: int) -> Place:
        place = self._settle(place)
        assert isinstance(place.type, Struct)
        offset, layout = place.layout.members[member]
        first, start = place.first + place.type.starts[member], place.start
        if start:
            start = start._replace(offset=start.offset + offset, path=(*start.path, member))
        return Place(place.root, layout.type, layout, first, start, place.indices)

    def swizzle(self, place: Place, type: Type, components: tuple[int, ...]) -> Place:
        choices = [[scalars[i] for i in components] for scalars in place.alternatives()]
        return place._replace(type=type, choices=choices)

    def element(self, place: Place, index: Value) -> Place:
        place = self._settle(place) if place.selector else place
        root, type, layout = place.root, place.type, place.layout
        assert isinstance(type, Array | Numeric)
        inner = place._replace(type=type.element)
        if isinstance(root, Memory) and root.is_referenced and place.start == Access(root):
            start = Access(root, subscripts=(ADDRESS,), path=(None,))
            return inner._replace(start=start, indices=(index,))
        if isinstance(root, Memory) and layout.type is innermost(type) and isinstance(type, Array):
            is_unbounded = root.is_unit_table or type.formula
            blocks = UNBOUNDED if is_unbounded else type.length or UNSIZED_BLOCKS
            return self._index(inner, index, Subscript(blocks, 0, _blocks_in(type.element)))
        if place.choices is None and (index.bits is not None or _is_addressable(place)):
            assert layout.element
            has_formula = isinstance(type, Array) and type.formula
            subscript = Subscript.of(None if has_formula else type.length, layout.stride)
            return self._index(inner._replace(layout=layout.element), index, subscript)
        size = type.element.size
        parts = [s[i : i + size] for s in place.alternatives() for i in range(0, len(s), size)]
        if index.bits is not None:
            return inner._replace(choices=parts[index.bits : index.bits + 1])
        return inner._replace(choices=parts, selector=index)

    def _index(self, element: Place, index: Value, subscript: Subscript) -> Place:
        """Move a place from element 0 to element `index`."""
        start, known = element.start, index.bits
        if known is not None and known >= subscript.length:
            known = None
        if known is None and (not start or _has_constant_offsets(start.memory)):
            return element._replace(choices=[])
        if not start:
            return element._replace(first=element.first + (known or 0) * element.type.size)
        start = start._replace(subscripts=(*start.subscripts, subscript), path=(*start.path, None))
        if known is None:
            return element._replace(start=start, indices=(*element.indices, index))
        return element._replace(start=start.at(len(element.indices), known))

    def _settle(self, place: Place) -> Place:
        """A place that can be narrowed further: one with choices is replaced by its value."""
        if place.choices is None:
            return place
        return Place(self.read(place), place.type, lay_out(place.type))

    # Using them.

    def read(self, place: Place) -> Scalars:
        emit, result = self.builder.emit, None
        self._charge(place)
        for position, numbers in enumerate(place.alternatives()):
            scalars = self._get(place, numbers)
            if place.selector:
                chosen = emit("ieq", place.selector, position)
                pairs = zip(scalars, result or zeros(self.builder, place.type), strict=True)
                scalars = [emit("bcsel", chosen, new, old) for new, old in pairs]
            result = scalars
        return zeros(self.builder, place.type) if result is None else result

    def write(self, place: Place, scalars: Scalars) -> None:
        emit = self.builder.emit
        self._charge(place)
        for position, numbers in enumerate(place.alternatives()):
            merged = scalars
            if place.selector:
                chosen = emit("ieq", place.selector, position)
                pairs = zip(scalars, self._get(place, numbers), strict=True)
                merged = [emit("bcsel", chosen, new, old) for new, old in pairs]
            self._put(place, numbers, merged)

    def declare(self, variable: Variable, scalars: Scalars | None) -> None:
        place = self.variable(variable)
        if place.root is variable:
            initial = zeros(self.builder, variable.type) if scalars is None else scalars
            self.registers.set(variable, initial)
        elif scalars is None:
            self.builder.make(OPS["clear"], VOID, (), place.start)
        else:
            self.write(place, scalars)

    def atomic(self, op: Op, place: Place, operands: Scalars) -> Value:
        builder = self.builder
        if place.selector:  # A swizzled vector, indexed: work out which component that is.
            component = builder.constant(UNBOUNDED)
            for position, (choice,) in enumerate(place.alternatives()):
                chosen = builder.emit("ieq", place.selector, position)
                component = builder.emit("bcsel", chosen, choice, component)
            vector = place._replace(type=place.layout.type, choices=None, selector=None)
            place = self.element(vector, component)
        for numbers in place.alternatives():
            (access,) = place.accesses(numbers)
            return builder.make(op, operands[0].type, [*place.indices, *operands], access)
        return builder.code.constant(operands[0].type, 0)

    def array_length(self, place: Place) -> Value:
        """The buffer is measured in words, or in bytes if the elements do not lie on words."""
        assert place.start
        stride = place.layout.stride
        start = place.start._replace(size=1 if (stride | place.start.offset) % WORD else WORD)
        operands = [*place.indices, self.builder.constant(stride // start.size)]
        return self.builder.make(OPS["array_length"], I32, operands, start)

    def _charge(self, place: Place) -> None:
        """Count the copies that the call graph does not show, such as those of arguments."""
        self._copied += place.type.size * (place.type.size > MAX_SPLIT)
        if self._copied > limits.INSTRUCTIONS:
            message = f"copying a {place.type} exceeds the limit of {limits.INSTRUCTIONS:,}"
            raise CompileError.at(self.builder.location, f"{message} instructions")

    def _get(self, place: Place, numbers: list[int]) -> Scalars:
        root = place.root
        if isinstance(root, Memory):
            pairs = zip(place.type.bases, place.accesses(numbers), strict=True)
            return [self.builder.make(LOAD, KINDS[base], place.indices, at) for base, at in pairs]
        scalars = self.registers.values[root] if isinstance(root, Variable) else root
        return [scalars[place.first + n] for n in numbers]

    def _put(self, place: Place, numbers: list[int], scalars: Scalars) -> None:
        root = place.root
        if isinstance(root, Memory):
            for access, value in zip(place.accesses(numbers), scalars, strict=True):
                self.builder.make(STORE, VOID, [*place.indices, value], access)
        elif isinstance(root, Variable):
            updated = self.registers.values[root][:]
            for n, value in zip(numbers, scalars, strict=True):
                updated[place.first + n] = value
            self.registers.set(root, updated)


def _words_in(type: Type) -> int | None:
    return None if is_open(type) else word_count(type) or None


def _blocks_in(type: Type) -> int:
    return prod([length or UNSIZED_BLOCKS for length in lengths(type)])


def _has_constant_offsets(memory: Memory) -> bool:
    return memory.storage is Storage.INPUT and not (memory.variable and memory.variable.per_vertex)


def _is_addressable(place: Place) -> bool:
    """Whether an index becomes an address. A vector's does only where invocations may race."""
    if not isinstance(place.root, Memory):
        return False
    is_vector = isinstance(place.type, Numeric) and place.type.is_vector
    return not is_vector or place.root.storage in (Storage.BUFFER, Storage.SHARED, Storage.OUTPUT)
