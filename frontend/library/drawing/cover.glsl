// Coverage: a workgroup takes the pieces of one tile in order, and queues the quads they cover.
//
// It works on blocks of 4 × 4 pixels, in three steps that have few branches however small or large
// the pieces are:
//
//     list_blocks    notes each block of a piece's bounding box as a candidate;
//     cover_blocks   finds the pixels that are covered, with a candidate in each lane;
//     take_block     tests and queues what is left, with a pixel in each lane.
//
// `list_pieces` feeds these steps from the list of the tile's row, and stops when the queue may be
// too short for the next piece. The host then has the quads shaded, and starts the workgroup again.
//
// A draw is OPAQUE if a fragment that passes the tests hides all earlier ones. Each pixel then only
// remembers its last piece, and `queue_owners` fills the queue at the end.
//
// Masks such as `& MOST_CANDIDATES - LANES` change no index. They let the compiler see that it is in
// range, and so leave out the bounds check.

#include "common.glsl"
#include "depth_stencil.glsl"

uniform int capacity;  // Of each queue.

readonly buffer Pieces { Piece pieces[]; };
readonly buffer Lists { ivec2 lists[]; };
buffer Jobs { Job jobs[]; };
writeonly buffer Queues { ivec2 queues[]; };

#include "edges.glsl"

// A *cell* is a pixel of the tile. Cells are numbered block by block.
const int CELLS = TILE_WIDTH * TILE_HEIGHT, BLOCKS = CELLS / LANES, MOST_CANDIDATES = 4 * BLOCKS;

const ivec4 QUAD_CORNERS = ivec4(0, 2, 8, 10);  // Among the cells of a block.

ivec2 tile_corner;
int listed = 0, queued = 0;

shared int candidates[MOST_CANDIDATES + LANES];  // Each is a piece and the place of a first quad.
shared int masks[SAMPLES][LANES];                // Those of the candidates in the lanes.

// The tile's depths and stencil values are copied here, so that a block is one vector.
shared float tile_depths[SAMPLES * CELLS];
shared int tile_stencils[SAMPLES * CELLS];
shared int owners[CELLS];  // If pieces are OPAQUE, 1 plus the last to pass the tests at each pixel.

int cell_of(ivec2 in_tile) {
    ivec2 block = in_tile >> 2, in_block = in_tile & 3;
    return (block.y * (TILE.x / 4) + block.x) * 16 + in_block.y * 4 + in_block.x;
}

void copy_tile(bool inwards) {
    ivec2 extent = min(TILE, size - tile_corner);
    subgroupBarrier();  // Here and below, a lane goes on to touch what another has written.
    for (int y = 0; y < extent.y; y++) {
        for (int x = 0; x < extent.x; x += LANES) {
            int cell = cell_of(ivec2(x, y)) + cell_of(ivec2(LANE, 0));
            int pixel = (tile_corner.y + y) * size.x + tile_corner.x + x + LANE;
            if (!inwards && x + LANE >= extent.x) continue;
            EACH(s, SAMPLES) {
                int here = s * CELLS + cell, there = pixel * SAMPLES + s;
                if (READS_DEPTH == 1 && inwards) tile_depths[here] = depths[there];
                if (WRITES_DEPTH == 1 && !inwards) depths[there] = tile_depths[here];
                if (STENCIL_TEST == 1 && inwards) tile_stencils[here] = int(stencils[there]);
                if (STENCIL_TEST == 1 && !inwards) stencils[there] = uint8_t(tile_stencils[here]);
            }
        }
    }
    subgroupBarrier();
}

// Every lane stores, covered or not, since a load that follows a masked store has to wait for it.
bool passes_early(int piece, dvec2 at, int cell, bool covered) {
    float depth = float(evaluate(pieces[piece].planes[DEPTH], at));
    float old_depth = READS_DEPTH == 1 ? tile_depths[cell] : 0.0, new_depth = old_depth;
    int old_stencil = STENCIL_TEST == 1 ? tile_stencils[cell] : 0, new_stencil = old_stencil;
    bool passed = passes(depth, is_front(pieces[piece].vertices), new_depth, new_stencil);
    if (WRITES_DEPTH == 1) tile_depths[cell] = covered ? new_depth : old_depth;
    if (STENCIL_TEST == 1) tile_stencils[cell] = covered ? new_stencil : old_stencil;
    return covered && passed;
}

