// Finding, reading and writing one texel, of a texture or an image.
//
// Each helper takes a view `t`: the texture's unit, the state word, the sampler's unit and the
// shape. descriptor.py defines the capitalised names for their parts. The shape is always a
// constant and the state nearly always, so an `if` on them costs nothing at run time.
//
// An integer texel travels as the bits of a vec4, and a normalised one as whole numbers until it
// has been filtered.

#define VIEW __view(__handle(s), SHAPE)
#define IS_INTEGER (ENCODING >= UINT)
#define IS_NORMALISED (ENCODING <= SNORM)
#define IS_SIGNED (ENCODING == SNORM || ENCODING == SINT)
#define TEXEL_BYTES (CHANNELS * CHANNEL_BYTES)
#define RGB10_A2_LARGEST uvec4(1023, 1023, 1023, 3)
#define TEXELS __units[t.x + 1].words
#define PIXELS __writable_units[t.x + 1].words

#section

ivec4 __view(ivec4 handle, int shape) {
    return ivec4(handle.x, (handle.y & 0xFFFF) | (handle.w & ~0xFFFF), handle.z, shape);
}

vec4 __pad(float v) { return vec4(v, 0.0, 0.0, 0.0); }
vec4 __pad(vec2 v) { return vec4(v, 0.0, 0.0); }
vec4 __pad(vec3 v) { return vec4(v, 0.0); }
vec4 __pad(vec4 v) { return v; }
ivec3 __pad(int v) { return ivec3(v, 0, 0); }
ivec3 __pad(ivec2 v) { return ivec3(v, 0); }
ivec3 __pad(ivec3 v) { return v; }

int __described(ivec4 t, int word) { return int(__units[t.x].words[word]); }
float __setting(ivec4 t, int word) { return uintBitsToFloat(__units[t.z].words[word]); }

ivec3 __level_size(ivec4 t, int level) {
    ivec3 size = ivec3(__described(t, WIDTH), __described(t, HEIGHT), __described(t, DEPTH));
    return HAS_LEVELS == 1 ? max(size >> level, 1) : size;
}

int __level_start(ivec4 t, int level) {
    return HAS_LEVELS == 1 ? __described(t, LEVEL_STARTS + level) : 0;
}

// A level's size with the layers as one more axis, or zero if there is no such level.
ivec3 __extent(ivec4 t, int level) {
    ivec3 size = __level_size(t, level);
    if (AXES == 1) size.y = __described(t, LAYERS);
    if (AXES == 2) size.z = __described(t, LAYERS);
    return __bcsel(uint(level) < uint(__described(t, LEVELS)), size, ivec3(0));
}

// The index of the texel at whole coordinates, or -1, at which nothing is read or written.
int __locate(ivec4 t, ivec3 P, int level) {
    ivec3 size = __extent(t, level) * ivec3(1, 1, IS_CUBE ? 6 : 1);
    bvec3 within = lessThan(uvec3(P), uvec3(size));
    int coordinates = AXES + int(IS_ARRAYED || IS_CUBE);
    bool inside = all(bvec3(within.x, coordinates < 2 || within.y, coordinates < 3 || within.z));
    return __bcsel(inside, __level_start(t, level) + (P.z * size.y + P.y) * size.x + P.x, -1);
}

// The word in which a texel starts.
int __first_word(ivec4 t, int index) {
    return (TEXEL_BYTES & 3) == 0 ? index * (TEXEL_BYTES >> 2) : (index * TEXEL_BYTES) >> 2;
}

int __first_bit(ivec4 t, int index) { return ((index * TEXEL_BYTES) & 3) << 3; }

// The bits of each channel, from the first word on. Those past the last channel are junk.
uvec4 __channels(ivec4 t, int index, uvec4 words) {
    if ((TEXEL_BYTES & 3) != 0) {
        int shift = __first_bit(t, index);
        uint next = CHANNELS == 3 ? words.y : 0u;
        words.xy = uvec2(words.x >> shift | (next << 1) << (31 - shift), next >> shift);
    }
    if (CHANNEL_BYTES == 1) words = uvec4((words.xxx >> ivec3(0, 8, 16)) & 0xFFu, words.x >> 24);
    if (CHANNEL_BYTES == 2) words = (words.xxyy >> ivec4(0, 16, 0, 16)) & 0xFFFFu;
    return words;
}

// The greatest value of a channel that holds integers or normalised numbers.
uint __largest(ivec4 t) { return 0xFFFFFFFFu >> (32 - 8 * CHANNEL_BYTES + int(IS_SIGNED)); }

vec4 __decode(ivec4 t, int index, uvec4 words) {
    ivec4 bits = ivec4(__channels(t, index, words));
    int spare = 32 - 8 * CHANNEL_BYTES;
    if (IS_SIGNED) bits = (bits << spare) >> spare;
    vec4 texel = intBitsToFloat(bits);
    if (ENCODING == UNORM) texel = vec4(bits);
    if (ENCODING == SNORM) texel = vec4(max(bits, -int(__largest(t))));
    if (ENCODING == FLOAT && CHANNEL_BYTES == 2) texel = __from_half(uvec4(bits));
    return texel;
}

// Loads that the format has no use for are dead code.
vec4 __read(ivec4 t, int index) {
    ivec4 i = __first_word(t, index) + ivec4(0, 1, 2, 3);
    return __decode(t, index, uvec4(TEXELS[i.x], TEXELS[i.y], TEXELS[i.z], TEXELS[i.w]));
}

