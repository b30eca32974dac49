// Three linked rings, found by ray marching. This is in Shadertoy's style, with no main.
//
//     glslc run examples/rings.glsl --size 640x480 -u iTime=1 -o out.png

const vec3 LIGHT = normalize(vec3(-0.5, 0.9, 0.5));
const float FLOOR = -1.25;

mat2 turn(float angle) {
    return mat2(cos(angle), sin(angle), -sin(angle), cos(angle));
}

// The distance to an oval ring around the z axis.
float ring(vec3 p) {
    p.x -= clamp(p.x, -0.4, 0.4);
    return length(vec2(length(p.xy) - 0.55, p.z)) - 0.15;
}

// The distances to all three. No two are linked, yet the three cannot be parted.
vec3 rings(vec3 p) {
    p.xz *= turn(0.7 + 0.5 * iTime);
    p.xy *= turn(0.5);
    return vec3(ring(p), ring(p.yzx), ring(p.zxy));
}

float scene(vec3 p) {
    vec3 d = rings(p);
    return min(d.x, min(d.y, d.z));
}

float shadow(vec3 p) {
    float light = 1.0, t = 0.03;
    for (int i = 0; i < 40 && t < 4.0; i++) {
        float d = scene(p + t * LIGHT);
        light = min(light, 9.0 * d / t);
        t += max(d, 0.03);
    }
    return smoothstep(0.0, 1.0, light);
}

vec3 backdrop(vec3 ray) {
    return mix(vec3(0.5, 0.55, 0.68), vec3(0.95, 0.9, 0.85), smoothstep(-0.9, 0.3, ray.y));
}

vec3 surface(vec3 p, vec3 ray) {
    vec2 e = vec2(0.002, 0.0);
    vec3 normal = normalize(vec3(scene(p + e.xyy), scene(p + e.yxy), scene(p + e.yyx)) - scene(p));
    vec3 nearest = step(rings(p), vec3(scene(p)));
    vec3 paint = mat3(0.9, 0.1, 0.06, 0.95, 0.55, 0.05, 0.02, 0.3, 0.5) * nearest;
    float open = clamp(0.6 + 2.0 * scene(p + 0.2 * normal), 0.0, 1.0);
    float lit = shadow(p + 0.01 * normal);
    vec3 mirrored = reflect(ray, normal);
    float rim = pow(clamp(1.0 + dot(normal, ray), 0.0, 1.0), 4.0);
    return paint * (0.85 * lit * max(dot(normal, LIGHT), 0.0) + open * (0.22 + 0.1 * normal.y))
        + lit * pow(max(dot(mirrored, LIGHT), 0.0), 60.0) + 0.6 * open * rim * backdrop(mirrored);
}

vec3 trace(vec2 pixel) {
    vec3 eye = vec3(0.0, 0.0, 4.5);
    vec3 ray = normalize(vec3((pixel - vec2(0.5, 0.56) * iResolution.xy) / iResolution.y, -1.4));
    eye.yz *= turn(0.45);
    ray.yz *= turn(0.45);
    float t = 3.0, d = 1.0;
    for (int i = 0; i < 80 && t < 6.0 && d > 0.001; i++) {
        d = scene(eye + t * ray);
        t += d;
    }
    if (d <= 0.001)
        return surface(eye + t * ray, ray);
    vec3 ground = eye + ray * (FLOOR - eye.y) / min(ray.y, -0.01);
    return backdrop(ray) * (0.55 + 0.45 * shadow(ground));
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec3 sum = vec3(0.0);
    for (int i = 0; i < 4; i++)
        sum += trace(fragCoord + 0.5 * vec2(i & 1, i >> 1) - 0.25);
    fragColor = vec4(sqrt(sum / 4.0), 1.0);
}
