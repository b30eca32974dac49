"""The first half of `bind-launch`, for the stages that read whole primitives.

    %2 = load in normal[%1]        =>      %2 = load uniform "in normal"[%1][primitive]
    store out color, %3                    store buffer "out color"[emitted][row], %3
    emit_vertex 0                          emitted = iadd emitted, 1

Inputs are loaded by address, from arrays with a row for each primitive, which many invocations may
share. In a draw they have a row for each vertex instead, and the kernel looks up which to take.
Outputs that are not simply one to an invocation are stored by address. What is left is an
ordinary launch of rows, or of one workgroup for each patch, so neither engine knows these stages.
"""

from functools import cached_property

from glslc.ir import ops
from glslc.ir.builtin_variables import builtin
from glslc.ir.layout import WORD
from glslc.ir.ops import I32
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.launch import CORNERS, EMITTED, OWNER, STREAM, Key, Launch, input_key, output_key
from glslc.ir.ssa.memory import Access, Memory, Subscript
from glslc.ir.ssa.nodes import Block, Break, Code, If, Loop, Node, Value, walk
from glslc.ir.ssa.rewrite import Sweep
from glslc.ir.stage import Stage


def bind_primitives(code: Code, context: Context, launch: Launch) -> None:
    kind = _BindGeometry if code.stage is Stage.GEOMETRY else _BindPrimitives
    kind(code, context, launch).run()


class _BindPrimitives(Sweep):
    def __init__(self, code: Code, context: Context, launch: Launch) -> None:
        super().__init__(code, context)
        self.launch, self.is_control = launch, code.stage is Stage.TESS_CONTROL
        self.memories: dict[Key, Memory] = {}

    def nodes(self, nodes: Block) -> None:
        if self.builder.block is self.code.body:
            self.row = self.builtin("gl_WorkGroupID" if self.is_control else "gl_Row")
            self.owner = self.builtin(OWNER) if OWNER in self.launch.per_lane else self.row
        super().nodes(nodes)

    def builtin(self, name: str) -> Value:
        """The first word of an input that the second half of the pass provides."""
        memory = Memory(name, Storage.INPUT, 1, readonly=True)
        return self.builder.load(
            Access(self.memories.setdefault((memory.storage, name), memory)), I32
        )

    def instruction(self, value: Value) -> None:
        memory, launch = value.memory, self.launch
        if (
            memory
            and memory.storage is Storage.OUTPUT
            and self.code.stage is not Stage.TESS_EVALUATION
        ):
            self.output(value)
        elif not memory or memory.storage is not Storage.INPUT:
            super().instruction(value)
        elif self.is_control and memory.name == "gl_InvocationID":
            self.replace(value, self.builtin("gl_LocalInvocationIndex"))
        elif (
            memory.name in launch.per_lane | launch.common
            and not builtin(memory.name).per_invocation
        ):
            self.replace(value, self.input(value))
        else:
            super().instruction(value)

    def input(self, load: Value) -> Value:
        """A patch may have fewer vertices than its arrays have room for. The rest read as zero."""
        access, indices = load.access, load.operands
        memory, subscripts = access.memory, access.subscripts
        words = memory.size or 0
        if memory.variable and memory.variable.per_vertex:
            words = self.launch.vertices * memory.variable.vertex_words
            if access.word >= words:
                return self.code.constant(load.type, 0)
            if CORNERS in self.launch.per_lane:
                return self.input_of_vertex(load, memory.variable.vertex_words)
            if access.path[0] is None:
                subscripts = (subscripts[0]._replace(length=self.launch.vertices), *subscripts[1:])
        if memory.name in self.launch.per_lane:
            subscripts, indices = (
                (*subscripts, Subscript.of(None, words * WORD)),
                [*indices, self.owner],
            )
        moved = Access(self.given(memory.name), access.offset, subscripts, size=access.size)
        return self.builder.load(moved, load.type, *indices)

    def input_of_vertex(self, load: Value, words: int) -> Value:
        """A load from the row that `CORNERS` names. A corner that does not exist has no row."""
        access, indices, count = load.access, load.operands, self.launch.vertices
        corner, offset = divmod(access.offset, words * WORD)
        subscripts, by_owner = access.subscripts, Subscript.of(None, count * WORD)
        corners = Access(self.given(CORNERS), corner * WORD, (by_owner,))
        if access.path[0] is None:
            (index, *indices), subscripts = indices, subscripts[1:]
            corners = corners._replace(subscripts=(Subscript(count, WORD), by_owner))
            row = self.builder.load(corners, I32, index, self.owner)
            row = self.builder.emit("bcsel", self.builder.emit("ult", index, count), row, -1)
        else:
            row = self.builder.load(corners, I32, self.owner)
        subscripts = (*subscripts, Subscript.of(None, words * WORD))
        moved = Access(self.given(access.memory.name), offset, subscripts, size=access.size)
        return self.builder.load(moved, load.type, *indices, row)

    def given(self, name: str) -> Memory:
        key = input_key(name)
        return self.memories.setdefault(key, Memory(key[1], key[0], None, readonly=True))

    def output(self, value: Value) -> None:
        """A load or a store of what the invocations of a patch share."""
        access, count = value.access, len(value.access.subscripts)
        row = Subscript.of(None, (access.memory.size or 0) * WORD)
        value.payload = access._replace(
            memory=self.buffer(access.memory), subscripts=(*access.subscripts, row)
        )
        value.set_operands([*value.operands[:count], self.row, *value.operands[count:]])
        self.builder.block.append(value)

    def buffer(self, output: Memory) -> Memory:
        key = output_key(output.name)
        new = Memory(key[1], key[0], None, variable=output.variable, is_aliased=False)
        return self.memories.setdefault(key, new)


