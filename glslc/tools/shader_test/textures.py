"""The commands that make piglit's stock textures, set their state, and bind them as images."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glslc.draw.framebuffer import Framebuffer, as_stored
from glslc.ir.types import Base
from glslc.tools.shader_test.arguments import Arguments, Failure, Unsupported
from glslc.tools.shader_test.commands import COMMANDS, command
from glslc.tools.shader_test.state import GLState
from glslc.tools.shader_test.units import Unit

RED = (1, 0, 0, 1)
RGBW = [RED, (0, 1, 0, 1), (0, 0, 1, 1), (1, 1, 1, 1)]
_YMCK = [(1, 1, 0, 1), (1, 0, 1, 1), (0, 1, 1, 1), (0, 0, 0, 1)]
_MAX_TEXELS = 1 << 24

# Each format's element type and number of channels.
_FORMATS: dict[str, tuple[str, int]] = {
    "GL_RGBA": ("uint8", 4),
    "GL_COMPRESSED_RGBA": ("uint8", 4),
    "GL_R11F_G11F_B10F": ("float32", 3),
    **{
        f"GL_{channels}{suffix}": (dtype, len(channels))
        for channels in ("R", "RG", "RGB", "RGBA")
        for suffix, dtype in [
            ("8", "uint8"), ("16F", "float16"), ("32F", "float32"),
            ("8I", "int8"), ("16I", "int16"), ("32I", "int32"), ("32UI", "uint32"),
        ]
    },
}  # fmt: skip
_FILTERS = {"nearest": "nearest", "linear": "linear"}
_MIN_FILTERS = {
    **{name: (name, None) for name in _FILTERS},
    **{f"{name}_mipmap_{mip}": (name, mip) for name in _FILTERS for mip in _FILTERS},
}
_WRAPS = {name: name for name in ("repeat", "mirrored_repeat", "clamp_to_edge", "clamp_to_border")}
_COMPARISONS = {
    **{name: name for name in ("never", "less", "equal", "greater", "always")},
    "lequal": "less_equal",
    "gequal": "greater_equal",
    "notequal": "not_equal",
}
_CHANNELS = {name: i for i, name in enumerate(["red", "green", "blue", "alpha", "zero", "one"])}


def _create(
    state: GLState, number: int, levels: Sequence[ArrayLike], format: tuple[str, int] = ("uint8", 4)
) -> Unit:
    dtype, channels = format
    stored = [
        as_stored(np.asarray(level, float)[..., :channels], np.dtype(dtype)) for level in levels
    ]
    state.active = state.units[number] = Unit([np.ascontiguousarray(level) for level in stored])
    return state.active


def _shape(arguments: Arguments, axes: int) -> tuple[int, ...]:
    """Sizes are written from the width on, and arrays are indexed the other way round."""
    shape = tuple(arguments.count(_MAX_TEXELS) for _ in range(axes))[::-1]
    if not 0 < np.prod(shape, dtype=float) <= _MAX_TEXELS:
        raise Failure(f"a texture has from 1 to {_MAX_TEXELS} texels")
    return shape


def _tiles(shape: tuple[int, ...], width: int, height: int, colors: ArrayLike) -> NDArray[Any]:
    """Four colours in a repeating 2×2 pattern of tiles, from the bottom left and row by row."""
    rows, columns = np.indices(shape, sparse=True)
    which = rows // max(height, 1) % 2 * 2 + columns // max(width, 1) % 2
    return np.asarray(colors).take(which, axis=0)


@command("texture rgbw")
def _rgbw(state: GLState, arguments: Arguments) -> None:
    number, shape = arguments.count(), _shape(arguments, 2)
    format = arguments.choice(_FORMATS) if arguments else _FORMATS["GL_RGBA"]
    rows, columns = np.indices(shape, sparse=True)
    quadrant = 2 * (rows >= shape[0] // 2) + (columns >= shape[1] // 2)
    _create(state, number, [np.take(RGBW, quadrant, axis=0)], format)


@command("texture rgbw 1D")
def _rgbw_line(state: GLState, arguments: Arguments) -> None:
    _create(state, arguments.count(), [RGBW])


@command("texture rgbw 3D")
def _rgbw_volume(state: GLState, arguments: Arguments) -> None:
    _create(state, arguments.count(), [np.reshape(RGBW + _YMCK, (2, 2, 2, 4))])


def _layers(axes: int, state: GLState, arguments: Arguments) -> None:
    number, shape = arguments.count(), _shape(arguments, axes)
    _create(state, number, [np.take(RGBW, np.indices(shape)[0] % 4, axis=0)])


COMMANDS["texture rgbw 1DArray"] = partial(_layers, 2)
COMMANDS["texture rgbw 2DArray"] = COMMANDS["texture junk 2DArray"] = partial(_layers, 3)


@command("texture checkerboard")
def _checkerboard(state: GLState, arguments: Arguments) -> None:
    number, shape = _base_level(arguments)
    black, white = arguments.reals(4), arguments.reals(4)
    texels = _tiles(shape, shape[1] // 2, shape[0] // 2, [black, white, white, black])
    _create(state, number, [texels]).sampling.update(wrap=["clamp_to_border"] * 3, border=RED)


@command("texture quads")
def _quads(state: GLState, arguments: Arguments) -> None:
    (number, shape), width, height = _base_level(arguments), arguments.count(), arguments.count()
    texels = _tiles(shape, width, height, [arguments.reals(4) for _ in range(4)])
    _create(state, number, [texels]).sampling.update(wrap=["clamp_to_border"] * 3, border=RED)


def _base_level(arguments: Arguments) -> tuple[int, tuple[int, ...]]:
    number = arguments.count()
    if arguments.count():
        raise Unsupported("not supported: a texture with no level 0")
    return number, _shape(arguments, 2)


@command("texture miptree")
def _miptree(state: GLState, arguments: Arguments) -> None:
    levels = [np.full((8 >> i, 8 >> i, 4), color) for i, color in enumerate(RGBW)]
    _create(state, arguments.count(), levels).sampling["mip_filter"] = "nearest"


@command("texture storage")
def _storage(state: GLState, arguments: Arguments) -> None:
    number, axes = arguments.count(), arguments.choice({"1D": 1, "2D": 2, "3D": 3, "2DArray": 3})
    format = arguments.choice(_FORMATS)
    if arguments.count() != 1:
        raise Unsupported("not supported: texture storage with several levels")
    _create(state, number, [np.zeros((*_shape(arguments, axes), 4))], format)


@command("texture integer")
def _integer(state: GLState, arguments: Arguments) -> None:
    """A texel is (x, y, b, a), or with only one channel x + b·y + a."""
    number, (y, x) = arguments.count(), np.indices(_shape(arguments, 2))
    (b, a), format = arguments.scalars(Base.INT, 2).tolist(), arguments.choice(_FORMATS)
    channels = [x + b * y + a] if format[1] == 1 else np.broadcast_arrays(x, y, b, a)
    _create(state, number, [np.stack(channels, axis=-1)], format)


def _shadow(axes: int, state: GLState, arguments: Arguments) -> None:
    """Depth rises from 0 at the left to 1 at the right."""
    number, shape = arguments.count(), _shape(arguments, axes)
    depths = np.broadcast_to(np.linspace(0, 0xFFFF, shape[-1]).round()[:, None], (*shape, 1))
    _create(state, number, [depths], ("uint16", 1)).sampling["compare"] = "greater"


for _target, _axes in {"1D": 1, "2D": 2, "Rect": 2, "1DArray": 2, "2DArray": 3}.items():
    COMMANDS[f"texture shadow{_target}"] = partial(_shadow, _axes)


@command("texparameter")
def _parameter(state: GLState, arguments: Arguments) -> None:
    arguments.word("a texture target")
    if not (unit := state.active):
        raise Failure("there is no texture yet")
    sampling = unit.sampling
    match name := arguments.word("a parameter"):
        case "min":
            sampling["min_filter"], sampling["mip_filter"] = arguments.choice(_MIN_FILTERS)
        case "mag":
            sampling["mag_filter"] = arguments.choice(_FILTERS)
        case "wrap_s" | "wrap_t" | "wrap_r":
            sampling["wrap"]["str".index(name[-1])] = arguments.choice(_WRAPS)
        case "compare_func":
            sampling["compare"] = arguments.choice(_COMPARISONS)
        case "depth_mode":
            sampling["depth_mode"] = arguments.word()
        case "border_color":
            sampling["border"] = arguments.reals(4)
        case "base_level" | "max_level":
            sampling[name] = arguments.count()
        case "lod_bias" | "min_lod" | "max_lod":
            sampling[name] = arguments.real()
        case "swizzle_r" | "swizzle_g" | "swizzle_b" | "swizzle_a":
            unit.swizzle["rgba".index(name[-1])] = arguments.choice(_CHANNELS)
        case _:
            raise Unsupported(f"not supported: texparameter {name}")


def _texels(state: GLState, arguments: Arguments) -> tuple[int, NDArray[Any]]:
    if (number := arguments.count()) not in state.units:
        raise Failure(f"there is no texture on unit {number}")
    state.active = state.units[number]
    return number, state.active.levels[0]


@command("image texture")
def _image(state: GLState, arguments: Arguments) -> None:
    """The image shares the texture's memory, and may see it in another format of the same size."""
    number, texels = _texels(state, arguments)
    dtype, channels = arguments.choice(_FORMATS)
    if np.dtype(dtype).itemsize * channels != texels.itemsize * texels.shape[-1]:
        raise Failure("the image's format is of another size than the texture's")
    state.images[number] = texels.view(dtype)


@command("fb tex 2d")
def _draw_to_textures(state: GLState, arguments: Arguments) -> None:
    images = [_texels(state, arguments)[1]]
    while arguments:
        images.append(_texels(state, arguments)[1])
    if any(image.ndim != 3 for image in images):
        raise Unsupported("not supported: drawing to a texture that is not 2D")
    state.texture_target = Framebuffer(images[0].shape[1::-1], dict(enumerate(images)))


@command("fb tex layered")
def _draw_to_layers(state: GLState, arguments: Arguments) -> None:
    _, image = _texels(state, arguments)
    if image.ndim != 4:
        raise Failure("the texture has no layers")
    state.texture_target = Framebuffer(image.shape[2:0:-1], {0: image}, layers=len(image))
