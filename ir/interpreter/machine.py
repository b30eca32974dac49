"""Control flow by masks.

Every instruction is computed for all lanes, and the mask decides only what phis and effects keep.
A value that all lanes share stays an array of one element. Whole work groups run in lock step, so
a barrier has nothing to do. Tools watch a run by overriding the public methods.
"""

import time
from collections.abc import Iterable
from copy import copy
from math import inf, prod

import numpy as np

from glslc.ir import ops
from glslc.ir.errors import Error, Timeout
from glslc.ir.interpreter import subgroups
from glslc.ir.interpreter.memory import Memories
from glslc.ir.ops import DTYPES, Lanes, to_lanes, to_words
from glslc.ir.qualifiers import Storage
from glslc.ir.recursion import deep_recursion
from glslc.ir.ssa.helpers import loops_skipped_by_helpers
from glslc.ir.ssa.launch import Launch, Shape, Triple, Units, key_of, needs_quads
from glslc.ir.ssa.library import Library
from glslc.ir.ssa.nodes import Block, Break, Code, If, Loop, Value, values_in, walk
from glslc.ir.stage import Stage

WORDS_IN_FLIGHT = 1 << 24  # Bounds the memory of one run of lanes.
MAX_LANES = 1 << 14  # More would only fall out of the cache.


class NotUniform(Error):
    """A value that divergence analysis called uniform differs between active lanes."""

    def __init__(self, value: Value, invocation: int, bits: tuple[int, int]) -> None:
        super().__init__(f"{value.location}: {value.op.name} is marked uniform, but is not")
        self.value = value
        self.invocation = invocation
        self.bits = bits  # In the first active lane of its subgroup, and in that invocation.


def may_wait(code: Code) -> bool:
    """Whether a loop reads what another workgroup may write meanwhile, and so may wait for it."""

    def polls(value: Value) -> bool:
        if value.op is ops.CALL:  # An atomic on an image.
            return value.has_effect and bool(value.users)
        memory = value.memory
        if not memory or memory.storage is not Storage.BUFFER or not value.users:
            return False
        return value.op.is_atomic or (value.op is ops.LOAD and memory.is_coherent)

    if not any(map(polls, code.instructions())):
        return False
    for loop in [node for node in walk(code.body) if type(node) is Loop]:
        inside = set(walk(loop.body)) | set(values_in(loop.body)) | set(loop.phis)
        work = [
            node.condition
            for node in inside
            if type(node) is If and any(each in loop.breaks for each in walk([node]))
        ]
        while work:  # Follow the conditions of its exits back to what they are computed from.
            if (value := work.pop()) in inside:
                if polls(value):
                    return True
                inside.remove(value)
                work += value.operands
                work += [n.condition for n in inside if type(n) is If and value in n.phis]
    return False


