#version 120
uniform float weights[3] = float[](1.0, 2.0, 0.5);
uniform mat3 turn = mat3(2.0);
uniform vec4 open[];
uniform struct { vec2 low, high; } range;
uniform int pick;
attribute mat4 bones;
centroid varying vec3 normal;
varying mat2 frame;
varying float never;
invariant gl_Position;
const vec2 corners[3] = vec2[](vec2(0.0), vec2(1.0, 0.0), vec2(0.1, 3e38));

void main() {
    mat3 m = turn;
    for (int i = 0; i < pick; i++) m = m * turn + 1.0;
    normal = m * gl_Normal * weights[pick] + mat3(bones)[pick];
    float c = cos(open[2].x), s = sin(open[2].x);
    frame = mat2(c, -s, s, c) * outerProduct(range.low, corners[pick]);
    gl_TexCoord[1] = gl_TextureMatrix[pick] * gl_MultiTexCoord0 + gl_LightSource[1].diffuse;
    gl_Position = ftransform();
}
