"""Geometry and tessellation shaders, from source to SSA, through the linker and back out."""

import shutil
import subprocess

import pytest

import glslc

TRIANGLES = "layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;"


def compiled(stage, body, version="450", **options):
    return glslc.compile(f"#version {version}\n{body}", stage=stage, **options)


def test_each_emitted_vertex_stores_the_outputs_of_its_stream():
    ssa = compiled(
        "geom",
        """layout(points) in; layout(points, max_vertices = 2) out;
        out float a; layout(stream = 1) out float b;
        void main() { a = 1.0; b = 2.0; EmitVertex(); EmitStreamVertex(1); EndPrimitive(); }""",
    ).emit("ssa")
    assert ssa.splitlines()[-5:] == [
        "store @a+0, 1.0", "emit_vertex 0", "store @b+0, 2.0", "emit_vertex 1", "end_primitive 0"
    ]  # fmt: skip


def test_control_outputs_are_read_again_after_a_barrier():
    ssa = compiled(
        "tesc",
        """layout(vertices = 4) out; out float a[]; patch out float b;
        void main() { a[gl_InvocationID] = a[1]; barrier(); b = a[1]; }""",
    ).emit("ssa")
    assert ssa.startswith("stage tesc 4 1 1")
    assert [part.count("load.f32 @a+1") for part in ssa.split("barrier")] == [1, 1]


@pytest.mark.parametrize(
    ("stage", "body", "message"),
    [
        ("geom", "in vec4 a; void main() {}", "must be an array"),
        ("geom", f"in vec4 a[2]; {TRIANGLES} void main() {{}}", "must have 3 elements, not 2"),
        ("geom", "in vec4 a[2], b[3]; void main() {}", "same number of vertices"),
        ("geom", f"{TRIANGLES} layout(lines) in; void main() {{}}", "cannot be both"),
        ("geom", "void main() { gl_in.length(); }", "has no length"),
        ("geom", "uniform int n; void main() { EmitStreamVertex(n); }", "constant"),
        ("geom", "layout(max_vertices = 257) out; void main() {}", "from 0 to 256"),
        ("geom", "patch in float a; void main() {}", "'patch' cannot be used"),
        ("tesc", "out float a[]; void main() { a[0] = 1.0; }", "only at the index gl_InvocationID"),
        ("tesc", "void main() { if (gl_InvocationID > 0) barrier(); }", "cannot be called here"),
        ("tesc", "void f() { barrier(); } void main() {}", "cannot be called here"),
        ("tese", "in float a[3]; void main() {}", "must have 32 elements"),
        ("tese", "layout(cw, ccw) in; void main() {}", "cannot be both"),
        ("vert", "void main() { EmitVertex(); }", "geometry"),
    ],
)
def test_mistakes_are_explained(stage, body, message):
    with pytest.raises(glslc.CompileError, match=message):
        compiled(stage, body)


PIPELINE = {
    "vert": """in vec4 p; out float a, b;
        void main() { gl_Position = p; a = p.x; b = sin(p.y); }""",
    "tesc": """layout(vertices = 3) out; in float a[], b[]; out float c[], d[], own[];
        patch out Patch { float e; };
        void main() {
            gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
            c[gl_InvocationID] = a[gl_InvocationID]; d[gl_InvocationID] = b[gl_InvocationID];
            if (gl_InvocationID == 1) own[gl_InvocationID] = 2.0;
            barrier();
            e = own[1];
            gl_TessLevelOuter[gl_InvocationID] = 1.0; gl_TessLevelInner[0] = 1.0;
        }""",
    "tese": """layout(triangles) in; in float c[], d[]; patch in Patch { float e; };
        out float f, g, k;
        void main() {
            int i = int(gl_TessCoord.y + 2.0 * gl_TessCoord.z);
            gl_Position = gl_in[i].gl_Position; f = c[i] + e; g = d[i]; k = 5.0;
        }""",
    "geom": f"""{TRIANGLES} in float f[], g[], k[]; out float h, unread, same;
        uniform int n;
        void main() {{
            for (int i = 0; i < n; i++) {{
                gl_Position = gl_in[i].gl_Position; h = f[i] + k[i + 1]; unread = g[i]; same = 7.0;
                EmitVertex();
            }}
        }}""",
    "frag": "in float h, same; out vec4 color; void main() { color = vec4(h, same, 0, 1); }",
}


