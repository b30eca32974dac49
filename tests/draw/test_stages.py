"""Geometry and tessellation shaders in whole programs, and what `capture` gives."""

import pickle

import numpy as np
import pytest

import glslc
from tests.draw.scenes import HOW, NUMBERED, VERTEX, WHOLE, echo, linked


@pytest.mark.parametrize(
    "mode, count, expected",
    [
        ("strip", 4, [0, 1, 2, 2, 1, 3]),
        ("line_loop", 3, [0, 1, 1, 2, 2, 0]),
        ("line_strip_adjacency", 5, [1, 2, 2, 3]),
        ("triangles_adjacency", 7, [0, 2, 4]),
        ("triangles", 2, []),
    ],
)
def test_capture_has_a_row_for_each_vertex_of_each_primitive(mode, count, expected):
    found = linked().capture(count=count, mode=mode, instances=2)["id"]
    assert found.tolist() == expected + [100 + n for n in expected]


def test_capture_keeps_the_outputs_that_the_fragment_shader_ignores():
    program = pickle.loads(pickle.dumps(linked(fragment="void main() {}")))
    assert program.capture(indices=[5, 3], mode="points")["id"].tolist() == [5, 3]


@pytest.mark.parametrize(
    "count, expected",
    [
        (7, [[1, 2, 3, 6, 5, 4]]),
        (8, [[1, 2, 3, 7, 5, 4], [5, 1, 3, 6, 7, 8]]),
        (10, [[1, 2, 3, 7, 5, 4], [5, 1, 3, 6, 7, 9], [5, 3, 7, 10, 9, 8]]),
    ],
)
def test_a_strip_with_adjacency_follows_table_10_1(count, expected):
    found = echo("triangles_adjacency").capture(count=count, mode="triangle_strip_adjacency")
    assert (found["seen"].reshape(-1, 6) + 1).tolist() == expected


STRIPS = """layout(points, invocations = 2) in; layout(triangle_strip, max_vertices = 7) out;
in int id[]; out ivec3 made;
void main() {
    for (int i = 0; ; i++) {
        if (i == id[0]) break;
        made = ivec3(gl_PrimitiveIDIn, gl_InvocationID, i);
        gl_Position = vec4(0.0);
        EmitVertex();
        if (i == 3) EndPrimitive();
    }
}"""


@pytest.mark.parametrize("how", HOW[:2])
def test_strips_come_in_order_and_vertices_past_the_maximum_are_dropped(how):
    found = linked(geometry=STRIPS).capture(indices=[2, 9, 6], mode="points", **how)["made"]
    strips = {1: [0, 1, 2, 2, 1, 3, 4, 5, 6], 2: [0, 1, 2, 2, 1, 3]}
    assert found.tolist() == [[p, n, i] for p in strips for n in (0, 1) for i in strips[p]]


@pytest.mark.parametrize("before", [1, 3000])
def test_checks_report_a_vertex_past_the_maximum(before):
    with pytest.raises(glslc.CheckError, match="dropped: max_vertices is 7") as caught:
        linked(geometry=STRIPS).capture(indices=[7] * before + [8], mode="points", check=True)
    (finding,) = caught.value.findings
    assert (finding.location.line, finding.invocation) == (9, (before, 0))


def test_each_stream_has_its_own_outputs():
    program = linked(
        geometry="""layout(points) in; layout(points, max_vertices = 2) out;
        in int id[]; out int even; layout(stream = 2) out double odd;
        void main() {
            if (id[0] % 2 == 0) { even = id[0]; EmitStreamVertex(0); }
            else { odd = id[0] / 2.0; EmitStreamVertex(2); }
        }"""
    )
    found = [program.capture(count=5, mode="points", stream=n) for n in range(3)]
    assert [{name: rows.tolist() for name, rows in each.items()} for each in found] == [
        {"even": [0, 2, 4]}, {}, {"odd": [0.5, 1.5]}
    ]  # fmt: skip


@pytest.mark.parametrize("how", HOW)
def test_one_draw_fills_layers_and_viewports(how):
    program = linked(
        geometry="""layout(points, invocations = 4) in;
        layout(triangle_strip, max_vertices = 3) out;
        in int id[];
        void main() {
            for (int i = 0; i < 3; i++) {
                gl_Layer = gl_InvocationID, gl_ViewportIndex = id[0], gl_PrimitiveID = 7 + id[0];
                gl_Position = vec4(4 * (i & 1) - 1, 2 * (i & 2) - 1, gl_InvocationID / 2.0 - 1, 1);
                EmitVertex();
            }
        }""",
        fragment="""out vec4 o;
        void main() { o = vec4(gl_Layer, gl_ViewportIndex, gl_PrimitiveID, 1); }""",
    )
    target = glslc.Framebuffer((3, 1), layers=3)
    viewports = [(0, 0, 1, 1), (2, 0, 1, 1)]
    image = program.draw(target, count=2, mode="points", viewport=viewports, depth_test=True, **how)
    assert image.tolist() == [[[[n, 0, 7, 1], [0] * 4, [n, 1, 8, 1]]] for n in range(3)]
    assert target.depth.tolist() == [[[n / 4, 1, n / 4]] for n in range(3)]


