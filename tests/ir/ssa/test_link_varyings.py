"""Each test checks how many components still pass between the stages, and the picture."""

import numpy as np
import pytest

import glslc
from glslc.compiler.linking import pack_stages
from glslc.runtime.runnable import Runnable
from tests.bits import assert_same_bits

# Unequal w, so that the three kinds of interpolation all differ.
CORNERS = np.float32([[-1, -1, 0, 1], [6, -2, 0, 2], [-4, 12, 0, 4]])


def linked(vertex, fragment, **options):
    head = "#version 450\nuniform vec4 u; uniform int n;\n"
    vertex = f"{head}in vec4 p;\n{vertex.replace('main() {', 'main() { gl_Position = p;')}"
    sources = (vertex, "vert"), (f"{head}out vec4 color;\n{fragment}", "frag")
    return glslc.link(*[glslc.compile(*each, validate=True, **options) for each in sources])


def components(vertex, fragment):
    programs = linked(vertex, fragment), linked(vertex, fragment, opt=0)
    for n in 0, 1:
        optimised, plain = (
            each.draw((8, 8), {"p": CORNERS}, {"u": (1.5, -0.0, 3, np.inf), "n": n}).view(np.uint32)
            for each in programs
        )
        assert_same_bits(optimised, plain)
        assert plain.any()
    assert programs[0].vertex.stats["outputs"] == programs[0].fragment.stats["inputs"]
    return programs[0].fragment.stats["inputs"]


PAIR = "out float a, b; void main() {{ {} }}"
BOTH = "in float a, b; void main() { color = vec4(a, b, 0, 1); }"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("a = 0.1; b = p.x;", 1),
        ("a = -0.0; b = 1.0 / 0.0;", 0),
        ("a = u.y; b = u.w;", 0),
        ("a = p.x * 3.0; b = 3.0 * p.x;", 1),
        ("a = p.x; b = p.x; a = p.y;", 2),
        ("a = 1.0; b = 2.0; if (p.x > 0.0) return; a = 3.0;", 1),
        ("a = p.x; b = p.x; if (n == 1) b = p.y;", 2),
        ("if (p.y > 0.0) a = b = sin(p.x); else a = b = cos(p.x);", 1),
        ("float t = 1.0; a = sin(t); b = p.x;", 1),
        ("if (p.y > 0.0) a = 1.0; b = 1.0;", 1),
        ("a = u[int(p.w) & 1]; b = 1.0;", 1),
    ],
)
def test_only_a_final_value_is_forwarded(body, expected):
    assert components(PAIR.format(body), BOTH) == expected


@pytest.mark.parametrize(
    ("qualifier", "expected"),
    [("", 1), ("smooth", 1), ("flat", 2), ("noperspective", 2), ("centroid", 2), ("sample", 2)],
)
def test_duplicates_merge_only_if_the_consumer_interpolates_them_alike(qualifier, expected):
    fragment = f"in float a; {qualifier} in float b; void main() {{ color = vec4(a, b, 0, 1); }}"
    assert components(PAIR.format("a = p.x; b = p.x;"), fragment) == expected


def test_int_and_uint_do_not_merge():
    vertex = "flat out int a; flat out uint b; void main() { a = int(p.x); b = uint(a); }"
    assert (
        components(
            vertex, "flat in int a; flat in uint b; void main() { color = vec4(a, b, 0, 1); }"
        )
        == 2
    )


def test_a_dead_varying_takes_its_code_along():
    vertex = "out vec3 a; out float b; void main() { a = sin(p.xyz); b = p.x; }"
    fragment = "in vec3 a; in float b; void main() { color = vec4(a.y, b, 0, 1); }"
    assert components(vertex, fragment) == 2
    assert linked(vertex, fragment).vertex.stats["ops"]["sin"] == 1


def test_a_forwarded_constant_can_kill_another_varying():
    fragment = "in float a, b; void main() { color = vec4(a > 0.0 ? 1.0 : b); }"
    assert components(PAIR.format("a = 2.0; b = p.x;"), fragment) == 0


