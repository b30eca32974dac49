// A view is all that the code in texel.glsl and sampling.glsl knows of a texture or an image.
//
// Its fields come from the GLSL type, which is constant, and from the state word, on which kernels
// are specialised. An `if` on one is therefore free, unless a shader indexes an array of samplers
// whose states differ. descriptor.py defines the capitalised names.

struct __View {
    int unit, sampler_unit;  // Where the two descriptors are in `__units`. The texels follow.
    int axes;                // Of one layer, or of one face of a cube.
    bool arrayed, cube, rectangle, shadow;
    int channels, channel_bytes, texel_bytes, encoding, narrowing;
    bool is_integer, is_normalised, is_signed, has_levels, power_of_two, is_srgb;
    int min_filter, mag_filter, mip_filter, compare;
    ivec3 wrap;
};

#define VIEW(s) __view(__handle(s), SHAPE)
#define SAMPLE_AT(s, P, index) __locate_sample(VIEW(s), __pad(P), index)

// The words of a texture, which is only read, and of an image, which may be written.
#define TEXELS(view) __units[view.unit + 1].words
#define PIXELS(view) __writable_units[view.unit + 1].words

#section

int __field(int state, int shift, int mask) { return (state >> shift) & mask; }

// A handle holds a texture's unit and state, then a sampler's. They differ only in Vulkan.
__View __view(ivec4 handle, int shape) {
    int state = (handle.y & 0xFFFF) | (handle.w & ~0xFFFF);
    int channels = __field(state, CHANNELS), bytes = __field(state, CHANNEL_BYTES);
    int encoding = __field(state, ENCODING);
    return __View(
        handle.x, handle.z,
        shape & 3,
        bool(shape & ARRAYED), bool(shape & CUBE), bool(shape & RECTANGLE), bool(shape & SHADOW),
        channels, bytes, channels * bytes, encoding, __field(state, NARROWING),
        encoding >= UINT, encoding <= SNORM, encoding == SNORM || encoding == SINT,
        __field(state, HAS_LEVELS) == 1, __field(state, POWER_OF_TWO) == 1,
        __field(state, IS_SRGB) == 1,
        __field(state, MIN_FILTER), __field(state, MAG_FILTER), __field(state, MIP_FILTER),
        __field(state, COMPARE),
        ivec3(__field(state, WRAP_S), __field(state, WRAP_T), __field(state, WRAP_R)));
}

// One word of the texture's descriptor, and one of the sampler's.
int __described(__View view, int word) { return int(__units[view.unit].words[word]); }
float __setting(__View view, int word) {
    return uintBitsToFloat(__units[view.sampler_unit].words[word]);
}
