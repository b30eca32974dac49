// 8.4 Floating-point pack and unpack functions.

#trait highp packUnorm2x16 packSnorm2x16 packHalf2x16 packUnorm4x8 packSnorm4x8
#trait highp unpackUnorm2x16 unpackSnorm2x16 unpackHalf2x16 unpackUnorm4x8 unpackSnorm4x8
#trait unpacks unpackUnorm2x16 unpackSnorm2x16 unpackHalf2x16 unpackUnorm4x8 unpackSnorm4x8
#trait unpacks unpackFloat2x16 packDouble2x32
#trait highp unpackFloat2x16 packFloat2x16 packDouble2x32 unpackDouble2x32

#section componentwise

// Floats to normalised integers, in which `largest` stands for 1.0. NaN becomes zero.
genUType __to_unorm(genFType x, float largest) {
    return floatBitsToUint(min(max(0.0, x), 1.0) * largest + ROUNDER) & 0xFFFFu;
}
genUType __to_snorm(genFType x, float largest) {
    return uint(int(roundEven(clamp(x, -1.0, 1.0) * largest)));
}
genFType __from_snorm(genIType x, float largest) { return max(float(x) / largest, -1.0); }

// The bits of the nearest half, with ties to even. Every NaN becomes the same one.
genUType __to_half(genFType x) {
    return __bcsel(isnan(x), 0x7E00u, uint(float16BitsToUint16(float16_t(x))));
}

// A conversion may change a NaN, so the sign and payload of one are moved by hand.
genFType __from_half(genUType bits) {
    float x = float(uint16BitsToFloat16(uint16_t(bits)));
    uint nan = (bits << 16 & 0x80000000u) | 0x7F800000u | (bits & 0x3FFu) << 13;
    return __bcsel(isnan(x), uintBitsToFloat(nan), x);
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
vec2 unpackHalf2x16(uint v) { return __from_half(uvec2(v, v >> 16)); }

#section desktop=400 es=310 extensions=ARB_shading_language_packing,ARB_gpu_shader5 foldable

uint packUnorm4x8(vec4 v) { return __join(__to_unorm(v, 255.0)); }
uint packSnorm4x8(vec4 v) { return __join(__to_snorm(v, 127.0)); }
vec4 unpackUnorm4x8(uint p) { return vec4(ivec4(p, p >> 8, p >> 16, p >> 24) & 0xFF) / 255.0; }
vec4 unpackSnorm4x8(uint p) { return __from_snorm(ivec4(p) << ivec4(24, 16, 8, 0) >> 24, 127.0); }

// These only regroup bits. A vector's first component has the lowest ones.

#section extensions=EXPLICIT_TYPES foldable

uint16_t pack16(u8vec2 v) { return uint16_t(v.x) | uint16_t(v.y) << 8; }
uint pack32(u8vec4 v) { return uint(v.x) | uint(v.y) << 8 | uint(v.z) << 16 | uint(v.w) << 24; }
uint pack32(u16vec2 v) { return uint(v.x) | uint(v.y) << 16; }
uint64_t pack64(u16vec4 v) { return pack64(uvec2(pack32(v.xy), pack32(v.zw))); }
uint64_t pack64(uvec2 v) { return uint64_t(v.x) | uint64_t(v.y) << 32; }
int16_t pack16(i8vec2 v) { return int16_t(pack16(u8vec2(v))); }
int pack32(i8vec4 v) { return int(pack32(u8vec4(v))); }
int pack32(i16vec2 v) { return int(pack32(u16vec2(v))); }
int64_t pack64(i16vec4 v) { return int64_t(pack64(u16vec4(v))); }
int64_t pack64(ivec2 v) { return int64_t(pack64(uvec2(v))); }

u8vec2 unpack8(uint16_t v) { return u8vec2(v, v >> 8); }
u8vec4 unpack8(uint v) { return u8vec4(v, v >> 8, v >> 16, v >> 24); }
u16vec2 unpack16(uint v) { return u16vec2(v, v >> 16); }
u16vec4 unpack16(uint64_t v) { return u16vec4(v, v >> 16, v >> 32, v >> 48); }
uvec2 unpack32(uint64_t v) { return uvec2(v, v >> 32); }
i8vec2 unpack8(int16_t v) { return i8vec2(unpack8(uint16_t(v))); }
i8vec4 unpack8(int v) { return i8vec4(unpack8(uint(v))); }
i16vec2 unpack16(int v) { return i16vec2(unpack16(uint(v))); }
i16vec4 unpack16(int64_t v) { return i16vec4(unpack16(uint64_t(v))); }
ivec2 unpack32(int64_t v) { return ivec2(unpack32(uint64_t(v))); }

#section extensions=WITH_INT16 foldable

int packInt2x16(i16vec2 v) { return pack32(v); }
uint packUint2x16(u16vec2 v) { return pack32(v); }
int64_t packInt4x16(i16vec4 v) { return pack64(v); }
uint64_t packUint4x16(u16vec4 v) { return pack64(v); }
i16vec2 unpackInt2x16(int v) { return unpack16(v); }
u16vec2 unpackUint2x16(uint v) { return unpack16(v); }
i16vec4 unpackInt4x16(int64_t v) { return unpack16(v); }
u16vec4 unpackUint4x16(uint64_t v) { return unpack16(v); }

#section extensions=WITH_INT64 foldable

int64_t packInt2x32(ivec2 v) { return pack64(v); }
uint64_t packUint2x32(uvec2 v) { return pack64(v); }
ivec2 unpackInt2x32(int64_t v) { return unpack32(v); }
uvec2 unpackUint2x32(uint64_t v) { return unpack32(v); }

#section extensions=WITH_FLOAT16 foldable

uint packFloat2x16(f16vec2 v) { return pack32(float16BitsToUint16(v)); }
f16vec2 unpackFloat2x16(uint v) { return uint16BitsToFloat16(unpack16(v)); }

#section desktop=400 extensions=WITH_DOUBLE foldable

double packDouble2x32(uvec2 v) { return uint64BitsToDouble(pack64(v)); }
uvec2 unpackDouble2x32(double v) { return unpack32(doubleBitsToUint64(v)); }
