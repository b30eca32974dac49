"""Turns the `inputs` of a call into words, and hands those to a kernel."""

from collections.abc import Mapping

import numpy as np
from numpy.lib.stride_tricks import as_strided

from glslc.ir.errors import UsageError
from glslc.ir.layout import WORD
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import PERIOD, Launch, Shape, Strided, Words, input_key
from glslc.ir.ssa.memory import MAX_BYTES
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import Numeric
from glslc.runtime.binding.bindings import as_dict
from glslc.runtime.binding.bound import Bound
from glslc.runtime.binding.names import builtin_type
from glslc.runtime.binding.values import pack
from glslc.runtime.executable import Executable, check_extent

Inputs = Mapping[str, object]

LONGEST_STRIDE = 2048  # In bytes, as in OpenGL. Each stride needs a kernel, so others are copied.


def as_words(declared: Mapping[str, Variable], inputs: Inputs | None) -> dict[str, Words]:
    """Pack each input into words, keeping its leading axes. The keys are interface names."""
    inputs = as_dict(inputs, "inputs")
    if inputs.keys() <= declared.keys():
        return {name: pack(declared[name].type, value, name) for name, value in inputs.items()}
    spare = {}  # Built-ins that the shader does not mention. Their rows still count.
    for name in inputs.keys() - declared.keys():
        if isinstance(type := builtin_type(name, Storage.INPUT), Numeric):
            spare[name] = Variable(name, type, Storage.INPUT)
    declared = {**declared, **spare}
    return as_words(declared, _by_variable(declared, inputs))


def _by_variable(declared: Mapping[str, Variable], inputs: Inputs) -> Inputs:
    """Group the inputs by variable. A block may be given whole, or member by member."""
    places: dict[str, tuple[str, str | None]] = {}
    for name, variable in declared.items():
        if variable.block:
            for member in variable.block.members:
                prefixes = "", f"{name}.", f"{variable.name}."
                places |= {prefix + member.name: (name, member.name) for prefix in prefixes}
    for name, variable in declared.items():
        places |= dict.fromkeys([name, variable.name], (name, None))
    wholes: dict[str, object] = {}
    parts: dict[str, dict[str, object]] = {}
    for given, value in inputs.items():
        match places.get(given):
            case name, None:
                wholes[name] = value
            case name, str(part):
                parts.setdefault(name, {})[part] = value
            case None if not builtin_type(given, Storage.INPUT):
                raise UsageError.unknown("input", given, declared)
    return wholes | parts


def packed(declared: Mapping[str, Variable], inputs: Inputs | None, axes: int) -> dict[str, Words]:
    """Pack the inputs. Each is one value or has `axes` leading axes: 1 for rows, 2 for pixels."""
    found = as_words(declared, inputs)
    for name, words in found.items():
        size = declared[name].type.size if name in declared else words.shape[-1]
        if size == 1 and words.shape[axes:-1] == (1,):  # A scalar, given as a vector of one.
            words = found[name] = words[..., 0, :]
        if words.ndim - 1 not in (0, axes):
            type = declared[name].type if name in declared else "value"
            raise UsageError(
                f"'{name}' expects one {type}, or one for each {'row' if axes == 1 else 'pixel'}, "
                f"not an array of {words.shape[:-1]} of them"
            )
    return found


def as_rows(
    executable: Executable, words: Mapping[str, Words], count: int | None
) -> tuple[int, dict[str, Words]]:
    """The number of rows, and each input as (rows, words), or as (1, words) to serve them all."""
    if count is not None and not (isinstance(count, int | np.integer) and count >= 0):
        raise UsageError(f"count must be a number of rows, not {count!r}")
    for name, memory in executable.inputs.items():
        if name not in words and memory.variable and not memory.is_builtin:
            raise UsageError(
                f"the shader reads '{name}' ({memory.variable.type}): give it in `inputs`"
            )
    lengths = {name: len(rows) for name, rows in words.items() if rows.ndim > 1}
    lengths |= {} if count is None else {"count": int(count)}
    if len(set(lengths.values())) > 1:
        found = ", ".join(f"{name} has {length}" for name, length in lengths.items())
        raise UsageError(f"the inputs must have the same number of rows: {found}")
    check_extent([total := max(lengths.values(), default=1)])
    return total, {name: np.atleast_2d(w) for name, w in words.items()}


def supply(
    executable: Executable, words: Mapping[str, Words], bound: Bound, shape: tuple[int, ...]
) -> Launch:
    """Bind the inputs that the code reads, for a launch of (rows,) or of (height, width)."""
    varying, common, kind = [], [], Shape.ROWS if len(shape) == 1 else Shape.IMAGE
    ragged = kind is Shape.ROWS and executable.needs_quads and shape[0] % 4 != 0
    for name, each in words.items():
        memory = executable.inputs.get(name)
        if memory is None and name != "gl_HelperInvocation":
            continue
        size = memory.size if memory else 1
        if each.shape == (*shape, size):
            varying.append(name)
        elif each.size == size:
            common.append(name)
        else:
            raise UsageError(f"'{name}' expects {shape} values, not {each.shape[:-1]}")
        is_streamed = kind is Shape.ROWS and name in varying and not ragged
        key = (Storage.INPUT, name) if is_streamed else input_key(name)
        bound.units[key] = [bound.snapshot(each.ravel() if each.flags.aligned else each.flatten())]
    return Launch(kind, frozenset(varying), frozenset(common), ragged=ragged)


def supply_vertices(
    executable: Executable, words: Mapping[str, Words], bound: Bound, count: int
) -> Launch:
    """Like `supply`, for rows. An input with three axes, [instance][vertex][word], is not copied.

    It may be a slice of a wider array, or be broadcast along either of the first two axes.
    """
    views = {name: each for name, each in words.items() if each.ndim == 3}
    launch = supply(executable, {n: w for n, w in words.items() if n not in views}, bound, (count,))
    for name, view in sorted(views.items()):
        strides, memory = _in_place(view)
        bound.units[input_key(name)] = [bound.snapshot(memory)]
        bound.units[PERIOD] = [np.array(view.shape[1:2], np.uint32)]
        layout = Strided(name, view.shape[2], strides[1], strides[0])
        launch = launch._replace(strided=(*launch.strided, layout), instanced=len(view) > 1)
    return launch


def _in_place(view: Words) -> tuple[list[int], Words]:
    """The strides of an array, and the memory that it spans. It is copied only if it must be."""
    view = view[tuple([slice(None if stride else 1) for stride in view.strides[:2]])]
    outer, inner = _strides(view)[:2], view.strides[2] if view.shape[2] > 1 else WORD
    is_regular = inner == WORD and all(0 <= stride <= LONGEST_STRIDE for stride in outer)
    if not (is_regular and view.flags.aligned and _span(view) < MAX_BYTES):
        view = view.copy()
    if _span(view) >= MAX_BYTES:
        raise UsageError("a draw is limited to 4 GB for each input")
    return _strides(view), as_strided(view, (_span(view) // WORD,), (WORD,), writeable=False)


def _strides(array: Words) -> list[int]:
    return [
        stride * (length > 1) for length, stride in zip(array.shape, array.strides, strict=True)
    ]


def _span(array: Words) -> int:
    """The bytes from the start of its first word to the end of its last."""
    return WORD + sum(
        [(n - 1) * stride for n, stride in zip(array.shape, array.strides, strict=True)]
    )
