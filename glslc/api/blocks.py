"""The values of `Shader.blocks`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.ir.errors import UsageError
from glslc.runtime.binding.blocks import BlockLayout


@dataclass(frozen=True, repr=False)
class ShaderBlock:
    """A uniform or buffer block: where it is bound, and how its members lie in memory."""

    _layout: BlockLayout

    def __repr__(self) -> str:
        return repr(self._layout)

    @property
    def name(self) -> str:
        """The block's name, which is its key in `buffers`."""
        return self._layout.name

    @property
    def set(self) -> int | None:
        """The descriptor set, or None if the shader gives none."""
        return self._layout.set

    @property
    def binding(self) -> int | None:
        """The binding number, or None if the shader gives none."""
        return self._layout.binding

    @property
    def dtype(self) -> np.dtype[Any]:
        """The structured type, with its padding.

        If the block is only a runtime-sized array, this is the type of one element, so that an
        array of it is the buffer. In any other block a runtime-sized array has length 1.
        """
        return self._layout.dtype

    def dtype_for(self, length: int) -> np.dtype[Any]:
        """The structured type of the whole block, if its runtime-sized array has this length."""
        return self._layout.dtype_for(length)

    def view(self, array: NDArray[Any]) -> Mapping[str, Any]:
        """The members of a buffer, shaped as in GLSL: views of its memory that skip the padding."""
        return self._layout.view(array)


class Blocks(dict[str, ShaderBlock]):
    """Blocks by name. An unknown name raises `UsageError`."""

    def __missing__(self, name: object) -> ShaderBlock:
        raise UsageError.unknown("block", name, self)
