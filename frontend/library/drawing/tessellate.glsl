// The tessellator: divides each patch into triangles or lines (section 11.2.2).
//
// It runs twice. First each lane takes a patch and only counts, so that the host can make room.
// Then, with WRITES, a workgroup takes a patch and its lanes share the vertices and the primitives.
//
// Coordinates are integers until they are stored. So 1 - x is exact, and the vertices of an edge are
// the same from either end and on every side, which keeps neighbours free of cracks (appendix A.4).

#include "common.glsl"

uniform int spacing;
uniform bool clockwise;
uniform int first_patch;  // That of the first workgroup.

readonly buffer Outer { vec4 outer_levels[]; };
readonly buffer Inner { vec2 inner_levels[]; };
readonly buffer Identities { int identities[]; };  // The gl_PrimitiveID of each patch.
buffer Places { ivec2 places[]; };  // A patch's vertices and primitives: how many, then the first.
writeonly buffer Coordinates { float coordinates[][3]; };
writeonly buffer Owners { int owners[]; };  // The patch of each vertex.
writeonly buffer Indices { int indices[][DOMAIN == ISOLINES ? 2 : 3]; };
writeonly buffer Sources { int sources[]; };  // The gl_PrimitiveID of the patch of each primitive.

// A loop whose trips the lanes share. It does nothing while counting.
#define SHARED_OUT(i, count) for (int i = LANE; WRITES == 1 && i < count; i += LANES)

const int ONE = 1 << 24;  // A float holds every multiple of 2⁻²⁴ from 0 to 1.

int number, identity;  // Of the patch.
int next_vertex, next_primitive;

// How an edge is cut. All segments are 1 / level long, except for two shorter ones near the middle.
struct Division {
    int segments;
    float level;
};

Division divide(float level, int spacing) {
    float lowest = spacing == FRACTIONAL_EVEN_SPACING ? 2.0 : 1.0;
    level = min(max(lowest, level), MAX_LEVEL - int(spacing == FRACTIONAL_ODD_SPACING));
    int segments = int(ceil(level));
    if (spacing == EQUAL_SPACING) return Division(segments, segments);
    return Division(spacing == FRACTIONAL_ODD_SPACING ? segments | 1 : segments + 1 & ~1, level);
}

// An inner level of 1 counts as a little more, unless the patch is not divided at all.
Division divide_inner(float level) { return divide(max(1.0 + 1.0 / 65536, level), spacing); }

// How far along an edge its vertex `i` lies, from 0 to ONE.
int position(Division edge, int i) {
    double step = ONE / double(edge.level), middle = 0.5 * (ONE - step * (edge.segments & 1));
    int from_end = int(roundEven(min(step * min(i, edge.segments - i), middle)));
    return 2 * i <= edge.segments ? from_end : ONE - from_end;
}

void put_vertex(int i, ivec3 at) {
    EACH(axis, 3) coordinates[next_vertex + i][axis] = float(at[axis]) / ONE;
    owners[next_vertex + i] = number;
}

void put_primitive(int i, ivec3 corners) {
    if (clockwise && DOMAIN != ISOLINES) corners = corners.xzy;
    EACH(j, indices[0].length()) indices[next_primitive + i][j] = corners[j];
    sources[next_primitive + i] = identity;
}

// A row of vertices, in anticlockwise order. Their numbers rise by `step`, apart from the last.
struct Side {
    int segments, first, step, last;
};

int vertex_of(Side side, int i) { return i == side.segments ? side.last : side.first + i * side.step; }

// Fills the band between two parallel sides. Each triangle takes one segment from one of them, and
// they take turns in proportion to their numbers of segments.
void stitch(Side outer, Side inner) {
    int count = outer.segments + inner.segments;
    SHARED_OUT(i, count) {
        ivec2 taken = ((i + ivec2(0, 1)) * outer.segments + count / 2) / count;
        int second = taken.y > taken.x ? vertex_of(outer, taken.y) : vertex_of(inner, i + 1 - taken.x);
        put_primitive(i, ivec3(vertex_of(outer, taken.x), second, vertex_of(inner, i - taken.x)));
    }
    next_primitive += count;
}

#if DOMAIN == ISOLINES

void tessellate(vec4 outer, vec2 inner) {
    Division across = divide(outer[0], EQUAL_SPACING), along = divide(outer[1], spacing);
    int length = along.segments + 1;
    SHARED_OUT(i, across.segments * length) {
        put_vertex(i, ivec3(position(along, i % length), position(across, i / length), 0));
    }
    SHARED_OUT(i, across.segments * along.segments) {
        put_primitive(i, next_vertex + i + i / along.segments + ivec3(0, 1, 0));
    }
    next_vertex += across.segments * length;
    next_primitive += across.segments * along.segments;
}

