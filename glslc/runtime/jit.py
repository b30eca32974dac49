"""The engine that runs machine code."""

import ctypes
from functools import partial
from math import inf, prod

import numpy as np
from numpy.typing import NDArray

from glslc.ir.errors import Timeout
from glslc.ir.layout import WORD, round_up
from glslc.ir.ops import ALL_BITS
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import RESOURCES, Launch, Triple, Units, Words
from glslc.ir.ssa.nodes import Code, Loop, walk
from glslc.lowering.to_llvm import generate
from glslc.lowering.to_llvm.emitter import CACHE_LINE
from glslc.lowering.to_llvm.kernel import Control
from glslc.runtime.machine_code import Loaded, host
from glslc.runtime.threads import run_together

_KERNEL = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
_CONTROL = ctypes.c_uint32 * (Control.NEXT + 1)
_NOTHING = np.zeros(1, np.uint32)
_EMPTY_UNIT = [_NOTHING.ctypes.data, 0]
SMALL_WORK = 100_000  # Vector instructions: about the time that it takes to wake a thread.
CALLER_STACK_BYTES = 1 << 20  # A kernel that may need more never runs on the caller's thread.
SCRATCH_GAP = 8192  # Or one core's prefetcher runs on into the lines that the next is writing.
CHUNKS_PER_THREAD = 64  # Enough to even out the load when some items take far longer.


def _entry(array: Words) -> list[int]:
    """Its address and its sizes. The buffer protocol is the quick way, if the array is writable."""
    if not len(array):
        return _EMPTY_UNIT
    sizes = array.nbytes // WORD & ALL_BITS | (array.nbytes & ALL_BITS) << 32  # Words, and bytes.
    if array.flags.writeable:
        return [ctypes.addressof(ctypes.c_char.from_buffer(array.data)), sizes]
    return [array.ctypes.data, sizes]


class Jit:
    """One kernel as machine code, and the sharing of a launch between threads."""

    def __init__(self, code: Code, launch: Launch, effort: int) -> None:
        source = generate(code, launch, host().has_masks)
        self.launch = launch
        self.slots, self.scratch_bytes = source.slots, source.scratch_bytes
        self.loaded = Loaded(source.text, effort)
        self.function = _KERNEL(self.loaded.address)
        nodes = list(walk(code.body))
        self.item_work = len(nodes) * launch.batches(code)
        self.stack_bytes = source.text.count("\n") * launch.lanes * 8  # If every value is spilled.
        if self.stack_bytes > CALLER_STACK_BYTES:
            self.item_work = SMALL_WORK
        self.has_loops = any(isinstance(node, Loop) for node in nodes)
        self.is_repeatable = all(m.readonly for m in code.memories() if m.storage is Storage.BUFFER)

    def run(self, units: Units, extent: Triple, threads: int = 1, deadline: float = inf) -> None:
        entries = _EMPTY_UNIT[:]
        for key, count in self.slots.items():
            arrays = units.get(key, ())[:count]
            for array in arrays:
                entries += _entry(array)
            entries += _EMPTY_UNIT * (count - len(arrays))
        for array in units[RESOURCES]:
            entries += _entry(array)
        table = (ctypes.c_uint64 * len(entries))(*entries)

        grid = self.launch.grid(extent)
        items, control = prod(grid), _CONTROL()
        threads = min(threads, items)
        chunk = max(1, items // (threads * CHUNKS_PER_THREAD))
        settings = [items, chunk, *grid[:2], len(entries) // 2]
        if items * self.item_work < SMALL_WORK and (self.is_repeatable or not self.has_loops):
            # On this thread nothing could interrupt a loop, so it is told to stop from the start.
            # Most small calls are over before the kernel first looks, and the rest begin again.
            control[: Control.ENTRIES + 1] = [not self.has_loops, items, items, *settings[2:]]
            self.call(table, control, self.scratch(), units)
            if control[Control.NEXT] > items:
                return
            control[Control.NEXT] = 0
        control[: Control.ENTRIES + 1] = [True, *settings]
        jobs = [partial(self.call, table, control, self.scratch(), units) for _ in range(threads)]
        stop = partial(control.__setitem__, Control.RUNNING, 0)
        if not run_together(jobs, stop, deadline, self.stack_bytes):
            raise Timeout("the shader timed out")

    def scratch(self) -> NDArray[np.uint8] | None:
        size = CACHE_LINE + self.scratch_bytes + SCRATCH_GAP
        return np.zeros(size, np.uint8) if self.scratch_bytes else None

    def call(
        self, table: object, control: object, scratch: NDArray[np.uint8] | None, _keep_alive: Units
    ) -> None:
        start = None if scratch is None else round_up(scratch.ctypes.data, CACHE_LINE)
        self.function(table, control, start)
