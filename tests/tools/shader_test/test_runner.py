"""Reading and running .shader_test files."""

import pytest

from glslc.cli import main
from glslc.ir.stage import Stage
from glslc.tools.shader_test import Verdict, parse, run_file

PLAIN = """[require]
GLSL >= 1.30
SIZE 8 8
[vertex shader passthrough]
[fragment shader]
uniform vec4 u;
void main() { gl_FragColor = u; }
[test]
"""
DRAW = "uniform vec4 u 0.2 0.4 0.6 1\ndraw rect -1 -1 2 2\n"


@pytest.fixture
def run(tmp_path):
    def run(text, **options):
        (tmp_path / "t.shader_test").write_bytes(text.encode())
        return run_file(tmp_path / "t.shader_test", engine="interpreter", **options)

    return run


def script(fragment, commands, vertex=None, data=""):
    first = f"[vertex shader]\n{vertex}" if vertex else "[vertex shader passthrough]"
    return (
        f"[require]\nGLSL >= 4.30\nSIZE 8 8\n{first}\n[fragment shader]\n"
        f"out vec4 c;\n{fragment}\n{data}\n[test]\n{commands}\n"
    )


def test_sources_get_a_version_and_keep_the_files_line_numbers():
    parsed = parse("notes\n[require]\nGLSL ES >= 3.00\n[vertex shader]\nx\n[test]\n clear # a\n")
    (source,) = parsed.sources
    assert source.stage is Stage.VERTEX
    assert source.text.splitlines() == ["#version 300 es", "", "", "", "x"]
    assert [(line.text, line.location.line) for line in parsed.commands] == [("clear", 7)]


def test_a_sources_own_version_wins():
    (source,) = parse("[require]\nGLSL >= 1.10\n[vertex shader]\n\n#version 330\nx").sources
    assert source.text.splitlines() == ["#version 330", "", "", "", "", "x"]


@pytest.mark.parametrize(
    "probe",
    [
        "probe rgba 7 0 0.2 0.4 0.609 1",
        "probe all rgb 0.2 0.4 0.6;",
        "probe rect rgba (1, 1, 7, 7) (0.2, 0.4, 0.6, 1)",
        "relative probe rgb (1.0, 1.0) (0.2, 0.4, 0.6)",
        "relative probe rect rgb (0, 0, 0.5, 0.5) (0.2, 0.4, 0x3f19999a)",
        "tolerance 0.2 0 0 0\nprobe rgb 0 0 0.3 0.4 0.6",
    ],
)
def test_a_right_probe_passes_and_a_wrong_one_fails(run, probe):
    assert run(PLAIN + DRAW + probe).verdict is Verdict.PASS
    wrong = run(PLAIN + DRAW.replace("0.4", "0.42") + probe)
    assert wrong.verdict is Verdict.FAIL
    assert "observed 0.2 0.4196 0.6" in wrong.reason


def test_one_wrong_pixel_is_found(run):
    dot = "uniform vec4 u 1 0 0 1\ndraw rect ortho 5 2 1 1\nprobe all rgb 0.2 0.4 0.6"
    assert (
        run(PLAIN + DRAW + dot).reason == "line 13: at (5, 2) expected 0.2 0.4 0.6, observed 1 0 0"
    )


def test_windows_line_ends_and_a_byte_order_mark_are_read(run):
    text = "\ufeff" + (PLAIN + DRAW + "probe all rgb 0.2 0.4 0.6\n").replace("\n", "\r\n")
    assert run(text).verdict is Verdict.PASS


@pytest.mark.parametrize(
    ("text", "verdict", "reason"),
    [
        ("", "FAIL", "no shader section"),
        ("[requier]", "FAIL", "line 1:1: unknown section [requier]"),
        (PLAIN.replace("= u", "= v"), "FAIL", "line 7:30:"),
        (PLAIN.replace("= u", "= v") + "link error", "FAIL", "line 7:30:"),
        (PLAIN + "link error", "FAIL", "line 9: expected a link error"),
        (PLAIN.replace("main", "f"), "FAIL", "no function 'main'"),
        (PLAIN + "probe rgb 0 0 1 one 1", "FAIL", "line 9: expected a number, not 'one'"),
        (PLAIN + "probe rgb 8 0 0 0 0", "FAIL", "outside the framebuffer"),
        (PLAIN + "probe rgb nan 0 0 0 0", "FAIL", "line 9:"),
        (PLAIN + "probe all rgb nan 0 0", "FAIL", "expected nan"),
        (PLAIN + "draw rect 0 0", "FAIL", "line 9: expected a number"),
        (PLAIN + "uniform vec4 w 0 0 0 0", "FAIL", "no uniform 'w'"),
        (PLAIN + "uniform int u 1", "FAIL", "'u' is vec4, not int"),
        (PLAIN + "probe ssbo int 0 0 == 0", "FAIL", "no buffer at binding 0"),
        (PLAIN + "compute 1 1 1", "FAIL", "no compute shader"),
        (PLAIN + "blit color", "SKIP", "line 9: unknown command 'blit color'"),
        (PLAIN + "draw arrays GL_POLYGON 0 2", "SKIP", "not supported: GL_POLYGON"),
        (PLAIN + "[mesh shader]", "SKIP", "not supported: [mesh shader]"),
        (PLAIN.replace("SIZE 8 8", "GL_NV_fog"), "SKIP", "line 3: requires GL_NV_fog"),
        (PLAIN.replace("1.30", "9.90"), "SKIP", "requires GLSL >= 9.90"),
        (script("#extension GL_ARB_bindless_texture : require", ""), "SKIP", "not supported:"),
    ],
)
def test_what_goes_wrong_has_a_place_and_a_reason(run, text, verdict, reason):
    result = run(text)
    assert result.verdict == verdict
    assert reason in result.reason


