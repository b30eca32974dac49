// Coverage: a workgroup takes the pieces of one tile in order, and queues the quads they cover.
//
// The lanes are a block of 4 × 4 pixels. Edge functions are whole numbers, which doubles hold
// exactly. A sample on an edge belongs to the piece on its right, or to the one above if the edge
// is level, so pieces that share an edge leave no gap and no overlap.
//
// The workgroup stops when its queue may be too short for the next piece. The host has the quads
// shaded, and starts it again.

#include "common.glsl"
#include "tests.glsl"

uniform int capacity;  // Of each queue.

readonly buffer Pieces { Piece pieces[]; };
readonly buffer Lists { ivec2 lists[]; };
buffer Jobs { Job jobs[]; };
buffer Queues { int queues[]; };

ivec2 tile_corner;
int queued = 0;

// The tile's depths and stencil values are copied here, so that a block is one vector. Within a
// block, the lanes run through one quad after another.
const int CELLS = TILE_WIDTH * TILE_HEIGHT;
shared float tile_depths[SAMPLES * CELLS];
shared int tile_stencils[SAMPLES * CELLS];
shared int owners[CELLS];  // The last piece to pass the tests at each pixel, if pieces are OPAQUE.

int cell_of(ivec2 in_tile) {
    int across = (in_tile.x >> 2) * 16 + (in_tile.x & 2) * 2 + (in_tile.x & 1);
    return (in_tile.y >> 2) * (4 * TILE_WIDTH) + (in_tile.y & 2) * 4 + (in_tile.y & 1) * 2 + across;
}

