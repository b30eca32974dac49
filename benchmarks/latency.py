"""How long glslc makes one wait: a whole process, a first picture, and a small call.

Needs what compare.py needs, and Debian's packages glslc and glslang-tools. Run it where glslc was
installed from a wheel, since a checkout has no parser tables and may have no bytecode.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import timeit
from functools import partial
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

# What three.js's renderer puts before a physical material that has textures and every layer.
THREE_FEATURES = """STANDARD PHYSICAL IOR USE_SPECULAR USE_CLEARCOAT USE_SHEEN USE_IRIDESCENCE
USE_ANISOTROPY USE_TRANSMISSION USE_MAP USE_NORMALMAP USE_NORMALMAP_TANGENTSPACE USE_ROUGHNESSMAP
USE_METALNESSMAP"""
THREE_HEADER = """
precision highp float;
#define varying in
#define texture2D texture
#define gl_FragColor fragColor
out vec4 fragColor;
uniform mat4 viewMatrix;
uniform vec3 cameraPosition;
uniform bool isOrthographic;
#include <colorspace_pars_fragment>
vec4 linearToOutputTexel(vec4 value) { return sRGBTransferOETF(value); }
"""


def race(title: str, text: str, commands: dict[str, list[str]]) -> None:
    """Time whole processes against the first. Each run is on text that no cache has seen."""
    with tempfile.TemporaryDirectory() as folder:
        numbers, source = count(100), Path(folder, "shader.frag")

        def run(command: list[str]) -> None:
            source.write_text(text.replace("0.5", f"0.5{next(numbers)}", 1))
            subprocess.run([*command, source], cwd=folder, check=True, stdout=subprocess.DEVNULL)

        times = best_ms(*[partial(run, command) for command in commands.values()])
    print(title)
    for name, time in zip(commands, times, strict=True):
        print(f"{time:6.0f} ms {time / times[0]:6.2f}x  {name}")


def compile_command(programs: list[str]) -> None:
    text = next(path for path in SHADERS if path.stem == "raymarch").read_text()
    ours = {program: [program, "-O2"] for program in programs}
    race("compiling raymarch.frag", text, {"shaderc": SHADERC} | ours)


def check_command(programs: list[str], chunks: Path) -> None:
    ours = {program: [program, *checking_flags(program)] for program in programs}
    theirs = {"glslangValidator": ["glslangValidator"]}
    race("checking three.js's physical material", physical_material(chunks), theirs | ours)


def checking_flags(program: str) -> list[str]:
    """A release without `-fsyntax-only` gets the flags with which it does the least work."""
    usage = subprocess.run([program, "--help"], capture_output=True, text=True, check=True).stdout
    return ["-fsyntax-only"] if "-fsyntax-only" in usage else ["-O0", "--emit", "tree"]


def physical_material(chunks: Path) -> str:
    """The one string that three.js gives to WebGL, with a directional and a point light."""

    def with_chunks(text: str) -> str:
        return re.sub(r"#include <(\w+)>", lambda m: with_chunks((chunks / m[1]).read_text()), text)

    text = with_chunks(f"{THREE_HEADER}#include <meshphysical_frag>\n")
    text = re.sub(r"\bNUM_(DIR|POINT)_LIGHTS\b", "1", text)
    text = re.sub(r"\b(NUM|UNION)_[A-Z_]+", "0", text)
    text = re.sub(r"\baverage\b", "mean", text)  # glslang 12 takes it for a built-in.
    defines = "".join(f"#define {name}\n" for name in THREE_FEATURES.split())
    return f"#version 300 es\n{defines}{text}"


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--three", type=Path, metavar="CHUNKS", help="three.js's chunks: see docs/libraries.md")
    add("--also", type=os.path.abspath, metavar="PROGRAM", help="another glslc to time by turns")
    flags = parser.parse_args()
    programs = [str(Path(sys.executable).with_name("glslc")), *filter(None, [flags.also])]
    compile_command(programs)
    if flags.three:
        check_command(programs, flags.three)
    first_pixels()
    small_calls()


if __name__ == "__main__":
    main()
