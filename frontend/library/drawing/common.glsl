// What the kernels of a draw share. Sections are those of the OpenGL 4.6 specification.

#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = LANES) in;
layout(std430) buffer;

#define LANE int(gl_SubgroupInvocationID)
#define GROUP int(gl_WorkGroupID.x)
#define EACH(i, count) [[unroll]] for (int i = 0; i < count; i++)

// The screen.

// Corners are snapped to a grid of 256 subpixels to the pixel.
const int SUBPIXELS = 256, HALF = SUBPIXELS / 2;
const ivec2 TILE = ivec2(TILE_WIDTH, TILE_HEIGHT);

uniform ivec2 size;  // Of the framebuffer.

#ifdef SAMPLES
// Where a sample lies, in pixels from the centre of its pixel.
dvec2 sample_offset(int number) {
    const dvec2 offsets[SAMPLES] = dvec2[](SAMPLE_OFFSETS);
    return offsets[number];
}
#endif

// A *pair* is two numbers below 2¹⁵ in one word. A *range* is a pair of a start and one past an end.
int pair(int low, int high) { return low | high << 16; }
ivec2 unpair(int word) { return ivec2(word & 0xFFFF, word >> 16); }

// The rows of tiles that a range of rows of pixels touches: the first, and one past the last.
ivec2 tile_rows(int range) { return ivec2((uvec2(unpair(range)) + uvec2(0, TILE.y - 1)) / TILE.y); }

// What set-up makes.

// The quantities that are linear on the screen. SECOND and THIRD are the weights of the
// primitive's second and third vertices, divided by w.
const int DEPTH = 0, INVERSE_W = 1, SECOND = 2, THIRD = 3;

// A quantity's changes with the column and the row, and its value at the centre of pixel (0, 0).
struct Plane { double by_column, by_row, origin; };

// The value of a linear quantity, at a point that is measured from the centre of pixel (0, 0).
double evaluate(Plane plane, dvec2 at) {
    return fma(plane.by_column, at.x, fma(plane.by_row, at.y, plane.origin));
}

// A piece is a primitive on the screen, or a triangle from the fan of a clipped one. A point or a
// line is a parallelogram, whose fourth corner lies opposite the first. A piece is kept as vectors
// of four words, which are the quickest to move.
struct Piece {
    ivec4 corners;    // The first two, in subpixels. The corners run anticlockwise.
    ivec4 last;       // The third corner, and then the piece's columns and rows as two ranges.
    ivec4 vertices;   // The rows of the primitive's three. w is 2 × gl_PrimitiveID + gl_FrontFacing.
    Plane planes[4];  // One for each quantity.
};

bool is_front(ivec4 vertices) { return (vertices.w & 1) != 0; }

// A span is SPAN consecutive primitives, which one workgroup culls, sets up or bins.
struct Span {
    int number;
    int start, end;  // Of its pieces.
};

// What binning and coverage make. Each names a piece in the low bits of a word.

const int PIECE_BITS = 23;
int piece_of(int word) { return word & (1 << PIECE_BITS) - 1; }

// An entry in the list of a row of tiles is two words:
//     x   the piece; above it, the first of its rows of 4 × 4 blocks and one past the last, in four
//         bits each;
//     y   the range of its columns of pixels.
// `rows` are of pixels, and count from the first row of the tile.
ivec2 list_entry(int piece, int columns, ivec2 rows) {
    ivec2 blocks = ivec2(max(rows.x, 0), min(rows.y, TILE.y) + 3) >> 2;
    return ivec2(piece | (blocks.x | blocks.y << 4) << PIECE_BITS, columns);
}

ivec2 block_rows(ivec2 entry) { return ivec2(entry.x) >> PIECE_BITS + ivec2(0, 4) & 15; }

// A job is a tile, with its progress through the list of its row.
struct Job {
    int tile;       // Its column and row, as a pair.
    int cursor;     // The next entry of the list,
    int end;        // and the one after the last.
    int quads;      // How many are in its queue.
    int first_row;  // Where its fragments lie, if the shader runs apart from the kernel.
};

// A quad in a queue is two words:
//     x   the piece; above it, the quad's *place*, which counts the quads of the tile row by row;
//     y   four bits for each sample, one for each pixel at which that sample is covered.
const int QUADS_ACROSS = TILE_WIDTH / 2;
uint place_of(int word) { return uint(word) >> PIECE_BITS; }

// The first pixel of the quad at a place, from the corner of the tile.
ivec2 corner_of(uint place) { return 2 * ivec2(place % QUADS_ACROSS, place / QUADS_ACROSS); }

// Conversions.

// `ivec2(x)` for whole numbers, without the cost of saturating. Adding 1.5 × 2⁵² leaves no bits for
// a fraction, so the low word of the sum is the integer.
ivec2 whole(dvec2 x) { return ivec2(doubleBitsToInt64(x + 6755399441055744.0lf)); }

// Unlike clamp, this turns NaN into 0.
float saturate(float x) { return min(max(0.0, x), 1.0); }
vec4 saturate(vec4 x) { return min(max(vec4(0.0), x), 1.0); }

// `stored / largest`. Multiplying by the reciprocal and by its rounding error gives the same bits.
float normalised(float stored, float largest) {
    float high = 1.0 / largest;
    return fma(stored, high, stored * (fma(-high, largest, 1.0) / largest));
}

// The low 16 bits are `roundEven(saturate(x) * largest)`, since adding 2²³ leaves no fraction.
uint quantised(float x, float largest) { return floatBitsToUint(saturate(x) * largest + 8388608.0); }
