#version 330
// A tube around a trefoil knot, made from nothing but the number of each vertex.
//
//     glslc run examples/knot.vert examples/knot.frag --count 36864 --depth-test -o out.png

const int SEGMENTS = 256, SIDES = 24;  // Six vertices for each pair: 36,864.
const ivec2 CORNERS[6] =
    ivec2[](ivec2(0, 0), ivec2(1, 0), ivec2(1, 1), ivec2(0, 0), ivec2(1, 1), ivec2(0, 1));
const float TAU = 6.2831853;

uniform vec2 resolution;
out vec3 normal;
out float along;

vec3 knot(float t) {
    return vec3(sin(t) + 2.0 * sin(2.0 * t), cos(t) - 2.0 * cos(2.0 * t), -sin(3.0 * t));
}

void main() {
    int quad = gl_VertexID / 6;
    ivec2 corner = ivec2(quad / SIDES, quad % SIDES) + CORNERS[gl_VertexID % 6];
    vec2 angle = TAU * vec2(corner % ivec2(SEGMENTS, SIDES)) / vec2(SEGMENTS, SIDES);
    vec3 tangent = normalize(knot(angle.x + 0.01) - knot(angle.x - 0.01));
    vec3 side = normalize(cross(tangent, vec3(0.0, 0.0, 1.0)));
    normal = cos(angle.y) * side + sin(angle.y) * cross(side, tangent);
    along = TAU * float(corner.x) / float(SEGMENTS);

    vec3 p = knot(angle.x) + 0.5 * normal + vec3(0.0, 0.45, 0.0);
    gl_Position = vec4(2.9 * p.xy * vec2(resolution.y / resolution.x, 1.0), -p.z, 11.0 - p.z);
}
