"""Collects what the last stage before the rasteriser writes.

This stands for transform feedback (OpenGL 4.6, section 13.3).
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.draw.primitives import Shaded
from glslc.ir.layout import word_count
from glslc.runtime.binding.values import unpack
from glslc.runtime.runnable import Runnable


def captured(parts: Iterable[Shaded], last: Runnable, stream: int) -> dict[str, NDArray[Any]]:
    """Each output of the stream, with a row for each vertex of each primitive."""
    declared = {
        name: variable
        for name, variable in last.outputs.items()
        if (variable.qualifiers.layout.get("stream") or 0) == stream
    }
    found = {name: [np.zeros((0, word_count(v.type)), np.uint32)] for name, v in declared.items()}
    for part in parts:
        rows = part.flattened()[0].ravel()
        for name, pieces in found.items():
            if name in part.outputs:
                pieces.append(part.outputs[name].take(rows, axis=0))
            else:  # A geometry shader that emits nothing stores nothing.
                pieces.append(np.zeros((len(rows), pieces[0].shape[1]), np.uint32))
    return {name: unpack(declared[name].type, np.concatenate(each)) for name, each in found.items()}
