#version 450
// A ball under point lights, to show the library at work. host.h has the block in C.
#ifdef DEBUG
#extension GL_EXT_debug_printf : enable
#endif
#include "lighting.glsl"

layout(std140, binding = 0) uniform Scene {
    int lightCount;
    vec3 eye;
    Material material;
    Light lights[4];
};

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    vec3 ray = normalize(vec3(2.4 * uv - 1.2, 0.0) - eye);
    vec3 sum = vec3(0.01);
    float along;
    if (hitSphere(eye, ray, along)) {
        vec3 point = eye + along * ray;
#ifdef DEBUG
        debugPrintfEXT("hit %.1v3f", point);
#endif
        for (int i = 0; i < lightCount; i++)
            sum += shade(material, lights[i], point, point, -ray);
    }
    color = vec4(sqrt(sum / (1.0 + sum)), 1.0);
}
