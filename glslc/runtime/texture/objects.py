"""`Texture` and `Sampler`, which add mip levels, filtering and wrapping to a plain array."""

import math
from collections.abc import Sequence
from enum import IntEnum
from numbers import Integral, Real
from os import PathLike, fspath
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glslc.frontend.library.descriptor import Compare, DepthMode, Filter, Wrap
from glslc.ir.errors import UsageError
from glslc.runtime.pictures import read_picture

Option = TypeVar("Option", bound=IntEnum)
_SHORT = {"clamp": "clamp_to_edge", "mirror": "mirrored_repeat", "border": "clamp_to_border"}


class Sampler:
    """How a texture is read. Options have OpenGL's names in lower case, such as "clamp_to_edge".

    `filter` sets both `min_filter` and `mag_filter`. `wrap` is one mode, or one for each axis.
    `compare` matters only to a shadow sampler, and `depth_mode` only to `shadow2D` and its
    relatives. An integer texture is never filtered.
    """

    def __init__(
        self,
        *,
        filter: str = "linear",
        min_filter: str | None = None,
        mag_filter: str | None = None,
        mip_filter: str | None = "linear",
        wrap: str | Sequence[str] = "repeat",
        border: Sequence[float] = (0, 0, 0, 0),
        compare: str = "less_equal",
        min_lod: float = -1000.0,
        max_lod: float = 1000.0,
        lod_bias: float = 0.0,
        depth_mode: str = "luminance",
    ) -> None:
        within_level = (Filter.NEAREST, Filter.LINEAR)
        self._min_filter = _option("filter", min_filter or filter, within_level)
        self._mag_filter = _option("filter", mag_filter or filter, within_level)
        self._mip_filter = _option("mip_filter", mip_filter or "none", list(Filter))
        self._compare = _option("compare", compare, list(Compare))
        self._depth_mode = _option("depth_mode", depth_mode, list(DepthMode))
        wraps = list(wrap) if isinstance(wrap, list | tuple) else [wrap]
        if not 1 <= len(wraps) <= 3:
            raise UsageError(f"wrap must be one mode, or one for each of 3 axes, not {wrap!r}")
        self._wrap = [_option("wrap", mode, list(Wrap)) for mode in [*wraps, *wraps[-1:] * 2][:3]]
        if np.shape(border) != (4,):
            raise UsageError(f"border must be four numbers, not {border!r}")
        self._border = [_number("border", channel) for channel in border]
        self._min_lod = _number("min_lod", min_lod)
        self._max_lod = _number("max_lod", max_lod)
        self._lod_bias = _number("lod_bias", lod_bias)


class Texture:
    """A texture to bind to a sampler uniform. It also takes every option of `Sampler`.

    `data` is a picture file, an array, or a list of arrays, one for each level. `mipmaps=True`
    generates the levels after the last one given. `srgb=True` decodes red, green and blue before
    they are filtered. Texels are prepared once and cached, so make a new Texture after changing
    `data`.
    """

    def __init__(
        self,
        data: ArrayLike | Sequence[NDArray[Any]] | PathLike[str],
        *,
        mipmaps: bool = False,
        srgb: bool = False,
        base_level: int = 0,
        max_level: int = 1000,
        **sampling: Any,
    ) -> None:
        self._levels = _levels(data)
        self._is_picture = isinstance(data, str | PathLike)
        self._mipmaps, self._srgb = mipmaps, srgb
        whole = isinstance(base_level, Integral) and isinstance(max_level, Integral)
        if not (whole and 0 <= int(base_level) <= int(max_level)):
            raise UsageError("base_level and max_level must be whole, with 0 ≤ base ≤ max")
        self._base_level, self._max_level = int(base_level), int(max_level)
        self._sampler = Sampler(**sampling)


def as_array(data: object, top_first: bool = False) -> NDArray[Any]:
    if isinstance(data, str | PathLike):
        return read_picture(fspath(data), top_first)
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise UsageError(f"texels must form a regular array: {error}") from None
    if array.dtype == object and not array.ndim:
        raise UsageError(f"texels must be an array or a picture's path, not {type(data).__name__}")
    return array


def _levels(data: object) -> list[NDArray[Any]]:
    """Split `data` into mip levels. Several arrays of one shape are layers or faces of one."""
    if isinstance(data, list | tuple) and all(isinstance(item, np.ndarray) for item in data):
        shapes = {item.shape for item in data}
        if len(data) == 1 or len(shapes) > 1:
            return list(data)
    return [as_array(data)]


def _option(name: str, value: object, choices: Sequence[Option]) -> Option:
    for choice in choices:
        if choice.name.lower() == _SHORT.get(str(value), value):
            return choice
    spelled = ", ".join(repr(choice.name.lower()) for choice in choices)
    raise UsageError(f"{name} must be one of {spelled}, not {value!r}")


def _number(name: str, value: object) -> float:
    if not isinstance(value, Real) or math.isnan(value):
        raise UsageError(f"{name} must be a number, not {value!r}")
    return float(value)
