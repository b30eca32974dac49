"""Past a limit a shader is refused by name, and below the limits length is no obstacle."""

import gc
import runpy
import sys
import threading
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import glslc
from glslc.api.shader import compilation_of, runnable_of
from glslc.runtime import machine_code
from glslc.runtime.emit import EMITTERS

LONG = runpy.run_path(str(Path(__file__).parent.parent / "benchmarks" / "long_shaders.py"))
each = LONG["each"]


def fragment(declarations="", body="", **options):
    head = "#version 450\nin float x; uniform int k; out vec4 c;\n"
    return glslc.compile(f"{head}{declarations}\nvoid main() {{ {body} }}", "frag", **options)


def doubling(first, n=40):
    """Functions of which each calls the one before it twice."""
    return f"void f0() {{ {first} }}" + each("void f$() { f@(); f@(); }", n), f"f{n}();"


def with_globals(declarations, shader):
    return declarations + shader[0], shader[1]


INSTRUCTIONS, NESTING = "1,000,000 instructions", "nested past the limit of 200"
PRIVATE, UNIFORMS = "1 MB of private variables", "16 MB of uniforms"
STRUCTS = "struct S0 { float a; };" + each("struct S$ { S@ a, b; };", 60)
TOO_MUCH = {
    "macros": (("#define D(a) a a\n", "D(" * 60 + ";" + ")" * 60), "1,000,000 tokens"),
    "pasting": (
        ("#define P(a) a##a\n#define D(a) P(a)\n", "D(" * 60 + "x" + ")" * 60),
        "1,000,000 tokens",
    ),
    "source": ((" " * (17 << 20),), "16 MB"),
    "brackets": (("", "(" * 201 + "x" + ")" * 201 + ";"), NESTING),
    "ifs without braces": (("", "if (x > 0) " * 201 + ";"), NESTING),
    "loops without braces": (("", "while (x > 0) " * 201 + ";"), NESTING),
    "dimensions": ((f"float a{'[1]' * 2000};",), NESTING),
    "structs in structs": (("struct S0 { int a; };" + each("struct S$ { S@ a; };", 200),), NESTING),
    "calls": (doubling(""), INSTRUCTIONS),
    "moves": (doubling("c = c.yzwx;" * 100, 16), INSTRUCTIONS),
    "copies": (with_globals("float a[1000], b[1000];", doubling("a = b;", 11)), INSTRUCTIONS),
    "built-ins": (with_globals("mat4 m;", doubling("m = inverse(m);", 15)), INSTRUCTIONS),
    "samples": (
        with_globals("uniform sampler2D s;", doubling("c = texture(s, c.xy);", 15)),
        INSTRUCTIONS,
    ),
    "comparison": (("uniform float u[900000], v[900000];", "c.x = float(u == v);"), INSTRUCTIONS),
    "choice": (
        ("buffer B { float u[9000000], v[9000000]; };", "(x > 0 ? u : v)[k];"),
        INSTRUCTIONS,
    ),
    "private array": (("", "float a[262145]; a[k] = x; c.x = a[1];"), PRIVATE),
    "private arrays": (("", each("float a@[100000]; a@[k] = x; c.x += a@[1];", 3)), PRIVATE),
    "array of arrays": (("", "mat4 a[1000][1000][1000][1000]; c = a[k][k][k][k][k];"), PRIVATE),
    "implicit size": (("float a[];", "a[2000000000] = x; c.x = a[0];"), PRIVATE),
    "uniform": (("uniform vec4 u[2000000000];",), UNIFORMS),
    "samplers": (("uniform sampler2D s[2000000000];",), UNIFORMS),
    "input": (("in vec4 v[200000000];",), "1 MB of inputs"),
    "output": (("out vec4 v[200000000];",), "1 MB of outputs"),
    "block": (("buffer B { float a[2147483647], b; };",), "4 GB"),
    "blocks": (("uniform U { vec4 u; } b[1000][1000];",), "65,536 blocks"),
    "doubled struct": ((STRUCTS,), "65,536 members"),
    "doubled constant": (
        (
            "const float c0[] = {1, 2};"
            + "".join(
                f"const float c{i + 1}{'[2]' * (i + 2)} = {{c{i}, c{i}}};" for i in range(40)
            ),
        ),
        "64 MB",
    ),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_past_a_limit_the_refusal_names_it(name):
    source, limit = TOO_MUCH[name]
    with pytest.raises(glslc.CompileError) as raised:
        fragment(*source)
    assert limit in raised.value.diagnostics[0].message


@pytest.mark.parametrize(
    ("declarations", "limit"),
    [
        ("layout(local_size_x = 1) in; shared float s[262145];", "1 MB of shared variables"),
        ("layout(local_size_x = 2000000000) in; shared float s[1];", "from 1 to 1024"),
        ("layout(local_size_x = 64, local_size_y = 64) in; shared float s[1];", "at most 1024"),
    ],
)
def test_a_work_group_has_limits(declarations, limit):
    with pytest.raises(glslc.CompileError, match=limit):
        source = f"#version 450\n{declarations} void main() {{ s[gl_LocalInvocationIndex]++; }}"
        glslc.compile(source, "comp")


def test_an_include_cycle_is_refused(tmp_path):
    (tmp_path / "a.frag").write_text('#include "b.glsl"\n')
    (tmp_path / "b.glsl").write_text('#include "a.frag"\n')
    with pytest.raises(glslc.CompileError, match="limit of 64"):
        glslc.load(tmp_path / "a.frag")


def test_forced_unrolling_of_a_nest_stops_at_its_budget():
    nest = each("for (int i@ = 0; i@ < 30; i@++) { a[i@] += x;", 6) + "}" * 6
    shader = fragment("", f"float a[30]; {nest} c.x = a[3];", target="gles2")
    assert shader.stats["loops"] > 0
    assert shader.stats["instructions"] < 100_000


@pytest.mark.parametrize("engine", ["jit", "interpreter"])
def test_the_largest_private_array_works(engine):
    shader = fragment("", "float a[262144]; a[int(x)] = x; c.x = a[k];")
    result = shader.run({"x": [262143, 5]}, {"k": 262143}, engine=engine)
    assert result["c"][:, 0].tolist() == [262143, 0]


def run_long(name, n, **options):
    shader = glslc.compile(LONG["SHADERS"][name].source(n), "frag", **options)
    for engine in "jit", "interpreter":
        y = shader.run({"x": [LONG["X"]]}, {"k": LONG["K"]}, engine=engine)["y"]
        assert y.tolist() == [LONG["SHADERS"][name].result(n)]
    return shader


@pytest.mark.parametrize("name", LONG["SHADERS"])
def test_a_long_shader_computes_its_value(name):
    run_long(name, 40)


def test_memory_grows_linearly_with_the_depth_of_calls():
    def peak(depth):
        source = LONG["SHADERS"]["struct-chain"].source(depth)
        tracemalloc.start()
        try:
            glslc.compile(source, "frag")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    run_long("struct-chain", 2)  # The first compilation loads the parser.
    assert peak(800) < 12 * peak(80)


@pytest.mark.parametrize("name", ["sum", "else-if", "returns", "table"])
def test_a_deep_shader_runs_and_is_emitted_from_another_thread(name):
    def work():
        shader = run_long(name, LONG["SHADERS"][name].size, target_env="opengl")
        kinds = [kind for kind in EMITTERS if "asm" not in kind]
        if name == "table":  # One SPIR-V instruction cannot hold so many elements.
            with pytest.raises(glslc.UsageError, match="SPIR-V cannot hold"):
                shader.emit(kinds.pop(kinds.index("spirv")))
        assert all(shader.emit(kind) for kind in kinds)

    settings = sys.getrecursionlimit(), gc.get_threshold()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(work).result()
    gc.collect()
    assert (sys.getrecursionlimit(), gc.get_threshold()) == settings


@pytest.mark.parametrize("name", ["statements", "loops", "uniforms", "array"])
def test_a_kernel_too_long_to_optimise_gives_the_same_value(name, monkeypatch):
    monkeypatch.setattr(machine_code, "LONG_KERNEL", 0)
    run_long(name, 300)


def test_a_kernel_may_need_more_stack_than_a_thread_has():
    source = f"""#version 450
        #extension GL_KHR_shader_subgroup_basic : enable
        layout(local_size_x = 64) in; buffer B {{ float a[]; }};
        void main() {{
            float v0 = a[gl_SubgroupInvocationID]; {each("float v$ = v@ + 1;", 1500)}
            a[gl_SubgroupInvocationID] = {each("v$", 1500, " + ")};
        }}"""
    values, before = np.zeros(64, np.float32), threading.stack_size(256 << 10)
    try:
        shader = glslc.compile(source, "comp", opt=0, subgroup_size=64)
        with ThreadPoolExecutor(1) as pool:
            pool.submit(shader.dispatch, buffers={"B": values}).result()
    finally:
        threading.stack_size(before)
    assert set(values) == {1500 * 1501 // 2}


def test_a_dropped_shader_is_freed_with_its_types_and_arrays():
    source = "struct S { float a; }; uniform S s; uniform sampler2D t;"
    shader, texels = fragment(source, "c = texture(t, vec2(sin(s.a)));"), np.ones((1, 1, 4), "f")
    for engine in "jit", "interpreter":
        shader.render((300, 300), {"s": {"a": 1}, "t": texels}, engine=engine)
    kept = [
        runnable_of(shader).executable,
        *runnable_of(shader).executable.kernels.values(),
        compilation_of(shader).code,
        texels,
    ]
    kept += [
        variable.type
        for variable in compilation_of(shader).module.variables
        if variable.name == "s"
    ]
    kept = [weakref.ref(each) for each in kept]
    del shader, texels
    gc.collect()
    assert [each() for each in kept] == [None] * 6


@pytest.mark.parametrize("opt", [0, 2])
def test_an_array_that_is_only_asked_for_its_length_takes_no_storage(opt):
    source = """#version 430
        out vec4 color; float outer[500][700];
        void main() {
            float inner[600][800];
            color = vec4(outer.length(), outer[0].length(), inner.length(), inner[1].length());
        }"""
    pixels = glslc.compile(source, "frag", opt=opt).render((1, 1))
    assert pixels[0, 0].tolist() == [500, 700, 600, 800]