def linked(opt=2, **changed):
    found = {stage: compiled(stage, text, opt=opt) for stage, text in (PIPELINE | changed).items()}
    return glslc.link(
        found["vert"], found["frag"],
        tess_control=found["tesc"], tess_evaluation=found["tese"], geometry=found["geom"],
    )  # fmt: skip


@pytest.fixture(scope="module")
def program():
    return linked()


def test_an_unread_varying_is_removed_back_to_the_vertex_shader(program):
    vertex, control, evaluation, geometry, _ = [stage.emit("ssa") for stage in program.stages]
    assert "sin" not in vertex and "@d" not in control and "@own" in control
    assert "@g " not in evaluation and "@k" not in evaluation
    assert "@unread" not in geometry and "@same" not in geometry


def test_a_forwarded_constant_is_still_zero_past_the_last_vertex(program):
    points = {"p": [[10, 0, 0, 1], [20, 0, 0, 1], [30, 0, 0, 1]]}
    found = program.capture(points, {"n": 3}, mode="patches")["h"]
    assert sorted(found % 10) == [2, 7, 7]  # Each is `p.x + own[1] + k[i + 1]`.


@pytest.mark.skipif(not shutil.which("glslangValidator"), reason="needs glslangValidator")
@pytest.mark.parametrize("name", ["tess_control", "tess_evaluation", "geometry"])
def test_written_glsl_is_valid(program, name, tmp_path):
    shader = getattr(program, name)
    (path := tmp_path / f"out.{shader.stage}").write_text(shader.emit("glsl"))
    subprocess.run(["glslangValidator", path], check=True)


@pytest.mark.skipif(not shutil.which("spirv-val"), reason="needs spirv-val")
@pytest.mark.parametrize("name", ["tess_control", "tess_evaluation", "geometry"])
def test_written_spirv_is_valid(name, tmp_path):
    in_block = PIPELINE["geom"].replace("uniform int n;", "uniform U { int n; };")
    (path := tmp_path / "out.spv").write_bytes(getattr(linked(geom=in_block), name).emit("spirv"))
    subprocess.run(["spirv-val", "--target-env", "vulkan1.0", path], check=True)


@pytest.mark.parametrize(
    ("stage", "old", "new", "message"),
    [
        ("tesc", "layout(vertices = 3) out;", "", "needs a layout such as"),
        ("geom", "in float f[], g[]", "in float f[]; in int g[]; in float z[]", "has type int"),
        ("tese", "in float c[], d[];", "in float d[]; patch in float c[3];", "must be 'patch'"),
        ("geom", "EmitVertex()", "EmitStreamVertex(1)", "emits points"),
        ("vert", "in vec4 p;", "in vec4 p; uniform float n;", "has type int here but float"),
    ],
)
def test_stages_must_fit_together(stage, old, new, message):
    with pytest.raises(glslc.CompileError, match=message):
        linked(opt=0, **{stage: PIPELINE[stage].replace(old, new)})


def test_captured_outputs_are_written_with_the_places_that_they_inherit():
    shader = compiled(
        "vert",
        """layout(xfb_buffer = 2) out;
        layout(location = 0, xfb_offset = 8) out B { float a; double b; };
        void main() { a = 1.0; b = 2.0; }""",
    )
    text = shader.emit("glsl")
    assert "xfb_buffer = 2" in text and "layout(xfb_offset = 16) double b" in text
    assert "XfbStride 24" in shader.emit("spirv-asm")


def test_gpu_shader4_has_unsigned_integers_and_shaped_lookups():
    shader = compiled(
        "frag",
        """#extension GL_EXT_gpu_shader4 : require
        uniform sampler2D s; flat varying unsigned int n; varying out vec4 color;
        void main() {
            float second = texelFetch2DOffset(s, ivec2(0), 0, ivec2(1, 0)).r;
            color = vec4(second, textureSize2D(s, 0).x, n << 2u, truncate(-1.5));
        }""",
        version="110",
    )
    texture = glslc.Texture([[[0.25, 0, 0, 1], [0.5, 0, 0, 1]]])
    assert shader.run({"n": [3]}, {"s": texture})["color"].tolist() == [[0.5, 2, 12, -1]]


def test_a_function_can_be_called_unless_it_needs_the_primitive():
    body = "float twice(float x) { return 2.0 * x; } void emit() { EmitVertex(); } void main() {}"
    shader = compiled("geom", TRIANGLES + body)
    assert shader.call("twice", 4.0) == 8.0
    with pytest.raises(glslc.UsageError, match="needs its stage"):
        shader.call("emit")