class Interpreter:
    """Runs code that `bind-launch` has specialised on `launch`."""

    checks_uniformity = False

    def __init__(self, code: Code, launch: Launch, library: Library) -> None:
        self.code = code
        self.launch = launch
        self.library = library
        self.quads = needs_quads(code)
        self.skipped = loops_skipped_by_helpers(code) if self.quads else set()
        self.batches = launch.batches(code)

    def run(self, units: Units, extent: Triple, threads: int = 1, deadline: float = inf) -> None:
        with deep_recursion():  # Each run keeps its state on a copy, so threads can share this.
            copy(self).run_items(units, extent, deadline)

    def items_in_step(self) -> int:
        """How many items run together."""
        if self.launch.shape is Shape.GROUPS and may_wait(self.code):
            return 1  # In lock step, the awaited workgroup could not get past the waiting one.
        per_item = self.batches * self.launch.lanes
        copies = {Storage.TEMPORARY: per_item, Storage.SHARED: 1}
        words = sum([(m.size or 0) * copies.get(m.storage, 0) for m in self.code.memories()])
        words += (len(values_in(self.code.body)) + 1) * per_item
        return max(1, min(MAX_LANES // per_item, WORDS_IN_FLIGHT // words))

    def run_items(
        self, units: Units, extent: Triple, deadline: float, runs: Iterable[Lanes] | None = None
    ) -> None:
        """Run every item, or only `runs`, each of which has the numbers of some items in order."""
        grid, per_item = self.launch.grid(extent), self.batches * self.launch.lanes
        if runs is None:
            step, count = self.items_in_step(), prod(grid)
            runs = (np.arange(first, min(first + step, count)) for first in range(0, count, step))
        self.deadline = deadline
        for items in runs:
            invocations = (items[:, None] * per_item + np.arange(per_item)).ravel()
            self.start(units, grid, invocations)
            with np.errstate(all="ignore"):
                self.block(self.code.body, np.ones(len(invocations), bool))
            self.finish(units, extent)

    def start(self, units: Units, grid: Triple, invocations: Lanes) -> None:
        """Set up for some whole items. Invocations are numbered through all lanes of the launch."""
        if time.monotonic() > self.deadline:
            raise Timeout("the shader timed out")
        self.invocations = invocations
        batches, self.lane = np.divmod(invocations, self.launch.lanes)
        items, batch = np.divmod(batches, self.batches)
        self.coordinates = [*np.unravel_index(items, grid, order="F"), batch]
        self.memories = Memories(units, invocations, items)
        self.values: dict[Value, Lanes] = {}
        self.results: dict[Value, list[Lanes]] = {}
        self.helper = np.zeros(len(invocations), bool)
        self.needed = ~self.helper

    def finish(self, units: Units, extent: Triple) -> None:
        """Put each lane's outputs in its row or pixel."""
        rows, inside = self.invocations, self.invocations < extent[0]
        if self.launch.shape is Shape.IMAGE:
            x, y = self.pixels()
            rows, inside = y * extent[0] + x, (x < extent[0]) & (y < extent[1])
        for memory, words in self.memories.outputs.items():
            for target in units.get(key_of(memory), ()):
                shape = -1, memory.size or 1
                target.reshape(shape)[rows[inside]] = words.reshape(shape)[inside]

    def pixels(self) -> tuple[Lanes, Lanes]:
        """Each lane's x and y in an image."""
        width, height = self.launch.tile
        up, across = np.divmod(np.argsort(self.launch.pixel_lanes())[self.lane], width)
        return self.coordinates[0] * width + across, self.coordinates[1] * height + up

    def get(self, value: Value) -> Lanes:
        lanes = self.values.get(value)
        if lanes is None:  # A constant, or a phi's operand from an arm that no lane took.
            lanes = self.values[value] = ops.from_bits(value.bits or 0, value.type)
        return lanes

    def define(self, value: Value, lanes: Lanes, mask: Lanes) -> None:
        self.values[value] = lanes
        if self.checks_uniformity and not value.divergent and len(lanes) > 1:
            self.check_uniform(value, lanes, mask)

    def check_uniform(self, value: Value, lanes: Lanes, mask: Lanes) -> None:
        words = to_words(lanes).reshape(-1, self.launch.lanes)
        if (words == words[:, :1]).all():
            return
        words = np.where(self.by_subgroup(lanes == lanes), words, ops.ALL_BITS)  # NaNs are alike.
        active = self.by_subgroup(mask & ~self.helper)
        firsts = active.argmax(axis=1, keepdims=True)
        if (differs := active & (words != np.take_along_axis(words, firsts, axis=1))).any():
            subgroup, lane = divmod(int(differs.argmax()), self.launch.lanes)
            bits = int(words[subgroup, firsts[subgroup, 0]]), int(words[subgroup, lane])
            raise NotUniform(value, int(self.invocations[differs.argmax()]), bits)

    def by_subgroup(self, lanes: Lanes) -> Lanes:
        return np.broadcast_to(lanes, self.helper.shape).reshape(-1, self.launch.lanes)

    # Control flow. Each returns the lanes that get to its end.

    def block(self, block: Block, mask: Lanes) -> Lanes:
        for node in block:
            if type(node) is Value:
                result = self.execute(node, [self.get(x) for x in node.operands], mask)
                if result is not None:
                    self.define(node, result, mask)
            elif type(node) is Break:
                return self.leave(node, mask)
            elif type(node) is Loop:
                mask = self.loop(node, mask)
            elif type(node) is If and not (mask := self.branch(node, mask)).any():
                break
        return mask

    def branch(self, node: If, mask: Lanes) -> Lanes:
        condition = self.get(node.condition)
        then, otherwise = [
            self.block(arm, taken) if taken.any() else taken
            for arm, taken in zip(node.arms, (mask & condition, mask & ~condition), strict=True)
        ]
        mask = then | otherwise
        for phi in node.phis:
            self.define(phi, np.where(condition, *map(self.get, phi.operands)), mask)
        return mask

    def loop(self, node: Loop, mask: Lanes) -> Lanes:
        for phi in node.exits:
            self.values[phi] = np.zeros(1, DTYPES[phi.type])
        inside, edge = mask, 0
        while (inside := self.next_trip(node, inside & self.wanted_in(node))).any():
            incoming = [self.get(phi.operands[edge]) for phi in node.phis]
            for phi, lanes in zip(node.phis, incoming, strict=True):
                self.define(phi, lanes, inside)
            inside, edge = self.block(node.body, inside), 1
        for phi in node.exits:
            self.define(phi, self.values[phi], mask)
        return mask

    def wanted_in(self, loop: Loop) -> Lanes:
        """The lanes whose results can still be seen. The others might never leave the loop."""
        return ~self.helper if loop in self.skipped else self.needed

    def next_trip(self, node: Loop, mask: Lanes) -> Lanes:
        """The lanes that go round, of those that would."""
        if time.monotonic() > self.deadline:
            raise Timeout("the shader timed out")
        return mask

    def leave(self, node: Break, mask: Lanes) -> Lanes:
        position = node.loop.breaks.index(node)
        for phi in node.loop.exits:
            self.values[phi] = np.where(mask, self.get(phi.operands[position]), self.values[phi])
        return np.zeros_like(mask)

    # Instructions.

    def execute(self, value: Value, operands: list[Lanes], mask: Lanes) -> Lanes | None:
        op = value.op
        if op.meaning:
            return op.apply(value.type, *operands)
        if value.memory:
            return self.access(value, operands, mask)
        match op:
            case ops.CALL:
                self.results[value] = self.call(value, operands, mask)
                return next(iter(self.results[value]), None)  # Its `result`s need it defined.
            case ops.RESULT:
                return self.results[value.operands[0]][value.position]
            case ops.DISCARD_IF:
                self.demote(mask & operands[0])
                return None
            case ops.PROMOTE:
                self.helper = np.zeros_like(self.helper)
                self.needed = ~self.helper
                return None
            case ops.BARRIER | ops.FENCE:
                return None
            case ops.IS_HELPER:
                return self.helper
            case ops.BATCH:
                return self.coordinates[int(operands[0][0])].astype(np.uint32)
            case ops.SUBGROUP_INVOCATION:
                return np.asarray(self.lane, np.uint32)
            case ops.SUBGROUP_SIZE:
                return np.full(1, self.launch.lanes, np.uint32)
            case ops.CLOCK:
                return np.full(1, time.monotonic_ns() & ops.ALL_BITS, np.uint32)
        return self.across_lanes(value, operands, mask)

    def demote(self, lanes: Lanes) -> None:
        self.helper = self.helper | lanes
        self.needed = ~self.helper
        if self.quads:
            self.needed = self.needed.reshape(-1, 4).any(axis=1).repeat(4)

    def across_lanes(self, value: Value, operands: list[Lanes], mask: Lanes) -> Lanes:
        rows = [self.by_subgroup(operand) for operand in operands]
        if value.op not in ops.DERIVATIVES:
            result = subgroups.subgroup(
                value.op, value.type, self.by_subgroup(mask & ~self.helper), *rows
            )
        elif self.code.stage is Stage.FRAGMENT:
            result = subgroups.derivative(value.op, self.by_subgroup(mask), *rows)
        else:
            return np.zeros(1, DTYPES[value.type])
        return np.broadcast_to(result, rows[0].shape).flatten()

    def call(self, value: Value, operands: list[Lanes], mask: Lanes) -> list[Lanes]:
        body = self.library.body(value.callee, [operand.bits for operand in value.operands])
        self.values.update(zip(body.parameters, operands, strict=True))
        self.block(body.body, mask)
        return [self.get(result) for result in body.returns.operands]

    def access(self, value: Value, operands: list[Lanes], mask: Lanes) -> Lanes | None:
        access, memories = value.access, self.memories
        if value.op is ops.LOAD:
            return to_lanes(memories.load(access, operands), value.type)
        if access.memory.storage in (Storage.BUFFER, Storage.SHARED):
            mask = mask & ~self.helper
        words = [to_words(operand) for operand in operands]
        match value.op:
            case ops.STORE:
                memories.store(access, words, words[-1], mask)
            case ops.CLEAR:
                memories.clear(access.memory, mask)
            case ops.ARRAY_LENGTH:
                return memories.length(access, words, words[-1])
            case _:
                return to_lanes(
                    memories.atomic(value.op, value.type, access, words, mask), value.type
                )
        return None
