"""From the tree IR to scalar SSA."""

from glslc.lowering.to_ssa.library import BuiltinLibrary, PlainLibrary
from glslc.lowering.to_ssa.lowerer import lower

__all__ = ["BuiltinLibrary", "PlainLibrary", "lower"]
