"""The values that Shadertoy gives its uniforms, for those that the caller leaves out."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from glslc.compiler.shadertoy import CHANNELS, is_completed
from glslc.ir.qualifiers import Storage
from glslc.ir.tree.nodes import Module
from glslc.runtime.pictures import read_picture

_BLACK_SHAPES = {"sampler2D": (1, 1, 3), "sampler3D": (1, 1, 1, 3), "samplerCube": (6, 1, 1, 3)}
_RATES = {"iTimeDelta": 1 / 60, "iFrameRate": 60, "iSampleRate": 44100}


def with_defaults(
    module: Module, size: tuple[int, int], uniforms: Mapping[str, object] | None
) -> Mapping[str, object] | None:
    """Add what Shadertoy would set: sizes, rates, and black for a channel that is not given."""
    uniforms = {} if uniforms is None else uniforms
    if not (is_completed(module) and isinstance(uniforms, Mapping)):
        return uniforms
    files = {name: at for name in CHANNELS if isinstance(at := uniforms.get(name), str | Path)}
    uniforms = {**uniforms, **{name: read_picture(str(path)) for name, path in files.items()}}
    sizes = np.zeros((len(CHANNELS), 3))
    for number, name in enumerate(CHANNELS):
        texture = uniforms.get(name)
        if len(shape := np.shape(getattr(texture, "_levels", [texture])[0])) >= 2:
            sizes[number] = shape[1], shape[0], 1
        if len(shape) == 4:  # A cube map's faces or a volume's slices come first.
            is_volume = any(v.name == name and "3D" in str(v.type) for v in module.variables)
            sizes[number] = shape[2], shape[1], shape[0] if is_volume else 1
    defaults: dict[str, object] = {}
    for variable in module.variables:
        name, type = variable.name, variable.type
        if variable.storage is not Storage.UNIFORM or variable.value:
            continue
        if name == "iResolution":
            defaults[name] = (*size, 1)[: type.size]
        elif name in CHANNELS and str(type) in _BLACK_SHAPES:
            defaults[name] = np.zeros(_BLACK_SHAPES[str(type)], np.uint8)
        elif name == "iChannelResolution" and type.size == sizes.size:
            defaults[name] = sizes
        elif name in _RATES and type.size == 1:
            defaults[name] = _RATES[name]
    return {**defaults, **uniforms}
