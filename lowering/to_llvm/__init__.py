"""From SSA to LLVM IR, with one invocation in each SIMD lane.

A thread takes an *item* at a time: some rows, a tile or a workgroup. An item is one or more
*batches*, and a batch is as many invocations as there are lanes. From the outside in:

    kernel.py         the loops over items and their batches
    batch.py          one batch's branches, loops and barriers, and the mask of its active lanes
    instructions.py   one instruction, which it hands to one of these:
        alu.py            arithmetic, with `halves.py` for 16-bit floats
        interface.py      inputs and outputs
        memory.py         other loads and stores. `runs.py`, `windows.py` and `texels.py` avoid
                          gathers, with what `patterns.py` knows about an index
        atomics.py, subgroups.py

All of them write through the `Emitter` of `emitter.py`, which they call `out`, and hold LLVM's
values as the `Reg`s of `registers.py`. `width.py` chooses the number of lanes beforehand.
"""

from glslc.lowering.to_llvm.kernel import ENTRY, KernelSource, generate

__all__ = ["ENTRY", "KernelSource", "generate"]
