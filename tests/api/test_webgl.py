"""Shaders as people write them for WebGL 1."""

import pytest

import glslc
from glslc.cli import main

VERTEX = "attribute vec2 p; varying vec2 uv; void main() { uv = p; gl_Position = vec4(p, 0, 1); }"
FRAGMENT = """precision highp float;
varying highp vec2 uv;
void main() { gl_FragColor = vec4(uv, 0, 1); }"""
GUARD = "#ifdef GL_ES\nprecision mediump float;\n#endif\n"
COMPUTED_GLOBALS = """precision mediump float; uniform float u;
float twice = 2.0 * u; float more = twice + sqrt(u);
void main() { twice = 0.0; gl_FragColor = vec4(more); }"""


@pytest.mark.parametrize(
    "source",
    [
        "precision highp float; void main() { gl_FragColor = vec4(1); }",
        "void main() { lowp vec4 c = vec4(1); gl_FragColor = c; }",
        GUARD + "const float one = cos(0.0); void main() { gl_FragColor = vec4(one); }",
        GUARD + "void main() { gl_FragColor = vec4(mat2(mat4(1.0))[1][1]); }",
        "#extension GL_OES_standard_derivatives : require\n"
        "void main() { gl_FragColor = vec4(dFdx(gl_FragCoord.x)); }",
        "#extension GL_EXT_frag_depth : enable\n"
        "void main() { gl_FragDepthEXT = 0.5; gl_FragColor = vec4(1); }",
    ],
)
def test_a_file_with_no_version_may_be_es(source):
    shader = glslc.compile(source, "frag")
    assert "read as GLSL ES 1.00" in shader.warnings[0].message
    assert shader.render((1, 1), engine="interpreter").tolist() == [[[1] * 4]]
    with pytest.raises(glslc.CompileError, match="-std=100"):
        glslc.compile(source, "frag", target_env="opengl")


def test_a_file_that_is_valid_in_both_languages_is_desktop_glsl():
    shader = glslc.compile(GUARD + "void main() { gl_FragColor = vec4(__VERSION__); }", "frag")
    assert not shader.warnings
    assert shader.render((1, 1), engine="interpreter")[0, 0, 0] == 110


@pytest.mark.parametrize("head", ["precision highp float; float x;", "float x;"])
def test_a_mistake_is_reported_in_the_language_that_was_meant(head):
    with pytest.raises(glslc.CompileError) as raised:
        glslc.compile(head + "\nvoid main() { gl_FragColor = missing; }", "frag")
    assert [error.message for error in raised.value.diagnostics] == ["'missing' is not declared"]


@pytest.mark.parametrize(("head", "std"), [("#version 110\n", None), ("", "110")])
def test_a_version_that_is_named_is_kept(head, std):
    with pytest.raises(glslc.CompileError, match="precision"):
        glslc.compile(head + FRAGMENT, "frag", std=std)
    with pytest.raises(glslc.CompileError, match="cannot be linked"):
        glslc.link(glslc.compile(head + VERTEX, "vert", std=std), glslc.compile(FRAGMENT, "frag"))


@pytest.mark.parametrize("head", ["", "#version 100\n"])
def test_a_stage_with_no_version_follows_the_other(head):
    program = glslc.link(glslc.compile(VERTEX, "vert"), glslc.compile(head + FRAGMENT, "frag"))
    image = program.draw((2, 2), {"p": [[-1, -1], [3, -1], [-1, 3]]})
    assert image[1, 0].tolist() == [-0.5, 0.5, 0, 1]
    assert program.vertex.emit("glsl").startswith("#version 100")


def test_such_a_pair_can_be_verified(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.vert").write_text(VERTEX)
    (tmp_path / "a.frag").write_text(FRAGMENT)
    assert not main(["verify", "--link", "a.vert", "a.frag"])


def test_a_global_may_be_computed_from_uniforms_and_globals():
    shader = glslc.compile("#version 100\n" + COMPUTED_GLOBALS, "frag")
    assert "computed value" in shader.warnings[0].message
    strictly_valid = glslc.compile(shader.emit("glsl"), "frag", target_env="opengl")
    for each in shader, strictly_valid:
        assert each.render((1, 1), {"u": 4}, engine="interpreter")[0, 0, 0] == 10


@pytest.mark.parametrize(("version", "target_env"), [("100", "opengl"), ("300 es", None)])
def test_only_webgl_1_allows_a_computed_global(version, target_env):
    with pytest.raises(glslc.CompileError, match="computed value"):
        glslc.compile(f"#version {version}\n{COMPUTED_GLOBALS}", "frag", target_env=target_env)
