"""Which arrays suit which opaque types: their axes, their channels and their element type."""

from typing import Any, NamedTuple

import numpy as np

from glslc.frontend.library.descriptor import AXES, MAX_TEXELS
from glslc.ir.errors import UsageError
from glslc.ir.types import Base, Opaque
from glslc.runtime.texel_formats import ENCODINGS, widest

FACES = 6


class Extent(NamedTuple):
    """The size of each axis, or 1 if it is absent. For a cube map `layers` counts whole cubes."""

    layers: int
    depth: int
    height: int
    width: int
    channels: int

    def halved(self) -> "Extent":
        depth, height, width = [max(size // 2, 1) for size in self[1:4]]
        return self._replace(depth=depth, height=height, width=width)


def axis_names(type: Opaque) -> list[str]:
    """The axes of an array for this type, before its channels."""
    names = ["depth", "height", "width"][-AXES[type.dimension] :]
    names += ["samples"] * (type.dimension == "2DMS")
    return ["layers"] * type.arrayed + ["faces"] * (type.dimension == "Cube") + names


def extent(type: Opaque, shape: tuple[int, ...]) -> Extent:
    """Name the axes of an array, or raise UsageError if its shape does not suit the type."""
    names, given = axis_names(type), shape
    if type.arrayed and type.dimension == "Cube" and _is_list_of_faces(shape):
        shape = (shape[0] // FACES, FACES, *shape[1:])
    sizes = dict(zip([*names, "channels"], shape, strict=False))
    sizes["depth"] = sizes.get("samples", sizes.get("depth", 1))  # As in a descriptor.
    found = Extent(*[sizes.get(name, 1) for name in Extent._fields])
    is_cube = type.dimension == "Cube"
    if (
        len(shape) - len(names) not in (0, 1)
        or found.channels > 4
        or 0 in shape
        or (is_cube and (sizes["faces"] != FACES or found.height != found.width))
    ):
        axes = ", ".join(names).replace("faces, height, width", f"{FACES}, size, size")
        raise UsageError(
            f"{type} expects an array of shape ({axes}, channels) with 1 to 4 channels, not {given}"
        )
    if np.prod(shape[: len(names)]) > MAX_TEXELS // 2:
        raise UsageError(f"{type} expects at most {MAX_TEXELS // 2:,} texels, not shape {given}")
    return found


def _is_list_of_faces(shape: tuple[int, ...]) -> bool:
    """Whether the faces of several cubes share one axis, as the layers of a framebuffer do."""
    is_image = len(shape) == 3 or (len(shape) == 4 and shape[3] <= 4)
    return is_image and shape[0] % FACES == 0 and shape[1] == shape[2]


def stored_dtype(type: Opaque, dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The element type that a kernel reads: the array's own, with 64 bits narrowed to 32."""
    if dtype.name in ENCODINGS[type.base]:
        return np.dtype(dtype.name)
    if dtype.itemsize == 8 and dtype.kind in ("f" if type.base is Base.FLOAT else "iu"):
        return np.dtype(widest(type.base))
    raise UsageError(f"{type} expects an array of {', '.join(ENCODINGS[type.base])}, not {dtype}")
