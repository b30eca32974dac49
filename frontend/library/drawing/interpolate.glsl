// Interpolation (section 14.6.1). It works in doubles, so each value is rounded once.

readonly buffer Pieces { Piece pieces[]; };
readonly buffer Positions { vec4 positions[]; };

struct Fragment {
    int piece;
    int slot;           // Where the piece's varyings are.
    ivec2 pixel;
    int covered;        // Bit 4s is set if sample s is covered.
    int sample_number;  // The sample that this invocation is for, if each has its own.
    ivec4 vertices;     // As in the piece.
};

// The place of one of the fragment's samples in the framebuffer.
int index_of(Fragment fragment, int number) {
    return (fragment.pixel.y * size.x + fragment.pixel.x) * SAMPLES + number;
}

// Where a varying is evaluated, from the centre of pixel (0, 0).
dvec2 centre(Fragment fragment) {
    if (PER_SAMPLE == 1) return fragment.pixel + sample_offset(fragment.sample_number);
    return fragment.pixel;
}

// The centre if every sample is covered, and otherwise the first sample that is.
dvec2 centroid_of(Fragment fragment) {
    int count = bitCount(fragment.covered);
    if (PER_SAMPLE == 1 || SAMPLES == 1 || count == SAMPLES || count == 0) return centre(fragment);
    return fragment.pixel + sample_offset(findLSB(fragment.covered) >> 2);
}

double quantity(Fragment fragment, int which, dvec2 at) {
    return evaluate(pieces[fragment.piece].planes[which], at);
}

dvec2 over_w(Fragment fragment, dvec2 at) {
    return dvec2(quantity(fragment, SECOND, at), quantity(fragment, THIRD, at));
}

// The weights of the second and third vertices, with and without the correction for perspective.
dvec2 smooth_weights(Fragment fragment, dvec2 at) {
    return over_w(fragment, at) * (1.0 / quantity(fragment, INVERSE_W, at));
}

dvec2 noperspective_weights(Fragment fragment, dvec2 at) {
    dvec2 w = dvec2(positions[fragment.vertices.y].w, positions[fragment.vertices.z].w);
    return over_w(fragment, at) * w;
}

// A piece's varyings are loaded once, into a slot, for all its quads that are near in the queue.
// A ramp has the value at the first vertex, and the changes to the second and the third.
shared double ramps[INPUT_WORDS][3][LANES];
shared uvec2 constants[INPUT_WORDS][LANES];  // The bits at the first vertex, and those that vary.

// What the slots have in common spares work, and never changes a result.
bool varies_in_any[INPUT_WORDS], varies_in_all[INPUT_WORDS];

void load_flat(int word, uint bits) { constants[word][LANE] = uvec2(bits, 0u); }
uint flat_value(int word, int slot) { return constants[word][slot].x; }

void load_ramp(int word, uvec3 bits, dvec3 values) {
    EACH(i, 3) ramps[word][i][LANE] = i == 0 ? values.x : values[i] - values.x;
    uint varying_bits = bits.x ^ bits.y | bits.y ^ bits.z;
    constants[word][LANE] = uvec2(bits.x, varying_bits);
    varies_in_any[word] = subgroupAny(varying_bits != 0u);
    varies_in_all[word] = subgroupAll(varying_bits != 0u);
}

void load_float(int word, uvec3 bits) {
    load_ramp(word, bits, uintBitsToFloat(bits));
}

void load_half(int word, uvec3 bits) {
    load_ramp(word, bits, dvec3(uint16BitsToFloat16(u16vec3(bits))));
}

double along_ramp(int word, int slot, dvec2 weights) {
    double partial = fma(ramps[word][2][slot], weights.y, ramps[word][0][slot]);
    return fma(ramps[word][1][slot], weights.x, partial);
}

// A value that all three vertices have keeps its bits. The linker relies on that when it replaces
// a varying by a constant.
uint unless_constant(int word, int slot, uint interpolated) {
    if (varies_in_all[word]) return interpolated;
    uvec2 constant = constants[word][slot];
    return constant.y == 0u ? constant.x : interpolated;
}

uint interpolate_float(int word, int slot, dvec2 weights) {
    if (!varies_in_any[word]) return flat_value(word, slot);
    return unless_constant(word, slot, floatBitsToUint(float(along_ramp(word, slot, weights))));
}

uint interpolate_half(int word, int slot, dvec2 weights) {
    float16_t value = float16_t(along_ramp(word, slot, weights));
    return unless_constant(word, slot, uint(float16BitsToUint16(value)));
}

uvec3 clamped_color(uvec3 bits) {
    return floatBitsToUint(saturate(vec4(uintBitsToFloat(bits), 0.0)).xyz);
}

// The built-in inputs.

vec4 frag_coord(Fragment fragment, bool from_top, float middle) {
    dvec2 at = centre(fragment);
    return vec4(at.x + middle, (from_top ? size.y - 1 - at.y : at.y) + middle,
                quantity(fragment, DEPTH, at), quantity(fragment, INVERSE_W, at));
}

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
