"""Which variables a binding number means, and which arrays can serve as a block's memory."""

from collections.abc import Hashable, Iterable
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.ir.errors import UsageError
from glslc.ir.layout import WORD
from glslc.ir.ssa.memory import MAX_BYTES
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import Numeric, Resource, Type, innermost, lengths, parts


def blocks_at(
    binding: Hashable, variables: Iterable[Variable], vulkan: bool
) -> list[tuple[Variable, int]]:
    """By number, `(set, number)`, or `("uniform", number)` and its like; each with its element.

    In OpenGL the elements of an array of blocks take consecutive bindings. In Vulkan the whole
    array takes one, so a later number means an element only if no block is declared there.
    """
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
            count = prod([length or 1 for length in lengths(variable.type)])
            if 0 <= unit < count and space in (None, variable.storage, layout.get("set") or 0):
                found.append((variable, unit))
    found = [each for each in found if "binding" in each[0].qualifiers.layout] or found
    if vulkan:
        found = [(variable, unit) for variable, unit in found if unit == 0] or found
    if len(found) > 1 and len({_descriptor(variable) for variable, _ in found}) > 1:
        both = " and ".join(variable.interface_name for variable, _ in found)
        advice = "give the block's name, or a pair such as (set, binding) or ('buffer', binding)"
        raise UsageError(f"binding {binding} is shared by {both}: {advice}")
    return found


def _descriptor(block: Variable) -> Hashable:
    """What blocks at one binding must agree on to share a buffer. With no binding, none does."""
    layout = block.qualifiers.layout
    return (block.storage, layout.get("set") or 0) if "binding" in layout else block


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


@lru_cache(maxsize=256)
def widest_scalar(block: Type) -> int:
    """The bytes of a block's widest scalar."""
    return max([t.base.width // 8 for t in parts(block) if isinstance(t, Numeric)], default=WORD)


def as_memory(value: object, name: object, widest: int = WORD) -> NDArray[Any]:
    """Raw memory, but not of numbers wider than `widest` bytes: the user forgot to convert those.

    32-bit integers are always accepted, since hosts pack narrow values into them.
    """
    if isinstance(value, memoryview) and not value.c_contiguous:
        value = np.asarray(value)
    elif isinstance(value, bytes | bytearray | memoryview):
        value = np.frombuffer(value, np.uint8)
    elif isinstance(value, np.void):
        value = np.asarray(value)  # A view of the one record.
    if not isinstance(value, np.ndarray) or value.dtype.hasobject:
        raise UsageError(f"buffer {name!r} expects a NumPy array, not {type(value).__name__}")
    limit = widest if value.dtype.kind == "f" else max(widest, WORD)
    if value.dtype.kind in "iuf" and value.itemsize > limit:
        problem = f"is raw memory with no {8 * value.itemsize}-bit member, not {value.dtype}"
        types = "float16, int16 or uint8" if widest < WORD else "float32, int32 or uint32"
        advice = f"convert it to the shader's type, such as {types}"
        raise UsageError(f"buffer {name!r} {problem}: {advice}")
    if value.nbytes >= MAX_BYTES:
        raise UsageError(f"buffer {name!r} must be under 4 GB")
    return value


def misfit(given: np.dtype[Any], wanted: np.dtype[Any], repeats: bool) -> str | None:
    """How a structured type of the user's misplaces the members that it names, if it does."""
    shared = [name for name in wanted.names or () if name in (given.names or ())]
    for name in shared:
        assert given.fields and wanted.fields
        (field, offset, *_), (member, start, *_) = given.fields[name], wanted.fields[name]
        if offset != start:
            return f"'{name}' is at offset {offset} in the array, but at {start} in the shader"
        if not field.base.names and not _can_hold(field, size := _widest(member)):
            return f"'{name}' is {field.base} in the array, but has {8 * size} bits in the shader"
        if member.shape and 0 < field.itemsize < member.itemsize and not field.base.names:
            return f"'{name}' has {field.itemsize} bytes in the array, but needs {member.itemsize}"
        if problem := misfit(field.base, member.base, repeats=bool(member.shape)):
            return problem
    if shared and repeats and given.itemsize != wanted.itemsize:
        return f"a record has {given.itemsize} bytes in the array, but needs {wanted.itemsize}"
    return None


def _widest(dtype: np.dtype[Any]) -> int:
    """The bytes of the widest scalar in a type."""
    base = dtype.base
    return max(_widest(base[name]) for name in base.names) if base.names else base.itemsize


def _can_hold(field: np.dtype[Any], size: int) -> bool:
    """Whether a field suits scalars of `size` bytes. A word may be given as its smaller parts."""
    return field.base.itemsize == size or field.base.itemsize < size <= max(field.itemsize, WORD)
