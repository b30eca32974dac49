// Binning: a workgroup lists, in order, the pieces that touch one row of tiles.
//
// No two workgroups write the same list, so there are no atomics, and nothing needs sorting.

#include "common.glsl"

uniform int room;  // For the pieces of each workgroup of the set-up.

readonly buffer Boxes { ivec2 boxes[]; };
readonly buffer Counts { int counts[]; };
readonly buffer Starts { int starts[]; };     // Where each list starts, and where the last ends.
writeonly buffer Lists { ivec2 lists[]; };    // A piece, and the range of its columns.
writeonly buffer Lengths { int lengths[]; };  // What each list needs, whether or not it had room.

void main() {
    int next = starts[GROUP], bottom = GROUP * TILE.y;
    for (int span = 0; span < counts.length(); span++) {
        for (int i = 0; i < counts[span]; i += LANES) {
            int piece = span * room + i + LANE;
            ivec2 box = boxes[piece], rows = unpair(box.y);
            bool touches = i + LANE < counts[span] && rows.x < bottom + TILE.y && rows.y > bottom;
            int found = bitCount(subgroupBallot(touches).x);
            if (found > 0 && next + found <= starts[GROUP + 1]) {
                int at = next + subgroupExclusiveAdd(int(touches));
                if (touches) lists[at] = ivec2(piece, box.x);
            }
            next += found;
        }
    }
    lengths[GROUP] = next - starts[GROUP];
}
