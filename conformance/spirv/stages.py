"""Small programs with geometry and tessellation shaders, which need no inputs or resources.

Where a patch is filled, its colours and positions are linear in gl_TessCoord. So the picture does
not depend on how the inside is cut into triangles, which the specification leaves open.
"""

from typing import NamedTuple

VERTEX = """
layout(location = 0) out Corner { vec3 tint; float unread; vec2 pair[2]; } corner;
layout(location = 5) flat out int number;
void main() {
    float turn = float(gl_VertexIndex) * 1.13 + 0.2, radius = 0.83 - 0.04 * float(gl_VertexIndex);
    gl_Position = vec4(radius * cos(turn), radius * sin(turn), 0.5, 1);
    corner.tint = fract(vec3(0.37, 0.61, 0.23) * float(gl_VertexIndex + 1));
    corner.unread = turn;
    corner.pair = vec2[](vec2(0.25), vec2(radius, 0.5));
    number = gl_VertexIndex;
}"""
READS_CORNERS = """
layout(location = 0) in Corner { vec3 tint; float unread; vec2 pair[2]; } corners[];
layout(location = 5) flat in int number[];
"""
FRAGMENT = """
layout(location = 0) in vec3 shade;
layout(location = 0) out vec4 colour;
void main() { colour = vec4(shade, (gl_FrontFacing ? 1.0 : 0.5) + float(NUMBER)); }"""

# Each invocation reads what another wrote, and the patch's variables are written in pieces.
CONTROL = f"""{READS_CORNERS}
layout(vertices = 4) out;
layout(location = 0) out Corner {{ vec3 tint; float unread; vec2 pair[2]; }} sent[];
layout(location = 5) flat out int numbers[];
layout(location = 6) patch out float weights[4];
layout(location = 10) patch out Whole {{ vec2 shift; int count; }} whole;
void main() {{
    int own = gl_InvocationID, source = (own + 1) % gl_PatchVerticesIn;
    gl_out[gl_InvocationID].gl_Position = gl_in[source].gl_Position;
    sent[gl_InvocationID].tint = corners[source].tint;
    sent[gl_InvocationID].pair = corners[source].pair;
    numbers[gl_InvocationID] = number[source];
    barrier();
    weights[own] = sent[3 - own].tint.g + gl_out[own ^ 1].gl_Position.x;
    gl_TessLevelOuter[own] = 2.3 + float(own + gl_PrimitiveID);
    if (own < 2) gl_TessLevelInner[own] = 3.4 + float(own);
    if (own == 3) {{ whole.shift = corners[0].pair[1] * 0.1; whole.count = gl_PatchVerticesIn; }}
}}"""
EVALUATION = f"""{READS_CORNERS}
layout(location = 6) patch in float weights[4];
layout(location = 10) patch in Whole {{ vec2 shift; int count; }} whole;
layout(location = 0) out vec3 shade;
void main() {{
    vec2 at = gl_TessCoord.xy;
    vec4 origin = gl_in[1].gl_Position;
    vec4 across = gl_in[0].gl_Position - origin, up = gl_in[2].gl_Position - origin;
    gl_Position = origin + at.x * across + at.y * up + vec4(whole.shift, 0, 0);
    gl_PointSize = 1.0;
    shade = corners[number[0] & 3].tint * at.x + corners[3].pair[whole.count & 1].xyx * at.y;
    shade += vec3(weights[gl_PrimitiveID], gl_TessLevelOuter[2], gl_TessCoord.z);
    shade.z += gl_TessLevelInner[0] + float(gl_PatchVerticesIn);
}}"""

# It draws a small shape at each vertex, in strips that a loop ends.
MARKS = f"""{READS_CORNERS}
layout(location = 0) out vec3 shade;
void put(int n, vec2 offset) {{
    gl_Position = gl_in[n].gl_Position + vec4(offset, 0, 0);
    gl_PointSize = 1.0;
    gl_PrimitiveID = gl_PrimitiveIDIn * 2 + 1;
    gl_Layer = gl_InvocationID;
    gl_ViewportIndex = gl_PrimitiveIDIn & 1;
    shade = corners[n].tint + vec3(corners[n].pair[gl_InvocationID], number[0]) + offset.xyx;
    EmitVertex();
}}
void main() {{
    for (int n = 0; n < gl_in.length(); n++) {{
        if (number[n] == 4) continue;
        float size = 0.11 + 0.02 * float(n);
        put(n, vec2(0)); put(n, vec2(size, 0.01)); put(n, vec2(0.02, size)); put(n, vec2(size));
        EndPrimitive();
    }}
}}"""
# It passes on the tessellator's triangles, moved to the second layer.
RELAY = """
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) in vec3 shades[];
layout(location = 0) out vec3 shade;
void main() {
    for (int n = 0; n < 3; n++) {
        gl_Position = gl_in[n].gl_Position;
        gl_PrimitiveID = gl_PrimitiveIDIn;
        gl_Layer = 1;
        shade = shades[n].zyx;
        EmitVertex();
    }
}"""


class Case(NamedTuple):
    name: str
    mode: str
    middle: dict[str, str]
    patch_vertices: int = 3
    is_placed: bool = True  # Whether the specification says where each vertex goes.

    @property
    def texts(self) -> dict[str, str]:
        """lavapipe 26.2 does not give a fragment the number of its patch."""
        fragment = FRAGMENT.replace("NUMBER", "gl_PrimitiveID" if "geom" in self.middle else "0")
        stages = {"vert": VERTEX, **self.middle, "frag": fragment}
        return {stage: f"#version 450\n{text}\n" for stage, text in stages.items()}


def _marks(mode: str, takes: str, makes: str) -> Case:
    layout = f"layout({takes}, invocations = 2) in; layout({makes}, max_vertices = 24) out;"
    return Case(f"{mode} to {makes}", mode, {"geom": layout + MARKS})


def _patches(layout: str, patch_vertices: int = 4, **later: str) -> Case:
    middle = {"tesc": CONTROL, "tese": f"layout({layout}) in; {EVALUATION}", **later}
    is_placed = "fractional" not in layout or "point_mode" not in layout
    return Case(" and ".join([layout, *later]), "patches", middle, patch_vertices, is_placed)


CASES = [
    _marks("points", "points", "triangle_strip"),
    _marks("line_strip", "lines", "line_strip"),
    _marks("lines_adjacency", "lines_adjacency", "points"),
    _marks("triangle_strip", "triangles", "triangle_strip"),
    _marks("triangle_fan", "triangles", "points"),
    _marks("triangles_adjacency", "triangles_adjacency", "line_strip"),
    _marks("triangle_strip_adjacency", "triangles_adjacency", "triangle_strip"),
    _patches("triangles", 3),
    _patches("triangles, cw, fractional_odd_spacing", 6),
    _patches("quads, ccw, fractional_even_spacing"),
    _patches("quads, cw"),
    _patches("isolines"),
    _patches("triangles, point_mode"),
    _patches("quads, point_mode"),
    _patches("triangles, point_mode, fractional_even_spacing"),
    _patches("quads, point_mode, fractional_odd_spacing"),
    _patches("isolines, point_mode, fractional_odd_spacing"),
    _patches("quads", geom=RELAY),
]
