#version 330
// Paints the tube of knot.vert, which has the command to draw them.

in vec3 normal;
in float along;
out vec4 color;

void main() {
    vec3 n = normalize(normal), light = normalize(vec3(-0.4, 0.6, 0.7));
    vec3 paint = 0.5 + 0.45 * cos(along + vec3(0.0, 1.6, 3.4));
    float gloss = pow(max(reflect(-light, n).z, 0.0), 40.0);
    color = vec4(sqrt(paint * paint * (0.1 + max(dot(n, light), 0.0)) + 0.6 * gloss), 1.0);
}
