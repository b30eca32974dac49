"""Runs a vertex shader, once for each vertex of each instance."""

from collections.abc import Iterator

import numpy as np

from glslc.draw.kernels import Launcher
from glslc.draw.mesh import INSTANCE_NUMBER, VERTEX_NUMBER, Vertices, numbered
from glslc.draw.primitives import Primitives, Shaded
from glslc.ir.ssa.launch import Words, uses_subgroups, writes_memory
from glslc.ir.ssa.loops import is_counted
from glslc.ir.ssa.nodes import Loop, walk
from glslc.runtime.binding.bound import Bound
from glslc.runtime.executable import Naming
from glslc.runtime.runnable import Runnable

# Instances are shaded together, up to about this many vertices or primitives.
ROWS_AT_ONCE = 1 << 18


class VertexStage:
    """A linked vertex shader."""

    def __init__(self, shader: Runnable, is_watched: bool) -> None:
        self.shader, code = shader, shader.compilation.code
        may_not_end = any(type(node) is Loop and not is_counted(node) for node in walk(code.body))
        # Whether nothing can tell that it has also run on vertices that no index names.
        self.may_shade_unused = not (
            is_watched or may_not_end or writes_memory(code) or uses_subgroups(code)
        )

    def shade(
        self, vertices: Vertices, primitives: Primitives, bound: Bound, launcher: Launcher
    ) -> Iterator[Shaded]:
        """Run the shader on many instances at a time. Each instance has these `primitives`."""
        total, reads = vertices.total, self.shader.executable.inputs
        step = max(ROWS_AT_ONCE // max(total, len(primitives), 1), 1)
        naming, rows = Naming("vertex", vertices.coordinates), vertices.rows
        if vertices.instances > 1:  # A launch would go on counting from one instance to the next.
            rows = numbered(VERTEX_NUMBER, np.arange(total)) | rows
        for first in range(0, vertices.instances if len(primitives) else 0, step):
            count = min(step, vertices.instances - first)
            per_instance = {
                name: words[first : first + count] if len(words) > 1 else words
                for name, words in vertices.instance_rows.items()
            }
            numbers = numbered(INSTANCE_NUMBER, np.arange(first, first + count))
            per_instance |= {name: words for name, words in numbers.items() if name not in rows}
            # Each view is [instance][vertex][word], with a length of 1 on an axis that it ignores.
            views = {name: words[None] for name, words in rows.items()}
            views |= {name: words[:, None] for name, words in per_instance.items()}
            inputs = {
                name: _for_launch(views[name], count, total, memory.size)
                for name, memory in reads.items()
                if name in views
            }
            outputs = launcher.execute(self.shader, total * count, inputs, naming, bound)
            yield Shaded(outputs, total * count, primitives, count)


def _for_launch(view: Words, instances: int, vertices: int, size: int | None) -> Words:
    """An input as plain rows if it already is those, or else as [instance][vertex][word]."""
    is_plain = view.shape[:2] in ((1, 1), (instances, vertices)) and view.shape[2] == size
    if is_plain and view.flags.c_contiguous:
        return view.reshape(-1, view.shape[2])
    return np.broadcast_to(view, (instances, vertices, view.shape[2]))
