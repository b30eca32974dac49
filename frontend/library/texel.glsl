// Finding, reading and writing one texel, of a texture or an image.
//
// Every texel is passed as a vec4. An integer texel keeps its bits, and a normalised one keeps its
// stored range, such as 0 to 255, until it has been filtered.

#define RGB10_A2_LARGEST uvec4(1023, 1023, 1023, 3)
// Added to a texel's index for an axis on which it lies outside, to make the sum negative.
#define OUTSIDE (-0x20000000)

#section

vec4 __pad(float v) { return vec4(v, 0.0, 0.0, 0.0); }
vec4 __pad(vec2 v) { return vec4(v, 0.0, 0.0); }
vec4 __pad(vec3 v) { return vec4(v, 0.0); }
vec4 __pad(vec4 v) { return v; }
ivec3 __pad(int v) { return ivec3(v, 0, 0); }
ivec3 __pad(ivec2 v) { return ivec3(v, 0); }
ivec3 __pad(ivec3 v) { return v; }

ivec3 __level_size(__View view, int level) {
    ivec3 size = ivec3(__described(view, WIDTH), __described(view, HEIGHT),
                       __described(view, DEPTH));
    return view.has_levels ? max(size >> level, 1) : size;
}

int __level_start(__View view, int level) {
    return view.has_levels ? __described(view, LEVEL_STARTS + level) : 0;
}

// A level's size with the layers as one more axis, or zero if there is no such level.
ivec3 __extent(__View view, int level) {
    ivec3 size = __level_size(view, level);
    if (view.axes == 1) size.y = __described(view, LAYERS);
    if (view.axes == 2) size.z = __described(view, LAYERS);
    return __bcsel(uint(level) < uint(__described(view, LEVELS)), size, ivec3(0));
}

// The index of the texel at P, as a row's start plus a column. Outside it is negative, where loads
// give zero and stores do nothing. It must stay so when it is scaled from texels to words.
int __locate(__View view, ivec3 P, int level) {
    ivec3 size = __extent(view, level) * ivec3(1, 1, view.cube ? 6 : 1);
    bvec3 within = lessThan(uvec3(P), uvec3(size));
    int coordinates = view.axes + int(view.arrayed || view.cube);
    bool has_row = all(bvec2(coordinates < 2 || within.y, coordinates < 3 || within.z));
    int row = __level_start(view, level) + (P.z * size.y + P.y) * size.x;
    int index = __bcsel(has_row, row, OUTSIDE) + __bcsel(within.x, P.x, OUTSIDE);
    return view.texel_bytes == 4 ? index : max(index, -1);
}

int __samples(__View view) { return __described(view, DEPTH); }

// The index of one sample of a multisampled texel, or -1 if there is none.
int __locate_sample(__View view, ivec3 P, int number) {
    int texel = __locate(view, P, 0), count = __samples(view);
    return __bcsel(texel >= 0 && uint(number) < uint(count), texel * count + number, -1);
}

// The word in which a texel starts.
int __first_word(__View view, int index) {
    int bytes = view.texel_bytes;
    return (bytes & 3) == 0 ? index * (bytes >> 2) : (index * bytes) >> 2;
}

int __first_bit(__View view, int index) { return ((index * view.texel_bytes) & 3) << 3; }

// Unpacks the words in which a texel lies into one channel each. Absent channels hold junk.
uvec4 __channels(__View view, int index, uvec4 words) {
    if ((view.texel_bytes & 3) != 0) {
        int shift = __first_bit(view, index);
        uint next = view.channels == 3 ? words.y : 0u;
        words.xy = uvec2(words.x >> shift | (next << 1) << (31 - shift), next >> shift);
    }
    if (view.channel_bytes == 1) {
        words = uvec4((words.xxx >> ivec3(0, 8, 16)) & 0xFFu, words.x >> 24);
    }
    if (view.channel_bytes == 2) words = (words.xxyy >> ivec4(0, 16, 0, 16)) & 0xFFFFu;
    return words;
}

// The greatest value of a channel that holds integers or normalised numbers.
uint __largest(__View view) {
    return 0xFFFFFFFFu >> (32 - 8 * view.channel_bytes + int(view.is_signed));
}

float __from_srgb(__View view, int byte) {
    return intBitsToFloat(__described(view, SRGB_TABLE + byte));
}

vec4 __decode(__View view, int index, uvec4 words) {
    ivec4 bits = ivec4(__channels(view, index, words));
    int spare = 32 - 8 * view.channel_bytes;
    if (view.is_signed) bits = (bits << spare) >> spare;
    vec4 texel = intBitsToFloat(bits);
    if (view.encoding == UNORM) texel = vec4(bits);
    if (view.is_srgb) {
        texel.rgb = vec3(__from_srgb(view, bits.r), __from_srgb(view, bits.g),
                         __from_srgb(view, bits.b));
    }
    if (view.encoding == SNORM) texel = vec4(max(bits, -int(__largest(view))));
    if (view.encoding == FLOAT && view.channel_bytes == 2) texel = __from_half(uvec4(bits));
    return texel;
}

// This loads four words, and the optimiser removes the loads that the format does not need.
vec4 __read(__View view, int index) {
    ivec4 i = __first_word(view, index) + ivec4(0, 1, 2, 3);
    uvec4 words = uvec4(TEXELS(view)[i.x], TEXELS(view)[i.y], TEXELS(view)[i.z], TEXELS(view)[i.w]);
    return __decode(view, index, words);
}

