// Shading: a workgroup takes the queue of one tile in order, with a quad in each four lanes.
//
// The fragment shader stands between `fragment_inputs` and `fragment_outputs`. Normally it is
// pasted in at the store to `is_helper`, and those buffers never exist. A shader that is being
// debugged runs on its own, between a kernel that only INTERPOLATES and one that only MERGES.

#include "common.glsl"
#include "tests.glsl"
#include "interpolate.glsl"
#ifdef COLOR_BLEND
#include "blend.glsl"
#endif

uniform int capacity;

// What one turn of `shade_in_turns` writes, the next must load again.
#if FETCHES
#define IN_TURNS volatile
#else
#define IN_TURNS
#endif

struct Inputs { uint is_helper; int piece, pixel; uint words[INPUT_WORDS]; };
struct Outputs { uint is_helper; uint words[OUTPUT_WORDS]; };

readonly buffer Jobs { Job jobs[]; };
readonly buffer Queues { ivec2 queues[]; };
IN_TURNS buffer FragmentInputs { Inputs fragment_inputs[]; };
IN_TURNS buffer FragmentOutputs { Outputs fragment_outputs[]; };

// The host writes these for each program, after this file.
uint[INPUT_WORDS] interpolate(Fragment fragment);
void write_colors(int index, uint words[OUTPUT_WORDS]);
void fetch_colors(int index, inout uint words[INPUT_WORDS]);

// Tests one sample of a shaded fragment, and writes its colours.
void merge(Fragment fragment, int number, uint words[OUTPUT_WORDS]) {
    int index = index_of(fragment, number);
#if READS_DEPTH || STENCIL_TEST
#ifdef DEPTH_WORD
    float depth = uintBitsToFloat(words[DEPTH_WORD]);
#else
    float depth = float(quantity(fragment, DEPTH, fragment.pixel + sample_offset(number)));
#endif
    float stored_depth = READS_DEPTH == 1 ? depths[index] : 0.0;
    int stored_stencil = STENCIL_TEST == 1 ? int(stencils[index]) : 0;
    bool passed = passes(depth, front_facing(fragment), stored_depth, stored_stencil);
    if (WRITES_DEPTH == 1) depths[index] = stored_depth;
    if (STENCIL_TEST == 1) stencils[index] = uint8_t(stored_stencil);
    if (!passed) return;
#endif
    write_colors(index, words);
}

// Quads of different pieces share the lanes, so two lanes may have the same pixel. They take turns,
// and this is how many come before the lane's own.
int turn_of(Fragment fragment) {
    int key = fragment.covered == 0 ? 0 : pair(fragment.pixel.x, fragment.pixel.y) + 1, turn = 0;
    EACH(i, LANES / 4 - 1) turn += int(subgroupShuffleUp(key, 4 * i + 4) == key);
    return key == 0 ? 0 : turn;
}

void shade(Fragment fragment, int row) {
    int turn = turn_of(fragment);
#if INTERPOLATES
    uint words[INPUT_WORDS] = interpolate(fragment);
#if FETCHES
    Fragment inside = fragment;  // A helper may lie beyond the framebuffer.
    inside.pixel = min(fragment.pixel, size - 1);
    fetch_colors(index_of(inside, fragment.number), words);
#endif
    fragment_inputs[row].words = words;
    fragment_inputs[row].piece = fragment.piece;
    fragment_inputs[row].pixel = pair(fragment.pixel.x, fragment.pixel.y);
    fragment_inputs[row].is_helper = uint(fragment.covered == 0);
#endif
#if MERGES
    Outputs outputs = fragment_outputs[row];
    int kept = outputs.is_helper == 0u ? sample_mask(fragment) : 0;
#ifdef SAMPLE_MASK_WORD
    kept &= int(outputs.words[SAMPLE_MASK_WORD]);
#endif
    int now = 0;
    do {
        if (turn == now) {
#if SAMPLES == 1
            if (kept != 0) merge(fragment, 0, outputs.words);
#else
            for (; kept != 0; kept &= kept - 1) merge(fragment, findLSB(kept), outputs.words);
#endif
        }
        subgroupBarrier();  // The next lane must see what this one has stored.
    } while (subgroupAny(turn > now++));
#endif
}

// A shader that reads the framebuffer must see what earlier fragments wrote there. So the whole of
// it runs once for each turn, with the other lanes as helpers.
void shade_in_turns(Fragment fragment, int row) {
#if FETCHES && INTERPOLATES && MERGES
    int turn = turn_of(fragment), covered = fragment.covered, now = 0;
    [[dont_unroll]] do {
        fragment.covered = turn == now ? covered : 0;
        shade(fragment, row);
    } while (subgroupAny(turn > now++));
#else
    shade(fragment, row);
#endif
}

void main() {
    const int INVOCATIONS = PER_SAMPLE == 1 ? SAMPLES : 1;
    Job job = jobs[GROUP];
    for (int first = 0; first < job.quads; first += LANES / 4) {
        int quad = first + (LANE >> 2);
        ivec2 entry = queues[GROUP * capacity + quad];
        int piece = entry.x & (1 << PIECE_BITS) - 1;
        uint place = uint(entry.x) >> PIECE_BITS;
        ivec2 pixel = ivec2(place % TILE_WIDTH & ~3, place / TILE_WIDTH * 4);
        pixel += 2 * (ivec2(place, place >> 1) & 1) + (ivec2(LANE, LANE >> 1) & 1);
        int covered = quad < job.quads ? entry.y >> (LANE & 3) & 0x11111111 : 0;
        pixel += unpair(job.tile) * TILE;
        Fragment fragment = Fragment(piece, pixel, covered, 0, pieces[piece].vertices);
        [[dont_unroll]] do {
            if (PER_SAMPLE == 1) fragment.covered = covered & 1 << 4 * fragment.number;
            int row = job.first_row + 4 * first * INVOCATIONS + fragment.number * LANES + LANE;
            shade_in_turns(fragment, row);
        } while (PER_SAMPLE == 1 && ++fragment.number < SAMPLES);
    }
}
