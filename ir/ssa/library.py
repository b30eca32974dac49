"""How passes reach the built-in functions, whose library `ir` may not import."""

from collections.abc import Sequence
from typing import Protocol

from glslc.ir.ops import CALL
from glslc.ir.ssa.nodes import Callee, Code
from glslc.ir.tree.nodes import Function


class Library(Protocol):
    def named(self, signature: str) -> Callee:
        """The payload for a `call` of the built-in with this `Function.signature`."""

    def callee(self, function: Function) -> Callee:
        """The payload for a `call` of this built-in."""

    def body(self, callee: Callee, constants: Sequence[int | None]) -> Code:
        """A built-in's code with its calls inlined, specialised on constant texture state."""


def reads_other_lanes(code: Code, library: Library) -> bool:
    """Whether any lane needs another's values, once the states of the textures are known.

    `texture` counts as convergent, but takes derivatives only to choose a mip level or a filter.
    """
    return any(
        reads_other_lanes(library.body(value.callee, [x.bits for x in value.operands]), library)
        if value.op is CALL
        else True
        for value in code.instructions()
        if value.is_convergent
    )