// Reads two neighbours in a row. The code generator joins two loads if nothing comes between them.
void __read_pair(__View view, ivec2 indices, out vec4 left, out vec4 right) {
    if (view.texel_bytes == 4) {
        uvec2 words = uvec2(TEXELS(view)[indices[0]], TEXELS(view)[indices[1]]);
        left = __decode(view, indices[0], words.xxxx);
        right = __decode(view, indices[1], words.yyyy);
    } else {
        left = __read(view, indices[0]);
        right = __read(view, indices[1]);
    }
}

// Normalises a texel, and fills absent channels from (0, 0, 0, 1), or with 0 unless it `exists`.
vec4 __colour(__View view, vec4 texel, bool exists) {
    if (view.is_normalised) {
        // Multiplying by the reciprocal and by its rounding error matches a true division.
        float largest = float(__largest(view)), high = 1.0 / largest;
        texel = __ffma(texel, high, texel * (fma(-high, largest, 1.0) / largest));
    }
    float alpha = view.is_integer ? intBitsToFloat(int(exists)) : float(exists);
    bvec4 stored = lessThan(ivec4(0, 1, 2, 3), ivec4(view.channels));
    return __bcsel(stored, texel, vec4(0.0, 0.0, 0.0, alpha));
}

vec4 __fetch(__View view, int index) { return __colour(view, __read(view, index), index >= 0); }
vec4 __fetch(__View view, ivec3 P, int level) { return __fetch(view, __locate(view, P, level)); }

vec4 __load_image(__View view, int index) {
    ivec4 i = __first_word(view, index) + ivec4(0, 1, 2, 3);
    uvec4 words = uvec4(PIXELS(view)[i.x], PIXELS(view)[i.y], PIXELS(view)[i.z], PIXELS(view)[i.w]);
    return __colour(view, __decode(view, index, words), index >= 0);
}

// The nearest unsigned float with a 5-bit exponent and a mantissa of `bits` (OpenGL 4.6, sections
// 2.3.4.3 and 2.3.4.4). Negative values become zero, and only infinity becomes infinite.
float __round_to_unsigned_float(float x, int bits) {
    float held = min(max(0.0, x), float(65536 - (32768 >> bits)));
    // Floats near `rounder` are as far apart as the format's values, so adding it rounds.
    int exponent = max(floatBitsToInt(held) >> 23, 127 - 14);
    float rounder = intBitsToFloat((exponent + 23 - bits) << 23);
    return __bcsel(isnan(x) || (isinf(x) && x > 0.0), abs(x), (held + rounder) - rounder);
}

// Limits a colour to an image's declared format, when the array bound to it is of float32.
vec4 __narrow_floats(int narrowing, vec4 c) {
    if (narrowing == UNORM_RANGE || narrowing == RGB10_A2) c = min(max(vec4(0.0), c), 1.0);
    if (narrowing == SNORM_RANGE) c = __bcsel(isnan(c), vec4(0.0), clamp(c, -1.0, 1.0));
    // From 65520 on, the nearest half is infinite.
    if (narrowing == HALF_RANGE) {
        c = __bcsel(lessThan(abs(c), vec4(65520.0)), clamp(c, -65504.0, 65504.0),
                    __from_half(__to_half(c)));
    }
    if (narrowing == RGB10_A2) c = roundEven(c * vec4(RGB10_A2_LARGEST)) / vec4(RGB10_A2_LARGEST);
    if (narrowing == R11F_G11F_B10F) {
        c.rgb = vec3(__round_to_unsigned_float(c.r, 6), __round_to_unsigned_float(c.g, 6),
                     __round_to_unsigned_float(c.b, 5));
    }
    return c;
}

// The greatest integer that each channel of an image can hold.
uvec4 __largest_stored(__View view) {
    int narrowing = view.narrowing, sign_bits = int(view.is_signed);
    return narrowing == RGB10_A2    ? RGB10_A2_LARGEST
         : narrowing == BYTE_RANGE  ? uvec4(0xFFu >> sign_bits)
         : narrowing == SHORT_RANGE ? uvec4(0xFFFFu >> sign_bits) : uvec4(__largest(view));
}

// The bits that each channel stores. Values past its range are clamped.
uvec4 __encode(__View view, vec4 colour) {
    vec4 narrowed = view.is_integer ? colour : __narrow_floats(view.narrowing, colour);
    uvec4 bits = floatBitsToUint(narrowed);
    uvec4 largest = __largest_stored(view);
    if (view.encoding == UNORM) bits = __to_unorm(colour, float(__largest(view)));
    if (view.encoding == SNORM) bits = __to_snorm(colour, float(__largest(view)));
    if (view.encoding == FLOAT && view.channel_bytes == 2) bits = __to_half(colour);
    if (view.encoding == UINT) bits = min(bits, largest);
    if (view.encoding == SINT) bits = uvec4(clamp(ivec4(bits), ~ivec4(largest), ivec4(largest)));
    return bits;
}

void __store_image(__View view, int index, vec4 colour) {
    uvec4 words = __encode(view, colour);
    if (view.channel_bytes == 1) words.x = __join(words);
    if (view.channel_bytes == 2) words.xy = uvec2(__join(words.xy), __join(words.zw));
    ivec4 i = __first_word(view, index) + ivec4(0, 1, 2, 3);
    if (view.texel_bytes >= 4) {
        PIXELS(view)[i.x] = words.x;
        if (view.texel_bytes > 4) PIXELS(view)[i.y] = words.y;
        if (view.texel_bytes > 8) PIXELS(view)[i.z] = words.z;
        if (view.texel_bytes > 12) PIXELS(view)[i.w] = words.w;
    } else {
        // Other invocations may be writing the rest of this word.
        uint field = __low_bits(8 * view.texel_bytes) << __first_bit(view, index);
        atomicAnd(PIXELS(view)[i.x], ~field);
        atomicOr(PIXELS(view)[i.x], (words.x << __first_bit(view, index)) & field);
    }
}