// Neighbours in a row. Except at an edge they are adjacent, so that one load can fetch two words.
void __read_pair(ivec4 t, ivec2 indices, out vec4 left, out vec4 right) {
    if (TEXEL_BYTES == 4) {
        int next = indices[0] + 1;
        uvec2 words = uvec2(TEXELS[indices[0]], TEXELS[next]);
        if (indices[1] != next) words[1] = TEXELS[indices[1]];
        left = __decode(t, indices[0], words.xxxx);
        right = __decode(t, indices[1], words.yyyy);
    } else {
        left = __read(t, indices[0]);
        right = __read(t, indices[1]);
    }
}

// Normalises, and supplies the channels that the format lacks. `exists` is their alpha.
vec4 __colour(ivec4 t, vec4 texel, bool exists) {
    if (IS_NORMALISED) {
        // With the reciprocal in two parts, a whole number comes out as division would round it.
        float largest = float(__largest(t)), high = 1.0 / largest;
        texel = __ffma(texel, high, texel * (fma(-high, largest, 1.0) / largest));
    }
    float alpha = IS_INTEGER ? intBitsToFloat(int(exists)) : float(exists);
    return __bcsel(lessThan(ivec4(0, 1, 2, 3), ivec4(CHANNELS)), texel, vec4(0.0, 0.0, 0.0, alpha));
}

vec4 __fetch(ivec4 t, ivec3 P, int level) {
    int index = __locate(t, P, level);
    return __colour(t, __read(t, index), index >= 0);
}

vec4 __load_image(ivec4 t, ivec3 P) {
    int index = __locate(t, P, 0);
    ivec4 i = __first_word(t, index) + ivec4(0, 1, 2, 3);
    uvec4 words = uvec4(PIXELS[i.x], PIXELS[i.y], PIXELS[i.z], PIXELS[i.w]);
    return __colour(t, __decode(t, index, words), index >= 0);
}

// The nearest unsigned float with a 5-bit exponent and a mantissa of `bits` (OpenGL 4.6, sections
// 2.3.4.3 and 2.3.4.4). Negative values become zero, and only infinity becomes infinite.
float __round_to_unsigned_float(float x, int bits) {
    float held = min(max(0.0, x), float(65536 - (32768 >> bits)));
    // Adding a power of two whose last place is the format's rounds to that place.
    int exponent = max(floatBitsToInt(held) >> 23, 127 - 14);
    float rounder = intBitsToFloat((exponent + 23 - bits) << 23);
    return __bcsel(isnan(x) || (isinf(x) && x > 0.0), abs(x), (held + rounder) - rounder);
}

// What a 32-bit array keeps of a colour for an image of a narrower format.
vec4 __narrow_floats(ivec4 t, vec4 c) {
    if (NARROWING == UNORM_RANGE || NARROWING == RGB10_A2) c = min(max(vec4(0.0), c), 1.0);
    if (NARROWING == SNORM_RANGE) c = __bcsel(isnan(c), vec4(0.0), clamp(c, -1.0, 1.0));
    // From 65520 on, the nearest half is infinite.
    if (NARROWING == HALF_RANGE) {
        c = __bcsel(lessThan(abs(c), vec4(65520.0)), clamp(c, -65504.0, 65504.0),
                    __from_half(__to_half(c)));
    }
    if (NARROWING == RGB10_A2) c = roundEven(c * vec4(RGB10_A2_LARGEST)) / vec4(RGB10_A2_LARGEST);
    if (NARROWING == R11F_G11F_B10F) {
        c.rgb = vec3(__round_to_unsigned_float(c.r, 6), __round_to_unsigned_float(c.g, 6),
                     __round_to_unsigned_float(c.b, 5));
    }
    return c;
}

// The greatest integer that each channel of an image can hold.
uvec4 __largest_stored(ivec4 t) {
    return NARROWING == RGB10_A2    ? RGB10_A2_LARGEST
         : NARROWING == BYTE_RANGE  ? uvec4(0xFFu >> int(IS_SIGNED))
         : NARROWING == SHORT_RANGE ? uvec4(0xFFFFu >> int(IS_SIGNED)) : uvec4(__largest(t));
}

// The bits that each channel stores. Values past its range are clamped.
uvec4 __encode(ivec4 t, vec4 colour) {
    uvec4 bits = floatBitsToUint(IS_INTEGER ? colour : __narrow_floats(t, colour));
    uvec4 largest = __largest_stored(t);
    if (ENCODING == UNORM) bits = __to_unorm(colour, float(__largest(t)));
    if (ENCODING == SNORM) bits = __to_snorm(colour, float(__largest(t)));
    if (ENCODING == FLOAT && CHANNEL_BYTES == 2) bits = __to_half(colour);
    if (ENCODING == UINT) bits = min(bits, largest);
    if (ENCODING == SINT) bits = uvec4(clamp(ivec4(bits), ~ivec4(largest), ivec4(largest)));
    return bits;
}

void __store_image(ivec4 t, ivec3 P, vec4 colour) {
    uvec4 words = __encode(t, colour);
    if (CHANNEL_BYTES == 1) words.x = __join(words);
    if (CHANNEL_BYTES == 2) words.xy = uvec2(__join(words.xy), __join(words.zw));
    int index = __locate(t, P, 0);
    ivec4 i = __first_word(t, index) + ivec4(0, 1, 2, 3);
    if (TEXEL_BYTES >= 4) {
        PIXELS[i.x] = words.x;
        if (TEXEL_BYTES > 4) PIXELS[i.y] = words.y;
        if (TEXEL_BYTES > 8) PIXELS[i.z] = words.z;
        if (TEXEL_BYTES > 12) PIXELS[i.w] = words.w;
    } else {
        // Other invocations may be writing the rest of this word.
        uint field = __low_bits(8 * TEXEL_BYTES) << __first_bit(t, index);
        atomicAnd(PIXELS[i.x], ~field);
        atomicOr(PIXELS[i.x], (words.x << __first_bit(t, index)) & field);
    }
}
