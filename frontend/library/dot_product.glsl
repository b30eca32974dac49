// GL_EXT_integer_dot_product. Signed and unsigned products have the same low bits, so all that
// tells the overloads apart is how each vector is extended, and where the sum saturates.

#section widths=32,64

uint __dot(uvec2 a, uvec2 b) { return a.x * b.x + a.y * b.y; }
uint __dot(uvec3 a, uvec3 b) { return __dot(a.xy, b.xy) + a.z * b.z; }
uint __dot(uvec4 a, uvec4 b) { return __dot(a.xy, b.xy) + __dot(a.zw, b.zw); }

uint __add_saturating(uint x, uint y) { return x + min(y, ~x); }

// A sum has overflowed if its sign differs from those of both its terms.
int __add_saturating(int x, int y) {
    int sum = x + y;
    return __bcsel(((sum ^ x) & (sum ^ y)) < 0, (x >> WIDTH - 1) ^ ~SIGN_BIT, sum);
}

// The result has 32 bits, unless the vectors have 64.

#section extensions=EXT_integer_dot_product widths=8,16,32

uint32_t dotEXT(uvec a, uvec b) { return __dot(u32vec(a), u32vec(b)); }
int32_t dotEXT(ivec a, ivec b) { return int32_t(__dot(u32vec(a), u32vec(b))); }
int32_t dotEXT(ivec a, uvec b) { return int32_t(__dot(u32vec(a), u32vec(b))); }
int32_t dotEXT(uvec a, ivec b) { return dotEXT(b, a); }

uint32_t dotAccSatEXT(uvec a, uvec b, uint32_t c) { return __add_saturating(dotEXT(a, b), c); }
int32_t dotAccSatEXT(ivec a, ivec b, int32_t c) { return __add_saturating(dotEXT(a, b), c); }
int32_t dotAccSatEXT(ivec a, uvec b, int32_t c) { return __add_saturating(dotEXT(a, b), c); }
int32_t dotAccSatEXT(uvec a, ivec b, int32_t c) { return dotAccSatEXT(b, a, c); }

#section extensions=EXT_integer_dot_product widths=64

uint dotEXT(uvec a, uvec b) { return __dot(a, b); }
int dotEXT(ivec a, ivec b) { return int(__dot(uvec(a), uvec(b))); }
int dotEXT(ivec a, uvec b) { return int(__dot(uvec(a), b)); }
int dotEXT(uvec a, ivec b) { return dotEXT(b, a); }

uint dotAccSatEXT(uvec a, uvec b, uint c) { return __add_saturating(dotEXT(a, b), c); }
int dotAccSatEXT(ivec a, ivec b, int c) { return __add_saturating(dotEXT(a, b), c); }
int dotAccSatEXT(ivec a, uvec b, int c) { return __add_saturating(dotEXT(a, b), c); }
int dotAccSatEXT(uvec a, ivec b, int c) { return dotAccSatEXT(b, a, c); }

// Shifts keep the bytes of a packed vector in 32-bit lanes, which is quicker than `unpack8`.

#section

uvec4 __bytes(uint v) { return uvec4(v, v >> 8, v >> 16, v >> 24) & 0xFFu; }
ivec4 __bytes(int v) { return ivec4(v << 24, v << 16, v << 8, v) >> 24; }

#section extensions=EXT_integer_dot_product

uint dotPacked4x8EXT(uint a, uint b) { return dotEXT(__bytes(a), __bytes(b)); }
int dotPacked4x8EXT(int a, integer b) { return dotEXT(__bytes(a), __bytes(b)); }
int dotPacked4x8EXT(uint a, int b) { return dotPacked4x8EXT(b, a); }

uint dotPacked4x8AccSatEXT(uint a, uint b, uint c) {
    return dotAccSatEXT(__bytes(a), __bytes(b), c);
}
int dotPacked4x8AccSatEXT(int a, integer b, int c) {
    return dotAccSatEXT(__bytes(a), __bytes(b), c);
}
int dotPacked4x8AccSatEXT(uint a, int b, int c) { return dotPacked4x8AccSatEXT(b, a, c); }
