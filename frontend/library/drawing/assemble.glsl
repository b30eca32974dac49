// Assembly: lists the vertices of each primitive of some strips, fans or loops (section 10.1).
//
// A *run* is the indices between two restarts. The host has counted the primitives of each, and has
// left out the runs that have none. A workgroup takes PER_GROUP primitives, one in each lane.

#include "common.glsl"

const int HUB = -1;  // In a pattern, this stands for the first vertex of a fan.

uniform int pattern[2][CORNERS];  // Two primitives, as places from the first vertex of a step.
uniform int step;                 // How far the next two primitives are from these.
uniform bool is_loop;

readonly buffer Order { int order[]; };
readonly buffer Starts { int starts[]; };    // For each run: its first place in `order`,
readonly buffer Lengths { int lengths[]; };  // its number of vertices,
readonly buffer Firsts { int firsts[]; };    // and its first primitive.
readonly buffer Leading { int leading[]; };  // The run of each workgroup's first primitive.
writeonly buffer Assembled { int assembled[][CORNERS]; };

// The vertices of a primitive, given its number within its run.
int[CORNERS] primitive_of(int run, int number) {
    int start = starts[run], length = lengths[run], result[CORNERS];
    EACH(i, CORNERS) {
        int offset = (number & 1) == 0 ? pattern[0][i] : pattern[1][i];
        int place = offset == HUB ? 0 : (number >> 1) * step + offset;
        // A loop closes. A strip with adjacency has no neighbours beyond its ends (table 10.1).
        place = place < 0 ? 1 : place < length ? place : is_loop ? 0 : length - 1;
        result[i] = order[start + place];
    }
    return result;
}

void main() {
    int run = leading[GROUP], end = min(GROUP * PER_GROUP + PER_GROUP, assembled.length());
    for (int first = GROUP * PER_GROUP; first < end; first += LANES) {
        // Each lane looks at one of the following runs. Bit n is set if one starts at `first + n`.
        uint ahead = firsts[run + 1 + LANE] - first;
        uint begun = subgroupOr(run + 1 + LANE < firsts.length() && ahead <= LANES ? 1u << ahead : 0u);
        if (begun == 0u) {  // The usual case needs no gathers to find the run.
            assembled[first + LANE] = primitive_of(run, first + LANE - firsts[run]);
        } else {
            int own = run + bitCount(begun & (2u << LANE) - 1u);
            assembled[first + LANE] = primitive_of(own, first + LANE - firsts[own]);
        }
        run += bitCount(begun);
    }
}
