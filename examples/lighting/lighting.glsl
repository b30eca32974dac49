// A small library for physically based lighting. It has no #version and no main: include it.
#ifndef LIGHTING_GLSL
#define LIGHTING_GLSL

#ifdef GL_GLSLC_assert
#extension GL_GLSLC_assert : enable
#else
#define assert(condition)  // Other compilers have none.
#endif

const float PI = 3.14159265;

struct Light {
    vec3 position;
    float range;
    vec3 color;
};

struct Material {
    vec3 color;
    float roughness;
    bool metal;
};

// The share of light that is mirrored, by Schlick's approximation.
vec3 fresnel(float cosine, vec3 headOn) {
    return mix(headOn, vec3(1.0), pow(clamp(1.0 - cosine, 0.0, 1.0), 5.0));
}

float fresnel(float cosine, float headOn) {
    return fresnel(cosine, vec3(headOn)).x;
}

// The density of microfacets at this angle to the normal (GGX).
float facets(float cosine, float roughness) {
    assert(roughness > 0.0 && roughness <= 1.0);
    float spread = pow(roughness, 4.0);
    float d = cosine * cosine * (spread - 1.0) + 1.0;
    return spread / (PI * d * d);
}

// The inverse square law, faded so that it ends at the light's range.
float falloff(float distance, float range) {
    if (distance >= range)
        return 0.0;
    float fade = 1.0 - pow(distance / range, 4.0);
    return fade * fade / max(distance * distance, 0.01);
}

// The light that leaves a point towards the eye. `normal` and `toEye` have length 1.
vec3 shade(Material material, Light light, vec3 point, vec3 normal, vec3 toEye) {
    vec3 offset = light.position - point;
    if (dot(normal, offset) <= 0.0)
        return vec3(0.0);
    vec3 toLight = normalize(offset), halfway = normalize(toLight + toEye);
    float cosine = dot(toLight, halfway);
    vec3 mirrored = fresnel(cosine, material.metal ? material.color : vec3(0.04));
    vec3 gloss = mirrored * facets(dot(normal, halfway), material.roughness);
    vec3 matte = material.metal ? vec3(0.0) : (1.0 - mirrored) * material.color / PI;
    vec3 arriving = light.color * falloff(length(offset), light.range) * dot(normal, toLight);
    return (matte + gloss / max(4.0 * cosine * cosine, 0.01)) * arriving;
}

// Whether a ray hits the unit sphere from outside, and how far along it.
bool hitSphere(vec3 origin, vec3 direction, out float along) {
    float nearest = -dot(origin, direction);
    float inside = 1.0 - dot(origin, origin) + nearest * nearest;
    along = nearest - sqrt(max(inside, 0.0));
    return inside >= 0.0 && along >= 0.0;
}

#endif
