"""Turns the value given for a sampler, image or counter into memory and a state word."""

from functools import lru_cache
from itertools import accumulate
from os import PathLike
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from glslc.frontend.library.descriptor import DepthMode, DescriptorWord, StateField
from glslc.ir.errors import UsageError
from glslc.ir.qualifiers import Qualifiers
from glslc.ir.ssa.launch import Words
from glslc.ir.types import Base, Opaque, Resource
from glslc.runtime import srgb, texel_formats
from glslc.runtime.texture import formats
from glslc.runtime.texture.formats import Extent
from glslc.runtime.texture.levels import chained, with_seams
from glslc.runtime.texture.objects import Sampler, Texture, as_array


class BoundResource(NamedTuple):
    """What a kernel reads, and the state word to specialise it on. `texels` may be user memory."""

    descriptor: Words
    texels: Words
    state: int

    def with_texels(self, array: NDArray[Any]) -> "BoundResource":
        return BoundResource(self.descriptor, _words(array), self.state)


_NO_LEVELS = ("2DRect", "2DMS", "Buffer")
_DEFAULT = Sampler()
_CLAMPING = Sampler(wrap="clamp_to_edge")
_NOTHING: Words = np.zeros(0, np.uint32)
_prepared: WeakKeyDictionary[Texture, dict[tuple[Opaque, bool], BoundResource]] = (
    WeakKeyDictionary()
)


def bind_opaque(
    type: Opaque, value: object, qualifiers: Qualifiers, top_first: bool = False
) -> BoundResource:
    """Check the value given for a uniform of an opaque type, and lay it out for the kernel.

    `top_first` says that row 0 of a picture file is its top, as it is under Vulkan's conventions.
    """
    if isinstance(value, str | PathLike) and type.resource is not Resource.SAMPLER:
        value = as_array(value, top_first)
        value.flags.writeable = False  # A store to it would be lost.
    match type.resource, value:
        case Resource.COUNTER, _:
            return _bind_counter(value)
        case Resource.IMAGE, _:
            return _bind_image(type, value, qualifiers)
        case Resource.SAMPLER, Sampler() as sampler:
            return BoundResource(_descriptor(sampler, [0]), _NOTHING, _sampler_state(sampler))
        case (Resource.SAMPLER, _) | (_, Sampler()):
            wanted = "a glslc.Sampler" if type.resource is Resource.SAMPLER else "texels"
            raise UsageError(f"{type} expects {wanted}, not {value.__class__.__name__}")
        case _, Texture() as texture:
            prepared = _prepared.setdefault(texture, {})
            if (key := (type, top_first and texture._is_picture)) not in prepared:
                prepared[key] = _bind_texture(type, texture, is_flipped=key[1])
            return prepared[key]
    if type.dimension == "Cube":
        return _bind_texture(type, Texture(as_array(value)))
    return _bind_array(type, _stored(type, as_array(value)))


def _bind_counter(value: object) -> BoundResource:
    if not (isinstance(value, np.ndarray) and value.dtype == np.uint32 and value.size):
        raise UsageError("atomic_uint expects a uint32 array, whose first element it counts in")
    _check_in_place("atomic_uint", value)
    return BoundResource(_NOTHING, value.reshape(-1), 0)


def _bind_image(type: Opaque, value: object, qualifiers: Qualifiers) -> BoundResource:
    if isinstance(value, Texture | Sampler):
        raise UsageError(f"{type} expects a plain array, not a {value.__class__.__name__}")
    array = _stored(type, as_array(value))
    bound, channels = _bind_array(type, array), _extent(type, array.shape).channels
    if declared := texel_formats.image_format(type, qualifiers):
        dtypes = dict.fromkeys([declared.dtype, texel_formats.widest(type.base)])
        if channels != declared.channels or array.dtype.name not in dtypes:
            raise UsageError(
                f"{declared.name} {type} expects {declared.channels} × {' or '.join(dtypes)} "
                f"in each texel, not {channels} × {array.dtype}"
            )
        narrowing = StateField.NARROWING.holding(
            texel_formats.narrowing(type, declared, array.dtype.name)
        )
        bound = bound._replace(state=bound.state | narrowing)
    if "readonly" not in qualifiers.memory:
        if array is not value:
            raise UsageError(f"{type} is written in place, so it expects an array of {array.dtype}")
        if channels == 3 and array.itemsize < 4:
            raise UsageError(f"{type} expects 1, 2 or 4 channels of {array.dtype}, not 3")
        _check_in_place(type.name, array)
    return bound


