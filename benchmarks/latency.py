"""How long glslc makes one wait: a whole process, a first picture, and a small call.

Needs what compare.py needs, and shaderc's compiler, which is Debian's package glslc.
"""

import os
import subprocess
import sys
import tempfile
import timeit
from itertools import count
from pathlib import Path
from statistics import geometric_mean

import moderngl
import numpy as np
from compare import on_llvmpipe
from workloads import SHADERS, best_ms, on_glslc, uniforms_for

import glslc

SHADERC = [
    "/usr/bin/glslc",
    "-O",
    "--target-env=opengl",
    "-fauto-map-locations",
    "-fauto-bind-uniforms",
]
FIRST_PIXELS = (16, 16)


def whole_process(source: Path) -> None:
    """Each run is on text that no cache has seen."""
    with tempfile.TemporaryDirectory() as folder:
        numbers, copy = count(100), Path(folder, source.name)

        def run(*command: object) -> None:
            copy.write_text(source.read_text().replace("12.0", f"12.{next(numbers)}"))
            subprocess.run([*map(str, command), copy], cwd=folder, check=True)

        command = Path(sys.executable).with_name("glslc")
        theirs, ours = best_ms(lambda: run(*SHADERC), lambda: run(command, "-O2"))
    print(f"whole process: shaderc {theirs:.0f} ms, glslc {ours:.0f} ms, {ours / theirs:.2f}x")


def first_pixels() -> None:
    """From source, in a warm process, with both compilers' caches off."""
    os.environ |= {"MESA_SHADER_CACHE_DISABLE": "true", "GLSLC_CACHE": "0"}
    gl, ratios = moderngl.create_standalone_context(backend="egl", require=450), []
    for path in (path for path in SHADERS if path.suffix == ".frag"):
        job = path, uniforms_for(path), FIRST_PIXELS
        theirs, ours = best_ms(
            lambda job=job: on_llvmpipe(gl, *job).work(),
            lambda job=job: on_glslc(*job).work(),
            repeat=3,
        )
        ratios.append(ours / theirs)
        print(f"{path.name:18} llvmpipe {theirs:4.0f} ms  glslc {ours:4.0f} ms  {ratios[-1]:.2f}x")
    print(f"first pixels: geomean {geometric_mean(ratios):.2f}x llvmpipe's time")


def small_calls() -> None:
    shader = glslc.compile(
        """float straight(float x, float k) { return k + pow(1.0 - x, 5.0); }
        float looping(float x, float k) { while (x < 4.0) x += k; return x; }"""
    )
    values = np.float32([0.1, 0.4, 0.7, 1.0])
    for name in "straight", "looping":
        times = timeit.repeat(lambda n=name: shader.call(n, values, 0.5), number=1000, repeat=6)
        print(f"warm call on four values, {name}: {min(times) * 1e3:.0f} µs")


if __name__ == "__main__":
    whole_process(next(path for path in SHADERS if path.stem == "raymarch"))
    first_pixels()
    small_calls()
