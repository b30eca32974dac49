"""The function that each thread calls: it takes items from a shared counter and runs their batches.

    void shader(Unit *units, Control *control, char *scratch)

A batch that meets a barrier notes where to resume and makes way for the next one, and the item goes
round until all its batches are done. Each batch has a *frame*, for its private arrays and for the
values that outlive a barrier. `scratch` holds the shared memory and then the frames.
"""

from enum import IntEnum

from glslc.ir.layout import round_up
from glslc.ir.ops import BOOL
from glslc.ir.ssa.launch import EXTENT, Key, Launch
from glslc.ir.ssa.memory import Memory
from glslc.ir.ssa.nodes import Code
from glslc.ir.tuples import NamedTuple
from glslc.lowering.to_llvm.batch import STOP, SUSPEND, Batch
from glslc.lowering.to_llvm.emitter import CACHE_LINE, Emitter
from glslc.lowering.to_llvm.interface import Interface
from glslc.lowering.to_llvm.memory import Memories
from glslc.lowering.to_llvm.registers import Reg, constant, integer

ENTRY = "shader"
BATCH_AXIS = 3  # After the three coordinates of an item comes the number of a batch within it.
STACK_PROBE = ' "probe-stack"="inline-asm"'  # A large frame touches each page, and so the guard.


class Control(IntEnum):
    """The 32-bit words of the control block."""

    RUNNING = 0
    ITEMS = 1
    CHUNK = 2  # How many items a thread takes at a time.
    WIDTH = 3  # Of the grid.
    HEIGHT = 4
    ENTRIES = 5  # In the table of units.
    NEXT = 32  # The next item. Threads write it, so it keeps away from the line that they poll.


class KernelSource(NamedTuple):
    text: str
    slots: dict[Key, int]  # How many units of the table each memory has, in order.
    scratch_bytes: int


def generate(code: Code, launch: Launch, has_masks: bool = True) -> KernelSource:
    """LLVM IR for code that is bound to `launch`, free of calls and marked for divergence.

    `has_masks` says whether the CPU is quick at masked accesses. The IR is right for any CPU.
    """
    return _Kernel(code, launch, has_masks).generate()


class _Kernel:
    def __init__(self, code: Code, launch: Launch, has_masks: bool) -> None:
        self.out = Emitter(launch.lanes, has_masks)
        self.batches = launch.batches(code)
        memories = [Memory(EXTENT[1], EXTENT[0], 3), *code.memories()]
        self.memories = Memories(self.out, memories, self.setting(Control.ENTRIES))
        self.coordinates: list[Reg] = []
        interface = Interface(self.memories, launch, lambda axis: self.coordinate(axis))
        self.batch = Batch(code, interface, self.control(Control.RUNNING))

    def control(self, word: Control) -> Reg:
        with self.out.hoisted():
            return self.out.offset(Reg("ptr", 0, "%control"), integer(word.value))

    def setting(self, word: Control) -> Reg:
        with self.out.hoisted():
            return self.out.load("i32", 0, self.control(word))

    def coordinate(self, axis: int) -> Reg:
        """A coordinate of the item, or on `BATCH_AXIS` the number of the batch.

        These are known whenever a batch starts or resumes. So this gives a copy that belongs to
        the current segment, and the frame never has to hold the original.
        """
        copy = self.out.binary("add", self.coordinates[axis], integer(0))
        if axis == BATCH_AXIS:
            copy.most = self.batches - 1
        return copy

    def generate(self) -> KernelSource:
        out = self.out
        item, end = out.alloca("i32", 0), out.alloca("i32", 0)
        chunk, items = self.setting(Control.CHUNK), self.setting(Control.ITEMS)
        out.enter("chunk")
        first = out.value(
            "i32", 0, f"atomicrmw add {self.control(Control.NEXT)}, {chunk} monotonic"
        )
        out.unless(out.binary("icmp ult", first, items), STOP)
        item.store(first)
        end.store(out.intrinsic("umin", out.binary("add", first, chunk), items))
        out.enter("item")
        number = item.load()
        out.unless(out.binary("icmp ult", number, end.load()), "chunk")
        item.store(out.binary("add", number, integer(1)))
        for size in self.setting(Control.WIDTH), self.setting(Control.HEIGHT):
            self.coordinates.append(out.binary("urem", number, size))
            number = out.binary("udiv", number, size)
        self.coordinates.append(number)
        if self.memories.shared_bytes:
            out.clear(Reg("ptr", 0, "%scratch"), self.memories.shared_bytes)
        frame_bytes = self.item()
        out.start(STOP)
        out.do("ret void")
        return KernelSource(
            self.text(), self.memories.slots, self.memories.shared_bytes + frame_bytes
        )

    def item(self) -> int:
        """The rounds over an item's batches. Returns the bytes that their frames take."""
        out, batch = self.out, self.batch
        counter, fresh, waiting = out.alloca("i32", 0), out.alloca("i1", 0), out.alloca("i1", 0)
        fresh.store(constant(BOOL, 1))
        out.enter("round")
        counter.clear()
        waiting.clear()
        out.enter("batch")
        batch.poll()
        number = counter.load()
        self.coordinates.append(number)
        frame_line = len(out.lines)
        out.do("")  # Filled in once the size of a frame is known.
        state = out.select(fresh.load(), integer(0), batch.resume.load())
        switch_line = len(out.lines)
        out.do("")
        out.start("begin")
        batch.generate()
        batch.resume.store(integer(-1))
        out.jump("following")
        out.start(SUSPEND)
        waiting.store(constant(BOOL, 1))
        out.enter("following")
        following = out.binary("add", number, integer(1))
        counter.store(following)
        out.unless(out.binary("icmp uge", following, integer(self.batches)), "batch")
        fresh.clear()
        out.do(f"br {waiting.load()}, label %round, label %item")

        size, labels = round_up(out.frame_bytes, CACHE_LINE), ["begin", *batch.resumes]
        cases = " ".join(f"i32 {n}, label %{label}" for n, label in enumerate(labels))
        out.lines[switch_line] += (
            f"switch {state}, label %following [{cases}]" if batch.resumes else "br label %begin"
        )
        out.lines[frame_line] += (
            f"%frames = getelementptr i8, ptr %scratch, i64 {self.memories.shared_bytes}\n"
            f"  %frame = getelementptr [{size if batch.resumes else 0} x i8], ptr %frames, {number}"
        )
        return size * (self.batches if batch.resumes else 1)

    def text(self) -> str:
        out = self.out
        head = f"define void @{ENTRY}(ptr noalias %units, ptr %control, ptr noalias %scratch) #0 {{"
        attributes = f'attributes #0 = {{ nounwind "no-builtins"{STACK_PROBE} }}'
        body = [head, "entry:", *out.allocas, *out.preamble, *out.lines, "}"]
        return "\n".join([*body, "", *out.globals, attributes, ""])
