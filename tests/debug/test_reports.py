import numpy as np
import pytest

import glslc

HEAD = """#version 450
#extension GL_EXT_debug_printf : enable
#extension GL_GLSLC_assert : enable
"""


def library(text):
    return glslc.compile(HEAD + text, file="t.glsl")


@pytest.mark.parametrize("engine", ["jit", "interpreter"])
def test_each_invocation_prints_in_turn(capsys, engine):
    shader = library("""int count(int n) {
        int i = 0;
        while (i < n) debugPrintfEXT("%d of %d", i++, n);
        debugPrintfEXT("done\\n");
        return i;
    }""")
    assert shader.call("count", [2, 0, 1], engine=engine).tolist() == [2, 0, 1]
    assert capsys.readouterr().out == "0 of 2\n1 of 2\ndone\ndone\n0 of 1\ndone\n"


def test_conversions(capsys):
    shader = library("""void show(int i, float x) {
        debugPrintfEXT("%i %u %04X %f %.1e %g", i, i, 255u, x, x, x);
        debugPrintfEXT("%.1v3f|%v2d|%d 100%%", vec3(x, 1, 2), ivec2(i), x > 0.0);
    }""")
    shader.call("show", -1, 0.5)
    expected = "-1 4294967295 00FF 0.500000 5.0e-01 0.5\n0.5, 1.0, 2.0|-1, -1|1 100%\n"
    assert capsys.readouterr().out == expected


def test_pixels_print_row_by_row_and_helpers_do_not(capsys):
    body = 'if (p == ivec2(1)) discard; debugPrintfEXT("%v2d", p); color = vec4(p, 0, 1);'
    text = f"out vec4 color; void main() {{ ivec2 p = ivec2(gl_FragCoord); {body} }}"
    image = glslc.compile(HEAD + text, "frag").render((3, 2))
    assert capsys.readouterr().out == "0, 0\n1, 0\n2, 0\n0, 1\n2, 1\n"
    assert image[1, 2].tolist() == [2, 1, 0, 1]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ('debugPrintfEXT("%d %d", 1);', "takes 2 values, not 1"),
        ('debugPrintfEXT("%f", 1);', "'%f' cannot print int"),
        ('debugPrintfEXT("%f", vec3(1));', "use %v3f"),
        ('debugPrintfEXT("%v4f", mat2(1));', "cannot print mat2"),
        ('debugPrintfEXT("%s", 1);', "unknown conversion at '%s'"),
        ("debugPrintfEXT(1);", "must be a string"),
        ("assert(1);", "must be bool"),
        ("assert();", "takes a condition"),
    ],
)
def test_formats_are_checked_when_compiling(statement, message):
    with pytest.raises(glslc.CompileError, match=message):
        library(f"void f() {{ {statement} }}")


def test_an_assertion_fails_on_a_plain_run():
    shader = library('float f(float x) { assert(x >= 0.0, "x is %g", x); return x; }')
    assert shader.call("f", [1, 2]).tolist() == [1, 2]
    with pytest.raises(glslc.CheckError, match=r"^t.glsl:4:20: .*failed: x is -3 \(in row 1\)"):
        shader.call("f", np.float32([1, -3]))


def test_assert_needs_its_extension_and_yields_to_the_shaders_own():
    with pytest.raises(glslc.CompileError, match="GL_GLSLC_assert"):
        glslc.compile("void f() { assert(true); }")
    own = "int assert(bool b) { return int(b); } int f(bool b) { return assert(b); }"
    assert glslc.compile(own).call("f", False) == library(own).call("f", False) == 0


def test_the_macro_lets_other_compilers_skip_assertions():
    shader = glslc.compile("""
        #ifdef GL_GLSLC_assert
        #extension GL_GLSLC_assert : enable
        #else
        #define assert(condition)
        #endif
        void f(bool b) { assert(b); }""")
    with pytest.raises(glslc.CheckError, match="assertion failed"):
        shader.call("f", False)


def test_a_shader_that_reports_still_compiles_to_every_form():
    text = 'out vec4 c; void main() { debugPrintfEXT("a"); assert(c.x++ < 1.0, "%d", 1); }'
    shader = glslc.compile(HEAD + text, "frag", validate=True)
    assert all(shader.emit(kind) for kind in ("tree", "ssa", "llvm"))
    assert "assert" not in shader.emit("glsl")
