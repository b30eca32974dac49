"""Writes the text of one LLVM function. Text is many times quicker to make than llvmlite's objects.

Nothing that an author wrote ever reaches the text: registers and labels are numbered.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from glslc.ir import ops
from glslc.ir.layout import round_up
from glslc.lowering.to_llvm.registers import (
    EVERYWHERE,
    Pattern,
    Reg,
    constant,
    integer,
    integers,
    type_of,
    zero,
)

CACHE_LINE = 64
USUALLY = '!{!"branch_weights", i32 1000, i32 1}'
LONG_BLOCK = 2000  # In lines. LLVM's time grows with the square of a block's length.


def alignment(element: str) -> int:
    """What the host's memory can be trusted to have: no more than a word's."""
    return {"i8": 1, "i16": 2}.get(element, 4)


def _frame_bytes(element: str, width: int) -> int:
    return (8 if element in ("i64", "double") else 4) * max(width, 1)


class Emitter:
    """The function is a preamble, run once by each thread, and a body.

    A barrier suspends a batch, so it ends a *segment* of the body. What is used in a later segment
    than its own goes through the batch's frame.
    """

    def __init__(self, lanes: int, has_masks: bool = True) -> None:
        self.lanes = lanes
        self.has_masks = has_masks  # Whether the CPU has quick masked accesses: see `masked.py`.
        self.globals: dict[str, None] = {}
        self.allocas: list[str] = []
        self.preamble: list[str] = []
        self.lines: list[str] = []
        self.segment = 0
        self.block_start = 0  # The line of the last label.
        self.frame_bytes = 0
        self.homes: dict[Reg, int] = {}  # The registers that the frame holds, by offset.
        self.local: dict[object, tuple[Reg, Reg, Reg | None]] = {}  # Addresses made in this block.
        self._copies: dict[Reg, Reg] = {}  # What `reach` has brought into this block.
        self._count = 0
        self._splats: dict[Reg, Reg] = {}
        self._derived: dict[Reg, list[Reg]] = {}  # What `once_for` has computed.
        self._inlined: dict[str, Reg] = {}  # The result of each function that `inline` has defined.

    def value(self, element: str, width: int, text: str) -> Reg:
        """Write an instruction that has a result, and give its register."""
        self._count += 1
        reg = Reg(element, width, f"%v{self._count}", self.segment)
        reg.line = len(self.lines)
        self.lines.append(f"  {reg.name} = {text}")
        return reg

    def do(self, text: str) -> None:
        """Write an instruction that has no result."""
        self.lines.append(f"  {text}")

    @contextmanager
    def hoisted(self) -> Iterator[None]:
        """Write into the preamble."""
        saved = self.lines, self.segment, self.local
        self.lines, self.segment, self.local = self.preamble, EVERYWHERE, {}
        yield
        self.lines, self.segment, self.local = saved

    @property
    def may_hoist(self) -> bool:
        return len(self.preamble) < LONG_BLOCK

    def once_for(self, reg: Reg, write: Callable[[Reg], list[Reg]]) -> list[Reg]:
        """Compute something from a register right after its definition, for all its users."""
        if not reg.name.startswith("%"):
            return write(reg)
        if reg not in self._derived:
            outer, self.lines = self.lines, []
            self._derived[reg] = write(reg)
            home = self.preamble if reg.segment == EVERYWHERE else outer
            home[reg.line] = "\n".join([home[reg.line], *self.lines])
            self.lines = outer
        return self._derived[reg]

    # Control flow.

    def label(self, purpose: str) -> str:
        self._count += 1
        return f"{purpose}{self._count}"

    def start(self, label: str) -> None:
        self.block_start = len(self.lines)
        self.lines.append(f"{label}:")
        self.local, self._copies = {}, {}

    def jump(self, label: str) -> None:
        self.do(f"br label %{label}")

    def enter(self, label: str) -> None:
        """Fall through into a new block."""
        self.jump(label)
        self.start(label)

    def unless(self, condition: Reg, label: str) -> None:
        """Go to `label` unless the condition holds."""
        onward = self.label("on")
        self.do(f"br {condition}, label %{onward}, label %{label}")
        self.start(onward)

    def either(
        self, condition: Reg, likely: Callable[[], list[Reg]], rare: Callable[[], list[Reg]]
    ) -> list[Reg]:
        """Branch to one of two ways of computing the same values, if there are any."""
        labels, done = [self.label("likely"), self.label("rare")], self.label("done")
        self.do(f"br {condition}, label %{labels[0]}, label %{labels[1]}, !prof {USUALLY}")
        slots: list[Slot] = []
        for label, way in zip(labels, (likely, rare), strict=True):
            self.start(label)
            results = way()
            slots = slots or [self.alloca(each.element, each.width) for each in results]
            for slot, result in zip(slots, results, strict=True):
                slot.store(result)
            self.jump(done)
        self.start(done)
        return [slot.load() for slot in slots]

    def inline(self, name: str, write: Callable[..., Reg], *arguments: Reg) -> Reg:
        """Call a function that LLVM will inline, so that a long idiom is spelled out only once.

        `write` is given an emitter for the function's body, and its parameters.
        """
        if name not in self._inlined:
            inner = Emitter(self.lanes, self.has_masks)
            parameters = [Reg(x.element, x.width, f"%p{n}", 0) for n, x in enumerate(arguments)]
            result = self._inlined[name] = write(inner, *parameters)
            head = f"define internal {result.type} @{name}({', '.join(map(str, parameters))})"
            body = [f"{head} alwaysinline {{", *inner.allocas, *inner.lines, f"  ret {result}", "}"]
            self.globals["\n".join(body)] = None
        result = self._inlined[name]
        text = f"call {result.type} @{name}({', '.join(map(str, arguments))})"
        return self.value(result.element, result.width, text)

    # Variables.

    def alloca(self, element: str, width: int) -> "Slot":
        self._count += 1
        self.allocas.append(f"  %s{self._count} = alloca {type_of(element, width)}")
        return Slot(self, element, width, f"%s{self._count}")

    def slot(self, element: str, width: int, lasting: bool) -> "Slot":
        """A variable that LLVM will make a phi of, unless it must last across a barrier."""
        if not lasting:
            return self.alloca(element, width)
        return Slot(self, element, width, self.reserve(_frame_bytes(element, width)))

    def reserve(self, size: int) -> int:
        """The offset of so many new bytes in the frame."""
        offset = round_up(self.frame_bytes, min(size & -size or 4, CACHE_LINE))
        self.frame_bytes = offset + size
        return offset

    def in_frame(self, offset: int) -> Reg:
        return self.value("ptr", 0, f"getelementptr i8, ptr %frame, i64 {offset}")

    def reach(self, reg: Reg) -> Reg:
        """The register, or a copy of it if a barrier has come between."""
        if reg.segment == self.segment or reg.segment == EVERYWHERE:
            return reg
        if reg not in self._copies:
            if reg.pattern and reg.pattern.base:
                copy = self.spread(reg.pattern._replace(base=self.reach(reg.pattern.base)))
            else:
                copy = Slot(self, reg.element, reg.width, self._spill(reg)).take()
                copy.pattern = reg.pattern
            copy.most, copy.factor = reg.most, reg.factor
            self._copies[reg] = copy
        return self._copies[reg]

    def _spill(self, reg: Reg) -> int:
        """Where the frame holds a register. If it does not yet, its definition gains a store."""
        if reg not in self.homes:
            at = self.homes[reg] = self.reserve(_frame_bytes(reg.element, reg.width))
            self.lines[reg.line] += (
                f"\n  {reg.name}.home = getelementptr i8, ptr %frame, i64 {at}"
                f"\n  store {reg}, ptr {reg.name}.home, align 4"
            )
        return self.homes[reg]

    # Instructions.

    def splat(self, reg: Reg, width: int = 0) -> Reg:
        if reg.width:
            return reg
        width = width or self.lanes
        if not reg.name.startswith("%"):
            wide = Reg(reg.element, width, f"splat ({reg})")
        elif reg.segment == EVERYWHERE != self.segment and width == self.lanes:
            if reg not in self._splats:
                with self.hoisted():
                    self._splats[reg] = self.splat(reg)
            return self._splats[reg]
        else:
            type = type_of(reg.element, width)
            one = self.value(reg.element, width, f"insertelement {type} poison, {reg}, i32 0")
            text = f"shufflevector {one}, {type} poison, {zero('i32', width)}"
            wide = self.value(reg.element, width, text)
        wide.most, wide.factor, wide.pattern = reg.most, reg.factor, reg.as_pattern(width)
        return wide

    def spread(self, pattern: Pattern) -> Reg:
        """The vector that a pattern stands for."""
        assert pattern.base
        vector = integers(pattern.offsets)
        if pattern.base.bits != 0:
            vector = self.binary("add", pattern.base, vector)
        vector.pattern = pattern
        return vector

    def anchor(self, reg: Reg, like: Pattern) -> Pattern:
        """The pattern of a vector whose lanes are known to be spaced like those of `like`."""
        offsets = [ops.bits_signed(each - like.offsets[0] & ops.ALL_BITS) for each in like.offsets]
        return Pattern(self.extract(reg, integer(0)), tuple(offsets))

    def alike(self, *regs: Reg) -> Sequence[Reg]:
        """The registers, with each scalar made a vector if any of the others is one."""
        width = max([reg.width for reg in regs])
        return [reg if reg.width else self.splat(reg, width) for reg in regs] if width else regs

    def binary(self, name: str, a: Reg, b: Reg) -> Reg:
        a, b = self.alike(a, b)
        element = "i1" if "cmp" in name else a.element
        return self.value(element, a.width, f"{name} {a}, {b.name}")

    def select(self, condition: Reg, a: Reg, b: Reg) -> Reg:
        a, b = self.alike(condition, a, b)[1:]
        return self.value(a.element, a.width, f"select {condition}, {a}, {b}")

    def or_zero(self, mask: Reg | None, reg: Reg) -> Reg:
        """The value in the lanes of the mask, and zero in the others."""
        return self.select(mask, reg, zero(reg.element, 0)) if mask else reg

    def cast(self, name: str, reg: Reg, element: str) -> Reg:
        return self.value(element, reg.width, f"{name} {reg} to {type_of(element, reg.width)}")

    def shuffle(self, a: Reg, order: Sequence[int], b: Reg | None = None) -> Reg:
        text = f"shufflevector {a}, {b or f'{a.type} poison'}, {integers(order)}"
        return self.value(a.element, len(order), text)

    def join(self, vectors: list[Reg]) -> Reg:
        """Equally wide vectors end to end, and then padding if their number is odd."""
        while len(vectors) > 1:
            pairs = zip(vectors[::2], [*vectors[1::2], vectors[-1]], strict=False)
            vectors = [self.shuffle(a, range(2 * a.width), b) for a, b in pairs]
        return vectors[0]

    def extract(self, reg: Reg, lane: Reg) -> Reg:
        return self.value(reg.element, 0, f"extractelement {reg}, {lane}") if reg.width else reg

    def insert(self, vector: Reg, scalar: Reg, lane: Reg) -> Reg:
        return self.value(vector.element, vector.width, f"insertelement {vector}, {scalar}, {lane}")

    def call(self, element: str, width: int, name: str, *arguments: Reg) -> Reg:
        type, types = type_of(element, width), ", ".join([a.type for a in arguments])
        self.globals[f"declare {type} @llvm.{name}({types})"] = None
        text = f"call {type} @llvm.{name}({', '.join(map(str, arguments))})"
        if element != "void":
            return self.value(element, width, text)
        self.do(text)
        return zero(element, 0)

    def intrinsic(self, name: str, *arguments: Reg) -> Reg:
        """Call an intrinsic whose result has the type of its first argument."""
        first = arguments[0]
        return self.call(first.element, first.width, f"{name}.{first.mangled}", *arguments)

    def load(self, element: str, width: int, pointer: Reg) -> Reg:
        text = f"load {type_of(element, width)}, {pointer}, align {alignment(element)}"
        return self.value(element, width, text)

    def store(self, value: Reg, pointer: Reg, volatile: bool = False) -> None:
        align = alignment(value.element)
        self.do(f"store{' volatile' * volatile} {value}, {pointer}, align {align}")

    def offset(self, pointer: Reg, words: Reg, element: str = "i32") -> Reg:
        if words.bits == 0:
            return pointer
        text = f"getelementptr {element}, {pointer}, {words}"
        return self.value("ptr", pointer.width or words.width, text)

    def clear(self, pointer: Reg, size: int) -> None:
        arguments = pointer, zero("i8", 0), Reg("i64", 0, str(size)), zero("i1", 0)
        self.call("void", 0, "memset.p0.i64", *arguments)

    # Masks. None stands for all lanes.

    def both(self, a: Reg | None, b: Reg | None) -> Reg | None:
        return self.binary("and", a, b) if a and b else a or b

    def invert(self, mask: Reg) -> Reg:
        return self.binary("xor", mask, constant(ops.BOOL, 1))

    def mask(self, mask: Reg | None) -> Reg:
        return self.splat(mask or constant(ops.BOOL, 1))

    def bits(self, mask: Reg) -> Reg:
        return self.value(f"i{mask.width}", 0, f"bitcast {mask} to i{mask.width}")

    def any(self, mask: Reg | None) -> Reg:
        if mask is None or not mask.width:
            return mask or constant(ops.BOOL, 1)
        bits = self.bits(mask)
        return self.binary("icmp ne", bits, zero(bits.element, 0))

    def all(self, mask: Reg | None) -> Reg:
        return self.invert(self.any(self.invert(self.mask(mask))))

    def first_active(self, reg: Reg, mask: Reg | None) -> Reg:
        """The value of the lowest lane in the mask; of lane 0 if there is none."""
        if mask is None:
            return self.extract(reg, integer(0))
        lane = self.intrinsic("cttz", self.bits(self.mask(mask)), zero("i1", 0))
        return self.extract(
            reg, self.binary("and", lane, Reg(lane.element, 0, str(self.lanes - 1)))
        )


class Slot:
    """A variable: an alloca, by name, or a part of the frame, by offset."""

    def __init__(self, out: Emitter, element: str, width: int, home: str | int) -> None:
        self.out, self.element, self.width, self.home = out, element, width, home

    @property
    def pointer(self) -> Reg:
        home = self.home
        return Reg("ptr", 0, home) if isinstance(home, str) else self.out.in_frame(home)

    def load(self) -> Reg:
        return self.out.load(self.element, self.width, self.pointer)

    def take(self) -> Reg:
        """Load a value that is not needed after the next store, and so needs no other home."""
        return self.adopt(self.load())

    def adopt(self, reg: Reg) -> Reg:
        """Note that this variable holds the register's value for as long as that is needed."""
        if isinstance(self.home, int):
            self.out.homes[reg] = self.home
        return reg

    def store(self, value: Reg) -> None:
        self.out.store(self.out.splat(value) if self.width else value, self.pointer)

    def clear(self) -> None:
        self.store(zero(self.element, self.width))
