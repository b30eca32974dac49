"""Linking and drawing from Python."""

import numpy as np
import pytest

import glslc

SQUARE = [(-1, -1), (1, -1), (-1, 1), (1, 1)]
COVER = [(-1, -1), (3, -1), (-1, 3)]
PASS = "in vec4 p; void main() { gl_Position = p; }"


def shader(text, stage, opt=2):
    return glslc.compile(f"#version 450\n{text}", stage, opt=opt)


def program(fragment, vertex=PASS, opt=2):
    return glslc.link(shader(vertex, "vert", opt), shader(fragment, "frag", opt))


def test_varyings_are_interpolated_alike_at_every_level_and_on_both_engines():
    vertex = """in vec4 p; out float a; noperspective out float b; flat out int c;
        void main() { gl_Position = p; a = b = float(p.x > 0.0); c = gl_VertexID; }"""
    fragment = """in float a; noperspective in float b; flat in int c; out vec4 color;
        void main() { color = vec4(a, b, c, gl_FragCoord.w); }"""
    corners = [(-1, -1, 0, 1), (3, -3, 0, 3), (-1, 1, 0, 1), (3, 3, 0, 3)]
    images = [
        program(fragment, vertex, opt).draw((1, 2), {"p": corners}, mode="strip", engine=engine)
        for opt in (0, 2)
        for engine in ("jit", "interpreter")
    ]
    assert (images[0].dtype, images[0].shape) == (np.float32, (2, 1, 4))
    np.testing.assert_allclose(images[0][:, 0], [(0.25, 0.5, 2, 2 / 3), (0.25, 0.5, 3, 2 / 3)])
    assert all(image.tobytes() == images[0].tobytes() for image in images)


def test_a_stage_may_have_several_sources_which_stay_usable():
    main = shader("vec4 tint(); out vec4 c; void main() { c = tint(); }", "frag")
    library = shader("uniform float u; vec4 tint() { return vec4(u); }", "frag")
    vertex = shader(
        "in vec4 p; out float unread; void main() { gl_Position = p; unread = 1; }", "vert"
    )
    image = glslc.link(vertex, [main, library]).draw((2, 2), {"p": COVER}, {"u": 0.5})
    assert (image == 0.5).all()
    assert vertex.run({"p": [[0, 0, 0, 1]]})["unread"].tolist() == [1]


def test_indices_choose_vertices_and_each_is_shaded_once():
    vertex = """in vec4 p; buffer Runs { int runs[]; };
        void main() { gl_Position = p; atomicAdd(runs[gl_VertexID], 1); }"""
    runs, inputs = np.zeros(5, np.int32), {"p": [(9, 9), *SQUARE]}
    linked = program("out vec4 c; void main() { c = vec4(gl_PrimitiveID + 1); }", vertex)
    image = linked.draw((2, 2), inputs, buffers={"Runs": runs}, indices=[[1, 2, 3], [3, 2, 4]])
    assert image[..., 0].tolist() == [[1, 2], [2, 2]]
    assert runs.tolist() == [0, 1, 1, 1, 1]


def test_a_quad_is_one_primitive():
    linked = program("out vec4 c; void main() { c = vec4(gl_PrimitiveID); }")
    strip = [(x, y) for x in (-1, 0, 1) for y in (-1, 1)]
    assert (
        linked.draw((4, 2), {"p": strip}, mode="quad_strip")[..., 0].tolist() == [[0, 0, 1, 1]] * 2
    )


def test_instances_need_no_inputs():
    vertex = """flat out int n; void main() {
        vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
        gl_Position = vec4(corner * vec2(1, 2) + vec2(gl_InstanceID - 1, -1), 0, 1);
        n = gl_InstanceID + 5; }"""
    linked = program("flat in int n; out vec4 c; void main() { c = vec4(n); }", vertex)
    assert linked.draw((2, 1), count=4, instances=2, mode="strip")[0, :, 0].tolist() == [5, 6]


LAYERS = {"p": [(x, y, z) for z in (0.5, -0.5, 0) for x, y in COVER]}


@pytest.mark.parametrize(
    ("extra", "depth_test", "winner"),
    [
        ("", False, 2),
        ("", True, 1),
        ("gl_FragDepth = 1.0 - gl_FragCoord.z;", True, 0),
        ("if (gl_PrimitiveID == 1) discard;", True, 2),
    ],
)
def test_the_last_or_the_nearest_triangle_shows(extra, depth_test, winner):
    linked = program(f"out vec4 c; void main() {{ c = vec4(gl_PrimitiveID); {extra} }}")
    assert (linked.draw((3, 3), LAYERS, depth_test=depth_test) == winner).all()


