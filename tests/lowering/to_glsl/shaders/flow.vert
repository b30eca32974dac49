#version 300 es
in ivec3 counts;
in vec4 seed;
flat out ivec4 found;
out vec4 results[2];

float search(float limit, out int steps) {
    float x = seed.x;
    for (steps = 0; steps < counts.y % 8; steps++) {
        if (x > limit) return x;
        x = x * x + seed.y;
    }
    return -1.0;
}

void main() {
    vec2 a = seed.xy, b = seed.zw;
    float length = 0.0, previous = 0.0;
    for (int i = counts.x & 7; i > 0; i -= 2) {
        vec2 swapped = a;
        a = b.yx;
        b = swapped;
        previous = length;
        length += 1.0;
    }
    int n = counts.z & 3;
    do {
        int cells[3];
        cells[n] += n;
        found.w += cells[counts.x] - 2147483647 - 1;
    } while (--n > 0);
    switch (counts.z) {
        case 0: a *= 2.0;
        case 1: b = normalize(b); break;
        default: found.z = counts.x > 0 && counts.y / counts.x > 1 ? 1 : -counts.y;
    }
    results[counts.x & 1] = vec4(a, b) + previous;
    results[1].w = search(length, found.x);
    gl_Position = vec4(seed.x * a.x + 1.0, seed.y * a.y + 2.0, 0.0, 1.0);
}
