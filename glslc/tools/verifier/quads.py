"""Interpolates varyings over one fixed triangle, which covers a quad and has unequal w."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from glslc.ir.builtin_variables import builtin
from glslc.ir.qualifiers import Interpolation
from glslc.ir.ssa.launch import Words
from glslc.ir.ssa.memory import Memory
from glslc.ir.types import Base
from glslc.ir.varyings import Varying

# The weights of the three vertices at each pixel of the quad, on the screen and in perspective.
_LINEAR = np.array([[10, 1, 1], [8, 3, 1], [8, 1, 3], [6, 3, 3]]) / 12
_OVER_W = _LINEAR / (1, 2.5, 0.75)
_SMOOTH = _OVER_W / _OVER_W.sum(axis=1, keepdims=True)


def interpolate(
    varyings: Sequence[Varying],
    reads: Mapping[str, Memory],
    vertices: Mapping[str, Words],
    triangles: NDArray[np.intp],
) -> dict[str, Words]:
    """The inputs that a fragment shader `reads`, with four rows for each triangle."""
    inputs: dict[str, Words] = {}
    for route in [each for each in varyings if each.input in reads]:
        shape = 4 * len(triangles), reads[route.input].size or 0
        words = inputs.setdefault(route.input, np.zeros(shape, np.uint32))
        for word in range(route.base.words if route.output in vertices else 0):
            corners = vertices[route.output][triangles, route.output_word + word]
            words[:, route.input_word + word] = _at_pixels(route, corners).ravel()
    return inputs


def _at_pixels(route: Varying, bits: Words) -> Words:
    """As in a draw, a value that all three vertices have keeps its bits."""
    if builtin(route.input).clamped:
        bits = np.fmin(np.fmax(bits.view(np.float32), 0), 1).view(np.uint32)
    last = bits[:, 2:].repeat(4, axis=1)
    if route.interpolation is Interpolation.FLAT or route.base not in (Base.FLOAT, Base.FLOAT16):
        return last
    unsigned, real = ("u2", "f2") if route.base is Base.FLOAT16 else ("u4", "f4")
    weights = _SMOOTH if route.interpolation is Interpolation.SMOOTH else _LINEAR
    with np.errstate(all="ignore"):
        values = bits.astype(unsigned).view(real)[:, None]
        blended = (values * weights).sum(axis=2).astype(real).view(unsigned)
    return np.where((bits == bits[:, 2:]).all(axis=1, keepdims=True), last, blended)
