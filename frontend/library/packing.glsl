// 8.4 Floating-point pack and unpack functions.

#trait highp packUnorm2x16 packSnorm2x16 packHalf2x16 packUnorm4x8 packSnorm4x8
#trait highp unpackUnorm2x16 unpackSnorm2x16 unpackHalf2x16 unpackUnorm4x8 unpackSnorm4x8
#trait unpacks unpackUnorm2x16 unpackSnorm2x16 unpackHalf2x16 unpackUnorm4x8 unpackSnorm4x8

#section componentwise

// Floats to normalised integers, in which `largest` stands for 1.0. NaN becomes zero.
genUType __to_unorm(genFType x, float largest) {
    return floatBitsToUint(min(max(0.0, x), 1.0) * largest + ROUNDER) & 0xFFFFu;
}
genUType __to_snorm(genFType x, float largest) {
    return uint(int(roundEven(clamp(x, -1.0, 1.0) * largest)));
}
genFType __from_snorm(genIType x, float largest) { return max(float(x) / largest, -1.0); }

// The bits of the nearest float16, with ties to even. It has 13 fewer mantissa bits than a float,
// and an exponent bias that is less by 112. 0x7C00 is its infinity, and 0x7E00 a NaN.
genUType __to_half(genFType x) {
    uint bits = floatBitsToUint(abs(x));
    uint normal = (bits + 0xFFFu + ((bits >> 13) & 1u) - (112u << 23)) >> 13;
    // A float just above 1/2 counts in steps of 2⁻²⁴, as a denormal half does.
    uint denormal = floatBitsToUint(abs(x) + 0.5) & 0x7FFu;
    uint magnitude = __bcsel(bits < (113u << 23), denormal, min(normal, 0x7C00u));
    return __bcsel(isnan(x), 0x7E00u, magnitude | ((floatBitsToUint(x) >> 16) & 0x8000u));
}

// Adding 224 takes the exponent of ∞ and NaN from 31 to 255. A denormal counts steps of 2⁻²⁴.
genFType __from_half(genUType bits) {
    uint magnitude = bits & 0x7FFFu;
    uint normal = (magnitude << 13) + __bcsel(magnitude < 0x7C00u, 112u << 23, 224u << 23);
    uint denormal = floatBitsToUint(float(int(magnitude)) * (1.0 / 16777216.0));
    return uintBitsToFloat(__bcsel(magnitude < 0x400u, denormal, normal) | (bits >> 15) << 31);
}

#section

uint __join(uvec2 v) { return (v.x & 0xFFFFu) | v.y << 16; }
uint __join(uvec4 v) {
    return (v.x & 0xFFu) | (v.y & 0xFFu) << 8 | (v.z & 0xFFu) << 16 | v.w << 24;
}

#section desktop=400 es=300 extensions=ARB_shading_language_packing,ARB_gpu_shader5 foldable

uint packUnorm2x16(vec2 v) { return __join(__to_unorm(v, 65535.0)); }
vec2 unpackUnorm2x16(uint p) { return vec2(ivec2(p & 0xFFFFu, p >> 16)) / 65535.0; }

#section desktop=420 es=300 extensions=ARB_shading_language_packing foldable

uint packSnorm2x16(vec2 v) { return __join(__to_snorm(v, 32767.0)); }
vec2 unpackSnorm2x16(uint p) { return __from_snorm(ivec2(p << 16, p) >> 16, 32767.0); }
uint packHalf2x16(vec2 v) { return __join(__to_half(v)); }
vec2 unpackHalf2x16(uint v) { return __from_half(uvec2(v & 0xFFFFu, v >> 16)); }

#section desktop=400 es=310 extensions=ARB_shading_language_packing,ARB_gpu_shader5 foldable

uint packUnorm4x8(vec4 v) { return __join(__to_unorm(v, 255.0)); }
uint packSnorm4x8(vec4 v) { return __join(__to_snorm(v, 127.0)); }
vec4 unpackUnorm4x8(uint p) { return vec4(ivec4(p, p >> 8, p >> 16, p >> 24) & 0xFF) / 255.0; }
vec4 unpackSnorm4x8(uint p) { return __from_snorm(ivec4(p) << ivec4(24, 16, 8, 0) >> 24, 127.0); }