def _check_in_place(name: str, array: NDArray[Any]) -> None:
    if not (array.flags.writeable and array.flags.c_contiguous):
        raise UsageError(f"{name} is written in place, so it expects a writable, contiguous array")
    if array.nbytes % 4 or array.ctypes.data % 4:
        raise UsageError(f"{name} is written in place, so it expects whole, aligned 4-byte words")


def _bind_array(type: Opaque, array: NDArray[Any]) -> BoundResource:
    return _describe_array(type, array.shape, array.dtype).with_texels(array)


@lru_cache(maxsize=256)
def _describe_array(type: Opaque, shape: tuple[int, ...], dtype: np.dtype[Any]) -> BoundResource:
    return _describe(type, _extent(type, shape), dtype, [0], _plain_sampler(type))


def _bind_texture(type: Opaque, texture: Texture, is_flipped: bool = False) -> BoundResource:
    given = [_stored(type, level[::-1] if is_flipped else level) for level in texture._levels]
    if texture._srgb:
        given = [_for_srgb(type, level) for level in given]
    is_srgb = bool(texture._srgb) and given[0].dtype == np.uint8
    extent, levels, texels = _visible_levels(type, texture, given, is_srgb)
    if type.dimension == "Cube":
        levels = [with_seams(level, is_srgb) for level in levels]
        texels = np.concatenate(levels, axis=None)
    starts = [0, *accumulate(level.size // level.shape[-1] for level in levels[:-1])]
    described = _describe(type, extent, texels.dtype, starts, texture._sampler)
    return (_with_srgb_table(described) if is_srgb else described).with_texels(texels)


def _visible_levels(
    type: Opaque, texture: Texture, given: list[NDArray[Any]], is_srgb: bool
) -> tuple[Extent, list[NDArray[Any]], NDArray[Any]]:
    """The base level's extent, the levels from it to the maximum, and the array they lie in."""
    levels, extents = _levels(type, given)
    count, base = len(extents) if texture._mipmaps else len(levels), texture._base_level
    if base >= count:
        raise UsageError(f"base_level is {base}, but the last is {count - 1}")
    shapes = [(len(levels[0]), *extent[1:]) for extent in extents[:count][: texture._max_level + 1]]
    texels, chain = chained(levels, shapes, is_srgb) if len(shapes) > 1 else (levels[0], levels[:1])
    hidden = sum(level.size for level in chain[:base])
    return extents[base], chain[base:], texels.reshape(-1)[hidden:]


def _for_srgb(type: Opaque, level: NDArray[Any]) -> NDArray[Any]:
    """Bytes stay as they are, for the kernel to decode. Wider numbers are decoded now."""
    if type.base is not Base.FLOAT or type.shadow or level.dtype.kind == "i":
        raise UsageError(f"srgb=True is for unsigned colours, not for {level.dtype} in a {type}")
    if level.dtype == np.uint8:
        return level
    colors = level.reshape(-1, _extent(type, level.shape).channels).astype(np.float32)
    colors /= np.iinfo(level.dtype).max if level.dtype.kind == "u" else 1
    return srgb.decoded(colors).reshape(level.shape)


def _with_srgb_table(bound: BoundResource) -> BoundResource:
    descriptor = np.append(bound.descriptor, _words((255 * srgb.TABLE).astype(np.float32)))
    return bound._replace(descriptor=descriptor, state=bound.state | StateField.IS_SRGB.holding(1))


def _levels(type: Opaque, given: list[NDArray[Any]]) -> tuple[list[NDArray[Any]], list[Extent]]:
    """The mip levels, with the axes that `levels.py` uses, and the extents of a full chain."""
    extents = [_extent(type, given[0].shape)]
    while extents[-1] != extents[-1].halved() and type.dimension not in _NO_LEVELS:
        extents.append(extents[-1].halved())
    if len(given) > len(extents):
        raise UsageError(f"{type} of shape {given[0].shape} has no level {len(extents)}")
    levels = []
    for number, (level, extent) in enumerate(zip(given, extents, strict=False)):
        if _extent(type, level.shape) != extent or level.dtype != given[0].dtype:
            raise UsageError(
                f"{type} expects level {number} to be level {number - 1} at half the size, "
                f"not {level.dtype} of shape {level.shape}"
            )
        levels.append(level.reshape(-1, *extent[1:]))
    return levels, extents


_extent = lru_cache(maxsize=256)(formats.extent)
_stored_dtype = lru_cache(maxsize=256)(formats.stored_dtype)


def _stored(type: Opaque, array: NDArray[Any]) -> NDArray[Any]:
    """The array itself, or a 32-bit copy if its elements have 64 bits."""
    dtype = _stored_dtype(type, array.dtype)
    if dtype == array.dtype:
        return array
    with np.errstate(over="ignore"):
        stored = array.astype(dtype)
    if dtype.kind != "f" and not np.array_equal(stored, array):
        raise UsageError(f"{type} expects values that fit {dtype}")
    return stored


def _words(array: NDArray[Any]) -> Words:
    """The array's memory, copied only if it is scattered or is not whole aligned words."""
    raw = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    words = (np.pad(raw, (0, -raw.size % 4)) if raw.size % 4 else raw).view(np.uint32)
    return words if words.flags.aligned else words.copy()


def _plain_sampler(type: Opaque) -> Sampler:
    return _CLAMPING if type.dimension == "2DRect" else _DEFAULT


def _describe(
    type: Opaque, extent: Extent, dtype: np.dtype[Any], starts: list[int], sampler: Sampler
) -> BoundResource:
    """The descriptor and state word of a texture or an image, with no texels yet."""
    descriptor = _descriptor(sampler, starts)
    sizes = extent.width, extent.height, extent.depth
    descriptor[DescriptorWord.WIDTH : DescriptorWord.LEVELS + 1] = (
        *sizes,
        extent.layers,
        len(starts),
    )
    state = texel_formats.format_state(type, dtype.name, extent.channels) | _sampler_state(sampler)
    state |= StateField.HAS_LEVELS.holding(len(starts) > 1)
    if type.resource is not Resource.IMAGE and type.dimension not in ("Buffer", "Cube"):
        state |= StateField.POWER_OF_TWO.holding(all(size.bit_count() == 1 for size in sizes))
    return BoundResource(descriptor, _NOTHING, state)


def _descriptor(sampler: Sampler, starts: list[int]) -> Words:
    """A descriptor whose sizes are still zero. `starts` has the first texel of each mip level."""
    descriptor = np.zeros(DescriptorWord.SRGB_TABLE, np.uint32)
    floats = [sampler._min_lod, sampler._max_lod, sampler._lod_bias, *sampler._border]
    with np.errstate(over="ignore"):
        descriptor.view(np.float32)[DescriptorWord.MIN_LOD : DescriptorWord.INTEGER_BORDER] = floats
    integers = np.clip(sampler._border, -(1 << 31), (1 << 32) - 1).astype(np.int64)
    descriptor[DescriptorWord.INTEGER_BORDER : DescriptorWord.LEVEL_STARTS] = integers
    descriptor[DescriptorWord.LEVEL_STARTS :][: len(starts)] = starts
    descriptor[DescriptorWord.DEPTH_MODE] = sampler._depth_mode ^ DepthMode.LUMINANCE
    return descriptor


def _sampler_state(sampler: Sampler) -> int:
    filters = [sampler._min_filter, sampler._mag_filter, sampler._mip_filter]
    return texel_formats.sampler_state(filters, sampler._wrap, sampler._compare)
