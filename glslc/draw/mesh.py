"""Vertex fetch: checks the arrays that the user gave, and views them as rows of words."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glslc.ir.errors import UsageError
from glslc.ir.ssa.launch import Words
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import Numeric, numeric
from glslc.runtime.binding.bindings import as_dict
from glslc.runtime.executable import Executable
from glslc.runtime.inputs import Inputs, as_rows, packed

# Two built-in inputs, each under OpenGL's name and under Vulkan's.
VERTEX_NUMBER = "gl_VertexID", "gl_VertexIndex"
INSTANCE_NUMBER = "gl_InstanceID", "gl_InstanceIndex"


class Mesh(NamedTuple):
    """The arguments of `Program.draw` that say which vertices to draw."""

    inputs: Inputs | None = None
    indices: ArrayLike | None = None
    vertex_count: int | None = None
    instances: int = 1
    instance_inputs: Inputs | None = None
    primitive_restart: bool | int | None = False


class Vertices(NamedTuple):
    """The inputs of a mesh, as words. One that is the same everywhere has a single row."""

    total: int  # How many vertices to shade for each instance.
    rows: dict[str, Words]  # Each input, with a row for each of those vertices.
    order: NDArray[np.int32]  # The row of each vertex, in the order of drawing.
    restarts: NDArray[np.intp] | None  # Where in `order` a new strip, fan or loop begins.
    instances: int
    instance_rows: dict[str, Words]  # The other inputs, with a row for each instance.

    def coordinates(self, rows: NDArray[np.intp]) -> list[NDArray[Any]]:
        """The index of the vertex in each of these rows of a launch, for messages."""
        numbers = self.rows.get("gl_VertexID", np.arange(self.total)).ravel()
        return [numbers[rows % len(numbers)]]


def fetch(
    mesh: Mesh, declared: Mapping[str, Variable], required_by: Executable, may_shade_unused: bool
) -> Vertices:
    """Gather the inputs of the vertices, so that each is shaded once for each instance.

    The mesh may give any `declared` input, and must give those that `required_by` reads. Vertices
    that no index names are left out, unless `may_shade_unused` and it is quicker to keep them.
    """
    instances, instance_rows = _instances(mesh, declared)
    words, count = _as_words(mesh.inputs, declared, "inputs"), mesh.vertex_count
    if twice := words.keys() & instance_rows.keys():
        raise UsageError(f"'{min(twice)}' is in both `inputs` and `instance_inputs`")
    stand_ins = dict.fromkeys(instance_rows, np.zeros(1, np.uint32))  # So that they count as given.
    total, rows = as_rows(required_by, words | stand_ins, count)
    if mesh.indices is None:
        if count is None and total == 1 and not any(each.ndim > 1 for each in words.values()):
            raise UsageError("no input has a row for each vertex: give their number in `count`")
        order = np.arange(total, dtype=np.int32)
        return Vertices(total, rows, order, None, instances, instance_rows)
    is_bounded = count or any(len(words) > 1 for words in rows.values())
    order, restarts, end = _checked_indices(mesh, total if is_bounded else 1 << 31)
    if may_shade_unused and end <= len(order):  # Finding the unused ones would take longer.
        total, rows = end, {name: words[: end or 1] for name, words in rows.items()}
    else:
        used, order = _compacted(order, end)
        rows = {name: words[used] if len(words) > 1 else words for name, words in rows.items()}
        total, rows = len(used), numbered(VERTEX_NUMBER, used) | rows
    return Vertices(total, rows, order, restarts, instances, instance_rows)


def numbered(names: Iterable[str], numbers: NDArray[Any]) -> dict[str, Words]:
    """These numbers as the rows of a built-in input, under each of its names."""
    return dict.fromkeys(names, numbers.astype(np.uint32)[:, None])


def _instances(mesh: Mesh, declared: Mapping[str, Variable]) -> tuple[int, dict[str, Words]]:
    """The number of instances, by default that of the rows of `instance_inputs`, and those rows."""
    words, count = _as_words(mesh.instance_inputs, declared, "instance_inputs"), mesh.instances
    if not (isinstance(count, Integral) and count >= 0):
        raise UsageError(f"instances must be a count, not {count!r}")
    lengths = {name: len(rows) for name, rows in words.items() if rows.ndim > 1}
    count = max(lengths.values(), default=1) if count == 1 else int(count)
    for name, length in lengths.items():
        if length < count:
            raise UsageError(f"there are {count} instances, but '{name}' has {length} rows")
    return count, {name: np.atleast_2d(rows) for name, rows in words.items()}


def _as_words(
    inputs: Inputs | None, declared: Mapping[str, Variable], argument: str
) -> dict[str, Words]:
    """The bits of each input. `argument` is the keyword that it came in, for messages."""
    given, variables = as_dict(inputs, argument), dict(declared)
    for name in given.keys() & variables.keys():
        variables[name] = _as_given(variables[name], given[name])
    return packed(variables, given, axes=1)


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


def _checked_indices(
    mesh: Mesh, limit: int
) -> tuple[NDArray[np.int32], NDArray[np.intp] | None, int]:
    """The indices that name vertices, the places among them of the restarts, and their end.

    The end is one more than the largest index, and must not be above `limit`.
    """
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
