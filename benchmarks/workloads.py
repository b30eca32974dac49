"""The inputs of the benchmark shaders, and how glslc runs each."""

import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import glslc
from glslc.api.shader import compilation_of

SHADERS = sorted(Path(__file__).with_name("shaders").iterdir())
SIZE = (768, 768)
VERTICES = 1 << 19
DISPATCH = {"nbody": (4096, (64, 1, 1)), "matmul": (256, (16, 16, 1))}  # count, work groups

rng = np.random.default_rng(1)


def floats(*shape: int, low: float = 0.0) -> np.ndarray:
    return rng.uniform(low, 1.0, shape).astype(np.float32)


IMAGE = rng.integers(0, 256, (256, 256, 4), dtype=np.uint8)
SOURCE = floats(1 << 16)
INPUTS = {
    "position": floats(VERTICES, 3),
    "joints": rng.integers(0, 32, (VERTICES, 4), dtype=np.int32),
    "weights": floats(VERTICES, 4),
}
UNIFORMS = {
    "resolution": np.float32(SIZE),
    "time": 0.7,
    "max_steps": 256,
    "light_count": 12,
    "light_position": np.float32(np.c_[floats(16, 2, low=-1), 1 + floats(16), np.arange(16) % 3]),
    "light_color": floats(16, 3),
    "roughness": 0.5,
    "clear_coat": False,
    "taps": floats(8, 2, low=-1),
    "bones": floats(32, 4, 4),  # [bone][column][row], as GLSL indexes it
    "image": IMAGE,
    "iResolution": np.float32([*SIZE, 1]),
    "iGlobalTime": 3.0,
    **{f"iChannel{n}": IMAGE for n in range(4)},
}


class Job(NamedTuple):
    work: Callable[[], object]
    result: Callable[[], np.ndarray]


def uniforms_for(path: Path) -> dict[str, Any]:
    """Those that the shader declares, with each array cut to its length."""
    values = dict(UNIFORMS, count=DISPATCH.get(path.stem, (0,))[0])
    types = {v.name: v.type for v in compilation_of(glslc.load(path, opt=0)).module.variables}
    return {
        name: value[: types[name].length] if np.ndim(value) > 1 and value is not IMAGE else value
        for name, value in values.items()
        if name in types
    }


def on_glslc(
    path: Path,
    uniforms: dict[str, Any],
    size: tuple[int, int] = SIZE,
    threads: int | None = None,
    **options: Any,
) -> Job:
    shader, common = glslc.load(path, **options), {"uniforms": uniforms, "threads": threads}
    buffers = {"Source": SOURCE, "Result": np.zeros_like(SOURCE)} if path.suffix == ".comp" else {}

    def work() -> np.ndarray:
        if path.suffix == ".frag":
            return shader.render(size, **common)
        if path.suffix == ".vert":
            return shader.run(INPUTS, **common)["skinned"]
        shader.dispatch(DISPATCH[path.stem][1], buffers=buffers, **common)
        return buffers["Result"]

    return Job(work, work)


def best_ms(
    *rivals: Callable[[], object],
    repeat: int = 15,
    timer: Callable[[], float] = timeit.default_timer,
) -> list[float]:
    """The best warm run of each. They take turns, so that a busy spell falls on all alike."""
    rounds = [
        [min(timeit.repeat(each, timer=timer, number=1, repeat=2)) for each in rivals]
        for _ in range(repeat)
    ]
    return [1e3 * min(times) for times in zip(*rounds, strict=True)]
