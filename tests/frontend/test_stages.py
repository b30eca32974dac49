"""Geometry and tessellation shaders, from source to SSA."""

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
