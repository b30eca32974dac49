// Culling: finds the primitives that are worth setting up, and how much room their pieces need.
//
// A workgroup takes a *span* of consecutive primitives, one in each lane, and writes a bit for each.
// Most triangles of a fine mesh end here, because they cover no sample. To keep a primitive that
// covers nothing costs only time, so the tests may err on that side.

#include "primitive.glsl"

writeonly buffer Kept { uint8_t kept[]; };  // A bit for each primitive. LANES is 8.
writeonly buffer Needs { int needs[]; };    // The most pieces that each span can make.

// Whether a triangle's bounds hold at most four pixel centres, and it misses them all. They may be
// a square, a row or a column: `step` goes from the first to the second, and `stride` to the third.
bool falls_between_samples(Corner corners[3], ivec4 bounds) {
    ivec2 extent = bounds.zw - bounds.xy, p[3];
    bool is_row = extent.y == 1, is_column = extent.x == 1;
    bool is_small = max(extent.x, extent.y) <= (is_row || is_column ? 4 : 2);
    ivec2 step = is_column ? ivec2(0, SUBPIXELS) : ivec2(SUBPIXELS, 0);
    ivec2 stride = is_row || is_column ? 2 * step : ivec2(0, SUBPIXELS);

    // The edge functions at the first centre. Their sum is twice the area.
    EACH(i, 3) p[i] = whole(corners[i].at) - (bounds.xy * SUBPIXELS + HALF);
    vec3 x = vec3(p[0].x, p[1].x, p[2].x), y = vec3(p[0].y, p[1].y, p[2].y);
    vec3 edges = x * y.yzx - y * x.yzx;
    float winding = edges.x + edges.y + edges.z < 0.0 ? -1.0 : 1.0;
    vec3 dx = winding * (x.yzx - x), dy = winding * (y.yzx - y);
    vec3 by_step = dx * step.y - dy * step.x, by_stride = dx * stride.y - dy * stride.x;
    float deepest = -1.0;
    EACH(i, 4) {
        vec3 there = winding * edges;
        if (i % 2 == 1) there += by_step;
        if (i / 2 == 1) there += by_stride;
        deepest = max(deepest, min(min(there.x, there.y), there.z));
    }
    return is_small && deepest < 0.0;
}

// Whether a triangle that needs no clipping may cover a sample.
bool may_cover(Primitive triangle) {
    Corner corners[3];
    EACH(i, 3) corners[i] = project(triangle.positions[i], dvec2(0.0));
    ivec4 bounds = bounds_of(corners);
    bool result = !is_empty(within_region(bounds));
    if (facing.y != 0) result = !is_culled(is_front(area_of(corners))) && result;
    if (MULTISAMPLED == 0 && result) result = !falls_between_samples(corners, bounds);
    return result;
}

void main() {
    int pieces = 0, end = min(GROUP * SPAN + SPAN, total);
    for (int first = GROUP * SPAN; first < end; first += LANES) {
        int number = first + LANE;
        Primitive primitive = fetch(number);
        bool keep = first + LANE < end, is_cut = false;
        if (subgroupAny(!is_inside(primitive))) {
            keep = !is_hidden(primitive) && keep;
            is_cut = planes_crossed(primitive) != 0;
        }
        if (CORNERS == 3 && keep && !is_cut) keep = may_cover(primitive);
        kept[first / LANES] = uint8_t(subgroupBallot(keep).x);
        pieces += !keep ? 0 : CORNERS == 3 && is_cut ? MAX_CORNERS - 2 : 1;
    }
    needs[GROUP] = subgroupAdd(pieces);
}