CONTROL = """layout(vertices = 20) out;
in int id[]; out int own[]; patch out int total;
void main() {
    own[gl_InvocationID] = id[gl_InvocationID % gl_PatchVerticesIn];
    barrier();
    if (gl_InvocationID == 0) {
        total = 0;
        for (int i = 0; i < 20; i++) total += own[i];
        gl_TessLevelOuter[0] = 1.0, gl_TessLevelOuter[1] = gl_PrimitiveID;
    }
}"""
EVALUATION = """layout(isolines, point_mode) in;
in int own[]; patch in int total; out vec4 made;
void main() {
    made = vec4(gl_PrimitiveID, gl_TessCoord.x, total, own[int(19 * gl_TessCoord.x)]);
}"""


@pytest.mark.parametrize("how", HOW)
def test_a_patch_shares_its_outputs_across_a_barrier(how):
    program = linked(tess_control=CONTROL, tess_evaluation=EVALUATION)
    found = program.capture(count=7, mode="patches", patch_vertices=2, **how)["made"]
    assert found.tolist() == [
        [1, 0, 50, 2], [1, 1, 50, 3], [2, 0, 90, 4], [2, 0.5, 90, 5], [2, 1, 90, 5]
    ]  # fmt: skip


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("barrier();", "", r"race on out\w* 'own\[1\]'.* by patch and invocation \(0, 1\)"),
        ("% gl_PatchVerticesIn", "", "index 2 is out of range for 'id': the patch has 2 vertices"),
        ("total = 0;", "", "'total' starts without a value"),
    ],
)
def test_checks_find_the_faults_of_a_control_shader(old, new, message):
    program = linked(tess_control=CONTROL.replace(old, new), tess_evaluation=EVALUATION)
    with pytest.raises(glslc.CheckError, match=message):
        program.capture(count=2, mode="patches", patch_vertices=2, check=True)


def test_a_stage_runs_by_itself_with_a_row_for_each_primitive():
    control = glslc.compile("#version 450\n" + CONTROL, "tesc")
    found = control.run({"id": [[1, 2], [3, 4]], "gl_PatchVerticesIn": 2})
    assert found["total"].tolist() == [30, 70]
    geometry = glslc.compile("#version 450\n" + STRIPS, "geom")
    found = geometry.run({"id": [[1], [6]]})
    assert found["gl_Emitted"].tolist() == [[1, 0, 0, 0, 0, 0, 0], [1, 2, 3, 4, 1, 2, 0]]


@pytest.mark.parametrize(
    "stages, keywords, message",
    [
        ({}, {"mode": "patches"}, "needs a tessellation evaluation shader"),
        ({}, {"patch_vertices": 33}, "from 1 to 32"),
        ({}, {"stream": 4}, "from 0 to 3"),
        ({"geometry": STRIPS}, {}, 'takes points, but mode="triangles" makes triangles'),
        ({"tess_control": CONTROL, "tess_evaluation": EVALUATION}, {}, 'needs mode="patches"'),
    ],
)
def test_primitives_that_do_not_fit_the_program_are_refused(stages, keywords, message):
    with pytest.raises(glslc.UsageError, match=message):
        linked(**stages).capture(count=3, **keywords)


@pytest.mark.parametrize(
    "kind, layout, body",
    [
        ("geom", "layout(points) in; layout(points, max_vertices = 1) out;", "EmitVertex();"),
        ("tesc", "layout(vertices = 1) out; patch", ""),
    ],
)
def test_verify_sees_the_outputs_that_are_stored_by_address(kind, layout, body):
    text = f"#version 450\nin int a[]; {layout} out int b; void main() {{ b = a[0] * 5; {body} }}"
    wrong = glslc.compile(text, kind, rewrites=["(imul a 5) -> a"])
    assert "should be" in glslc.verify(wrong, effort=0.1, save=None).findings[0].problem


def test_linking_warns_of_a_control_shader_that_sets_no_levels():
    texts = {"vert": "", "tesc": "layout(vertices = 1) out;", "tese": "layout(quads) in;"}
    vertex, control, evaluation = [
        glslc.compile(f"#version 450\n{text} void main() {{}}", stage)
        for stage, text in texts.items()
    ]
    program = glslc.link(vertex, None, tess_control=control, tess_evaluation=evaluation)
    assert "every patch is discarded" in str([stage.warnings for stage in program.stages])


def test_the_layers_of_a_framebuffer_are_the_faces_of_a_cube_map_array():
    target = glslc.Framebuffer((4, 4), layers=12)
    target.depth[:] = target.color()[..., 0] = np.arange(12)[:, None, None] / 16
    text = "uniform samplerCubeArray m; float at(vec4 d) { return 16 * textureLod(m, d, 0).r; }"
    shader, places = glslc.compile(text), [(1, 0, 0, 0), (0, -1, 0, 0), (0, 0, -1, 1)]
    for faces in (target.depth, target.color(), glslc.Texture(target.depth, mipmaps=True)):
        assert shader.call("at", places, uniforms={"m": faces}).tolist() == [0, 3, 11]


