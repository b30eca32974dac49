// Makes primitives of the vertices that a geometry shader has emitted (section 11.3.2).
//
// A workgroup takes PER_GROUP rows of the shader's outputs, and each row ends at most one primitive. It
// runs twice: first with no room for primitives, which only counts them, and then to write them.

#include "common.glsl"

uniform int stream;
uniform bool first_provokes;

readonly buffer Emitted { int emitted[]; };  // A row's place in its strip from 1, or 0 if unused.
readonly buffer Streams { int streams[]; };
buffer Places { int places[]; };  // A workgroup's primitives: how many, and then the first.
writeonly buffer Assembled { int assembled[][CORNERS]; };

void main() {
    bool writes = assembled.length() > 0;
    int next = writes ? places[GROUP] : 0, end = min(GROUP * PER_GROUP + PER_GROUP, emitted.length());
    for (int first = GROUP * PER_GROUP; first < end; first += LANES) {
        int row = first + LANE, in_strip = emitted[row];
        // Only points may go to several streams.
        bool ends = in_strip >= CORNERS && stream == (CORNERS == 1 ? streams[row] : 0);
        if (writes) {
            int at = next + subgroupExclusiveAdd(int(ends)), corners[CORNERS];
            // Every other triangle swaps the two vertices that do not provoke.
            ivec3 swap = first_provokes ? ivec3(0, 1, -1) : ivec3(1, -1, 0);
            swap *= CORNERS == 3 ? ~in_strip & 1 : 0;
            EACH(i, CORNERS) corners[i] = row - (CORNERS - 1) + i + swap[i];
            if (ends) assembled[at] = corners;
        }
        next += bitCount(subgroupBallot(ends).x);
    }
    if (!writes) places[GROUP] = next;
}
