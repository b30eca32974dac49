#version 450
// Both the shadow pass and the lit pass use this stage, each with its own camera.

uniform mat4 camera;
in vec3 position, normal;
in vec2 uv;
out Surface { vec3 position, normal; vec2 uv; } surface;

void main() {
    surface.position = position;
    surface.normal = normal;
    surface.uv = uv;
    gl_Position = camera * vec4(position, 1.0);
}
