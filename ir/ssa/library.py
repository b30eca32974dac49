"""How passes reach the built-in functions, whose library `ir` may not import."""

from collections.abc import Sequence
from typing import Protocol

from glslc.ir.ssa.nodes import Callee, Code
from glslc.ir.tree.nodes import Function


class Library(Protocol):
    def named(self, signature: str) -> Callee:
        """The payload for a `call` of the built-in with this `Function.signature`."""

    def callee(self, function: Function) -> Callee:
        """The payload for a `call` of this built-in."""

    def body(self, callee: Callee, constants: Sequence[int | None]) -> Code:
        """A built-in's code with its calls inlined, specialised on constant texture state."""
