"""The SSA with which a screened kernel follows uninitialised values and suspects races.

A value that may be uninitialised has a *shadow*: a boolean that is true where it is. Private and
shared memory has a shadow array of the same shape, whose words say which scalars have been set.

Races are suspected from *stamps*. Each access to shared memory or a buffer leaves one beside the
word that it touches, and looks at the stamps that other invocations have left there.
"""

from dataclasses import replace
from math import prod

from glslc.debug.cells import is_own
from glslc.debug.probes import BLANK
from glslc.debug.races import Touch, contested_buffers, is_subgroup_barrier
from glslc.debug.tallies import load, only_if, private_word, store
from glslc.ir import ops
from glslc.ir.layout import WORD
from glslc.ir.ops import BOOL, I64, VOID
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.builder import Builder
from glslc.ir.ssa.memory import Access, Memory, Subscript
from glslc.ir.ssa.nodes import Code, Value

# A *stamp* says who last touched a word, and when. From the lowest bit, it has the invocation, a
# bit for "and others of its subgroup", the subgroup's clock, and the workgroup's count of barriers.
_EVERYONE = (1 << 11) - 1  # In place of the invocation, if several subgroups have come.
_SEVERAL = 1 << 11
_CLOCK_SHIFT, _LATEST = 12, (1 << 10) - 1
_EPOCH_SHIFT = 22  # The count may wrap, which at worst flags an access needlessly.


def may_be_blank(code: Code) -> set[Value]:
    """The values that an uninitialised one can be copied to."""
    work = [v for v in code.instructions() if v.op is BLANK or (v.op is ops.LOAD and is_own(v))]
    found = set(work)
    while work:
        for user in work.pop().users:
            if isinstance(user, Value) and user.op in (ops.PHI, ops.BCSEL) and user not in found:
                found.add(user)
                work.append(user)
    return found


def stamps_name(buffer: Memory, touch: Touch) -> str:
    return f"{buffer.name}.{touch.name}"


