"""A vertex and a fragment shader, as the passes that work across them see them."""

from dataclasses import dataclass

from glslc.ir.ssa.nodes import Code
from glslc.ir.varyings import Varying


@dataclass(slots=True)
class Linked:
    vertex: Code
    fragment: Code
    varyings: list[Varying]  # What the rasteriser carries from the one to the other.
