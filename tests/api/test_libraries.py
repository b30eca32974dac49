"""Preludes, expressions in a library's scope, and structures with members left out."""

import gc
import pickle
import weakref

import numpy as np
import pytest

import glslc
from glslc.api import shader as shader_module
from glslc.cli import main

LIBRARY = """
#define TAU (2.0 * PI)
#define saturate(x) clamp(x, 0.0, 1.0)
const float PI = 3.25;
uniform float gain;
struct Layer { float depth; vec2 shift; };
struct Material { vec3 albedo; float roughness; Layer layers[2]; };
float shade(Material m) { return m.albedo.y + m.roughness + m.layers[1].depth; }
float shade(float x) { return x; }
"""


@pytest.fixture(scope="module")
def library():
    return glslc.compile(LIBRARY)


def test_constants_macros_and_expressions_are_evaluated(library):
    assert library.evaluate("PI") == 3.25
    assert library.evaluate("vec2(TAU, shade(gain))", uniforms={"gain": 2}).tolist() == [6.5, 2]
    assert library.evaluate("saturate(x)", {"float x": [-1, 0.5, 3]}).tolist() == [0, 0.5, 1]
    assert library.evaluate("Layer(1.0, vec2(2))")["depth"] == 1


def test_only_the_latest_expressions_stay_compiled(monkeypatch):
    made, with_query = [], shader_module.with_query

    def record(*arguments):
        made.append(weakref.ref(compilation := with_query(*arguments)))
        return compilation

    monkeypatch.setattr(shader_module, "with_query", record)
    monkeypatch.setattr(shader_module, "MAX_QUERIES", 2)
    shader = glslc.compile(LIBRARY)
    for n in 1, 2, 1, 3, 1:
        assert shader.evaluate(f"PI * {n}.0", engine="interpreter") == 3.25 * n
    gc.collect()
    assert [each() is not None for each in made] == [True, False, True]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("1.0 + TAO", "<expression>:1:7: error: 'TAO'"),
        ("1 +", "1:4: error"),
        ("1); (2", "one expr"),
    ],
)
def test_a_wrong_expression_has_its_place(library, expression, message):
    with pytest.raises(glslc.CompileError, match=message):
        library.evaluate(expression)


def test_members_may_be_left_out_only_on_request(library):
    assert library.call("shade", {"roughness": [1, 2]}, partial=True).tolist() == [1, 2]
    assert library.call("shade", {"layers": [{}, {"depth": 4}]}, partial=True) == 4
    rows = [{"roughness": 1}, {"albedo": (0, 3, 0)}, {}]
    assert library.call("shade", rows, partial=True).tolist() == [1, 3, 0]
    assert library.call("shade", np.ones(1, [("roughness", "f4")]), partial=True) == [1]
    with pytest.raises(glslc.UsageError, match="partial=True"):
        library.call("shade(Material)", {"roughness": 1})
    with pytest.raises(glslc.UsageError, match="no member 'rough'"):
        library.call("shade(Material)", {"rough": 1}, partial=True)


def test_a_prelude_follows_the_version_and_travels_with_the_shader(tmp_path):
    first, second = tmp_path / "a.glsl", tmp_path / "b.glsl"
    first.write_bytes(b"\xef\xbb\xbf#version 100\r\nprecision highp float; uniform float gain;")
    second.write_text("#define V float(__VERSION__)")
    text = "#extension GL_OES_standard_derivatives : enable\nfloat f() { return gain + V; }"
    assert not glslc.compile(text, prelude=[first, second]).warnings
    versions = [glslc.compile(v + text, prelude=[first, second]) for v in ("", "#version 300 es\n")]
    first.unlink()
    copies = pickle.loads(pickle.dumps(versions))
    assert [each.evaluate("f()", uniforms={"gain": 1}) for each in copies] == [101, 301]


def test_errors_keep_the_lines_of_the_prelude_and_of_the_source(tmp_path):
    (prelude := tmp_path / "engine.glsl").write_text("\n\nfloat a = b;\n")
    with pytest.raises(glslc.CompileError) as error:
        glslc.compile("float c = d;", prelude=prelude)
    places = [(each.file, each.line) for each in error.value.diagnostics]
    assert places == [(str(prelude), 3), ("<string>", 1)]


def test_a_reproducer_holds_its_prelude(tmp_path, capsys):
    (prelude := tmp_path / "engine.glsl").write_text("uniform float gain;")
    text = "void main() { gl_Position.x = gain + 0.5; }"
    shader = glslc.compile(text, "vert", prelude=[prelude], rewrites=["(fadd a 0.5) -> 7.0"])
    (finding,) = glslc.verify(shader, effort=0.1, save=tmp_path).findings
    prelude.unlink()
    assert main(["verify", str(finding.reproducer)]) == 1
    assert "FAIL" in capsys.readouterr().out
