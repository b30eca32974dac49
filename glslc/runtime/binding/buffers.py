"""Which variables a binding number means, and which arrays can serve as a block's memory."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.ir.errors import UsageError
from glslc.ir.layout import WORD
from glslc.ir.ssa.memory import UNBOUNDED
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import Resource, innermost


def blocks_at(binding: Hashable, variables: Iterable[Variable]) -> list[tuple[Variable, int]]:
    """By number, `(set, number)`, or `("uniform", number)` and its like; each with its element."""
    space, number = binding if isinstance(binding, tuple) and len(binding) == 2 else (None, binding)
    found = []
    for variable in variables:
        layout = variable.qualifiers.layout
        if (
            variable.block
            and isinstance(number, int | np.integer)
            and "push_constant" not in layout
        ):
            unit = int(number) - (layout.get("binding") or 0)
            count = variable.type.size // (variable.block.size or 1) or 1
            if 0 <= unit < count and space in (None, variable.storage, layout.get("set") or 0):
                found.append((variable, unit))
    return [each for each in found if "binding" in each[0].qualifiers.layout] or found


def opaques_at(
    binding: Hashable, resource: Resource, variables: Iterable[Variable]
) -> list[Variable]:
    """The counters or images at a number, `(set, number)`, or `("counter", number)`."""
    found = []
    for variable in variables:
        layout = variable.qualifiers.layout
        number = layout.get("binding") or 0
        spellings = number, (layout.get("set") or 0, number), (resource.name.lower(), number)
        if getattr(innermost(variable.type), "resource", None) is resource and binding in spellings:
            found.append(variable)
    return found


def as_memory(value: object, name: object) -> NDArray[Any]:
    """Raw memory, but not of a type that NumPy chose by default and that is surely a mistake."""
    if isinstance(value, memoryview) and not value.c_contiguous:
        value = np.asarray(value)
    elif isinstance(value, bytes | bytearray | memoryview):
        value = np.frombuffer(value, np.uint8)
    elif isinstance(value, np.void):
        value = np.asarray(value)  # A view of the one record.
    if not isinstance(value, np.ndarray) or value.dtype.hasobject:
        raise UsageError(f"buffer {name!r} expects a NumPy array, not {type(value).__name__}")
    if value.dtype.kind in "iuf" and value.itemsize > WORD:
        advice = "convert it to float32, int32 or uint32"
        raise UsageError(f"buffer {name!r} is raw 32-bit memory, not {value.dtype}: {advice}")
    if value.nbytes % WORD or value.nbytes >= UNBOUNDED * WORD:
        raise UsageError(f"buffer {name!r} expects whole 4-byte words, under 4 GB of them")
    return value


def misfit(given: np.dtype[Any], wanted: np.dtype[Any], repeats: bool) -> str | None:
    """How a structured type of the user's misplaces the members that it names, if it does."""
    shared = [name for name in wanted.names or () if name in (given.names or ())]
    for name in shared:
        assert given.fields and wanted.fields
        (field, offset, *_), (member, start, *_) = given.fields[name], wanted.fields[name]
        if offset != start:
            return f"'{name}' is at offset {offset} in the array, but at {start} in the shader"
        if not field.base.names and field.base.itemsize > WORD:
            return f"'{name}' is {field.base} in the array, but has 32 bits in the shader"
        if member.shape and 0 < field.itemsize < member.itemsize and not field.base.names:
            return f"'{name}' has {field.itemsize} bytes in the array, but needs {member.itemsize}"
        if problem := misfit(field.base, member.base, repeats=bool(member.shape)):
            return problem
    if shared and repeats and given.itemsize != wanted.itemsize:
        return f"a record has {given.itemsize} bytes in the array, but needs {wanted.itemsize}"
    return None
