"""The vertex half of a draw: fetches the vertices of every instance, and shades them."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glslc.draw.kernels import Launcher
from glslc.draw.primitives import Shaded
from glslc.ir.errors import UsageError
from glslc.ir.ssa.launch import Words, uses_subgroups, writes_memory
from glslc.ir.ssa.loops import is_counted
from glslc.ir.ssa.nodes import Loop, walk
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import Numeric, numeric
from glslc.runtime.binding.bindings import as_dict
from glslc.runtime.binding.bound import Bound
from glslc.runtime.executable import Naming
from glslc.runtime.inputs import Inputs, as_rows, packed
from glslc.runtime.runnable import Runnable

# Instances are shaded together, up to about this many vertices or primitives.
ROWS_AT_ONCE = 1 << 18


class Mesh(NamedTuple):
    """The arguments of `Program.draw` that say which vertices to draw."""

    inputs: Inputs | None = None
    indices: ArrayLike | None = None
    vertex_count: int | None = None
    instances: int = 1
    instance_inputs: Inputs | None = None
    primitive_restart: bool | int | None = False


class Vertices(NamedTuple):
    """The inputs of a mesh, as words."""

    total: int  # The rows of one instance.
    rows: dict[str, Words]
    order: NDArray[np.int32]  # The row of each vertex, in the order of drawing.
    restarts: NDArray[np.intp] | None  # Where in `order` a new strip, fan or loop begins.
    instances: int
    instance_rows: dict[str, Words]

    def coordinates(self, rows: NDArray[np.intp]) -> list[NDArray[Any]]:
        """The index of the vertex in each of these rows of a launch, for messages."""
        numbers = self.rows.get("gl_VertexID", np.arange(self.total)).ravel()
        return [numbers[rows % len(numbers)]]


class VertexStage:
    """A linked vertex shader."""

    def __init__(self, shader: Runnable, is_watched: bool = False) -> None:
        self.shader, code = shader, shader.compilation.code
        may_not_end = any(type(node) is Loop and not is_counted(node) for node in walk(code.body))
        # Whether nothing can tell that it has also run on vertices that no index names.
        self.is_harmless = not (is_watched or may_not_end or writes_memory(code))
        self.is_harmless &= not uses_subgroups(code)

    def fetch(self, mesh: Mesh, plain: Runnable) -> Vertices:
        """Gather the inputs of the vertices, so that each is shaded once for each instance.

        The inputs that must be given are those that `plain` reads, which is never instrumented.
        """
        instances, instance_rows = self._instances(mesh)
        words, count = self._packed(mesh.inputs, "inputs"), mesh.vertex_count
        if twice := words.keys() & instance_rows.keys():
            raise UsageError(f"'{min(twice)}' is in both `inputs` and `instance_inputs`")
        stand_ins = dict.fromkeys(instance_rows, np.zeros(1, np.uint32))
        total, rows = as_rows(plain.executable, words | stand_ins, count)
        if mesh.indices is None and count is None and total == 1 and not _has_rows(words):
            raise UsageError("no input has a row for each vertex: give their number in `count`")
        if mesh.indices is None:
            return Vertices(
                total, rows, np.arange(total, dtype=np.int32), None, instances, instance_rows
            )
        is_bounded = count or any(len(words) > 1 for words in rows.values())
        order, restarts, end = _checked_indices(mesh, total if is_bounded else 1 << 31)
        if self.is_harmless and end <= len(order):  # Finding the unused ones would take longer.
            total, rows = end, {name: words[: end or 1] for name, words in rows.items()}
        else:
            used, order = _compacted(order, end)
            rows = {name: words[used] if len(words) > 1 else words for name, words in rows.items()}
            total, rows = len(used), _numbered("gl_VertexID", "gl_VertexIndex", used) | rows
        return Vertices(total, rows, order, restarts, instances, instance_rows)

    def _packed(self, inputs: Inputs | None, argument: str) -> dict[str, Words]:
        given, declared = as_dict(inputs, argument), dict(self.shader.inputs)
        for name in given.keys() & declared.keys():
            declared[name] = _as_given(declared[name], given[name])
        return packed(declared, given, axes=1)

    def _instances(self, mesh: Mesh) -> tuple[int, dict[str, Words]]:
        """The number of instances, which by default is that of the rows of `instance_inputs`."""
        words, count = self._packed(mesh.instance_inputs, "instance_inputs"), mesh.instances
        if not (isinstance(count, Integral) and count >= 0):
            raise UsageError(f"instances must be a count, not {count!r}")
        lengths = {name: len(rows) for name, rows in words.items() if rows.ndim > 1}
        count = max(lengths.values(), default=1) if count == 1 else int(count)
        for name, length in lengths.items():
            if length < count:
                raise UsageError(f"there are {count} instances, but '{name}' has {length} rows")
        return count, {name: np.atleast_2d(rows) for name, rows in words.items()}

    def shade(
        self,
        vertices: Vertices,
        primitives: NDArray[np.int32],
        bound: Bound,
        launcher: Launcher,
    ) -> Iterator[Shaded]:
        """Run the shader, on many instances at a time."""
        total, reads = vertices.total, self.shader.executable.inputs
        step = max(ROWS_AT_ONCE // max(total, len(primitives), 1), 1)
        rows = vertices.rows
        if vertices.instances > 1:  # A launch would go on counting from one instance to the next.
            rows = _numbered("gl_VertexID", "gl_VertexIndex", np.arange(total)) | rows
        for first in range(0, vertices.instances if len(primitives) else 0, step):
            count = min(step, vertices.instances - first)
            own = {
                name: words[first : first + count] if len(words) > 1 else words
                for name, words in vertices.instance_rows.items()
            }
            numbers = _numbered(
                "gl_InstanceID", "gl_InstanceIndex", np.arange(first, first + count)
            )
            own |= {name: words for name, words in numbers.items() if name not in rows}
            views = {name: words[None] for name, words in rows.items()}
            views |= {name: words[:, None] for name, words in own.items()}
            given = {
                name: _for_launch(views[name], count, total, memory.size)
                for name, memory in reads.items()
                if name in views
            }
            with launcher.launching(self.shader.executable) as settings:
                settings = settings._replace(naming=Naming("vertex", vertices.coordinates))
                outputs = self.shader.execute(total * count, given, bound, settings)
            yield Shaded(outputs, total * count, primitives, count)


def _for_launch(view: Words, instances: int, vertices: int, size: int | None) -> Words:
    """An input as plain rows if it already is those, or else as [instance][vertex][word]."""
    is_plain = view.shape[:2] in ((1, 1), (instances, vertices)) and view.shape[2] == size
    if is_plain and view.flags.c_contiguous:
        return view.reshape(-1, view.shape[2])
    return np.broadcast_to(view, (instances, vertices, view.shape[2]))


def _has_rows(words: Mapping[str, Words]) -> bool:
    return any(each.ndim > 1 for each in words.values())


def _numbered(name: str, other_name: str, numbers: NDArray[Any]) -> dict[str, Words]:
    """A built-in input that counts, under OpenGL's name for it and under Vulkan's."""
    return dict.fromkeys([name, other_name], numbers.astype(np.uint32)[:, None])


def _checked_indices(
    mesh: Mesh, limit: int
) -> tuple[NDArray[np.int32], NDArray[np.intp] | None, int]:
    """The indices without those that restart, where those were, and one more than the largest."""
    wanted = f"indices must be an array of integers from 0 to {limit - 1}"
    try:
        numbers, restarts = np.asarray(mesh.indices).ravel(), None
    except ValueError:
        raise UsageError(wanted) from None
    if numbers.size and numbers.dtype.kind not in "iu":
        raise UsageError(f"{wanted}, not of {numbers.dtype}")
    if not isinstance(restart := mesh.primitive_restart, Integral | np.bool_ | None):
        raise UsageError(f"primitive_restart must be True, False or an index, not {restart!r}")
    is_flag = isinstance(restart, bool | np.bool_ | None)
    if numbers.size and (restart or not is_flag):
        all_ones = min((1 << 8 * numbers.itemsize) - 1, 0xFFFFFFFF)
        is_restart = (numbers == all_ones) | (numbers == -1) if is_flag else numbers == restart
        places = np.flatnonzero(is_restart)
        numbers, restarts = numbers[~is_restart], places - np.arange(len(places))
    # As an unsigned number, a negative index is larger than any other, so one pass finds both.
    end = int(numbers.view(numbers.dtype.str.replace("i", "u")).max()) + 1 if numbers.size else 0
    if end > limit or (end and end - 1 > np.iinfo(numbers.dtype).max):
        index = int(numbers[((numbers < 0) | (numbers > np.int64(limit - 1))).argmax()])
        restarts_here = index in (-1, 0xFFFF, 0xFFFFFFFF) and not restart
        advice = ". If that ends a strip, give primitive_restart=True" * restarts_here
        raise UsageError(f"{wanted}, but one is {index}{advice}")
    is_word = numbers.dtype == np.uint32
    return (
        numbers.view(np.int32) if is_word else numbers.astype(np.int32, copy=False),
        restarts,
        end,
    )


def _compacted(indices: NDArray[np.int32], end: int) -> tuple[NDArray[Any], NDArray[np.int32]]:
    """The vertices that are used, and the indices as places among those."""
    if end > 8 * len(indices):
        used, order = np.unique(indices, return_inverse=True)
        return used, order.astype(np.int32)
    is_used = np.zeros(end, np.bool_)
    is_used[indices] = True
    return np.flatnonzero(is_used), (is_used.cumsum(dtype=np.int32) - np.int32(1))[indices]


def _as_given(variable: Variable, value: Any) -> Variable:
    """The variable as a shorter vector, if its rows are short. The kernel will complete them."""
    if isinstance(type := variable.type, Numeric) and type.is_vector:
        shape: tuple[int, ...] = ()
        with suppress(ValueError):  # Packing will say what is wrong with the value.
            shape = np.shape(value)
        if len(shape) == 2 and 0 < shape[1] < type.rows:
            return replace(variable, type=numeric(type.base, shape[1]))
        if len(shape) == 1 and shape[0] > 4:
            raise UsageError(
                f"'{variable.name}' is {type}, so it expects a row for each vertex, "
                f"not {shape[0]} numbers in one: reshape them to (-1, {type.rows})"
            )
    return variable
