"""All that `ir` knows of the built-in functions: an object that it is handed."""

from collections.abc import Sequence
from typing import Protocol

from glslc.ir.ssa.nodes import Callee, Code
from glslc.ir.tree.nodes import Function


class Library(Protocol):
    def callee(self, function: Function) -> Callee:
        """What a `call` of this built-in carries."""

    def body(self, callee: Callee, constants: Sequence[int | None]) -> Code:
        """Its code, with no calls left, specialised on those operands that are texture states."""
