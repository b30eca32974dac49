"""The reference engine: runs SSA in NumPy, one array element for each invocation."""

from glslc.ir.interpreter.machine import Interpreter, NotUniform

__all__ = ["Interpreter", "NotUniform"]