class _BindGeometry(_BindPrimitives):
    """Also counts vertices. The counts are values, so they are constants in straight code."""

    @cached_property
    def counts(self) -> list[Value]:
        """How many vertices have been emitted in all, and how many of them to the current strip."""
        return [self.builder.constant(0)] * 2

    @cached_property
    def counts_at(self) -> dict[Break, list[Value]]:
        return {}

    def instruction(self, value: Value) -> None:
        emit = self.builder.emit
        if value.op is ops.EMIT_VERTEX:
            total, in_strip = [emit("iadd", count, 1) for count in self.counts]
            self.store(Access(Memory(EMITTED, Storage.OUTPUT, 1)), in_strip)
            if value.operands[0].bits:
                self.store(Access(Memory(STREAM, Storage.OUTPUT, 1)), value.operands[0])
            self.counts = [total, in_strip]
        elif value.op is ops.END_PRIMITIVE:
            self.counts = [self.counts[0], self.builder.constant(0)]
        else:
            return super().instruction(value)
        return value.set_operands(())

    def output(self, value: Value) -> None:
        self.store(value.access, value.operands[0])
        value.set_operands(())

    def store(self, access: Access, value: Value) -> None:
        """Write to the next vertex. Past the last one, the store is out of range and is dropped."""
        if room := self.launch.max_vertices:
            stride = (access.memory.size or 0) * WORD
            subscripts = Subscript(room, stride), Subscript.of(None, room * stride)
            moved = Access(self.buffer(access.memory), access.offset, subscripts, size=access.size)
            self.builder.store(moved, value, self.counts[0], self.row)

    def node(self, node: Node) -> None:
        if type(node) is Break:
            self.counts_at[node] = self.counts
        super().node(node)

    def branch(self, node: If) -> None:
        before = self.counts
        self.block(node.then)
        then, self.counts = self.counts, before
        self.block(node.otherwise)
        if then != self.counts:
            self.counts = [
                self.builder.phi(I32, pair) for pair in zip(then, self.counts, strict=True)
            ]
            node.phis += self.counts
        self.builder.append(node)

    def loop(self, node: Loop) -> None:
        emitting = ops.EMIT_VERTEX, ops.END_PRIMITIVE
        if not any(type(each) is Value and each.op in emitting for each in walk(node.body)):
            return super().loop(node)
        self.counts = phis = [self.builder.phi(I32, [count]) for count in self.counts]
        self.block(node.body)
        for phi, count in zip(phis, self.counts, strict=True):
            phi.set_operands([phi.operands[0], count])
        leaving = [self.counts_at[each] for each in node.breaks]
        self.counts = [self.builder.phi(I32, [counts[n] for counts in leaving]) for n in (0, 1)]
        node.phis += phis
        node.exits += self.counts
        return self.builder.append(node)
