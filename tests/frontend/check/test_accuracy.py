"""The precision and `precise` of operations (GLSL ES 3.20, 4.7.3, and GLSL 4.60, 4.9)."""

import re

import pytest

import glslc

HEAD = """#version 320 es
precision mediump float;
uniform lowp float l; uniform mediump float m; uniform highp float h; uniform bool b;
uniform lowp sampler2D image; uniform highp int i;
struct S { highp float wide; lowp float narrow; }; uniform S s;
const highp float K = 3.0; const S C = S(3.0, 5.0); const highp vec2 V = vec2(3.0, 5.0);
out highp float o;
"""


def compiled(code, functions="", **options):
    return glslc.compile(f"{HEAD}{functions}\nvoid main() {{ {code} }}", "frag", **options)


def marks(text, op="fmul"):
    """The words before each `op` in SSA text. `highp` is not written."""
    return [each.strip() for each in re.findall(rf"= ((?:\w+ )*){op}\b", text)]


@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("o = l * l;", "lowp"),
        ("o = l * m;", "mediump"),
        ("o = m * h;", ""),
        ("o = m * 3.0;", "mediump"),
        ("o = m * K;", ""),
        ("o = m * (K + 2.0);", ""),
        ("o = m * V.y;", ""),
        ("o = l * C.wide;", ""),
        ("o = l * C.narrow;", "lowp"),
        ("const highp float k = 3.0; o = m * k;", ""),
        ("const lowp float k = 3.0; o = l * k;", "lowp"),
        ("highp float k = 3.0; o = m * k;", ""),
        ("lowp float narrow = h; o = narrow * l;", "lowp"),
        ("o = s.narrow * l;", "lowp"),
        ("o = vec2(l, m).x * l;", "mediump"),
        ("o = float(i) * l;", ""),
        ("o = float(h > 0.0) * l;", "lowp"),
        ("o = (h > 0.0 ? l : 2.0) * l;", "lowp"),
        ("lowp vec2 v = vec2(l, 1.0); o = v[i] * l;", "lowp"),
        ("o = texture(image, vec2(h)).x * l;", "lowp"),
        ("o = float(textureSize(image, 0).x) * l;", ""),
        ("o = intBitsToFloat(floatBitsToInt(l) + 1) * l;", ""),
        ("o = gl_PointCoord.x * l;", "mediump"),
        ("o = gl_FragCoord.x * l;", ""),
        ("o = float(b) * 3.0 + l;", "lowp"),
        ("mediump float x = float(b) * 3.0; o = x;", "mediump"),
        ("lowp float x = l; x *= 3.0; o = x;", "lowp"),
        ("lowp float x = l; o = x++ * l;", "lowp"),
        ("o = dot(vec2(l), vec2(m));", "mediump"),
    ],
)
def test_an_operation_has_the_precision_of_its_most_precise_operand(code, expected, opt):
    assert set(marks(compiled(code, opt=opt).emit("ssa"))) == {expected}


def test_precision_survives_inlining_and_unrolling():
    function = "lowp float f(highp float x, lowp float y) { return x * y; }"
    code = "o = h; for (int n = 0; n < 2; n++) o = f(3.0, o) * l;"
    assert marks(compiled(code, function).emit("ssa")) == ["", "lowp", "", "lowp"]


@pytest.mark.parametrize(
    ("functions", "code", "expected"),
    [
        ("", "highp float t = h * h; precise float p = t + h; o = p * h;", ["precise", ""]),
        ("", "highp float p = h * h; precise p; o = p;", ["precise"]),
        ("", "precise float p = h * h > 2.0 ? h * 3.0 : h; o = p;", ["", "precise"]),
        ("highp float f() { return h * h; }", "precise float p = f() * h; o = p;", ["", "precise"]),
        ("precise highp float f() { return h * h; }", "o = f() * h;", ["precise", ""]),
        (
            "void f(highp float x, out highp float y) { y = x * x; }",
            "precise highp float p; f(h * h, p); o = p;",
            ["precise", ""],
        ),
    ],
)
def test_precise_reaches_what_contributes_in_the_same_function(functions, code, expected):
    assert marks(compiled(code, functions, opt=0).emit("ssa")) == expected


@pytest.mark.parametrize("order", ["x * x + h * h", "h * h + x * x"])
def test_two_precisions_merge_on_the_cpu_and_stay_apart_in_glsl(order):
    shader = compiled(f"mediump float x = h; o = {order};")
    assert marks(shader.emit("ssa")) == [""]
    assert shader.emit("glsl").count(" * ") == 2


def test_a_merged_value_is_precise_if_either_was():
    shader = compiled("o = m * m; precise float p = m * m + m; o += p;")
    assert marks(shader.emit("ssa")) == ["precise mediump"]


def test_glsl_keeps_precise_when_its_variable_is_gone():
    shader = compiled("o = f() * h;", "precise highp float f() { return h * h + h; }")
    assert re.search(r"precise highp float \w+ = h \* h \+ h;", shader.emit("glsl"))


def test_ssa_text_reads_back_with_its_accuracy(ssa):
    text = compiled("precise float p = m * m; o = p + l * l;").emit("ssa")
    found = [each.accuracy for each in ssa.parse(text).instructions() if each.op.name == "fmul"]
    assert found == [("mediump", True), ("lowp", False)]