POINTS = "layout(points) in; layout(points, max_vertices = 1) out;"
PASSES_ON = "gl_Position = gl_in[0].gl_Position;"
PLACED = "void main() { gl_Position = vec4(1); }"
LEVELS = "layout(vertices = 1) out; void main() { gl_TessLevelOuter[0] = 1;"
QUADS = f"layout(quads) in; void main() {{ {PASSES_ON} }}"


@pytest.mark.parametrize(
    "stages, warning",
    [
        ({"geometry": f"{POINTS} void main() {{ {PASSES_ON} EmitVertex(); }}"}, None),
        ({"geometry": f"{POINTS} void main() {{ {PASSES_ON} }}"}, "EmitVertex is never called"),
        ({"geometry": f"{POINTS} void main() {{ EmitVertex(); }}"}, "gl_Position is never written"),
        ({"tess_evaluation": "layout(quads) in; void main() {}"}, "gl_Position is never written"),
        ({"tess_evaluation": QUADS, "vertex": NUMBERED}, "the vertex shader never writes it"),
        ({"tess_evaluation": QUADS, "tess_control": LEVELS + "}"}, "control shader never writes"),
        (
            {
                "tess_evaluation": QUADS,
                "tess_control": f"{LEVELS} gl_out[gl_InvocationID].{PASSES_ON} }}",
            },
            None,
        ),
    ],
)
def test_linking_warns_of_what_leaves_a_picture_empty(stages, warning):
    program = linked(**{"vertex": PLACED, "fragment": "void main() {}", **stages})
    found = [each.message for stage in program.stages for each in stage.warnings]
    assert len(found) == bool(warning) and all(warning in message for message in found)


def test_a_stage_in_the_wrong_place_is_told_where_it_belongs():
    vertex = glslc.compile(f"#version 450\n{PLACED}", "vert")
    evaluation = glslc.compile(f"#version 450\n{QUADS}", "tese")
    for arguments in [(vertex, evaluation), ([vertex, evaluation], None)]:
        with pytest.raises(glslc.CompileError, match="give it as `tess_evaluation=`"):
            glslc.link(*arguments)


def test_a_layout_of_the_wrong_side_gets_a_list_of_the_right_ones():
    with pytest.raises(glslc.CompileError, match="these can: points, line_strip, triangle_strip"):
        glslc.compile("#version 330\nlayout(triangles) out; void main() {}", "geom")


@pytest.mark.parametrize(
    "indices, message",
    [
        ([0, 1, 3], "from 0 to 2, but one is 3$"),
        (np.int8([0, -2]), "but one is -2$"),
        (np.uint16([0, 1, 0xFFFF]), "give primitive_restart=True"),
        ([0.0], "not of float64"),
    ],
)
def test_a_wrong_index_is_named(indices, message):
    with pytest.raises(glslc.UsageError, match=message):
        linked().capture(count=3, indices=indices)


CHOOSES = "#extension GL_ARB_shader_viewport_layer_array : require\n"
CHOICE = "gl_Position = vec4(0, 0, 0, 1); gl_Layer = n / 2; gl_ViewportIndex = n % 2;"
BY_INSTANCE = {"vertex": f"{CHOOSES} void main() {{ int n = gl_InstanceID; {CHOICE} }}"}
BY_PATCH = {
    "tess_evaluation": f"""{CHOOSES} layout(isolines, point_mode) in;
    void main() {{ int n = gl_PrimitiveID; {CHOICE} }}"""
}


@pytest.mark.parametrize("check", [False, True])
@pytest.mark.parametrize(
    "stages, mesh",
    [
        (BY_INSTANCE, {"mode": "points", "count": 1, "instances": 5}),
        (BY_PATCH, {"mode": "patches", "count": 15}),
    ],
)
def test_layers_and_viewports_are_chosen_without_a_geometry_shader(stages, mesh, check):
    fragment = "out float o; void main() { o = 1 + 10 * gl_Layer + gl_ViewportIndex; }"
    program, halves = linked(fragment=fragment, **stages), [(0, 0, 1, 1), (1, 0, 1, 1)]
    for layers, expected in [(3, [1, 2, 11, 12, 21, 0]), (None, [21, 12])]:
        target = glslc.Framebuffer((2, 1), layers=layers)
        image = program.draw(target, viewport=halves, check=check, **mesh)
        assert image[..., 0].ravel().tolist() == expected


def test_misplaced_and_flat_inputs_are_named():
    program = linked(VERTEX, "void main() {}")
    with pytest.raises(glslc.UsageError, match="a size or a Framebuffer first"):
        program.draw({"p": WHOLE})
    with pytest.raises(glslc.UsageError, match="takes the inputs first"):
        program.capture((4, 4), {"p": WHOLE})
    with pytest.raises(glslc.UsageError, match=r"not 12 numbers in one: reshape them to \(-1, 4\)"):
        program.draw((4, 4), {"p": np.ravel(WHOLE)})
