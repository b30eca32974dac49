"""Turns the `inputs` of a call into words, and hands those to a kernel."""

from collections.abc import Mapping

import numpy as np

from glslc.ir.errors import UsageError
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import Launch, Shape, Words, input_key
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import Numeric
from glslc.runtime.binding.bindings import as_dict
from glslc.runtime.binding.bound import Bound
from glslc.runtime.binding.names import builtin_type
from glslc.runtime.binding.values import pack
from glslc.runtime.executable import Executable, check_extent

Inputs = Mapping[str, object]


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
