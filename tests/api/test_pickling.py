"""A pickled Shader or Program gives the same bits in a new process."""

import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from operator import methodcaller
from pathlib import Path

import numpy as np
import pytest

import glslc

PLUGIN = Path(__file__).parents[2] / "examples" / "plugins" / "reciprocal.py"
VERTEX = """#version 450
in vec2 p; out vec2 uv; out float unused; uniform float gain;
void main() { uv = p * gain; unused = p.x; gl_Position = vec4(p, 0, 1); }"""
FRAGMENT = "#version 450\nin vec2 uv; out vec4 c; void main() { c = vec4(sin(uv), 0, 1); }"
TRIANGLE = {"p": [[-1, -1], [3, -1], [-1, 3]]}


@pytest.fixture(scope="module")
def same_in_worker():
    """Calls a method here and then in a spawned process, and gives the result."""

    def check(shader, method, *arguments):
        call = methodcaller(method, *arguments)
        here, there = call(shader), pool.submit(call, shader).result(timeout=120)
        assert np.asarray(here).tobytes() == np.asarray(there).tobytes()
        return there

    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        yield check


def test_constants_and_defines_are_those_of_compile_time(same_in_worker):
    text = "#version 450\nlayout(constant_id = 0) const int n = 1; int f() { return n * K; }"
    constants, defines = {"n": 6}, {"K": 7}
    shader = glslc.compile(text, constants=constants, defines=defines)
    constants["n"] = defines["K"] = 0
    assert same_in_worker(shader, "call", "f") == 42


def test_rewrites_and_plugins_still_apply(same_in_worker):
    text = "#version 450\nin float x; out float y; void main() { y = x / 3.0 + sqrt(x); }"
    shader = glslc.compile(text, "vert", plugins=[PLUGIN], rewrites=["(fadd a b) -> (fmul a b)"])
    assert "fadd" not in same_in_worker(shader, "emit", "ssa")


def test_includes_may_be_gone(same_in_worker, tmp_path):
    (header := tmp_path / "h.glsl").write_text("#pragma once\nint g() { return 5; }")
    text = '#version 450\n#include "h.glsl"\n#include <h.glsl>\nint f() { return g(); }'
    shader = glslc.compile(text, file=str(tmp_path / "a.glsl"), include_dirs=[tmp_path])
    header.unlink()
    assert same_in_worker(shader, "call", "f") == 5


def test_a_shadertoy_file(same_in_worker):
    text = "void mainImage(out vec4 c, vec2 p) { c = vec4(p / iResolution.xy, iGlobalTime, 1); }"
    image = same_in_worker(glslc.compile(text), "render", (2, 2))
    assert image[0, 1].tolist() == [0.75, 0.25, 0, 1]


def test_a_very_deep_tree(same_in_worker):
    shader = glslc.compile(f"#version 450\nint f(int x) {{ return x{' + 1' * 5000}; }}")
    assert same_in_worker(shader, "call", "f", 1) == 5001


def test_a_program_of_several_sources_and_its_stages(same_in_worker):
    library = glslc.compile("#version 450\nfloat f() { return 1.0; }", "frag")
    program = glslc.link(glslc.compile(VERTEX, "vert"), [glslc.compile(FRAGMENT, "frag"), library])
    assert same_in_worker(program, "draw", (4, 4), TRIANGLE, {"gain": 2}).any()
    assert "@unused" not in same_in_worker(program.vertex, "emit", "ssa")
    same_in_worker(program.fragment, "emit", "glsl")


def test_warnings_and_the_language_are_kept():
    text = "precision mediump float; void main() { gl_FragColor = vec4(1); }"
    vertex = glslc.compile("void main() { gl_Position = vec4(0); }", "vert")
    program = glslc.link(vertex, glslc.compile(text, "frag"))
    again = pickle.loads(pickle.dumps(program))
    assert [*map(str, again.fragment.warnings)] == [*map(str, program.fragment.warnings)] != []
    assert again.vertex.emit("glsl") == program.vertex.emit("glsl")