#else

const int SIDES = DOMAIN == QUADS ? 4 : 3;

// A point that is `along` one side from its start, and `inset` from it.
ivec3 point(int side, int along, int inset) {
#if DOMAIN == QUADS
    ivec2 at = side < 2 ? ivec2(along, inset) : ONE - ivec2(along, inset);
    return ivec3(side % 2 == 0 ? at : ivec2(ONE - at.y, at.x), 0);
#else
    // The corners of a ring are where the perpendiculars from two edges meet (section 11.2.2.1).
    ivec3 at = ivec3(along - inset / 3, inset / 3 * 2, ONE - along - inset / 3);
    return side == 0 ? at : side == 1 ? at.zxy : at.yzx;
#endif
}

// Makes a ring of vertices, which leaves out `depth` segments at both ends of each edge.
Side[SIDES] ring(Division edges[SIDES], int depth) {
    Side sides[SIDES];
    int start = next_vertex;
    EACH(side, SIDES) {
        Division edge = edges[side];
        int segments = edge.segments - 2 * depth, count = max(segments, int(side == 0));
        SHARED_OUT(i, count) put_vertex(i, point(side, position(edge, depth + i), position(edge, depth)));
        sides[side] = Side(segments, next_vertex, 1, side == SIDES - 1 || segments == 0 ? start : next_vertex + count);
        next_vertex += count;
    }
    return sides;
}

#if DOMAIN == QUADS

// The inside of a quad is a grid.
void fill(Side border[4], vec2 inner) {
    Division u = divide_inner(inner[0]), v = divide_inner(inner[1]);
    int width = u.segments - 2, height = v.segments - 2, row = width + 1, first = next_vertex;
    SHARED_OUT(i, row * (height + 1)) put_vertex(i, ivec3(position(u, i % row + 1), position(v, i / row + 1), 0));
    next_vertex += row * (height + 1);

    ivec4 corners = first + ivec4(0, width, width + height * row, height * row), steps = ivec4(1, row, -1, -row);
    EACH(i, 4) stitch(border[i], Side(i % 2 == 0 ? width : height, corners[i], steps[i], corners[(i + 1) % 4]));
    SHARED_OUT(i, 2 * width * height) {
        int corner = first + i / 2 + i / 2 / width;
        put_primitive(i, corner + (i % 2 == 0 ? ivec3(0, 1, row + 1) : ivec3(0, row + 1, row)));
    }
    next_primitive += 2 * width * height;
}

#else

// The inside of a triangle is concentric rings, down to one triangle or one point.
void fill(Side outside[3], vec2 inner) {
    Division edge = divide_inner(inner[0]);
    for (int depth = 1; 2 * depth <= edge.segments; depth++) {
        Side inside[3] = ring(Division[](edge, edge, edge), depth);
        EACH(i, 3) stitch(outside[i], inside[i]);
        outside = inside;
    }
    SHARED_OUT(i, edge.segments % 2) put_primitive(i, outside[0].first + ivec3(0, 1, 2));
    next_primitive += edge.segments % 2;
}

#endif

void tessellate(vec4 outer, vec2 inner) {
    // The sides start with the one where v is 0, which has the second level.
    Division edges[SIDES];
    EACH(i, SIDES) edges[i] = divide(outer[(i + 1) % SIDES], spacing);
    int first = next_vertex;
    Side border[SIDES] = ring(edges, 0);
    bool has_inside = inner[0] > 1.0 || DOMAIN == QUADS && inner[1] > 1.0;
    if (has_inside || next_vertex - first > SIDES) {
        fill(border, inner);
    } else {
        SHARED_OUT(i, SIDES - 2) put_primitive(i, first + ivec3(0, i + 1, i + 2));
        next_primitive += SIDES - 2;
    }
}

#endif

void main() {
    number = WRITES == 1 ? first_patch + GROUP : int(gl_GlobalInvocationID.x);
    identity = identities[number];
    ivec2 start = WRITES == 1 ? places[GROUP] : ivec2(0);
    next_vertex = start.x, next_primitive = start.y;
    vec4 outer = outer_levels[number];
    bool is_kept = true;  // A level of zero, less or NaN discards the patch.
    EACH(i, (DOMAIN == ISOLINES ? 2 : DOMAIN == QUADS ? 4 : 3)) is_kept = is_kept && outer[i] > 0.0;
    if (is_kept) tessellate(outer, inner_levels[number]);
    if (WRITES == 0) places[number] = ivec2(next_vertex, next_primitive);
}