void copy_tile(bool inwards) {
    ivec2 extent = min(TILE, size - tile_corner);
    subgroupBarrier();  // Here and below, a lane goes on to touch what another has written.
    for (int y = 0; y < extent.y; y++) {
        for (int x = 0; x < extent.x; x += LANES) {
            int cell = cell_of(ivec2(x, y)) + cell_of(ivec2(LANE, 0));
            int pixel = (tile_corner.y + y) * size.x + tile_corner.x + x + LANE;
            if (x + LANE >= extent.x) continue;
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
    float depth = float(evaluate(pieces[piece].slopes[DEPTH], pieces[piece].origins[DEPTH], at));
    float old_depth = READS_DEPTH == 1 ? tile_depths[cell] : 0.0, new_depth = old_depth;
    int old_stencil = STENCIL_TEST == 1 ? tile_stencils[cell] : 0, new_stencil = old_stencil;
    bool passed = passes(depth, (pieces[piece].vertices.w & 1) != 0, new_depth, new_stencil);
    if (WRITES_DEPTH == 1) tile_depths[cell] = covered ? new_depth : old_depth;
    if (STENCIL_TEST == 1) tile_stencils[cell] = covered ? new_stencil : old_stencil;
    return covered && passed;
}

// Queues the quads of a block that have a sample, given a ballot of the lanes for each sample.
// Two lanes write each entry. Those past the last write too, and the next block overwrites that.
void enqueue(int piece, ivec2 block, int ballots[SAMPLES]) {
    int lanes = 0, order = 0, count = 0, mask = 0;
    EACH(s, SAMPLES) lanes |= ballots[s];
    if (lanes == 0) return;
    EACH(q, 4) {
        order |= (lanes >> 4 * q & 15) != 0 ? q << 2 * count : 0;
        count += int((lanes >> 4 * q & 15) != 0);
    }
    int quad = order >> (LANE & 6) & 3;
    EACH(s, SAMPLES) mask |= (ballots[s] >> 4 * quad & 15) << 4 * s;
    int place = cell_of(block) / 4 + quad;
    int word = (LANE & 1) == 0 ? piece | place << PIECE_BITS : mask;
    queues[2 * (GROUP * capacity + queued) + LANE] = word;
    queued += count;
    subgroupBarrier();
}

// Takes out of the queue the quads that later pieces have hidden, so that they are never shaded.
void drop_hidden() {
    int kept = 0;
    for (int first = 0; first < queued; first += LANES) {
        int at = 2 * (GROUP * capacity + first + LANE), entry = queues[at], mask = 0;
        int piece = entry & (1 << PIECE_BITS) - 1, cell = 4 * int(uint(entry) >> PIECE_BITS);
        ivec4 found = ivec4(owners[cell], owners[cell + 1], owners[cell + 2], owners[cell + 3]);
        EACH(i, 4) mask |= int(found[i] == piece) << i;
        mask &= first + LANE < queued ? queues[at + 1] : 0;
        int to = 2 * (GROUP * capacity + kept + subgroupExclusiveAdd(int(mask != 0)));
        if (mask != 0) queues[to] = entry, queues[to + 1] = mask;
        kept += bitCount(subgroupBallot(mask != 0).x);
        subgroupBarrier();
    }
    queued = kept;
}

// The three edge functions of a piece. None is negative at a sample that it covers.
struct Edges { dvec3 by_column, by_row, origin; };

Edges edges_of(int piece) {
    ivec4 corners = pieces[piece].corners, last = pieces[piece].last;
    ivec3 x = ivec3(corners.xz, last.x), y = ivec3(corners.yw, last.y);
    ivec3 dx = x.yzx - x, dy = y.yzx - y;
    dvec3 origin = dvec3(dx) * dvec3(HALF - y) - dvec3(dy) * dvec3(HALF - x);
    EACH(i, 3) origin[i] -= dy[i] > (dx[i] > 0 ? 0 : -1) ? 1.0 : 0.0;  // The fill rule.
    return Edges(dvec3(dy) * -SUBPIXELS, dvec3(dx) * SUBPIXELS, origin);
}

dvec3 change(Edges edges, dvec2 step) { return edges.by_column * step.x + edges.by_row * step.y; }

// Narrows the columns of a row of blocks to the blocks that no edge rules out. Each lane tries one.
ivec2 narrow(Edges edges, ivec2 columns, int y) {
    dvec3 reach = 2.0 * (abs(edges.by_column) + abs(edges.by_row));
    dvec3 best = edges.origin + reach + change(edges, dvec2(columns.x + 4 * LANE, y) + 1.5);
    uint blocks = subgroupBallot(all(greaterThanEqual(best, dvec3(0.0)))).x;
    return min(columns.x + 4 * ivec2(max(findLSB(blocks), 0), findMSB(blocks) + 1), columns.y);
}

// Queues the quads that a piece covers from pixel `low` up to `high`.
void cover(int piece, ivec2 low, ivec2 high) {
    Edges edges = edges_of(piece);
    ivec2 in_block = ivec2(LANE & 1 | LANE >> 1 & 2, LANE >> 1 & 1 | LANE >> 2 & 2);
    dvec3 in_lane = change(edges, in_block);
    for (int y = low.y & ~3; y < high.y; y += 4) {
        ivec2 columns = ivec2(low.x & ~3, high.x);
        if (columns.y - columns.x > 12) columns = narrow(edges, columns, y);
        for (int x = columns.x; x < columns.y; x += 4) {
            ivec2 pixel = ivec2(x, y) + in_block, block = ivec2(x, y) - tile_corner & ~3;
            bool in_box = all(lessThan(uvec2(pixel - low), uvec2(high - low)));
            int cell = (cell_of(block) & CELLS - LANES) + LANE, ballots[SAMPLES];
            EACH(s, SAMPLES) {
                dvec3 needed = -edges.origin - change(edges, dvec2(x, y) + sample_offset(s));
                bool covered = all(bvec4(greaterThanEqual(in_lane, needed), in_box));
#if READS_DEPTH || STENCIL_TEST
                covered = passes_early(piece, pixel + sample_offset(s), s * CELLS + cell, covered);
#endif
                if (OPAQUE == 1) owners[cell] = mix(owners[cell], piece, covered);
                ballots[s] = int(subgroupBallot(covered).x);
            }
            enqueue(piece, block, ballots);
        }
    }
}

void main() {
    Job job = jobs[GROUP];
    tile_corner = unpair(job.tile) * TILE;
    bool started = false;
    uint waiting = 0u;  // A bit for each of the LANES entries before the cursor still to do.
    while (waiting != 0u || job.cursor < job.end) {
        if (waiting == 0u) {
            ivec2 columns = unpair(lists[job.cursor + LANE].y) - tile_corner.x;
            bvec3 touches = bvec3(job.cursor + LANE < job.end, columns.x < TILE.x, columns.y > 0);
            waiting = subgroupBallot(all(touches)).x;
            job.cursor += LANES;
            continue;
        }
        int entry = job.cursor - LANES + findLSB(waiting), piece = lists[entry].x;
        if (queued + CELLS / 4 + LANES > capacity) {
            job.cursor = entry;
            break;
        }
        if (!started) copy_tile(true);
        started = true;
        ivec2 columns = unpair(pieces[piece].last.z), rows = unpair(pieces[piece].last.w);
        cover(piece, max(ivec2(columns.x, rows.x), tile_corner),
              min(ivec2(columns.y, rows.y), tile_corner + TILE));
        waiting &= waiting - 1u;
    }
    if (started) copy_tile(false);
    if (OPAQUE == 1) drop_hidden();
    jobs[GROUP].cursor = job.cursor;
    jobs[GROUP].quads = queued;
}