def test_a_link_error_may_be_expected(run):
    assert run(PLAIN.replace("main", "f") + "link error").verdict is Verdict.PASS


def test_an_endless_shader_times_out(run):
    endless = script("uniform int n; void main() { while (n == 0) c.x++; }", "draw rect -1 -1 2 2")
    result = run(endless, timeout=0.3)
    assert result.verdict is Verdict.FAIL
    assert "timed out" in result.reason


SCRIPTS = {
    "textures": script(
        "uniform sampler2D s[2]; void main() { c = texture(s[1], gl_FragCoord.xy / 8.0); }",
        "uniform int s[1] 3\ntexture rgbw 3 (4, 4)\ndraw rect -1 -1 2 2\nprobe rgb 7 0 0 1 0\n"
        "texture miptree 3\ntexparameter 2D base_level 2\ndraw rect -1 -1 2 2\nprobe all rgb 0 0 1",
    ),
    "blocks": script(
        "uniform B { mat2 m; bool b; } x[2]; void main() { c = vec4(x[1].m[1], x[1].b, x[0].b); }",
        "ubo array index 1\nuniform mat2 B.m 0 0 0.2 0.4\nuniform int B.b 7\n"
        "draw rect -1 -1 2 2\nprobe all rgba 0.2 0.4 1 0",
    ),
    "counters": script(
        "layout(binding = 0, offset = 4) uniform atomic_uint n;\n"
        "void main() { atomicCounterIncrement(n); }",
        "atomic counters 2\ndraw rect ortho 1 1 3 5\nprobe atomic counter 1 == 15",
    ),
    "vertex data": script(
        "in vec4 v; void main() { c = v; }",
        "draw arrays GL_TRIANGLES 1 3\nprobe all rgba 0.2 0.4 0 1",
        "in vec4 p; in mat2x4 m; out vec4 v; void main() { gl_Position = p; v = m[1]; }",
        "[vertex data]\np/float/2 m/float/2/1\n0 0 0 0\n-1 -1 .2 .4\n3 -1 .2 .4\n-1 3 .2 .4",
    ),
    "fixed function": "[fragment shader]\nvoid main() { gl_FragColor = gl_Color; }\n[test]\n"
    "ortho\ncolor 0 1 0 1\ndraw rect 10 10 5 5\nprobe rgb 14 14 0 1 0\nprobe rgb 15 14 0 0 0",
    "compute": """[require]
GLSL >= 4.30
[compute shader]
layout(local_size_x = 2) in;
layout(binding = 1) buffer B { int a[]; };
writeonly uniform image2D image;
void main() { a[gl_LocalInvocationIndex] *= 3; imageStore(image, ivec2(1, 0), vec4(0.2)); }
[test]
ssbo 1 8
ssbo 1 subdata int 4 -5
texture rgbw 0 (2, 2)
image texture 0 GL_RGBA8
compute 1 1 1
probe ssbo int 1 4 == -15
fb tex 2d 0
probe rgb 0 1 0 0 1
probe rgb 1 0 0.2 0.2 0.2""",
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_commands_reach_the_shader(run, name):
    assert run(SCRIPTS[name])[::2] == (Verdict.PASS, "")


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_the_command_prints_a_line_for_each_file(tmp_path, capsys, jobs):
    for name, last in ("a", "clear"), ("b", "probe rgb 0 0 1 1 1"), ("c", "blit"):
        (tmp_path / f"{name}.shader_test").write_text(PLAIN + last)
    assert main(["test", str(tmp_path), str(tmp_path / "gone"), "-j", jobs]) == 1
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines] == ["PASS", "FAIL", "SKIP", "FAIL"]
    assert lines[0] == f"PASS {tmp_path / 'a.shader_test'}"
    assert main(["test", str(tmp_path / "a.shader_test"), str(tmp_path / "c.shader_test")]) == 0


@pytest.mark.parametrize(("expected", "verdict"), [(4, Verdict.PASS), (3, Verdict.FAIL)])
def test_transform_feedback_records_at_each_offset_and_stride(run, expected, verdict):
    text = f"""[require]\nGLSL >= 4.40\n[vertex shader]
layout(xfb_buffer = 1, xfb_offset = 4, xfb_stride = 16) out B {{ float a, b; }};
void main() {{ a = gl_VertexID; b = gl_VertexID + 3; }}
[test]\nxfb buffer object 1 32\nxfb draw arrays GL_POINTS 0 2
probe xfb buffer float 1 5 1\nprobe xfb buffer float 1 6 {expected}\n"""
    assert run(text).verdict is verdict


def test_a_separable_program_must_redeclare_gl_pervertex(run):
    text = PLAIN.replace("1.30", "1.50\nSEPARABLE PROGRAM ENABLED")
    assert run(text + "link error\n").verdict is Verdict.PASS
