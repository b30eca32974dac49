// Coverage: a workgroup takes the pieces of one tile in order, and queues the quads that they cover.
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
buffer Queues { ivec2 queues[]; };

ivec2 tile_corner;
int queued = 0;

// The tile's depths and stencil values are copied here. The rows have a constant length, so a block
// is a few vector loads. A block may hang over the edge of the tile by two pixels.
const int STRIDE = TILE_WIDTH + 2, CELLS = STRIDE * (TILE_HEIGHT + 2);
shared float tile_depths[SAMPLES * CELLS];
shared int tile_stencils[SAMPLES * CELLS];

void copy_tile(bool inwards) {
    ivec2 extent = min(TILE, size - tile_corner);
    for (int y = 0; y < extent.y; y++) {
        for (int x = 0; x < extent.x; x += LANES) {
            int cell = y * STRIDE + x + LANE, pixel = (tile_corner.y + y) * size.x + tile_corner.x + x + LANE;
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
}

bool passes_early(int piece, dvec2 at, int cell) {
    float depth = float(evaluate(pieces[piece].slopes[DEPTH], pieces[piece].origins[0].xy, at));
    float stored_depth = READS_DEPTH == 1 ? tile_depths[cell] : 0.0;
    int stored_stencil = STENCIL_TEST == 1 ? tile_stencils[cell] : 0;
    bool passed = passes(depth, (pieces[piece].vertices.w & 1) != 0, stored_depth, stored_stencil);
    if (WRITES_DEPTH == 1) tile_depths[cell] = stored_depth;
    if (STENCIL_TEST == 1) tile_stencils[cell] = stored_stencil;
    return passed;
}

// The three edge functions of a piece. None is negative at a sample that it covers.
struct Edges { dvec3 by_column, by_row, origin; };

Edges edges_of(int piece) {
    ivec4 corners = pieces[piece].corners, last = pieces[piece].last;
    ivec3 x = ivec3(corners.xz, last.x), y = ivec3(corners.yw, last.y), dx = x.yzx - x, dy = y.yzx - y;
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
    return ivec2(columns.x + 4 * max(findLSB(blocks), 0), min(columns.y, columns.x + 4 * findMSB(blocks) + 4));
}

// Queues the quads that a piece covers from pixel `low` up to `high`.
void cover(int piece, ivec2 low, ivec2 high) {
    Edges edges = edges_of(piece);
    ivec2 in_block = ivec2(LANE & 1 | LANE >> 1 & 2, LANE >> 1 & 1 | LANE >> 2 & 2);
    dvec3 in_lane = change(edges, in_block);
    for (int y = low.y & ~1; y < high.y; y += 4) {
        ivec2 columns = ivec2(low.x & ~1, high.x);
        if (columns.y - columns.x > 8) columns = narrow(edges, columns, y);
        for (int x = columns.x; x < columns.y; x += 4) {
            ivec2 pixel = ivec2(x, y) + in_block, block = ivec2(x, y) - tile_corner;
            bool in_box = all(lessThan(uvec2(pixel - low), uvec2(high - low)));
            int cell = block.y * STRIDE + block.x + (in_block.y * STRIDE + in_block.x);
            ivec4 masks = ivec4(0);
            EACH(s, SAMPLES) {
                dvec3 needed = -edges.origin - change(edges, dvec2(x, y) + sample_offset(s));
                bool covered = all(bvec4(greaterThanEqual(in_lane, needed), in_box));
#if READS_DEPTH || STENCIL_TEST
                if (covered) covered = passes_early(piece, pixel + sample_offset(s), s * CELLS + cell);
#endif
                masks |= (ivec4(subgroupBallot(covered).x) >> ivec4(0, 4, 8, 12) & 15) << 4 * s;
            }
            if ((masks.x | masks.y | masks.z | masks.w) == 0) continue;
            int first = (block.y >> 1) * QUADS_ACROSS + (block.x >> 1);
            EACH(q, 4) {  // An empty quad is written too, and the next takes its place.
                int place = first + (q >> 1) * QUADS_ACROSS + (q & 1);
                queues[GROUP * capacity + queued] = ivec2(piece | place << PIECE_BITS, masks[q]);
                queued += int(masks[q] != 0);
            }
        }
    }
}

void main() {
    Job job = jobs[GROUP];
    tile_corner = unpair(job.tile) * TILE;
    bool started = false;
    uint waiting = 0u;  // A bit for each entry, of the LANES before the cursor, that is still to do.
    while (waiting != 0u || job.cursor < job.end) {
        if (waiting == 0u) {
            ivec2 columns = unpair(lists[job.cursor + LANE].y) - tile_corner.x;
            waiting = subgroupBallot(all(bvec3(job.cursor + LANE < job.end, columns.x < TILE.x, columns.y > 0))).x;
            job.cursor += LANES;
            continue;
        }
        int entry = job.cursor - LANES + findLSB(waiting), piece = lists[entry].x;
        if (queued + TILE.x * TILE.y / 4 >= capacity) {
            job.cursor = entry;
            break;
        }
        if (!started) copy_tile(true);
        started = true;
        ivec2 columns = unpair(pieces[piece].last.z), rows = unpair(pieces[piece].last.w);
        cover(piece, max(ivec2(columns.x, rows.x), tile_corner), min(ivec2(columns.y, rows.y), tile_corner + TILE));
        waiting &= waiting - 1u;
    }
    if (started) copy_tile(false);
    jobs[GROUP].cursor = job.cursor;
    jobs[GROUP].quads = queued;
}
