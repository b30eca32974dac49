#version 330
// A sunset over the sea, with mountains mirrored in the waves.
//
//     glslc run examples/sunset.frag --size 640x480 -o out.png

uniform vec2 resolution;
uniform float time;
out vec4 color;

const vec3 SUN = normalize(vec3(0.13, 0.062, 1.0));

float hash(ivec2 cell) {
    uint h = uint(cell.x) * 0x9E3779B1u ^ uint(cell.y) * 0x85EBCA77u;
    h = (h ^ h >> 15) * 0x2C1B3C6Du;
    h = (h ^ h >> 12) * 0x297A2D39u;
    return float(h >> 8) / 16777216.0;
}

float noise(vec2 p) {
    ivec2 cell = ivec2(floor(p));
    vec2 t = smoothstep(0.0, 1.0, fract(p));
    return mix(mix(hash(cell), hash(cell + ivec2(1, 0)), t.x),
               mix(hash(cell + ivec2(0, 1)), hash(cell + ivec2(1, 1)), t.x), t.y);
}

// Each octave of noise is turned, twice as fine and half as strong.
float fractal(vec2 p, int octaves) {
    float sum = 0.0, weight = 0.5;
    for (int i = 0; i < octaves; i++) {
        sum += weight * noise(p);
        p = mat2(1.6, 1.2, -1.2, 1.6) * p + 7.3;
        weight *= 0.5;
    }
    return sum;
}

vec3 air(vec3 ray) {
    float away = distance(ray, SUN);
    vec3 light = vec3(0.015, 0.035, 0.13);
    light += vec3(1.25, 0.30, 0.16) * exp(-ray.y * vec3(10.0, 11.0, 4.0));
    light += vec3(1.3, 0.50, 0.08) * exp(-7.0 * away) + vec3(3.0, 1.6, 0.4) * exp(-32.0 * away);
    return light;
}

// A cloud is lit where it thins out towards the sun.
vec3 withClouds(vec3 light, vec3 ray) {
    vec2 p = ray.xz / (ray.y + 0.07) * vec2(0.9, 1.3) + vec2(3.0 + 0.03 * time, 11.0);
    float density = fractal(p, 6);
    float lit = clamp(0.3 + 4.0 * (density - fractal(p + 0.25 * SUN.xz, 4)), 0.0, 1.0);
    vec3 glow = vec3(2.4, 0.62, 0.22) * exp(-3.6 * distance(ray, SUN));
    vec3 cloud = vec3(0.045, 0.03, 0.08) + glow * (0.12 + lit * lit);
    return mix(light, cloud, smoothstep(0.46, 0.7, density) * smoothstep(0.04, 0.16, ray.y));
}

// Three ranges, each nearer and darker than the last, with a gap for the sun.
vec3 withMountains(vec3 light, vec3 ray, float blur) {
    for (int range = 0; range < 3; range++) {
        float n = float(range), x = ray.x / ray.z;
        float rise = smoothstep(0.1 * n - 0.12, 0.3 + 0.13 * n, abs(x - 0.16));
        float height = rise * (0.17 - 0.02 * n) * fractal(vec2(7.0 * x, 9.5 * n + 2.0), 6);
        vec3 rock = mix(vec3(0.008, 0.008, 0.025), air(ray), 0.4 * exp(-1.3 * n - 7.0 * ray.y));
        light = mix(rock, light, smoothstep(-blur, blur, ray.y - height + blur));
    }
    return light;
}

vec3 sky(vec3 ray, float blur) {
    float disc = 1.0 - smoothstep(0.024 - blur, 0.024 + blur, distance(ray, SUN));
    return withMountains(withClouds(air(ray) + disc * vec3(12.0, 7.0, 2.5), ray), ray, blur);
}

float wave(vec2 p) {
    return fractal(p * vec2(0.8, 2.0) + vec2(0.0, 0.4 * time), 3);
}

vec3 sea(vec3 ray) {
    vec2 p = ray.xz / max(-ray.y, 1e-3) * 1.6;
    vec2 slope = (vec2(wave(p + vec2(0.02, 0.0)), wave(p + vec2(0.0, 0.02))) - wave(p)) / 0.02;
    slope *= 0.075 * (1.0 - exp(7.0 * ray.y));  // Far waves are smaller than a pixel.
    vec3 normal = normalize(vec3(-slope.x, 1.0, -slope.y));
    vec3 mirrored = reflect(ray, normal);
    float fresnel = 0.03 + 0.8 * pow(1.0 - abs(dot(normal, ray)), 4.0);
    vec3 above = sky(vec3(mirrored.x, abs(mirrored.y), mirrored.z), 0.008);
    return mix(vec3(0.003, 0.016, 0.04), above, fresnel);
}

void main() {
    vec2 p = (gl_FragCoord.xy - resolution * vec2(0.5, 0.4)) / resolution.y;
    vec3 ray = normalize(vec3(p, 1.3));
    vec3 light = ray.y > 0.0 ? sky(ray, 0.7 / resolution.y) : sea(ray);
    light *= 1.15 - 0.7 * min(dot(p, p), 1.0);
    vec3 shown = pow(1.0 - exp(-light), vec3(1.0 / 2.0));
    color = vec4(shown + (hash(ivec2(gl_FragCoord.xy)) - 0.5) / 255.0, 1.0);  // Dither.
}
