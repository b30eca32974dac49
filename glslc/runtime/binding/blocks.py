"""Uniform and storage blocks as the host sees them."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glslc.ir.errors import UsageError
from glslc.ir.layout import WORD, Layout, Packing, lay_out_block, packing_of, reference_stride
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import Array, Base, Numeric, Struct, innermost
from glslc.runtime.binding.values import DTYPES

_STORED = DTYPES | {Base.BOOL: np.uint32}


class BlockLayout(NamedTuple):
    name: str
    storage: str  # "uniform", "buffer" or "buffer_reference".
    set: int | None
    binding: int | None
    packing: Packing
    layout: Layout

    @classmethod
    def of(cls, variable: Variable) -> "BlockLayout":
        assert variable.block
        name, qualifiers = variable.interface_name, variable.qualifiers
        place = qualifiers.layout.get("set"), qualifiers.layout.get("binding")
        layout = lay_out_block(variable.block, qualifiers)
        if variable.is_referent and not is_runtime_sized(layout.members[-1][1]):
            # Pad the block, so that a reference can step through an array of them.
            layout = layout._replace(size=max(layout.size, reference_stride(layout, qualifiers)))
        storage = "buffer_reference" if variable.is_referent else variable.storage
        return cls(name, storage, *place, packing_of(qualifiers), layout)

    def __repr__(self) -> str:
        return f"<{self.storage} {self.name}: {self.packing}, {self.layout.size} bytes>"

    @property
    def repeats(self) -> bool:
        """Whether the block is only a runtime-sized array."""
        (_, offset, first), *others = members(self.layout)
        return is_runtime_sized(first) and not (others or offset)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of one element if the block `repeats`, and otherwise of the whole block."""
        if not self.repeats:
            return self.dtype_for(1)
        ((name, _, first),) = members(self.layout)
        assert first.element
        element = _dtype(first.element)
        return element if element.names else _padded(name, element, first.stride)

    def dtype_for(self, length: int) -> np.dtype[Any]:
        return _dtype(self.layout, length)

    def view(self, array: NDArray[Any]) -> Mapping[str, Any]:
        _, offset, last = members(self.layout)[-1]
        needed = offset + last.size if is_runtime_sized(last) else self.layout.size
        if (
            not (isinstance(array, np.ndarray) and array.flags.c_contiguous)
            or array.nbytes < needed
        ):
            raise UsageError(f"'{self.name}' expects a contiguous array of {needed} bytes or more")
        view: Mapping[str, Any] = _view(self.layout, array.reshape(-1).view(np.uint8), (), ())
        return view


def members(layout: Layout) -> list[tuple[str, int, Layout]]:
    """The name, offset and layout of each member, by offset."""
    assert isinstance(layout.type, Struct)
    placed = zip(layout.type.members, layout.members, strict=True)
    return sorted([(m.name, *place) for m, place in placed], key=lambda member: member[1])


def is_runtime_sized(layout: Layout) -> bool:
    return isinstance(layout.type, Array) and layout.type.length is None


def stored_shape(layout: Layout) -> tuple[tuple[int, ...], Layout]:
    """The lengths of a dense array that covers a member, and what is left without its arrays.

    Padding becomes extra components: in std140 a `mat3` is (3, 4) and a `float[2]` is (2, 4).
    A row-major matrix is by rows, and a runtime-sized array has length 0.
    """
    type, element = layout.type, layout.element
    if isinstance(type, Array) and element:
        shape, inner = stored_shape(element)
        shape = shape if element.size == layout.stride else (layout.stride // scalar_size(inner),)
        return (type.length or 0, *shape), inner
    if isinstance(type, Numeric) and type.is_matrix and element:
        stride = max(layout.stride, element.stride)
        return (layout.size // stride, stride // scalar_size(layout)), layout
    return ((type.rows,) if isinstance(type, Numeric) and type.is_vector else ()), layout


def scalar_size(layout: Layout) -> int:
    """The bytes of each scalar of a vector, a matrix or an array of them. For a struct, a word."""
    inner = innermost(layout.type)
    return inner.base.width // 8 if isinstance(inner, Numeric) else WORD


def _dtype(layout: Layout, runtime_length: int = 0) -> np.dtype[Any]:
    if isinstance(layout.type, Struct):
        names, offsets, layouts = zip(*members(layout), strict=True)
        formats = [_dtype(member, runtime_length) for member in layouts]
        size = offsets[-1] + formats[-1].itemsize if is_runtime_sized(layouts[-1]) else layout.size
        return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": size})
    shape, inner = stored_shape(layout)
    shape = tuple(length or runtime_length for length in shape)
    if not isinstance(inner.type, Numeric):
        return np.dtype((_dtype(inner), shape))
    scalar = np.dtype(_STORED[inner.type.base])
    if inner.type.is_scalar and min(layout.stride, layout.align) > scalar.itemsize:
        # As (n, 4), assigning four values would broadcast, and silently repeat the first.
        return np.dtype((_padded("value", scalar, shape[-1] * scalar.itemsize), shape[:-1]))
    return np.dtype((scalar, shape))


def _padded(name: str, type: np.dtype[Any], size: int) -> np.dtype[Any]:
    return np.dtype({"names": [name], "formats": [type], "itemsize": size})


def _view(
    layout: Layout, memory: NDArray[np.uint8], shape: tuple[int, ...], strides: tuple[int, ...]
) -> Any:
    type = layout.type
    if isinstance(type, Struct):
        views = {name: _view(m, memory[at:], shape, strides) for name, at, m in members(layout)}
        return MappingProxyType(views)  # Assigning to an entry would not reach the buffer.
    assert isinstance(type, Array | Numeric)
    if layout.element:
        length = type.length or len(memory) // layout.stride
        return _view(layout.element, memory, (*shape, length), (*strides, layout.stride))
    return np.ndarray(shape, _STORED[type.bases[0]], memory, strides=strides)
