#version 450
// Each particle is a point, which shrinks with its distance.

uniform mat4 camera;
uniform float imageHeight;
in vec3 position;
in float age;
out vec3 glow;

void main() {
    gl_Position = camera * vec4(position, 1.0);
    gl_PointSize = 0.3 * imageHeight / gl_Position.w;
    glow = mix(vec3(1.0, 0.7, 0.2), vec3(0.6, 0.05, 0.0), age);
}
