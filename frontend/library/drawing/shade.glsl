// Shading: a workgroup takes the queue of one tile in order, with a quad in each four lanes.
//
// The fragment shader stands between `fragment_inputs` and `fragment_outputs`. Normally it is
// pasted in at the store to `is_helper`, and those buffers never exist. A shader that is being
// debugged runs on its own, between a kernel that only INTERPOLATES and one that only MERGES.
//
// The quads in the lanes may belong to different pieces. Each piece's varyings are loaded once, into
// a *slot* of shared memory. Lanes that meet at one pixel write to it in *turns*, in queue order.
//
// The shader runs PER_SAMPLE or once for each pixel, and FETCHES if it reads the framebuffer.

#include "common.glsl"
#include "depth_stencil.glsl"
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
void load_varyings(ivec4 vertices);
uint[INPUT_WORDS] interpolate(Fragment fragment);
void write_colors(int index, uint words[OUTPUT_WORDS]);
void fetch_colors(int index, inout uint words[INPUT_WORDS]);

// Forces the work behind some bits to be done at this point. Nothing reads them.
shared uint computed[LANES];
void compute_now(uint bits) { computed[LANE] = bits; }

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
    bool passed = passes(depth, is_front(fragment.vertices), stored_depth, stored_stencil);
    if (WRITES_DEPTH == 1) depths[index] = stored_depth;
    if (STENCIL_TEST == 1) stencils[index] = uint8_t(stored_stencil);
    if (!passed) return;
#endif
    write_colors(index, words);
}

// Quads of different pieces share the lanes, so two lanes may have the same pixel. They take turns,
// and this is how many come before the lane's own.
int turn_of(Fragment fragment) {
    if (OPAQUE == 1) return 0;  // Each pixel is queued for one piece only.
    int key = fragment.covered == 0 ? ~LANE : pair(fragment.pixel.x, fragment.pixel.y) + 1, turn = 0;
    EACH(i, LANES / 4 - 1) turn += int(subgroupShuffleUp(key, 4 * i + 4) == key);
    return turn;
}

void shade(Fragment fragment, int row) {
    int turn = turn_of(fragment);
#if INTERPOLATES
    uint words[INPUT_WORDS] = interpolate(fragment);
    uint all_words = 0u;  // Or LLVM leaves each until its first use, and spills its many operands.
    EACH(i, INPUT_WORDS) all_words ^= words[i];
    compute_now(all_words);
#if FETCHES
    Fragment inside = fragment;  // A helper may lie beyond the framebuffer.
    inside.pixel = min(fragment.pixel, size - 1);
    fetch_colors(index_of(inside, fragment.sample_number), words);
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
        int due = turn == now ? kept : 0, number = fragment.sample_number;
        [[dont_unroll]] do {
            if ((due & 1 << number) != 0) merge(fragment, number, outputs.words);
        } while (SAMPLES > 1 && PER_SAMPLE == 0 && ++number < SAMPLES);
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

const int BATCH = LANES / 4;  // How many quads are shaded at once.
const int WINDOW = 256;       // The most that are given slots at once.

shared int slots[WINDOW];  // The slot of each quad.
shared int pieces_in_slots[LANES];

// Gives a slot to each run of quads of one piece, and fills the slots. Returns the number of quads
// that have one, which is a whole number of batches.
int fill_slots(int first_quad, int quads) {
    int slot = -1, previous = -1, count = 0;
    subgroupBarrier();
    for (; count < min(quads, WINDOW) && slot + BATCH < LANES; count += BATCH) {
        EACH(i, BATCH) {
            int piece = piece_of(queues[first_quad + count + i].x);
            slot += int(piece != previous);
            slots[(count & WINDOW - BATCH) + i] = slot;
            pieces_in_slots[slot & LANES - 1] = previous = piece;
        }
    }
    subgroupBarrier();
#if INTERPOLATES
    int piece = pieces_in_slots[min(LANE, slot) & LANES - 1];
    load_varyings(pieces[piece].vertices);
    // This brings in the rest of each piece, so that the cache misses overlap.
    Plane middle = pieces[piece].planes[INVERSE_W], last = pieces[piece].planes[THIRD];
    compute_now(unpackDouble2x32(middle.by_row).x ^ unpackDouble2x32(last.origin).x);
    subgroupBarrier();
#endif
    return count;
}

// Shades the batch of the job's queue that starts at this quad, with a quad in each four lanes.
void shade_batch(Job job, int first, int slot) {
    const int INVOCATIONS = PER_SAMPLE == 1 ? SAMPLES : 1;
    int quad = first + (LANE >> 2);
    ivec2 entry = queues[GROUP * capacity + quad];
    ivec2 pixel = unpair(job.tile) * TILE + corner_of(place_of(entry.x));
    pixel += ivec2(LANE, LANE >> 1) & 1;
    // The mask keeps this pixel's bit of each sample.
    int covered = quad < job.quads ? entry.y >> (LANE & 3) & 0x11111111 : 0;
    int piece = piece_of(entry.x);
    Fragment fragment = Fragment(piece, slot, pixel, covered, 0, pieces[piece].vertices);
    [[dont_unroll]] do {
        if (PER_SAMPLE == 1) fragment.covered = covered & 1 << 4 * fragment.sample_number;
        int row = job.first_row + 4 * first * INVOCATIONS + fragment.sample_number * LANES + LANE;
        shade_in_turns(fragment, row);
    } while (PER_SAMPLE == 1 && ++fragment.sample_number < SAMPLES);
}

void main() {
    Job job = jobs[GROUP];
    for (int start = 0, count; start < job.quads; start += count) {
        count = fill_slots(GROUP * capacity + start, job.quads - start);
        for (int first = 0; first < count; first += BATCH) {
            int slot = slots[(first & WINDOW - BATCH) + (LANE >> 2)] & LANES - 1;
            shade_batch(job, start + first, slot);
        }
    }
}
