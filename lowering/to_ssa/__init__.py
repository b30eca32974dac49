"""From the tree IR to scalar SSA."""

from glslc.lowering.to_ssa.library import BuiltinLibrary
from glslc.lowering.to_ssa.lowerer import lower

__all__ = ["BuiltinLibrary", "lower"]