class Shadows:
    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.values: dict[Value, Value] = {}
        self._arrays: dict[tuple[Memory, str], Memory] = {}
        self.contested = contested_buffers(builder.code)
        self.scales: dict[Memory, int] = {}  # The bytes of stamps for each byte of such a buffer.
        for value in builder.code.instructions():
            if value.memory and value.memory in self.contested:
                scale = 2 * WORD // value.access.grain
                self.scales[value.memory] = max(scale, self.scales.get(value.memory, 0))
        self._epoch = private_word(builder, "epoch")
        self._ticks = any(map(is_subgroup_barrier, builder.code.instructions()))
        count = prod(builder.code.local_size)
        self._clocks = Access(
            Memory("clocks", Storage.SHARED, count, is_volatile=True), 0, (Subscript(count, WORD),)
        )
        self._synced = private_word(builder, "synced")  # The clock at its last subgroup barrier.
        self._path = private_word(builder, "path")  # A hash of the barriers that were passed.
        self._invocation = Access(Memory("gl_LocalInvocationIndex", Storage.INPUT, 1, True))

    def of(self, value: Value) -> Value:
        return self.values.get(value) or self.builder.constant(False)

    def phis(self, phis: list[Value]) -> list[Value]:
        """Shadows for these phis. They get their operands from `connect`."""
        self.values.update({phi: self.builder.phi(BOOL, ()) for phi in phis})
        return [self.values[phi] for phi in phis]

    def _beside(self, value: Value, purpose: str) -> tuple[Access, list[Value]]:
        """The word of a shadow array that matches an access, and its indices."""
        access, memory = value.access, value.access.memory
        shadow = replace(memory, name=f"{memory.name}.{purpose}", variable=None, readonly=False)
        shadow.is_volatile = memory.storage is Storage.SHARED  # Invocations race for its words.
        shadow = self._arrays.setdefault((memory, purpose), shadow)
        indices = value.operands[: len(access.subscripts)]
        return access._replace(memory=shadow, path=(), size=WORD), indices

    def load(self, value: Value) -> Value:
        """Whether the scalar that this reads is uninitialised. One out of range is not."""
        emit, (access, indices) = self.builder.emit, self._beside(value, "set")
        blank = emit("ieq", load(self.builder, access, indices), 0)
        for index, subscript in zip(indices, access.subscripts, strict=True):
            blank = emit("iand", blank, emit("ult", index, subscript.length))
        return blank

    def store(self, value: Value) -> None:
        access, indices = self._beside(value, "set")
        if value.op is ops.CLEAR:
            self.builder.make(ops.CLEAR, VOID, (), access)
        else:
            is_set = self.builder.emit("bcsel", self.of(value.operands[-1]), 0, 1)
            store(self.builder, access, is_set, indices)

    def touch(self, value: Value) -> Value:
        """Stamp a word of shared memory, and give whether the access may race with an earlier one.

        The lanes of a batch store at once, so each reads its stamp back to see if others came too.
        """
        builder, emit = self.builder, self.builder.emit
        touch, invocation = Touch.of(value.op), load(builder, self._invocation)
        epoch = emit("ishl", load(builder, self._epoch), _EPOCH_SHIFT)
        clock = load(builder, self._clocks, [self._subgroup(invocation)]) if self._ticks else 0
        moment = emit("ior", epoch, emit("ishl", clock, _CLOCK_SHIFT))
        stamp = emit("ior", moment, emit("iadd", invocation, 1))  # Zero means untouched.

        def rivals(kind: Touch) -> tuple[Value, Value]:
            """Whether another has come with no barrier since, and whether from another subgroup."""
            earlier = load(builder, *self._beside(value, kind.name))
            is_recent = emit("ult", emit("ixor", earlier, epoch), 1 << _EPOCH_SHIFT)
            is_recent = emit("iand", is_recent, emit("ine", earlier, 0))
            who = emit("isub", emit("iand", earlier, _SEVERAL | _EVERYONE), 1)
            is_other = emit("iand", is_recent, emit("ine", who, invocation))
            if not self._ticks:
                return is_other, is_other
            theirs = self._subgroup(emit("iand", who, _EVERYONE))
            is_far = emit("iand", is_recent, emit("ine", theirs, self._subgroup(invocation)))
            time = emit("iand", emit("ushr", earlier, _CLOCK_SHIFT), _LATEST)
            is_unordered = emit("iand", is_other, emit("uge", time, load(builder, self._synced)))
            return emit("ior", is_far, is_unordered), is_far

        clashes = emit("ior", *[rivals(kind)[0] for kind in Touch if kind is not touch])
        (access, indices), (crowded, is_far) = self._beside(value, touch.name), rivals(touch)
        new = emit("bcsel", crowded, emit("ior", stamp, _SEVERAL), stamp)
        new = emit("bcsel", is_far, emit("ior", new, _EVERYONE), new)
        store(builder, access, new, indices)
        with only_if(builder, crowded := rivals(touch)[0]):
            store(builder, access, emit("ior", new, _SEVERAL), indices)
        return emit("ior", clashes, crowded) if touch is Touch.WRITE else clashes

    def _subgroup(self, invocation: Value) -> Value:
        return self.builder.emit("udiv", invocation, self.builder.emit("subgroup_size"))

    def subgroup_barrier(self) -> None:
        """Advance the subgroup's clock. Once it can go no further, barriers count for nothing."""
        builder, emit = self.builder, self.builder.emit
        subgroup = [self._subgroup(load(builder, self._invocation))]
        time = emit("umin", emit("iadd", load(builder, self._clocks, subgroup), 1), _LATEST)
        store(builder, self._clocks, time, subgroup)
        store(builder, self._synced, time)

    def touch_buffer(self, value: Value, group: Value) -> Value:
        """Like `touch`. Workgroups run at once, so a stamp names one and is swapped atomically."""
        builder, emit, access = self.builder, self.builder.emit, value.access
        touch, scale = Touch.of(value.op), self.scales[access.memory]
        indices = value.operands[: len(access.subscripts)]
        subscripts = tuple(
            Subscript.of(None, each.stride * scale) if each.stride else each
            for each in access.subscripts
        )
        group = emit("ishl", emit("u2u", emit("iadd", group, 1), to=I64), 32)
        epoch = emit("ishl", load(builder, self._epoch), _CLOCK_SHIFT)
        epoch = emit("ior", group, emit("u2u", epoch, to=I64))
        stamp = emit("ior", epoch, emit("u2u", load(builder, self._invocation), to=I64))

        def on_stamps(op: ops.Op, kind: Touch, *new: Value) -> Value:
            name = stamps_name(access.memory, kind)
            memory = self._arrays.setdefault(
                (access.memory, name),
                Memory(name, Storage.BUFFER, None, units=access.memory.units, is_volatile=True),
            )
            where = Access(memory, access.offset * scale, subscripts, access.unit, size=2 * WORD)
            return builder.make(op, I64, [*indices, *new], where)

        def is_foreign(earlier: Value) -> Value:
            return emit(
                "iand", emit("ine", earlier, 0), emit("ine", emit("iand", earlier, -1 << 32), group)
            )

        def by_another(earlier: Value) -> Value:
            is_recent = emit("iand", emit("uge", earlier, epoch), emit("ine", earlier, stamp))
            return emit("ior", is_foreign(earlier), is_recent)

        earlier = on_stamps(ops.ATOMIC_EXCHANGE, touch, stamp)
        with only_if(builder, crowded := by_another(earlier)):
            many = emit(
                "bcsel",
                is_foreign(earlier),
                self.builder.constant(-1, I64),
                emit("ior", epoch, _EVERYONE),
            )
            on_stamps(ops.OPS["atomic_umax"], touch, many)
        clashes = crowded if touch is Touch.WRITE else builder.constant(False)
        for kind in sorted(self.contested[access.memory] - {touch}):
            clashes = emit("ior", clashes, by_another(on_stamps(ops.LOAD, kind)))
        return clashes

    def barrier(self) -> None:
        builder = self.builder
        store(builder, self._epoch, builder.emit("iadd", load(builder, self._epoch), 1))

    def step(self, number: int) -> None:
        """Mix into the invocation's path a point that the whole workgroup must pass together."""
        builder, emit = self.builder, self.builder.emit
        mixed = emit("imul", emit("iadd", load(builder, self._path), number), 0x2545F491)
        store(builder, self._path, emit("ixor", mixed, emit("ushr", mixed, 15)))

    def strayed(self) -> Value:
        """At the shader's end: whether the invocation's path differs from another's."""
        builder, emit = self.builder, self.builder.emit
        latest = Access(Memory("paths", Storage.SHARED, 1, is_volatile=True))
        path, before = emit("ior", load(builder, self._path), 1), load(builder, latest)
        store(builder, latest, path)
        differed = emit("iand", emit("ine", before, 0), emit("ine", before, path))
        return emit("ior", differed, emit("ine", load(builder, latest), path))
