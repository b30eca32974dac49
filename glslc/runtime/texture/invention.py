"""Random small textures, samplers and images, which the verifier binds to run a shader."""

from __future__ import annotations

from collections.abc import Iterable
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.frontend.library.descriptor import Compare, Filter, Wrap
from glslc.ir.layout import WORD
from glslc.ir.qualifiers import Qualifiers
from glslc.ir.types import Opaque, Resource
from glslc.runtime import texel_formats
from glslc.runtime.texture import formats
from glslc.runtime.texture.objects import Sampler, Texture


def invent(type: Opaque, qualifiers: Qualifiers, rng: np.random.Generator) -> object:
    """A random value that `bind_opaque` accepts. Images and counters are writable arrays."""
    if type.resource is Resource.COUNTER:
        return rng.integers(0, 100, 1, np.uint32)
    if type.resource is Resource.SAMPLER:
        return Sampler(**_sampling(rng))
    dtype = str(rng.choice(list(texel_formats.ENCODINGS[type.base])))
    if type.resource is not Resource.IMAGE:
        texels = _texels(type, int(rng.integers(1, 9)), int(rng.integers(1, 5)), dtype, rng)
        return Texture(texels, mipmaps=bool(rng.integers(2)), **_sampling(rng))
    _, channels, dtype = texel_formats.image_format(type, qualifiers) or ("", 4, dtype)
    # The verifier finds data races by the word, so two texels must not share one.
    if channels * np.dtype(dtype).itemsize < WORD:
        dtype = texel_formats.widest(type.base)
    return _texels(type, 8, channels, dtype, rng)


def _texels(
    type: Opaque, width: int, channels: int, dtype: str, rng: np.random.Generator
) -> NDArray[Any]:
    sizes = {"width": width, "faces": formats.FACES, "layers": int(rng.integers(1, 4))}
    if type.dimension == "Cube":
        sizes["height"] = width
    shape = [sizes.get(name) or int(rng.integers(1, 9)) for name in formats.axis_names(type)]
    if dtype.startswith("float"):
        return rng.random([*shape, channels]).astype(dtype)
    limits = np.iinfo(dtype)
    values = rng.integers(max(limits.min, -(1 << 15)), min(limits.max, 1 << 16), [*shape, channels])
    return values.astype(dtype)


def _sampling(rng: np.random.Generator) -> dict[str, Any]:
    def pick(options: Iterable[IntEnum]) -> str:
        return str(rng.choice([option.name.lower() for option in options]))

    return {
        "min_filter": pick([Filter.NEAREST, Filter.LINEAR]),
        "mag_filter": pick([Filter.NEAREST, Filter.LINEAR]),
        "mip_filter": pick(Filter),
        "wrap": [pick(Wrap) for _ in "str"],
        "border": (2 * rng.random(4)).tolist(),
        "compare": pick(Compare),
        "lod_bias": rng.uniform(-1, 1),
    }
