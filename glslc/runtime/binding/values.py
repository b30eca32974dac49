"""Converts between Python values and flat words, with any number of leading axes.

A vector, matrix or array is indexed as GLSL indexes it. A structure is a dict by member name, a
tuple of its members in order, or a NumPy structured array.

A narrow scalar has a word to itself, and a 64-bit one has two, low word first.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.ir.builtin_variables import is_reserved
from glslc.ir.errors import UsageError
from glslc.ir.layout import WORD, lay_out, word_count
from glslc.ir.ssa.launch import Words
from glslc.ir.types import Array, Base, Numeric, Reference, Struct, Type, innermost
from glslc.runtime.binding.addresses import address

DTYPES: dict[Base, Any] = {
    Base.FLOAT: np.float32, Base.INT: np.int32, Base.UINT: np.uint32, Base.BOOL: np.bool_,
    Base.FLOAT16: np.float16, Base.INT16: np.int16, Base.UINT16: np.uint16,
    Base.DOUBLE: np.float64, Base.INT64: np.int64, Base.UINT64: np.uint64,
    Base.INT8: np.int8, Base.UINT8: np.uint8,
}  # fmt: skip


class Partial(dict[str, object]):
    """The value of a structure whose other members are zero."""


def as_partial(value: Any) -> object:
    """The value, with every structure in it allowed to leave out members."""
    if isinstance(value, np.ndarray | np.void) and value.dtype.names:
        value = {field: value[field] for field in value.dtype.names}
    if isinstance(value, Mapping):
        return Partial({name: as_partial(member) for name, member in value.items()})
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(as_partial, value))
    return value


def shape_of(type: Type) -> tuple[int, ...]:
    if isinstance(type, Array):
        return (type.length or 0, *shape_of(type.element))
    if isinstance(type, Numeric):
        return (type.columns, type.rows) if type.columns > 1 else (type.rows,) * (type.rows > 1)
    return ()


def pack(type: Type, value: object, name: str) -> Words:
    """Words of shape (..., word count). They share the value's memory if it needs no conversion."""
    inner, shape = innermost(type), shape_of(type)
    if isinstance(inner, Reference):
        value = _addresses(value)
    if isinstance(inner, Numeric):
        array = _convert(inner.base, value, type, name)
        array = array.reshape(0, *shape) if array.shape == (0,) else array  # An empty list.
        leading = array.shape[: array.ndim - len(shape)]
        if array.shape != leading + shape and array.shape != (type.size,):
            raise UsageError(f"'{name}' is {type}, so it expects shape {shape}, not {array.shape}")
        return _as_words(
            array.reshape(*leading if array.shape == leading + shape else (), type.size)
        )
    if isinstance(type, Array) and isinstance(value, list | tuple):
        if len(value) != type.length:
            raise UsageError(
                f"'{name}' is {type}, so it expects {type.length} items, not {len(value)}"
            )
        return _join([pack(type.element, item, f"{name}[{i}]") for i, item in enumerate(value)])
    if not isinstance(inner, Struct):
        raise UsageError(f"'{name}' is {type}, which cannot be given here")
    if isinstance(value, list | tuple) and value and all(isinstance(v, Partial) for v in value):
        rows = [pack(type, row, name) for row in value]  # Each may name other members.
        joined = _join(rows)
        return np.moveaxis(joined.reshape(*joined.shape[:-1], len(rows), -1), -2, 0)
    given = members_of(inner, value, name)
    missing = [member.name for member in inner.members if member.name not in given]
    # Few shaders use every member of `gl_in`.
    if missing and not (isinstance(given, Partial) or (inner.is_block and is_reserved(inner.name))):
        advice = "; in a `call`, `partial=True` makes those zero"
        raise UsageError(f"'{name}' is {type}, so it also expects {', '.join(missing)}{advice}")
    words = _join(
        [
            pack(member.type, given[member.name], f"{name}.{member.name}")
            if member.name in given
            else np.zeros((*shape, word_count(member.type)), np.uint32)
            for member in inner.members
        ]
    )
    leading = words.shape[: words.ndim - 1 - len(shape)]
    if words.shape[:-1] != leading + shape:
        raise UsageError(f"'{name}' is {type}, so it expects shape {shape}, not {words.shape[:-1]}")
    return words.reshape(*leading, prod(shape) * words.shape[-1])


def _addresses(value: object) -> object:
    """Replace each array by its address, unless it is of uint64 and so holds addresses itself."""
    if isinstance(value, list | tuple):
        return [_addresses(item) for item in value]
    return address(value) if isinstance(value, np.ndarray) and value.dtype != np.uint64 else value


