"""Check that time and memory grow no faster than the shader, and that memory is given back.

    python benchmarks/scaling.py                    # everything
    python benchmarks/scaling.py sum switch         # some of the long shaders
    python benchmarks/scaling.py --scale 10 sum     # from the ordinary size to ten times that
    python benchmarks/scaling.py render churn

Each measurement has a process of its own, with the disk cache off. Times are CPU times, from source
to a checked result on both engines. Memory is the peak above that of the warm, idle process.
Install glslc first: a checkout builds its parser here, and the memory freed after that hides the
short shader's. Needs Linux with glibc. The exit status is 1 if a bound does not hold.
"""

import argparse
import ctypes
import gc
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

import llvmlite.binding as llvm
import numpy as np
from long_shaders import SHADERS, K, X

import glslc

T = TypeVar("T")
MAX_GROWTH = 12.0  # For a shader ten times as long.
MAX_RENDER = 1.2  # Times the size of the image.
MAX_LEAK = 1024  # Bytes that we keep of each shader that has been dropped.
LEAST_BYTES = 1 << 20  # A smaller peak hides in pages that the process already had.
CHURN = 2000
MB = 1 << 20


def resident(field: str = "VmRSS") -> int:
    status = Path("/proc/self/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) * 1024


def tidy() -> None:
    """Give free pages back, or the next megabytes would hide in them."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)


def cost(work: Callable[[], object]) -> tuple[float, int]:
    """CPU seconds, and the peak of the bytes added."""
    tidy()
    Path("/proc/self/clear_refs").write_text("5")  # Forget the earlier peak.
    idle, started = resident(), time.process_time()
    work()
    return time.process_time() - started, resident("VmHWM") - idle


def compile_and_run(name: str, n: int) -> None:
    shader = glslc.compile(SHADERS[name].source(n), "frag")
    for engine in "jit", "interpreter":
        result = shader.run({"x": [X]}, {"k": K}, engine=engine)["y"][0]
        assert result == SHADERS[name].result(n), (name, n, engine, result)


def long_shader(name: str, n: int) -> tuple[float, int]:
    compile_and_run(name, 8)
    return cost(lambda: compile_and_run(name, n))


def render_4k() -> float:
    shader = glslc.load(Path(__file__).with_name("shaders") / "noise.frag")
    shader.render((64, 64))
    return cost(lambda: shader.render((3840, 2160)))[1] / (3840 * 2160 * 16)


def churn() -> list[int]:
    """The resident size after each quarter of many different shaders, each run and dropped."""
    sizes = []
    for i in range(CHURN):
        source = f"""#version 450
            struct S{i} {{ float a; }}; uniform S{i} s; in float x; out float y;
            void main() {{ y = pow(x, {i}.5) + clamp(x, s.a, {i}.0); }}"""
        shader = glslc.compile(source, "frag")
        for engine in "jit", "interpreter":
            shader.run({"x": [1.0]}, engine=engine)
        if (i + 1) % (CHURN // 4) == 0:
            tidy()
            sizes.append(resident())
    return sizes


def pass_builder_leak() -> float:
    """The bytes that llvmlite never frees of a pass builder. Each kernel needs a new one."""
    llvm.initialize_native_target()
    machine, sizes = llvm.Target.from_default_triple().create_target_machine(), []
    for _ in range(2):
        for _ in range(CHURN):
            llvm.create_pass_builder(machine, llvm.PipelineTuningOptions()).close()
        tidy()
        sizes.append(resident())
    return (sizes[1] - sizes[0]) / CHURN


def in_new_process(function: Callable[..., T], *arguments: object) -> T:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def check(name: str, scale: float) -> tuple[bool, str]:
    if name == "render":
        ratio = in_new_process(render_4k)
        return ratio <= MAX_RENDER, f"a 4K image takes {ratio:.2f}× its own size"
    if name == "churn":
        sizes = in_new_process(churn)
        leak = (sizes[-1] - sizes[0]) / (CHURN * 3 / 4)
        steps = ", ".join(f"{size / MB:.1f}" for size in sizes)
        theirs = in_new_process(pass_builder_leak)
        figures = (
            f"{steps} MB over {CHURN} shaders: {leak:.0f} bytes each, {theirs:.0f} in llvmlite"
        )
        return leak - theirs <= MAX_LEAK, figures
    n = int(SHADERS[name].size * scale)
    runs = [[in_new_process(long_shader, name, size) for size in (n // 10, n)] for _ in range(2)]
    short, long = np.min(runs, axis=0)
    slower, larger = long[0] / short[0], long[1] / max(short[1], LEAST_BYTES)
    figures = f"{n:7,}  {long[0]:6.2f} s {slower:5.1f}×  {long[1] / MB:6.1f} MB {larger:5.1f}×"
    return max(slower, larger) <= MAX_GROWTH, figures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    known = [*SHADERS, "render", "churn"]
    parser.add_argument("names", nargs="*", default=known, help=", ".join(known))
    parser.add_argument("--scale", type=float, default=1, help="multiplies each shader's size")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(known):
        parser.error(f"there is no measurement named {unknown.pop()}")
    os.environ["GLSLC_CACHE"] = "0"
    verdicts = []
    for name in arguments.names:
        holds, figures = check(name, arguments.scale)
        print(f"{name:15}{figures}{'' if holds else '  OVER'}", flush=True)
        verdicts.append(holds)
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
