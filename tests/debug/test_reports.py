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


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        (r"\'\"\?\\\a\b\f\n\r\t\v.", "'\"?\\\a\b\f\n\r\t\v."),
        (r"\x41\101\x4a\x4Bc\1011\7\x9.", "AAJKcA1\a\t."),
        (r"\\x41\\n", r"\x41\n"),
        (r"é\xc3\xa9\303\251\xff", r"ééé\xff"),
        (r"5\x25\45\0 and no more", "5%"),
    ],
)
def test_escape_sequences(capsys, written, printed):
    shader = library(f'void f() {{ debugPrintfEXT("{written}"); }}')
    shader.call("f")
    assert not shader.warnings
    assert capsys.readouterr().out == printed + "\n"


def test_an_unknown_escape_is_an_error_only_for_a_target_environment():
    text = HEAD + r'void main() { debugPrintfEXT("\q"); }'
    assert glslc.compile(text, "vert").warnings[0].message == r"unknown escape sequence '\q'"
    with pytest.raises(glslc.CompileError, match="unknown escape"):
        glslc.compile(text, "vert", target_env="vulkan")


@pytest.mark.parametrize(
    ("format", "value", "printed"),
    [  # The texts are those of the GNU C library.
        ("%#o|%#5o|%#.4o|%#x|%#06X", "8u", "010|  010|0010|0x8|0X0008"),
        ("%#o|%#x|%.0d|%#.0o|%+.d|%3.0x", "0", "0|0||0|+|   "),
        ("%+u|% x|%+d|% d|%06.3d|%-04d|%+04d", "7", "7|7|+7| 7|   007|7   |+007"),
        ("%05d|%.3i|%x|%o", "-2", "-0002|-002|fffffffe|37777777776"),
        ("%a|%A|%.0a|%.3a|%#.0a", "1.5", "0x1.8p+0|0X1.8P+0|0x2p+0|0x1.800p+0|0x2.p+0"),
        ("%a|%012.1a|%.8a", "-0.1", "-0x1.99999ap-4|-0x0001.ap-4|-0x1.99999a00p-4"),
        ("%a|%g|%+.1f|%#.f|%#g", "-0.0", "-0x0p+0|-0|-0.0|-0.|-0.00000"),
        ("%05f|%+F|%-5e|%a", "uintBitsToFloat(0x7F800000u)", "  inf|+INF|inf  |inf"),
        ("%05g|%E", "uintBitsToFloat(0x7FC00000u)", "  nan|NAN"),
    ],
)
def test_flags_widths_and_precisions_are_those_of_c(capsys, format, value, printed):
    values = f", {value}" * format.count("%")
    library(f'void f() {{ debugPrintfEXT("{format}"{values}); }}').call("f")
    assert capsys.readouterr().out == printed + "\n"


def test_excess_arguments_are_evaluated_but_not_printed(capsys):
    shader = library('int f(int i) { debugPrintfEXT("a %d", i, i += 5, mat2(1)); return i; }')
    assert shader.warnings[0].message == "the format takes 1 value, not 3"
    assert shader.call("f", 1) == 6
    assert capsys.readouterr().out == "a 1\n"
