"""Specialise a shader on one kind of launch.

    %1 = load gl_FragCoord+0      =>      %1 = fadd (i2f (tile's x + lane's x)), 0.5

Built-in inputs become arithmetic on the batch and the lane, so neither engine knows about them.
Lanes past the end of the work start as helper invocations, which compute but have no effect.
The handles of samplers and images become constants, so that the texture code folds.
The address in a buffer reference becomes a unit and an index.
"""

from functools import cached_property
from math import prod

from glslc.ir import ops
from glslc.ir.builtin_variables import builtin
from glslc.ir.layout import WORD
from glslc.ir.ops import BOOL, F32, I32, LOAD, STORE, VOID, Kind
from glslc.ir.qualifiers import Storage
from glslc.ir.records import replace
from glslc.ir.ssa.addresses import resolve
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.launch import (
    DISCARDED,
    EXTENT,
    PERIOD,
    PIXEL,
    REGION,
    Launch,
    Shape,
    Strided,
    input_key,
    needs_quads,
    uses_subgroups,
)
from glslc.ir.ssa.memory import Access, Memory, Subscript
from glslc.ir.ssa.nodes import Block, Code, Value
from glslc.ir.ssa.rewrite import Sweep
from glslc.ir.tree.fragment_variables import PixelConvention
from glslc.ir.types import HANDLE_STATES, Base, Opaque, innermost


def bind_launch(code: Code, context: Context) -> bool:
    assert context.launch
    if code.stage and code.stage.reads_primitives:
        from glslc.ir.ssa.passes.bind_primitives import bind_primitives  # Few stages need it.

        bind_primitives(code, context, context.launch)
    _Bind(code, context, context.launch).run()
    return True


def _words(type: Kind) -> int:
    return 2 if type.width == 64 else 1


