"""From SSA to LLVM IR, with one invocation in each SIMD lane."""

from glslc.lowering.to_llvm.kernel import ENTRY, KernelSource, generate

__all__ = ["ENTRY", "KernelSource", "generate"]
