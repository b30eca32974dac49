"""Compare `mediump=16` with Mesa's llvmpipe, which computes `mediump` in 16 bits.

Usage: python -m conformance.mediump

Each expression is evaluated on small operands and on ones that overflow. GLSL lets a device keep
more bits than 16, and llvmpipe often does, so such results are counted apart. The run fails if
a result is neither close to ours nor the 32-bit one.
"""

import sys
from collections import Counter

import moderngl
import numpy as np

import glslc

VERTEX = "#version 310 es\nvoid main() { gl_Position = vec4(0, 0, 0, 1); gl_PointSize = 1.0; }"
FRAGMENT = """#version 310 es
precision mediump float;
uniform highp vec3 A, B;
uniform highp int N;
out highp vec4 color;
highp float whole(highp int x) { return float(x); }
highp float whole(highp uint x) { return float(x); }
void main() { vec3 a = A, b = B; int i = N; uint u = uint(N); color = vec4(%s); }
"""
EXPRESSIONS = """
    a.x * a.y; a.x + a.y; a.x / a.y; a.x * a.y + a.z; length(a); distance(a, b); dot(a, b);
    normalize(a).x; cross(a, b).x; reflect(a, b).x; mix(a.x, a.y, a.z); mod(a.x, a.y); fract(a.x);
    smoothstep(b.x, b.x + a.y, a.x); sqrt(a.x); inversesqrt(a.x); exp(b.x); exp2(b.x); log(a.x);
    pow(a.x, b.y); sin(a.x); tan(a.x); atan(a.x, a.y); asin(b.z); tanh(b.x); sinh(b.x);
    degrees(a.x); ldexp(a.x, 10); (mat3(a, b, a) * a).x; determinant(mat2(a.xy, b.xy));
    fract(sin(a.x * 12.5) * 40000.0); float(i * i); whole(i * i); whole(i + 32700); whole(i << 8);
    whole(i * i / 3); whole(abs(i * i)); whole(u - 1000u); whole(u * u); whole(int(a.x * 200.0));
    whole(findMSB(u * u)); whole(bitCount(-i)); whole(bitfieldExtract(i, 4, 8))"""
OPERANDS = [
    {"A": (1.1, 2.3, 0.7), "B": (0.3, 1.7, 0.2), "N": 7},
    {"A": (300.0, 250.0, 200.0), "B": (12.0, 2.5, 0.9), "N": 300},
]
SAME, WRONG = "the same", "different"
CLOSE = 2**-8  # Four units in the last place of a half float, for another order of the same steps.


def on_llvmpipe(gl: moderngl.Context, source: str, uniforms: dict) -> float:
    program = gl.program(vertex_shader=VERTEX, fragment_shader=source)
    for name in uniforms.keys() & set(program):
        program[name].value = uniforms[name]
    target = gl.framebuffer(gl.texture((1, 1), 4, dtype="f4"))
    target.use()
    gl.vertex_array(program, []).render(moderngl.POINTS, vertices=1)
    return np.frombuffer(target.read(components=4, dtype="f4"), np.float32)[0]


def on_glslc(source: str, uniforms: dict, bits: int) -> float:
    shader = glslc.compile(source, "frag", mediump=bits)
    return shader.render((1, 1), uniforms=uniforms, engine="interpreter")[0, 0, 0]


def verdict(theirs: float, narrow: float, wide: float) -> str:
    if np.array_equal(theirs, narrow, equal_nan=True):
        return SAME
    if np.isclose(theirs, wide, rtol=1e-6, atol=0):
        return "computed in 32 bits by llvmpipe"
    return "within 0.4%" if np.isclose(theirs, narrow, rtol=CLOSE, atol=0) else WRONG


def main() -> int:
    gl, counts = moderngl.create_standalone_context(backend="egl", require=450), Counter()
    for expression in map(str.strip, EXPRESSIONS.split(";")):
        for uniforms in OPERANDS:
            source = FRAGMENT % expression
            theirs = on_llvmpipe(gl, source, uniforms)
            narrow, wide = (on_glslc(source, uniforms, bits) for bits in (16, 32))
            counts[found := verdict(theirs, narrow, wide)] += 1
            if found != SAME:
                print(f"{expression}: {found}: llvmpipe gives {theirs}, and glslc {narrow}")
    print(", ".join(f"{count} {what}" for what, count in counts.most_common()))
    return int(WRONG in counts)


if __name__ == "__main__":
    sys.exit(main())
