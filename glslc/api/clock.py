"""The uniforms that by convention hold the time and the frame's number, and how they advance."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from glslc.api.shader import Shader, runnable_of
from glslc.ir.errors import UsageError
from glslc.ir.qualifiers import Storage
from glslc.ir.types import Base, Numeric

DEFAULT_FPS = 60
MAX_FRAMES = 1_000_000
TIMES = ("iTime", "iGlobalTime", "time", "u_time", "uTime")
FRAMES = ("iFrame", "frame", "u_frame", "uFrame")
_DELTAS = ("iTimeDelta", "u_delta")


def at_frame(shader: Shader, given: Mapping[str, Any], frame: int, fps: float) -> dict[str, Any]:
    """The given uniforms, with the shader's clocks moved on. A given time is that of frame 0."""
    seconds = frame / fps
    elapsed: dict[str, Any] = dict.fromkeys(TIMES, seconds) | dict.fromkeys(FRAMES, frame)
    elapsed |= {"iChannelTime": np.full(4, seconds), "iDate": np.array([0, 0, 0, seconds])}
    rates = dict.fromkeys(_DELTAS, 1 / fps) | {"iFrameRate": fps}
    uniforms = dict(given)
    for name, value in (elapsed | rates).items():
        variable = runnable_of(shader).bindings.variables.get((Storage.UNIFORM, name))
        if not variable or variable.type.size != np.size(value):
            continue
        type = variable.type
        is_float = isinstance(type, Numeric) and type.base is Base.FLOAT
        if not (is_float or name in (*FRAMES, "iChannelTime")):
            continue  # An integer time has a unit that we cannot know.
        if name not in given:
            uniforms[name] = value
        elif name in elapsed and _is_like(start := np.asarray(given[name]), value):
            uniforms[name] = start + value
    return uniforms


def _is_like(start: np.ndarray[Any, Any], value: Any) -> bool:
    """Any other start is passed on as it is, for the binder to explain."""
    return start.dtype.kind in "iuf" and start.size == np.size(value)


def check_fps(fps: object, name: str = "fps") -> None:
    # The longest frame that a GIF can hold lasts 655 seconds, and the shortest in a WebP 1 ms.
    if not (isinstance(fps, Real) and 0.01 <= float(fps) <= 1000):
        raise UsageError(f"{name} must be from 0.01 to 1000, not {fps!r}")


def check_frames(count: object, name: str, least: int) -> None:
    if not (isinstance(count, Integral) and least <= int(count) <= MAX_FRAMES):
        raise UsageError(f"{name} must be from {least} to {MAX_FRAMES:,}, not {count!r}")
