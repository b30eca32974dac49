#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
layout(local_size_x = 2) in;

struct Row {
    dmat2 turn;
    dvec3 d;
    i64vec2 l;
    uint64_t ul;
    f16vec4 h;
    f16mat2 m;
    i16vec2 s;
    uint16_t us;
    u8vec4 ub;
    int8_t b;
    float f;
    int i;
};
layout(std430, binding = 0) restrict readonly buffer Given { Row given[2]; };
layout(std430, binding = 1) restrict buffer Made { Row made[2]; Row limits[2]; };

const int8_t STEPS[4] = int8_t[](int8_t(-128), int8_t(-1), int8_t(5), int8_t(127));
const double WEIGHTS[4] = double[](0.1lf, 1e300lf, -0.0lf, 5e-324lf);
const float16_t SCALES[4] = float16_t[](0.1hf, 65504.0hf, 6e-8hf, -2.0hf);

void main() {
    uint n = gl_LocalInvocationIndex;
    Row x = given[n], y;
    y.turn = matrixCompMult(x.turn * x.turn, x.turn) * 0.3lf + inverse(x.turn);
    y.d = normalize(x.d) * WEIGHTS[x.i & 3] + dvec3(x.h.xy, x.ul) + fma(x.d, x.d, dvec3(x.l, x.f));
    y.l = (x.l >> x.ub.xy) / 3l + i64vec2(x.d.xy) + abs(x.l) * x.b + doubleBitsToInt64(x.d.z);
    y.ul = min(x.ul >> 3, uint64_t(x.s.x)) % 5000000000ul + packUint2x32(uvec2(x.i, x.us));
    y.h = mix(x.h, sqrt(x.h), isnan(x.h)) * SCALES[x.us & 3us] + f16vec4(x.ub) + float16_t(x.d.x);
    y.m = x.m * 0.7hf - transpose(x.m);
    y.s = clamp(x.s, -7s, 300s) - (x.s >> 2) + i16vec2(x.ub.zw) + float16BitsToInt16(x.h.xy);
    y.us = x.us / 7us + uint16_t(x.b) + uint16_t(x.h.w) + uint16_t(x.s.x < x.s.y);
    y.ub = ~x.ub * uint8_t(200) + unpack8(uint(x.i)) + u8vec4(x.l, x.s);
    y.b = x.b < int8_t(0) ? -x.b : x.b / STEPS[x.i & 3];
    y.f = float(x.d.y) + dot(x.h, x.h) + float(x.b) + float(x.h.x != x.h.x);
    y.i = int(x.l.x) + x.b + int(x.ub == y.ub) + int(pack32(x.s));
    for (uint8_t k = uint8_t(0); k < x.ub.x % uint8_t(5); k++) y.h.xy += y.h.yx;
    made[n] = y;

    limits[n].d = dvec3(1.0lf / 0.0lf, packDouble2x32(uvec2(1u, 0x7FF80000u)), 1e-310lf);
    limits[n].l = i64vec2(1l << 63, -1l);
    limits[n].ul = ~0ul;
    limits[n].h = f16vec4(-1.0hf / 0.0hf, uint16BitsToFloat16(0x7E01us), -0.0hf, 4100.0hf);
    limits[n].s = i16vec2(-32768, 32767);
    limits[n].b = int8_t(-128);
}