class _Bind(Sweep):
    def __init__(self, code: Code, context: Context, launch: Launch) -> None:
        super().__init__(code, context)
        self.launch = launch
        self.emit = self.builder.emit
        self.handles: dict[str, dict[int, int]] = {}
        for name, offset, words in launch.handles:
            self.handles.setdefault(name, {}).update(enumerate(words, offset))
        self.memories: dict[str, Memory] = {}
        self.pixel = [self.builder.constant(channel) for channel in (0.0, 0.0, 0.0, 1.0)]
        self.quads, self.subgroups = needs_quads(code), uses_subgroups(code)
        self.discards = any(value.op is ops.DISCARD_IF for value in code.instructions())

    def nodes(self, nodes: Block) -> None:
        if self.builder.block is not self.code.body:
            return super().nodes(nodes)
        self.lane = self.emit("subgroup_invocation")
        self.position = self.locate()
        self.helper = self.emit("is_helper")
        if self.launch.has_region and not self.subgroups:  # A helper would leave its subgroup.
            for axis, coordinate in enumerate(self.position):
                within = self.emit("isub", coordinate, self.region(4 + axis))
                self.emit("discard_if", self.emit("uge", within, self.region(6 + axis)))
        super().nodes(nodes)
        if self.launch.shape is Shape.IMAGE:
            pixel = Memory(PIXEL[1], Storage.OUTPUT, 4)
            for word, channel in enumerate(self.pixel):
                self.store(Access.of_word(pixel, word), channel)
        elif self.discards and self.launch.shape is Shape.ROWS:
            flag = Access(Memory(DISCARDED, Storage.OUTPUT, 1))
            self.builder.make(STORE, VOID, [self.discarded], flag)
        return None

    def locate(self) -> list[Value]:
        """The row, pixel or local index of each lane. Lanes past the end become helpers."""
        emit, launch, lane = self.emit, self.launch, self.lane
        if launch.shape is Shape.GROUPS:
            self.first = emit("imul", emit("batch", 3), launch.lanes)
            position = [emit("iadd", self.first, lane)]
            if (size := prod(self.code.local_size)) % launch.lanes:
                emit("discard_if", emit("uge", position[0], size))
            return position
        offsets, sizes = [lane], (launch.lanes,) if launch.shape is Shape.ROWS else launch.tile
        if launch.is_striped:
            offsets = [lane, self.builder.constant(0)]
        elif launch.shape is Shape.IMAGE:
            offsets = [self.even_bits(lane), self.even_bits(emit("ushr", lane, 1))]
        position = [
            emit("iadd", emit("imul", emit("batch", axis), size), offset)
            for axis, (size, offset) in enumerate(zip(sizes, offsets, strict=True))
        ]
        if launch.has_region:
            position = [emit("iadd", at, self.region(axis)) for axis, at in enumerate(position)]
        for axis, coordinate in enumerate(position):
            emit("discard_if", emit("ige", coordinate, self.extent(axis)))
        if "gl_HelperInvocation" in launch.per_lane:
            flag = self.memory(Storage.INPUT, "gl_HelperInvocation", 1)
            emit("discard_if", self.per_lane(flag, 0, BOOL, position))
        return position

    def even_bits(self, value: Value) -> Value:
        """Bits 0, 2 and 4 packed together, which takes one coordinate out of a Z-order index."""
        emit = self.emit
        bits = [emit("iand", emit("ushr", value, n), 1 << n) for n in range(3)]
        return emit("ior", emit("ior", bits[0], bits[1]), bits[2])

    def memory(self, storage: Storage, name: str, size: int | None) -> Memory:
        return self.memories.setdefault(name, Memory(name, storage, size, readonly=True))

    def region(self, word: int) -> Value:
        """A word of: the window's corner, the whole size, the region's corner, and its size."""
        return self.builder.make(LOAD, I32, (), Access.of_word(self.memory(*REGION, 8), word))

    def extent(self, axis: int) -> Value:
        if self.launch.has_region:
            return self.region(2 + axis)
        return self.builder.make(LOAD, I32, (), Access.of_word(self.memory(*EXTENT, 3), axis))

    @cached_property
    def discarded(self) -> Value:
        return self.emit("is_helper")

    def instruction(self, value: Value) -> None:
        storage, new = value.memory and value.memory.storage, None
        if value.op is ops.FENCE:  # It has restrained the optimiser, and the engines need none.
            return None
        if storage is Storage.INPUT:
            new = self.input(value.access.memory, value.access.word, value.type)
        elif storage is Storage.UNIFORM:
            new = self.handle(value.access)
        elif storage is Storage.BUFFER and value.access.memory.is_referenced:
            return self.dereference(value)
        elif storage is Storage.OUTPUT:
            self.output(value.access, value.operands[0])
            return value.set_operands(())
        return self.replace(value, new or self.builder.keep(value))

    def dereference(self, value: Value) -> None:
        memory = value.access.memory
        memory = self.memories.setdefault(
            f"*{memory.name}", replace(memory, units=self.launch.referenced)
        )
        access = value.access._replace(memory=memory)
        value.payload, operands = resolve(self.builder, value.op, access, value.operands)
        value.set_operands(operands)
        self.builder.block.append(value)

    def output(self, access: Access, value: Value) -> None:
        (name, first), variable = self.launch.colour, access.memory.variable
        if self.launch.shape is not Shape.IMAGE:
            self.store(access, value)
        elif variable and access.memory.name == name:
            colour = innermost(variable.type)
            if 0 <= access.word - first < colour.size:
                self.pixel[access.word - first] = self.as_float(value, colour.bases[0])

    def as_float(self, value: Value, base: Base) -> Value:
        """An image has 32-bit floats, whatever the type of the output that it shows."""
        if value.type is F32:
            return value
        return self.emit(
            "f2f" if base.is_float else "i2f" if base.is_signed else "u2f", value, to=F32
        )

    def store(self, access: Access, value: Value) -> None:
        """Store a word of an output. A discarded invocation stores zero."""
        if self.discards:
            value = self.emit("bcsel", self.discarded, self.code.constant(value.type, 0), value)
        self.builder.make(STORE, VOID, [value], access)

    def handle(self, access: Access) -> Value | None:
        """A handle's word as a constant, if every element that the access may reach agrees."""
        words, variable = self.handles.get(access.memory.name, {}), access.memory.variable
        if not access.subscripts:
            return self.builder.constant(words[access.word]) if access.word in words else None
        if variable and isinstance(innermost(variable.type), Opaque):
            states = {word for at, word in words.items() if at % 4 == access.word % 4}
            if access.word % 4 in HANDLE_STATES and len(states) == 1:
                return self.builder.constant(states.pop())
        return None

    def input(self, memory: Memory, word: int, type: Kind) -> Value | None:
        """The value that replaces the load of an input's word, or None to keep the load."""
        name, launch = memory.name, self.launch
        if name == "gl_HelperInvocation":
            return self.helper
        if name in launch.common:
            return self.load(type, Access.of_word(self.given(name, memory.size), word))
        if layout := next((each for each in launch.strided if each.name == name), None):
            return self.strided(layout, word, type)
        if name not in launch.per_lane:
            computed = self.computed(memory, word, type)
            return computed or self.default(memory, word, type)
        if launch.shape is Shape.ROWS and not launch.ragged:
            return None
        return self.per_lane(memory, word, type, self.position)

    def per_lane(self, memory: Memory, word: int, type: Kind, position: list[Value]) -> Value:
        """A word of the lane's row or pixel of an input.

        A lane that only fills up a quad takes the input of a real neighbour. Any other value might
        be one that the shader was never meant for, and keep it in a loop for ever.
        """
        emit, size = self.emit, memory.size or 1
        if self.launch.shape is Shape.IMAGE:
            x, y = [self.within(at, axis) if self.quads else at for axis, at in enumerate(position)]
            row = emit("iadd", emit("imul", y, self.extent(0)), x)
        elif self.launch.ragged:
            exists, below = emit("ult", position[0], self.extent(0)), emit("iand", position[0], ~2)
            row = self.within(emit("bcsel", exists, position[0], below), 0)
        else:
            return self.load(type, Access.of_word(memory, word))
        access = Access(
            self.given(memory.name, None), word * WORD, (Subscript.of(None, size * WORD),)
        )
        return self.load(type, access, row)

    def strided(self, layout: Strided, word: int, type: Kind) -> Value:
        """A word of an input that is read in place, and may be interleaved, short or repeated."""
        if word >= layout.words:
            return self.code.constant(type, ops.to_bits(word // _words(type) == 3, type))
        vertex, instance = self.position[0], self.builder.constant(0)
        if self.launch.instanced:
            period = self.load(I32, Access(self.memory(*PERIOD, 1)))
            instance = self.emit("udiv", vertex, period)
            vertex = self.emit("isub", vertex, self.emit("imul", instance, period))
        steps = [(instance, layout.instance_stride), (vertex, layout.vertex_stride)]
        subscripts = tuple([Subscript.of(None, stride) for _, stride in steps if stride])
        access = Access(self.given(layout.name, None), word * WORD, subscripts)
        return self.load(type, access, *[index for index, stride in steps if stride])

    def load(self, type: Kind, access: Access, *indices: Value) -> Value:
        return self.builder.make(LOAD, type, indices, access._replace(size=_words(type) * WORD))

    def within(self, coordinate: Value, axis: int) -> Value:
        return self.emit("umin", coordinate, self.emit("isub", self.extent(axis), 1))

    def given(self, name: str, size: int | None) -> Memory:
        """The memory that holds the host's values for an input."""
        return self.memory(*input_key(name), size)

    def default(self, memory: Memory, word: int, type: Kind) -> Value:
        """A word of an input that nothing provides: its own default, zero, or (0, 0, 0, 1)."""
        row = builtin(memory.name)
        if word < len(row.default):
            return self.builder.constant(row.default[word])
        is_vec4 = memory.size == 4 * _words(type) or row.texture_coordinates
        if type.is_float and is_vec4 and word // _words(type) % 4 == 3:
            return self.code.constant(type, ops.to_bits(1.0, type))
        return self.code.constant(type, 0)

    def computed(self, memory: Memory, word: int, type: Kind) -> Value | None:
        """A word of an input that follows from where the invocation runs, if it is one."""
        name, shape, row = memory.name, self.launch.shape, builtin(memory.name)
        if row.mask and type is Kind.I64:
            halves = [self.subgroup_mask(row.mask, half) for half in (0, 1)]
            low, high = [self.builder.operate(ops.OPS["u2u"], [half], type) for half in halves]
            return self.emit("ior", low, self.emit("ishl", high, 32))
        if row.mask:
            return self.subgroup_mask(row.mask, word)
        if name == "gl_SubgroupSize":
            return self.builder.constant(self.launch.lanes)
        if name == "gl_SubgroupInvocationID":
            return self.lane
        if shape is Shape.GROUPS:
            return self.group_input(name, word)
        if shape is Shape.ROWS:
            return self.position[0] if row.numbers_vertices else None
        if name == "gl_FragCoord" and word < 2:
            convention, pixel = PixelConvention.of(memory.variable), self.position[word]
            if word == 1 and convention.from_top:
                pixel = self.emit("iadd", self.emit("inot", pixel), self.extent(1))
            corner = self.emit("i2f", pixel)
            return self.emit("fadd", corner, convention.centre) if convention.centre else corner
        axis = word % 4 if row.texture_coordinates else word // _words(type)
        if type.is_float and axis < 2 and (row.texture_coordinates or not memory.is_builtin):
            # As if a rectangle with texture coordinates from 0 to 1 covered the image.
            centre = self.emit("fadd", self.emit("i2f", self.position[axis]), 0.5)
            coordinate = self.emit("fdiv", centre, self.emit("i2f", self.extent(axis)))
            return coordinate if type is F32 else self.emit("f2f", coordinate, to=type)
        return None

    def group_input(self, name: str, axis: int) -> Value | None:
        emit = self.emit
        match name:
            case "gl_NumWorkGroups":
                return self.extent(axis)
            case "gl_WorkGroupID":
                return emit("batch", axis)
            case "gl_LocalInvocationIndex":
                return self.position[0]
            case "gl_LocalInvocationID":
                return self.local_id(axis)
            case "gl_GlobalInvocationID":
                corner = emit("imul", emit("batch", axis), self.code.local_size[axis])
                return emit("iadd", corner, self.local_id(axis))
            case "gl_SubgroupID":
                return emit("batch", 3)
            case "gl_NumSubgroups":
                return self.builder.constant(self.launch.batches(self.code))
        return None

    def local_id(self, axis: int) -> Value:
        """A component of `gl_LocalInvocationID`, kept uniform if a whole batch shares it."""
        emit, lanes = self.emit, self.launch.lanes
        size, below = self.code.local_size[axis], prod(self.code.local_size[:axis])
        if size == 1:
            return self.builder.constant(0)
        if axis == 0 and size % lanes == 0:
            return emit("iadd", emit("umod", self.first, size), self.lane)
        index = self.first if below % lanes == 0 else self.position[0]
        return emit("umod", emit("udiv", index, below), size)

    def subgroup_mask(self, comparison: str, word: int) -> Value:
        """A word of the mask of the lanes whose numbers compare in this way with our own."""
        emit, lane = self.emit, self.lane

        def below(limit: Value | int) -> Value:
            count = emit("imax", emit("isub", limit, 32 * word), 0)
            return emit("bcsel", emit("ige", count, 32), -1, emit("inot", emit("ishl", -1, count)))

        after, end = emit("iadd", lane, 1), self.launch.lanes
        spans: dict[str, tuple[Value | int, Value | int]] = {
            "Lt": (0, lane), "Le": (0, after), "Eq": (lane, after),
            "Ge": (lane, end), "Gt": (after, end),
        }  # fmt: skip
        start, stop = spans[comparison]
        return emit("ixor", below(start), below(stop))
