"""Check that the whole of glslc, run by another Python, gives the bits that this one gives.

    python conformance/loader.py COMMAND…

COMMAND starts the other Python, which may be for another CPU, under an emulator. There glslc
compiles, loads and runs its own machine code, on several threads. See docs/platforms.md.
"""

import hashlib
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import glslc

ROOT = Path(__file__).resolve().parent.parent
SIZE, THREADS = (96, 64), 3
# What a CPU may lack an instruction for, so that the loader must find a function or a stack probe.
COMPUTE = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
buffer Data { uint total; uint words[]; };
shared uint tile[64];
void main() {
    uint i = gl_GlobalInvocationID.x, word = words[i], table[1024];
    for (uint k = 0; k < 1024; k++) table[k] = word * k;
    float x = float(word) / 1e9;
    tile[i % 64] = uint(float16_t(x) * 99.0hf) + table[word % 1024] + bitCount(word);
    barrier();
    double wide = fma(double(x), sqrt(double(word)), roundEven(x)) + float16_t(double(x) / 3);
    words[i] = tile[word % 64] ^ unpackDouble2x32(wide).x ^ uint(uint64_t(word) * word / (i + 1));
    atomicAdd(total, word);
}"""
VERTEX = """#version 450
in vec4 position; out vec2 uv;
void main() { gl_Position = vec4(position.xyz, 1 + position.w / 2); uv = position.xy; }"""
FRAGMENT = """#version 450
uniform sampler2D image; in vec2 uv; out vec4 color;
void main() { color = texture(image, 3 * uv); }"""
ENDLESS = "#version 450\nuniform float step; out vec4 c; void main() { while (c.x < 1) c += step; }"


def results() -> Iterator[tuple[str, np.ndarray]]:
    random = np.random.default_rng(0)
    yield "render", glslc.load(ROOT / "examples/sunset.frag").render(SIZE, threads=THREADS)

    data = random.integers(0, 2**32, 1 + 64 * 32, np.uint32)
    glslc.compile(COMPUTE, "comp").dispatch((32, 1, 1), buffers={"Data": data}, threads=THREADS)
    yield "dispatch", data

    program = glslc.link(glslc.compile(VERTEX, "vert"), glslc.compile(FRAGMENT, "frag"))
    corners = np.float32(random.integers(-1200, 1200, (90, 4)) / 1000)
    image = glslc.Texture(random.integers(0, 256, (32, 32, 4), np.uint8), mipmaps=True)
    inputs, uniforms = {"position": corners}, {"image": image}
    yield "draw", program.draw(SIZE, inputs, uniforms, depth_test=True, threads=THREADS)

    try:
        glslc.compile(ENDLESS, "frag").render(SIZE, {"step": 0}, threads=THREADS, timeout=0.1)
    except glslc.Timeout:
        yield "timeout", np.uint8([1])


def digests() -> dict[str, str]:
    return {name: hashlib.sha256(array.tobytes()).hexdigest() for name, array in results()}


def main(command: list[str]) -> int:
    if command == ["--print"]:
        print("machine", platform.machine())
        print(*(f"{name} {digest}" for name, digest in digests().items()), sep="\n")
        return 0
    if not command:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"PYTHONPATH": str(ROOT), "GLSLC_CACHE_DIR": cache}
        output = subprocess.check_output([*command, __file__, "--print"], env=environment)
    theirs, ours = dict(line.split() for line in output.decode().splitlines()), digests()
    for name, digest in ours.items():
        verdict = "the same" if theirs.get(name) == digest else "DIFFERENT"
        print(f"{name}: {verdict} on {theirs['machine']} and {platform.machine()}")
    return int(not ours.items() <= theirs.items())


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
