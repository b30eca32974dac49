"""Targets are data. They change which code is chosen, never the result."""

from enum import StrEnum
from typing import NamedTuple

from glslc.ir.qualifiers import Storage


class Multiply(StrEnum):
    NATIVE = "native"
    XMAD = "xmad"


class Target(NamedTuple):
    name: str
    no_indirect: frozenset[Storage] = frozenset()  # What it cannot index by a variable.
    max_unroll: int = 32
    multiply: Multiply = Multiply.NATIVE
    shladd: bool = False
    unroll_for_registers: bool = False  # Force a loop if that keeps a local array out of memory.


_I965 = frozenset({Storage.TEMPORARY, Storage.INPUT, Storage.OUTPUT})

TARGETS = {
    target.name: target
    for target in (
        Target("cpu", unroll_for_registers=True),
        Target("i965", no_indirect=_I965),
        Target("maxwell", multiply=Multiply.XMAD, shladd=True),
        Target("gles2", no_indirect=_I965 | {Storage.UNIFORM}),
    )
}
