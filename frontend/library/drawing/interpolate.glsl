// Interpolation (section 14.6.1). It works in doubles, so each value is rounded once.

readonly buffer Pieces { Piece pieces[]; };
readonly buffer Positions { vec4 positions[]; };

struct Fragment {
    int piece;
    ivec2 pixel;
    int covered;     // Bit 4s is set if sample s is covered.
    int number;      // The sample that this invocation is for, if each has its own.
    ivec4 vertices;  // As in the piece.
};

// The place of one of the fragment's samples in the framebuffer.
int index_of(Fragment fragment, int number) {
    return (fragment.pixel.y * size.x + fragment.pixel.x) * SAMPLES + number;
}

// Where a varying is evaluated, from the centre of pixel (0, 0).
dvec2 centre(Fragment fragment) {
    if (PER_SAMPLE == 1) return fragment.pixel + sample_offset(fragment.number);
    return fragment.pixel;
}

// The centre if every sample is covered, and otherwise the first sample that is.
dvec2 centroid_of(Fragment fragment) {
    int count = bitCount(fragment.covered);
    if (PER_SAMPLE == 1 || SAMPLES == 1 || count == SAMPLES || count == 0) return centre(fragment);
    return fragment.pixel + sample_offset(findLSB(fragment.covered) >> 2);
}

double quantity(Fragment fragment, int which, dvec2 at) {
    int piece = fragment.piece;
    return evaluate(pieces[piece].slopes[which], pieces[piece].origins[which], at);
}

// The weights of the second and third vertices, with and without the correction for perspective.
dvec2 over_w(Fragment fragment, dvec2 at) {
    return dvec2(quantity(fragment, SECOND, at), quantity(fragment, THIRD, at));
}

dvec2 smooth_weights(Fragment fragment, dvec2 at) {
    return over_w(fragment, at) * (1.0 / quantity(fragment, INVERSE_W, at));
}

dvec2 noperspective_weights(Fragment fragment, dvec2 at) {
    dvec2 w = dvec2(positions[fragment.vertices.y].w, positions[fragment.vertices.z].w);
    return over_w(fragment, at) * w;
}

double mixed(dvec3 values, dvec2 weights) {
    return fma(values.y - values.x, weights.x, fma(values.z - values.x, weights.y, values.x));
}

// A value that all three vertices have keeps its bits. The linker relies on that when it replaces
// a varying by a constant.
uint unless_constant(uvec3 bits, uint interpolated) {
    return (bits.x ^ bits.y | bits.y ^ bits.z) == 0u ? bits.x : interpolated;
}

uint interpolate_float(uvec3 bits, dvec2 weights) {
    return unless_constant(bits, floatBitsToUint(float(mixed(uintBitsToFloat(bits), weights))));
}

uint interpolate_half(uvec3 bits, dvec2 weights) {
    float16_t value = float16_t(mixed(dvec3(uint16BitsToFloat16(u16vec3(bits))), weights));
    return unless_constant(bits, uint(float16BitsToUint16(value)));
}

uvec3 clamped(uvec3 bits) {
    return floatBitsToUint(saturate(vec4(uintBitsToFloat(bits), 0.0)).xyz);
}

// The built-in inputs.

vec4 frag_coord(Fragment fragment, bool from_top, float middle) {
    dvec2 at = centre(fragment);
    return vec4(at.x + middle, (from_top ? size.y - 1 - at.y : at.y) + middle,
                quantity(fragment, DEPTH, at), quantity(fragment, INVERSE_W, at));
}

bool front_facing(Fragment fragment) { return (fragment.vertices.w & 1) != 0; }

// What the `interpolateAt` functions of fragment.glsl need to know.
ivec4 sample_offsets(Fragment fragment) {
    ivec2 samples = ivec2(0);
    EACH(s, SAMPLES) samples |= (ivec2(16 * sample_offset(s)) & 15) << 4 * s;
    ivec2 middle = ivec2(16 * (centroid_of(fragment) - fragment.pixel)) & 15;
    return ivec4(samples, middle | (ivec2(16 * (centre(fragment) - fragment.pixel)) & 15) << 4);
}

int sample_mask(Fragment fragment) {
    int mask = 0;
    EACH(s, SAMPLES) mask |= (fragment.covered >> 4 * s & 1) << s;
    return mask;
}
