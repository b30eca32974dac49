"""Uniform and storage blocks as the host sees them."""

from typing import Any, NamedTuple

import numpy as np

from glslc.ir.layout import Layout, lay_out_block
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import Array, Base, Numeric, Struct
from glslc.runtime.values import DTYPES


class Block(NamedTuple):
    name: str
    storage: str  # "uniform" or "buffer".
    set: int | None
    binding: int | None
    layout: Layout

    @classmethod
    def of(cls, variable: Variable) -> "Block":
        assert variable.block
        asked, layout = (
            variable.qualifiers.layout,
            lay_out_block(variable.block, variable.qualifiers),
        )
        return cls(
            variable.interface_name,
            variable.storage,
            asked.get("set"),
            asked.get("binding"),
            layout,
        )

    @property
    def dtype(self) -> np.dtype[Any]:
        """The padded structured type. A block that is only a runtime-sized array gives that of an
        element, so that an array of it is the buffer; in any other that array has length 1."""
        (_, first), *others = self.layout.members
        if not others and isinstance(first.type, Array) and first.type.length is None:
            return _element_dtype(first, self.layout.type.members[0].name)  # type: ignore[union-attr]
        return self.dtype_for(1)

    def dtype_for(self, length: int) -> np.dtype[Any]:
        """The structured type of the whole block, if its runtime-sized array has this length."""
        return _dtype(self.layout, length)


def _dtype(layout: Layout, runtime_length: int = 0) -> np.dtype[Any]:
    """NumPy cannot pad the elements of a subarray, so a padded vector has extra components: a
    std140 `mat3` has shape (3, 4), and `float[2]` shape (2, 4). A row-major matrix is by rows."""
    type = layout.type
    if isinstance(type, Struct):
        formats = [_dtype(member, runtime_length) for _, member in layout.members]
        offsets = [offset for offset, _ in layout.members]
        size = max(layout.size, offsets[-1] + formats[-1].itemsize)
        names = [member.name for member in type.members]
        return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": size})
    if isinstance(type, Array):
        element = _padded(layout)
        return np.dtype((element.base, (type.length or runtime_length, *element.shape)))
    assert isinstance(type, Numeric)
    scalar = np.dtype(np.uint32 if type.base is Base.BOOL else DTYPES[type.base])
    if type.is_matrix:
        assert layout.element
        stride = max(layout.stride, layout.element.stride)
        return np.dtype((scalar, (layout.size // stride, stride // scalar.itemsize)))
    return np.dtype((scalar, (type.rows,))) if type.is_vector else scalar


def _padded(array: Layout) -> np.dtype[Any]:
    assert array.element
    element = _dtype(array.element)
    if element.itemsize == array.stride:
        return element
    return np.dtype((element.base, (array.stride // element.base.itemsize,)))


def _element_dtype(array: Layout, name: str) -> np.dtype[Any]:
    assert array.element
    element = _dtype(array.element)
    if element.names:
        return element
    return np.dtype({"names": [name], "formats": [element], "itemsize": array.stride})