def members_of(type: Struct, value: object, name: str) -> Mapping[str, object]:
    names = [member.name for member in type.members]
    if isinstance(value, np.ndarray | np.void) and value.dtype.names:
        value = {field: value[field] for field in value.dtype.names}
    elif isinstance(value, list | tuple) and value and all(isinstance(v, Mapping) for v in value):
        value = {key: [row.get(key) for row in value] for key in value[0]}
    elif isinstance(value, tuple) and len(value) == len(names):
        value = dict(zip(names, value, strict=True))
    if not isinstance(value, Mapping):
        raise UsageError(f"'{name}' is {type}, so it expects a dict with {', '.join(names)}")
    if unknown := [key for key in value if key not in names]:
        raise UsageError(f"'{name}' has no member '{unknown[0]}'; it has {', '.join(names)}")
    return value


def without_unknown(type: Type, value: Any) -> object:
    """The value of a structure or of an array of them, less the members that the type lacks."""
    inner = innermost(type)
    if isinstance(inner, Struct) and isinstance(value, Mapping):
        members = [member for member in inner.members if member.name in value]
        return {each.name: without_unknown(each.type, value[each.name]) for each in members}
    if isinstance(inner, Struct) and isinstance(type, Array) and isinstance(value, list | tuple):
        return [without_unknown(type.element, item) for item in value]
    return value


def unpack(type: Type, words: Words) -> Any:
    """The inverse of `pack`. An array of structures becomes a dict of arrays."""
    inner, shape = innermost(type), words.shape[:-1] + shape_of(type)
    if isinstance(inner, Numeric):
        return from_words(inner.base, words).reshape(shape)
    assert isinstance(inner, Struct)
    layout = lay_out(inner)
    words = words.reshape(*shape, layout.size // WORD)
    return {
        member.name: unpack(member.type, words[..., start // WORD : (start + place.size) // WORD])
        for member, (start, place) in zip(inner.members, layout.members, strict=True)
    }


def _as_words(scalars: NDArray[Any]) -> Words:
    if scalars.itemsize < WORD:
        return scalars.view(f"u{scalars.itemsize}").astype(np.uint32)
    return (scalars if scalars.itemsize == WORD else np.ascontiguousarray(scalars)).view(np.uint32)


def from_words(base: Base, words: Words) -> NDArray[Any]:
    """The scalars of one type that fill the last axis of some words."""
    if base is Base.BOOL:
        return np.asarray(words != 0)
    if base.width != 32:
        words = words.astype(f"u{min(base.width // 8, WORD)}", "C", copy=False)
    return np.asarray(words.view(DTYPES[base]))


def _join(parts: list[Words]) -> Words:
    try:
        leading = np.broadcast_shapes(*[part.shape[:-1] for part in parts])
    except ValueError as error:
        raise UsageError(f"the members of a structure do not agree: {error}") from None
    return np.concatenate([np.broadcast_to(p, (*leading, p.shape[-1])) for p in parts], axis=-1)


def exact_array(value: object, base: Base) -> NDArray[Any]:
    """`np.asarray`, except that a list of 64-bit integers is never rounded to floats."""
    array = np.asarray(value)
    if (
        base in (Base.INT64, Base.UINT64)
        and array.dtype.kind == "f"
        and isinstance(value, Sequence)
    ):
        return np.asarray(value, object)
    return array


def _holds_numbers(array: NDArray[Any]) -> bool:
    return array.dtype.kind == "O" and all(isinstance(item, int | float) for item in array.flat)


def _convert(base: Base, value: object, type: Type, name: str) -> NDArray[Any]:
    """The value as an array of this scalar type. Floats are rounded, and integers must fit."""

    def refuse(problem: str) -> UsageError:
        return UsageError(f"'{name}' is {type}, {problem}")

    if base is Base.FLOAT and isinstance(value, float) and abs(value) < 1e38:
        return np.asarray(value, np.float32)  # The commonest case, and it is safe.
    try:
        array = exact_array(value, base)
    except ValueError:
        raise refuse("but the rows of its value differ in length") from None
    if array.dtype == DTYPES[base]:
        return array
    if array.dtype.kind not in "biuf" and not _holds_numbers(array):
        raise refuse(f"so it expects numbers, not {value.__class__.__name__}")
    if base is Base.BOOL:
        return np.asarray(array != 0, np.uint32)
    with np.errstate(all="ignore"), suppress(OverflowError, ValueError):
        converted = array.astype(DTYPES[base])
        if base.is_float or (converted == array).all():
            return converted
    numbers = "numbers" if base.is_float else "whole numbers"
    raise refuse(f"so it expects {numbers} that fit its {base.width} bits")
