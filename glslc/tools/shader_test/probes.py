"""The commands that compare pixels and buffers with what a test expects."""

from functools import partial

import numpy as np

from glslc.draw.framebuffer import layer_of
from glslc.ir.layout import WORD
from glslc.ir.types import Base
from glslc.tools.shader_test.arguments import Arguments, Failure
from glslc.tools.shader_test.commands import COMMANDS, command
from glslc.tools.shader_test.requirements import COMPARISONS
from glslc.tools.shader_test.resources import BASES, scalar_at
from glslc.tools.shader_test.state import Buffers, GLState

Region = tuple[int, int, int, int]  # x, y, width and height.


@command("tolerance")
def _tolerance(state: GLState, arguments: Arguments) -> None:
    state.tolerance = np.array(arguments.reals(4))


def _point(state: GLState, arguments: Arguments) -> Region:
    return int(arguments.finite()), int(arguments.finite()), 1, 1


def _relative_point(state: GLState, arguments: Arguments) -> Region:
    x, y = (min(int(np.float32(arguments.finite()) * side), side - 1) for side in state.target.size)
    return x, y, 1, 1


def _rectangle(state: GLState, arguments: Arguments) -> Region:
    x, y, width, height = (int(arguments.finite()) for _ in range(4))
    return x, y, width, height


def _relative_rectangle(state: GLState, arguments: Arguments) -> Region:
    x, y, width, height = (
        int(np.float32(arguments.finite()) * side) for side in state.target.size * 2
    )
    return x, y, width, height


def _everything(state: GLState, arguments: Arguments) -> Region:
    return 0, 0, *state.target.size


_REGIONS = {
    "probe": _point,
    "relative probe": _relative_point,
    "probe rect": _rectangle,
    "relative probe rect": _relative_rectangle,
    "probe all": _everything,
}


def _probe_color(kind: str, channels: int, state: GLState, arguments: Arguments) -> None:
    x, y, width, height = _inside(state, _REGIONS[kind](state, arguments))
    expected, tolerance = np.array(arguments.reals(channels)), state.tolerance[:channels]
    stored = layer_of(state.target, state.target.color(), 0)[
        y : y + height, x : x + width, :channels
    ]
    if (present := stored.shape[2]) < channels:
        one = 255 if stored.dtype == np.uint8 else 1
        rest = np.full((height, width, channels - present), (0, 0, 0, one)[present:channels])
        stored = np.dstack([stored, rest.astype(stored.dtype)])
    scale = 255 if stored.dtype == np.uint8 else 1
    if scale == 255 and _REGIONS[kind] not in (_point, _relative_point):  # Areas compare as bytes.
        centre, reach = np.floor(expected.astype(np.float32) * 255), np.ceil(tolerance * 255)
    else:
        centre, reach = expected * scale, tolerance * scale
    for channel in range(channels):
        plane, low, high = (
            stored[..., channel],
            (centre - reach)[channel],
            (centre + reach)[channel],
        )
        if not low <= plane.min() <= plane.max() <= high:
            row, column = np.argwhere(~((low <= plane) & (plane <= high)))[0]
            observed = _listed(stored[row, column] / scale)
            at = f"({x + column}, {y + row})"
            raise Failure(f"at {at} expected {_listed(expected)}, observed {observed}")


for _kind in _REGIONS:
    for _channels in "rgb", "rgba":
        COMMANDS[f"{_kind} {_channels}"] = partial(_probe_color, _kind, len(_channels))
COMMANDS["relative probe rect rgba int"] = COMMANDS["relative probe rect rgba"]


@command("probe depth")
def _probe_depth(state: GLState, arguments: Arguments) -> None:
    x, y, _, _ = _inside(state, _point(state, arguments))
    expected, observed = arguments.real(), layer_of(state.target, state.target.depth, 0)[y, x]
    if not abs(observed - expected) < 0.01:
        raise Failure(f"at ({x}, {y}) expected depth {expected:g}, observed {observed:g}")


@command("probe ssbo")
def _probe_buffer(state: GLState, arguments: Arguments) -> None:
    base, binding, offset = arguments.choice(BASES), arguments.count(), arguments.count()
    _compare(state.storage_buffers, binding, offset, base, arguments)


@command("probe atomic counter")
def _probe_counter(state: GLState, arguments: Arguments) -> None:
    _compare(state.counter_buffers, 0, arguments.count() * WORD, Base.UINT, arguments)


def _compare(buffers: Buffers, binding: int, offset: int, base: Base, arguments: Arguments) -> None:
    symbol = arguments.choice({symbol: symbol for symbol in COMPARISONS})
    expected = arguments.scalars(base, 1)
    observed = scalar_at(buffers, binding, offset, base)
    if not COMPARISONS[symbol](observed[0], expected[0]):
        raise Failure(f"at byte {offset} expected {symbol} {expected[0]}, observed {observed[0]}")


def _inside(state: GLState, region: Region) -> Region:
    x, y, width, height = region
    if not (
        0 <= x < x + width <= state.target.size[0] and 0 <= y < y + height <= state.target.size[1]
    ):
        raise Failure(
            f"the probe is empty or outside the framebuffer, whose size is {state.target.size}"
        )
    return region


def _listed(color: "np.typing.NDArray[np.floating]") -> str:
    return " ".join(f"{component:.4g}" for component in color)