def test_arrays_that_either_stage_indexes():
    vertex = "out float v[3]; void main() { v[0] = 1.0; v[1] = 1.0; v[2] = 5.0; v[n] = p.x; }"
    assert (
        components(vertex, "in float v[3]; void main() { color = vec4(v[1 - n], v[2], 0, 1); }")
        == 3
    )


def test_matching_by_location_and_component():
    vertex = """layout(location = 3) out vec2 x; layout(location = 3, component = 2) out float y;
        void main() { x = vec2(7.0, p.x); y = p.y; }"""
    fragment = """layout(location = 3) in vec2 y; layout(location = 3, component = 2) in float x;
        void main() { color = vec4(y, x, 1); }"""
    assert components(vertex, fragment) == 2


def test_interpolate_at_offset_of_a_constant_and_a_duplicate():
    fragment = """in float a, b, c; void main() {
        color = vec4(interpolateAtOffset(a, vec2(0.25)), b,
                     interpolateAtOffset(c, vec2(0.25)), 1); }"""
    assert components("out float a, b, c; void main() { a = 0.3; b = c = p.x; }", fragment) == 1


def test_built_in_outputs_stay():
    program = linked("void main() { gl_PointSize = 2.0; }", "void main() { color = vec4(1); }")
    assert program.vertex.run({"p": CORNERS})["gl_PointSize"].tolist() == [2, 2, 2]


def test_survivors_are_packed_by_interpolation():
    vertex = (
        "out vec3 a, b; flat out vec2 c; void main() { a = p.xyz; b = -p.xyz; c = p.xy * 2.0; }"
    )
    fragment = "in vec3 a, b; flat in vec2 c; void main() { color = vec4(a.xy, b.x + b.y, c.y); }"
    program = linked(vertex, fragment)
    packed = Runnable(pack_stages(program._drawable.linked).compilations[-1])
    assert sorted(memory.size for memory in packed.executable.inputs.values()) == [1, 4]
    assert components(vertex, fragment) == 5


def test_remarks_name_the_varyings():
    vertex = (
        "out vec2 uv, uv2; out float k, idle; void main() { uv = uv2 = p.xy; k = 1.0; idle = p.z; }"
    )
    program = linked(
        vertex, "in vec2 uv, uv2; in float k; void main() { color = vec4(uv, uv2) * k; }"
    )
    assert [remark.message for remark in program.vertex.remarks] == [
        "`uv2` duplicates `uv`, so it is removed",
        "`k` is a constant, so it is removed",
        "`idle` is never read, so it is removed",
    ]


def test_a_remark_says_why_a_duplicate_stays():
    fragment = "in vec2 a; flat in vec2 b; void main() { color = vec4(a, b); }"
    program = linked("out vec2 a, b; void main() { a = b = p.xy; }", fragment)
    [remark] = program.vertex.remarks
    assert remark.message.startswith("`b` repeats `a` but stays: the fragment shader gives")


def test_linking_leaves_the_shaders_as_they_were():
    vertex = glslc.compile(
        "varying float a; void main() { a = 1.0; gl_Position = gl_Vertex; }", "vert"
    )
    fragment = glslc.compile("varying float a; void main() { gl_FragColor = vec4(a); }", "frag")
    assert glslc.link(vertex, fragment).fragment.stats["inputs"] == 0
    assert (vertex.stats["outputs"], fragment.stats["inputs"]) == (1, 1)


@pytest.mark.parametrize(
    ("inputs", "b", "color", "expected"),
    [
        ("flat in float a, b;", "p.y", "sin(a * b)", 1),
        ("flat in float a, b;", "p.y", "a * b, a, b, 1", 2),  # Moving it would send three.
        ("flat in float a, b;", "p.y", "a * b < 2.0", 1),
        ("flat in float a; in float b;", "p.y", "a * b", 2),
        ("flat in float a; in float b;", "u.x * u.z", "a * b", 1),
    ],
)
def test_flat_work_moves_to_the_vertex_shader(inputs, b, color, expected):
    fragment = f"{inputs} void main() {{ color = vec4({color}); }}"
    assert components(PAIR.format(f"a = p.x; b = {b};"), fragment) == expected