// Applies the early tests to a candidate whose masks are those of this lane, and queues its quads.
void take_block(int candidate, int lane) {
    ivec2 block = corner_of(place_of(candidate)) & ~3;
    int piece = piece_of(candidate), cell = (cell_of(block) & CELLS - LANES) + LANE;
    dvec2 pixel = dvec2(tile_corner + block) + dvec2(LANE & 3, LANE >> 2);
    ivec4 quads = ivec4(0);
    EACH(s, SAMPLES) {
        int mask = masks[s][lane];
        bool covered = (mask & 1 << LANE) != 0;
#if READS_DEPTH || STENCIL_TEST
        dvec2 at = SAMPLES == 1 ? pixel : pixel + sample_offset(s);
        covered = passes_early(piece, at, s * CELLS + cell, covered);
        mask = int(subgroupBallot(covered).x);
#endif
        if (OPAQUE == 1) owners[cell] = mix(owners[cell], piece + 1, covered);
        ivec4 rows = ivec4(mask) >> QUAD_CORNERS;
        quads |= (rows & 3 | rows >> 2 & 12) << 4 * s;
    }
    if (OPAQUE == 1) return;
    EACH(q, 4) {  // An empty quad is written too, and the next one overwrites it.
        int word = candidate + (q % 2 + q / 2 * QUADS_ACROSS << PIECE_BITS);
        queues[GROUP * capacity + queued] = ivec2(word, quads[q]);
        queued += int(quads[q] != 0);
    }
}

void cover_blocks() {
    subgroupBarrier();
    for (int first = 0; first < listed; first += LANES) {
        int candidate = candidates[(first & MOST_CANDIDATES - LANES) + LANE], any_sample = 0, s = 0;
        Piece piece = pieces[piece_of(candidate)];
        ivec2 block = tile_corner + corner_of(place_of(candidate));
        [[dont_unroll]] do {
            masks[s][LANE] = coverage(piece.corners, piece.last, block, s);
            any_sample |= masks[s][LANE];
        } while (SAMPLES > 1 && ++s < SAMPLES);
        subgroupBarrier();
        uint left = subgroupBallot(any_sample != 0 && first + LANE < listed).x;
        for (; left != 0u; left &= left - 1u) {
            int lane = findLSB(left) & LANES - 1;
            take_block(candidates[(first & MOST_CANDIDATES - LANES) + lane], lane);
        }
    }
    listed = 0;
}

void list_blocks(ivec2 entry) {
    ivec2 columns = unpair(entry.y) - tile_corner.x, rows = block_rows(entry);
    ivec2 low = ivec2(max(columns.x, 0) >> 2, rows.x);
    ivec2 extent = ivec2(min(columns.y, TILE.x) + 3 >> 2, rows.y) - low;
    int count = extent.x * extent.y, first = 0, reciprocal = 4096 / (extent.x & 31) + 1;
    do {
        int n = first + LANE, row = n * reciprocal >> 12;  // That is n / extent.x.
        int place = 2 * (low.y * QUADS_ACROSS + low.x + n + row * (QUADS_ACROSS - extent.x));
        int candidate = piece_of(entry.x) | place << PIECE_BITS;
        candidates[(listed + first & MOST_CANDIDATES - 1) + LANE] = candidate;
    } while ((first += LANES) < count);
    listed += count;
    subgroupBarrier();
}

// Queues each quad once for each piece that owns some of it, so that nothing hidden is shaded.
void queue_owners() {
    for (int first = 0; first < CELLS / 4; first += LANES) {
        int place = first + LANE, found[4], left = 0;
        int cell = cell_of(corner_of(first)) + cell_of(corner_of(LANE));
        EACH(i, 4) found[i] = owners[cell + (i & 1) + 2 * (i & 2)];
        EACH(i, 4) left |= int(found[i] != 0) << i;
        while (subgroupAny(left != 0)) {
            int owner = 0, mask = 0;
            EACH(i, 4) owner = max(owner, (left >> i & 1) != 0 ? found[i] : 0);
            EACH(i, 4) mask |= int(found[i] == owner) << i & left;
            int at = GROUP * capacity + queued + subgroupExclusiveAdd(int(mask != 0));
            if (mask != 0) queues[at] = ivec2(owner - 1 | place << PIECE_BITS, mask);
            queued += bitCount(subgroupBallot(mask != 0).x);
            left -= mask;
        }
    }
}

// Lists the blocks of further pieces, until there may be no room. Returns whether there were any.
bool list_pieces(inout Job job) {
    // A candidate gives four quads at most, and `take_block` writes one more.
    int room = OPAQUE == 1 ? MOST_CANDIDATES : min(MOST_CANDIDATES, (capacity - queued - 1) / 4);
    for (; job.cursor < job.end; job.cursor += LANES) {
        ivec2 columns = unpair(lists[job.cursor + LANE].y) - tile_corner.x;
        bvec3 touches = bvec3(job.cursor + LANE < job.end, columns.x < TILE.x, columns.y > 0);
        uint left = subgroupBallot(all(touches)).x;
        for (; left != 0u && listed + BLOCKS <= room; left &= left - 1u) {
            list_blocks(lists[job.cursor + findLSB(left)]);
        }
        if (left != 0u) {
            job.cursor += findLSB(left);
            break;
        }
    }
    return listed > 0;
}

void main() {
    Job job = jobs[GROUP];
    tile_corner = unpair(job.tile) * TILE;
    bool started = false;
    while (list_pieces(job)) {
        if (!started) copy_tile(true);
        started = true;
        cover_blocks();
    }
    if (started) copy_tile(false);
    if (started && OPAQUE == 1) queue_owners();
    jobs[GROUP].cursor = job.cursor;
    jobs[GROUP].quads = queued;
}
