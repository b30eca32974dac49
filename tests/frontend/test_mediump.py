"""`mediump=16`. NumPy's float16 and int16 give the expected values."""

import pickle

import numpy as np
import pytest

import glslc
from glslc.cli import main

H = np.float16
HEAD = """#version 310 es
precision mediump float;
struct S { mediump float m; highp float h; };
uniform S given; uniform float table[2]; uniform lowp sampler2D image;
"""
UNIFORMS = {"given": {"m": 0.1, "h": 0.1}, "table": [0.1, 7e4]}


def library(body, type="float", **options):
    source = f"{HEAD}highp {type} f(highp {type} x) {{\n{body}\n}}"
    return glslc.compile(source, "frag", **{"mediump": 16} | options)


def counted():
    total = H(0)
    for _ in range(30):
        total += H(0.1)
    return total


CASES = [
    ("float", "float m = x; return m;", 0.1, H(0.1)),
    ("float", "return x * 3.0;", 0.1, np.float32(0.1) * np.float32(3)),
    ("float", "float m = x; return m * 0.3 + 1.0;", 0.1, H(0.1) * H(0.3) + H(1)),
    ("float", "lowp float m = x; return m * m / m;", 300, np.inf),
    ("float", "float m = x; return m * x;", 300, 90000),
    ("float", "float m = x; return m * m;", 1e-4, 0),
    ("float", "float m = x; return float(m == 0.1);", 0.1, 1),
    ("float", "const float k = 300.0; return k * k / k;", 0, np.inf),
    ("float", "const float k = 0.1; const highp float h = k * 3.0; return h;", 0, H(0.1) * H(3)),
    ("float", "const float k[2] = float[](0.1, 0.3); return k[int(x)];", 1, H(0.3)),
    ("float", "const float k[2] = float[](0.1, 0.3); return k[1];", 1, H(0.3)),
    ("float", "const vec2 k = vec2(300.0); return length(k);", 1, np.inf),
    ("float", "float m = 300.0 * 300.0 / 300.0; return m;", 0, 300),  # Literals are highp.
    ("float", "float t = 0.0; for (int i = 0; i < 30; i++) t += 0.1; return t;", 0, counted()),
    ("float", "return given.m;", 0, H(0.1)),
    ("float", "S s = given; return s.m - s.h;", 0, np.float32(H(0.1)) - np.float32(0.1)),
    ("float", "return S(x, x).m;", 0.1, H(0.1)),
    ("float", "highp float a[2] = table; return a[int(x)];", 1, np.inf),
    ("float", "float a[2] = float[](x, x); highp float b[2] = a; return b[1];", 0.1, H(0.1)),
    ("float", "vec3 v = vec3(x); return length(v);", 200, np.inf),
    ("float", "vec3 v = vec3(x); return normalize(v).x;", 200, 0),
    ("float", "mat2 m = mat2(x); return (m * m)[1].y;", 300, np.inf),
    ("float", "float m = x; return sin(m);", 1.5, H(np.sin(1.5))),
    ("float", "float m = x, i; return modf(m, i) + i;", 2.3, H(2.3)),
    ("int", "int m = x; return m + 1;", 32767, -32768),
    ("int", "int m = x; return m * m / 2;", 200, (40000 - 65536) // 2),
    ("int", "const int k = 200; return k * k;", 0, 40000 - 65536),
    ("int", "float m = 40000.0; return int(m);", 0, 40000 - 65536),
    ("uint", "uint m = x; return m - 1u;", 0, 65535),
    ("uint", "int m = -1; return uint(m);", 0, 65535),
    ("uint", "vec2 m = vec2(1.0); return packUnorm2x16(m);", 0, 0xFFFFFFFF),
]


@pytest.mark.parametrize(("type", "body", "x", "expected"), CASES)
def test_every_level_and_engine_gives_the_16_bit_result(type, body, x, expected):
    for opt, engine in (0, "interpreter"), (1, "interpreter"), (2, "jit"):
        shader = library(body, type, opt=opt, validate=True)
        result = shader.call("f", [x], uniforms=UNIFORMS, engine=engine)
        assert result.tobytes() == np.array([expected], result.dtype).tobytes()


def test_the_default_is_32_bits():
    assert library("float m = x; return m * m;", mediump=32).call("f", 300.0) == 90000


def test_a_texel_is_rounded_but_its_coordinate_is_not():
    texels = np.zeros((1, 4096, 4), np.float32)
    texels[0, 4001] = 0.1
    shader = library("return texelFetch(image, ivec2(x, 0), 0).r;")
    assert shader.call("f", 4001.0, uniforms={"image": glslc.Texture(texels)}) == H(0.1)


SHADER = f"""{HEAD}in vec3 v; in highp float h; out highp float size; out float copy;
void main() {{ size = length(v); copy = h; }}"""


def test_inputs_and_outputs_are_rounded_and_pickling_keeps_that():
    shader = pickle.loads(pickle.dumps(glslc.compile(SHADER, "frag", mediump=16)))
    for check in False, True:
        outputs = shader.run({"v": [[0.1, 0, 0]], "h": [0.3]}, check=check)
        assert outputs["size"] == np.sqrt(H(0.1) * H(0.1))
        assert outputs["copy"] == H(0.3)


def test_glsl_output_leaves_the_rounding_to_the_gpu():
    written = [glslc.compile(SHADER, "frag", mediump=bits).emit("glsl") for bits in (16, 32)]
    assert written[0] == written[1]


def test_a_reproducer_keeps_the_width(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.frag").write_text(SHADER)
    assert main(["verify", "a.frag", "--mediump", "16"]) == 0
    assert main(["verify", "a.frag", "--mediump", "16", "--rewrite", "(fround16 a) -> a"]) == 1
    (reproducer,) = tmp_path.glob("*.repro.json")
    assert main(["verify", str(reproducer)]) == 1


@pytest.mark.parametrize("bits", [8, "16", None, np.array([16, 32])])
def test_other_widths_are_refused(bits):
    with pytest.raises(glslc.UsageError, match="mediump must be 16 or 32"):
        library("return x;", mediump=bits)


@pytest.mark.parametrize(
    ("type", "body", "x", "message"),
    [
        ("float", "float m = x;\nreturn m * m;", 300, "the product is 90000.0, and a 16-bit float"),
        ("float", "float m;\nm = x; return m;", 7e4, "'x' is 70000.0"),
        ("float", "const float k = 300.0;\nreturn k * k;", 0, "the product is 90000.0"),
        ("float", "vec2 v = vec2(x);\nreturn length(v);", 300, "inside 'length' is 90000.0"),
        ("float", "vec2 v = vec2(x);\nreturn normalize(v).x;", 300, "inside 'normalize'"),
        ("float", "float m = x;\nreturn exp2(m);", 16, "the result of 'exp2' is 65536.0"),
        ("int", "int m = x;\nreturn m + 1;", 32767, "the sum is 32768, and a 16-bit int wraps"),
        ("uint", "uint m = x;\nreturn m * m;", 256, "the product is 65536u"),
    ],
)
def test_a_check_reports_an_overflow_once_at_its_line(type, body, x, message):
    with pytest.raises(glslc.CheckError, match=f"mediump overflow: .*{message}") as caught:
        library(body, type).call("f", [x], check=True)
    (finding,) = caught.value.findings
    assert (finding.fault, finding.location.line) == ("overflow", 7)


@pytest.mark.parametrize(
    ("type", "body", "expected"),
    [
        ("float", "float m = x; return smoothstep(0.0, 0.001, m);", 1),
        ("float", "highp vec2 a; a.x = x; vec2 b = a; return b.x;", 100),
        ("uint", "uint m = x; return ~m;", 65435),
    ],
)
def test_a_check_lets_harmless_values_by(type, body, expected):
    assert library(body, type).call("f", 100, check=True) == expected