@pytest.mark.parametrize(("layout", "runs"), [("", 27), ("layout(early_fragment_tests) in;", 18)])
def test_neither_helpers_nor_fragments_that_fail_early_have_effects(layout, runs):
    linked = program(layout + "buffer B { int n; }; void main() { atomicAdd(n, 1); }")
    linked.draw((3, 3), LAYERS, buffers={"B": (n := np.zeros(1, np.int32))}, depth_test=True)
    assert n[0] == runs


def test_a_framebuffer_takes_every_output_and_is_drawn_over():
    linked = program("""layout(location = 2) out ivec2 id; out vec3 c;
        void main() { c = vec3(0.2, gl_FrontFacing, 7); id = ivec2(gl_FragCoord.xy) - 3; }""")
    target = glslc.Framebuffer((2, 1), {0: np.full((1, 2, 4), 9, np.uint8)})
    image = linked.draw(target, {"p": [(0, -1), (2, -1), (0, 3)]}, depth_test=True)
    assert linked.locations == {"c": 0, "id": 2}
    assert image.tolist() == [[[9, 9, 9, 9], [51, 255, 255, 255]]]
    assert target.colors[2][0, 1].tolist() == [-2, -3, 0, 1]
    assert target.depth.tolist() == [[1, 0.5]]


def test_fragment_coordinates_follow_their_layout_and_derivatives_the_screen():
    linked = program("""layout(origin_upper_left, pixel_center_integer) in vec4 gl_FragCoord;
        out vec4 c; void main() { c = vec4(gl_FragCoord.xy, fwidth(gl_FragCoord.xy * 3.0)); }""")
    assert linked.draw((3, 3), {"p": COVER})[0, 2].tolist() == [2, 2, 3, 3]


def test_clip_distances_clip_unless_they_are_left_out():
    fragment = "out vec4 c; void main() { c = vec4(1); }"
    linked = program(
        fragment, "in vec4 p; void main() { gl_Position = p; gl_ClipDistance[0] = p.x; }"
    )
    assert linked.draw((2, 1), {"p": COVER})[0, :, 0].tolist() == [0, 1]
    assert linked.draw((2, 1), {"p": COVER}, clip_planes={})[0, :, 0].tolist() == [1, 1]
    image = program(fragment).draw((2, 1), {"p": COVER}, clip_planes={0: (-1, 0, 0, 0)})
    assert image[0, :, 0].tolist() == [1, 0]


def test_a_long_draw_of_short_launches_times_out():
    linked = program("out vec4 c; void main() { c = vec4(1); }")
    with pytest.raises(glslc.Timeout):
        linked.draw((64, 64), {"p": COVER}, instances=10**9, timeout=0.05)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"inputs": {}}, "reads 'p'"),
        ({"inputs": {"q": COVER}}, "no input 'q'"),
        ({"inputs": {"p": np.zeros((3, 5))}}, "'p' is vec4"),
        ({"indices": [0, 1, 3]}, "from 0 to 2"),
        ({"indices": [0, 1, -1]}, "from 0 to 2"),
        ({"indices": [0.5, 1, 2]}, "integers"),
        ({"indices": [[0, 1], [2]]}, "integers"),
        ({"mode": "polygon"}, "triangles, strip, fan"),
        ({"size": (0, 1)}, "width, height"),
        ({"instances": -1}, "count"),
        ({"clip_planes": [1]}, "four numbers"),
    ],
)
def test_a_wrong_argument_says_what_is_expected(arguments, message):
    with pytest.raises(glslc.UsageError, match=message):
        program("void main() {}").draw(**{"size": (2, 2), "inputs": {"p": COVER}} | arguments)


def test_linking_wants_a_vertex_and_then_a_fragment_shader():
    vertex, fragment = shader(PASS, "vert"), shader("void main() {}", "frag")
    with pytest.raises(glslc.CompileError, match="expected a vertex shader"):
        glslc.link(fragment, vertex)
    with pytest.raises(glslc.UsageError, match="a stage is a Shader"):
        glslc.link(PASS, fragment)


@pytest.mark.parametrize(
    ("head", "output", "second"),
    [
        ("#version 120", "gl_FragColor", 255),
        ("#version 120", "gl_FragData[0]", 0),
        ("#version 100", "gl_FragColor", 0),
        ("#version 100\n#extension GL_EXT_draw_buffers : require", "gl_FragColor", 255),
    ],
)
def test_gl_fragcolor_goes_to_every_draw_buffer(head, output, second):
    vertex = "attribute vec2 p; void main() { gl_Position = vec4(p, 0, 1); }"
    program = glslc.link(
        glslc.compile(f"{head}\n{vertex}", "vert"),
        glslc.compile(f"{head}\nvoid main() {{ {output} = vec4(1); }}", "frag"),
    )
    target = glslc.Framebuffer((1, 1), {2: np.zeros((1, 1, 3), np.uint8)})
    program.draw(target, {"p": [[-1, -1], [3, -1], [-1, 3]]})
    assert target.colors[0].tolist() == [[[1] * 4]]
    assert target.colors[2].tolist() == [[[second] * 3]]
