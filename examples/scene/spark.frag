#version 450

in vec3 glow;
out vec4 color;

void main() {
    float fade = 1.0 - smoothstep(0.0, 0.5, distance(gl_PointCoord, vec2(0.5)));
    color = vec4(glow, fade * fade);
}
