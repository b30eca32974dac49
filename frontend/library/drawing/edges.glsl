// Which pixels of a block of 4 × 4 a piece covers (section 14.6.1). `cover.glsl` includes this.
// Each lane has a block and a piece of its own. A piece has SIDES edges: 3, or 4 for a parallelogram.
//
// An edge function is a whole number that is negative outside its edge. A sample on an edge belongs
// to the piece on its right, or to the one above if the edge is level, so pieces that share an edge
// leave no gap and no overlap. A mask has a bit for each pixel, row by row.

// A vector has a component for each corner, or for the edge that leaves it. A triangle ignores w.
ivec4 following(ivec4 v) { return SIDES == 4 ? v.yzwx : v.yzxx; }
int all_bits(ivec4 v) { return v.x | v.y | v.z | (SIDES == 4 ? v.w : 0); }

// The edge functions at the point from which the corners are measured, divided by SUBPIXELS and
// clamped so that they fit 32 bits. Neither changes a sign within the block: a step of a whole pixel
// leaves the dropped bits as they are, and a few steps cannot bring a clamped value back to zero.
ivec4 edges_at_origin(ivec4 x, ivec4 y, ivec4 fill_rule) {
    if (subgroupAll(all_bits(abs(x) | abs(y)) < 1 << 15)) {  // Nothing overflows.
        return x * following(y) - y * following(x) - fill_rule >> 8;
    }
    const double LIMIT = 1 << 30;
    dvec4 exact = dvec4(x) * following(y) - dvec4(y) * following(x) - fill_rule;
    dvec4 scaled = clamp(floor(exact * (1.0 / SUBPIXELS)), -LIMIT, LIMIT);
    return ivec4(whole(scaled.xy), whole(scaled.zw));
}

// The pixels whose sample is inside all the edges. `at` is the first one's, in subpixels.
int inside_edges(ivec4 x, ivec4 y, ivec2 at) {
    ivec4 dx = following(x) - x, dy = following(y) - y;
    // 1 for an edge that does not own the samples on it.
    ivec4 fill_rule = ivec4(greaterThan(dy, ivec4(greaterThan(dx, ivec4(0))) - 1));
    ivec4 row = edges_at_origin(x - at.x, y - at.y, fill_rule);
    uint outside = 0u;
    EACH(j, 4) {
        ivec4 edges = row;
        EACH(i, 4) {
            outside |= uint(all_bits(edges)) >> 31 << 4 * j + i;
            edges -= dy;
        }
        row += dx;
    }
    return int(~outside);
}

// The pixels that are in a box, whose ranges are measured from the corner of the block.
int inside_box(ivec2 columns, ivec2 rows) {
    ivec4 bits = ivec4(1) << clamp(ivec4(columns, rows), 0, 4) * ivec4(1, 1, 4, 4);
    return (bits.y - bits.x) * 0x1111 & bits.w - bits.z;
}

// The mask of the pixels at which a piece, given by its first members, covers this sample.
int coverage(ivec4 corners, ivec4 last, ivec2 block, int number) {
    ivec2 at = block * SUBPIXELS + HALF + ivec2(sample_offset(number) * SUBPIXELS);
    ivec2 opposite = SIDES == 4 ? corners.zw + last.xy - corners.xy : last.xy;
    ivec4 x = ivec4(corners.xz, opposite.x, last.x), y = ivec4(corners.yw, opposite.y, last.y);
    return inside_edges(x, y, at) & inside_box(unpair(last.z) - block.x, unpair(last.w) - block.y);
}
