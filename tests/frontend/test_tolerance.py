"""Invalid GLSL with a clear meaning is a warning by default, and an error for a named target."""

import subprocess
import sys

import pytest

import glslc

POSITION = "void main() { gl_Position = vec4(0); }"
CLOCK = "#extension GL_EXT_shader_realtime_clock"
DEMOTE = "#extension GL_EXT_demote_to_helper_invocation"


def messages(diagnostics):
    return [diagnostic.message for diagnostic in diagnostics]


def compiled(version, source, stage="frag", target=None):
    return glslc.compile(f"#version {version}\n{source}\n", stage, target_env=target, opt=0)


@pytest.mark.parametrize(
    ("version", "source", "message"),
    [
        ("300 es", "#define T(n) ivec##n\nT(2) a; T(3) b;", "'##' is not available in GLSL ES"),
        ("100", "#define T(n) int##n\nT() a;", "'##' is not available in GLSL ES 1.00"),
        ("120", "#define T ivec ## 2\nT a;", "'##' requires GLSL 1.30"),
        ("100", "int a;\n#extension GL_EXT_frag_depth : enable", "must come before any code"),
        ("310 es", "uniform U { int i; } u[2][3];", "an array of arrays of blocks"),
        ("320 es", "buffer B { int i; } b[1][1];", "an array of arrays of blocks"),
        ("100", "struct S { int a[2]; }; S f();", "returning a struct that holds an array"),
        ("100", "struct S { int a[2]; }; struct T { S s; }; T f();", "returning a struct"),
        ("420", "int n = gl_MaxVaryingFloats;", "was removed in GLSL 4.20 core"),
        ("420", "void f(layout(r32f) image2D i) {}", "'layout' cannot be used on a parameter"),
        ("420", "struct S { layout(r32f) image2D i; };", "cannot be used on a member of a struct"),
        ("420", "struct S { writeonly image2D i; };", "cannot be used on a member of a struct"),
    ],
)
def test_invalid_source_is_refused_only_for_a_named_target(version, source, message):
    [warning] = messages(compiled(version, source).warnings)
    assert message in warning
    with pytest.raises(glslc.CompileError) as raised:
        compiled(version, source, target="opengl")
    assert messages(raised.value.diagnostics) == [warning]


@pytest.mark.parametrize(
    ("source", "line"),
    [
        (f"void f() {{ clockRealtime2x32EXT(); }}\n{CLOCK} : enable", 2),
        (f"void f() {{\nclockRealtime2x32EXT();\n{CLOCK} : enable\nclockRealtime2x32EXT(); }}", 3),
        (f"{CLOCK} : enable\nint a;\n{CLOCK} : disable\nvoid f() {{ clockRealtime2x32EXT(); }}", 5),
        (f"void f() {{ demote; }}\n{DEMOTE} : enable", 2),
        ("uint n = gl_SubgroupSize;\n#extension GL_KHR_shader_subgroup_basic : enable", 2),
        ("layout(scalar) buffer B { int i; };\n#extension GL_EXT_scalar_block_layout : enable", 2),
        (
            "layout(binding = 0) uniform texture2D t; void f() { textureSize(t, 0); }\n"
            "#extension GL_EXT_samplerless_texture_functions : enable",
            2,
        ),
    ],
)
def test_an_extension_covers_only_the_code_after_it(source, line):
    assert [warning.line for warning in compiled("450", source).warnings] == [line]
    with pytest.raises(glslc.CompileError) as raised:
        compiled("450", source, target="vulkan")
    assert [error.line for error in raised.value.diagnostics] == [line]


@pytest.mark.parametrize(
    ("version", "source", "target"),
    [
        ("450", f"int a;\n{DEMOTE} : enable\nvoid f() {{ demote; }}", "vulkan"),
        ("450", f"#define GO demote\nint a;\n{DEMOTE} : enable\nvoid f() {{ GO; }}", "vulkan"),
        ("410", "int n = gl_MaxVaryingFloats;", "opengl"),
        ("420 compatibility", "int n = gl_MaxVaryingFloats;", "opengl"),
        ("430", "uniform U { int i; } u[2][3];", "opengl"),
        ("130", "#define T(n) ivec##n\nT(2) a;", "opengl"),
        ("300 es", "struct S { int a[2]; }; S f();", "opengl"),
    ],
)
def test_the_valid_counterpart_gives_no_message(version, source, target):
    assert not compiled(version, source, target=target).warnings


def linked(vertex, fragment, target=None):
    return glslc.link(
        compiled("300 es", vertex + POSITION, "vert", target),
        compiled("300 es", fragment + "void main() {}", "frag", target),
    )


@pytest.mark.parametrize(
    ("template", "first", "second"),
    [
        ("struct S { @ float x; }; uniform S s;", "highp", "mediump"),
        ("struct S { @ int x; }; struct T { S s[2]; }; uniform T t[2];", "lowp", "highp"),
        ("precision @ float; struct S { vec2 x; }; uniform S s;", "highp", "lowp"),
        ("layout(@) uniform U { highp vec4 x; };", "row_major", "column_major"),
        ("uniform U { layout(@) highp vec4 x; };", "row_major", "column_major"),
        ("layout(@) uniform; uniform U { highp vec4 x; };", "column_major", "row_major"),
    ],
)
def test_a_harmless_mismatch_fails_to_link_only_for_a_named_target(template, first, second):
    vertex, fragment = template.replace("@", first), template.replace("@", second)
    [warning] = messages(linked(vertex, fragment).fragment.warnings)
    assert f"'x' that is {second} here but {first} elsewhere" in warning
    with pytest.raises(glslc.CompileError) as raised:
        linked(vertex, fragment, "opengl")
    assert messages(raised.value.diagnostics) == [warning]
    assert not linked(vertex, vertex, "opengl").fragment.warnings


def test_the_command_line_shows_a_warning_from_linking(tmp_path):
    for name, precision in ("a.vert", "highp"), ("a.frag", "lowp"):
        source = f"struct S {{ {precision} int x; }}; uniform S s; void main() {{}}"
        (tmp_path / name).write_text(f"#version 300 es\n{source}")
    command = [sys.executable, "-m", "glslc", "--link", "a.vert", "a.frag"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert result.stderr.count("warning: 's' has a member 'x' that is lowp") == 1
