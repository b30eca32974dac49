#version 450
// A textured surface under one sun. All colours here are linear: the texture is decoded from
// sRGB before it is filtered, and the framebuffer encodes them again.

uniform mat4 sunCamera;
uniform vec3 toSun, eye;
uniform sampler2D albedo;
uniform sampler2DShadow shadowMap;
in Surface { vec3 position, normal; vec2 uv; } surface;
out vec4 color;

const vec3 SKY = vec3(0.10, 0.13, 0.22), SUN = vec3(1.0, 0.9, 0.75);

void main() {
    vec3 normal = normalize(surface.normal);
    vec3 halfway = normalize(toSun + normalize(eye - surface.position));
    vec4 fromSun = sunCamera * vec4(surface.position, 1.0);
    float light = texture(shadowMap, 0.5 * fromSun.xyz / fromSun.w + 0.5);
    light *= max(dot(normal, toSun), 0.0);
    float shine = pow(max(dot(normal, halfway), 0.0), 40.0);
    color = vec4(texture(albedo, surface.uv).rgb * (SKY + SUN * light) + 0.5 * shine * light, 1.0);
}
