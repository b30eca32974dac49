// Which pixels of a block of 4 × 4 a piece covers (section 14.6.1). Each lane has its own of both.
//
// An edge function is a whole number that is negative outside its edge. A sample on an edge belongs
// to the piece on its right, or to the one above if the edge is level, so pieces that share an edge
// leave no gap and no overlap. A mask has a bit for each pixel, row by row.

// The three edge functions at the point from which the corners are measured, over SUBPIXELS.
// Steps of whole pixels cannot change the low bits that this drops, nor the sign of a value beyond
// the limit. So 32 bits are enough for them.
ivec3 edges_at_origin(ivec3 x, ivec3 y, ivec3 fill_rule) {
    ivec3 distances = abs(x) | abs(y);
    if (subgroupAll((distances.x | distances.y | distances.z) < 1 << 15)) {  // Nothing overflows.
        return x * y.yzx - y * x.yzx - fill_rule >> 8;
    }
    const double LIMIT = 1 << 30;
    dvec3 exact = dvec3(x) * dvec3(y.yzx) - dvec3(y) * dvec3(x.yzx) - dvec3(fill_rule);
    dvec3 scaled = clamp(floor(exact * (1.0 / SUBPIXELS)), -LIMIT, LIMIT);
    return ivec3(whole(scaled.xy), whole(scaled.zz).x);
}

// The pixels whose sample is inside all three edges. `at` is the first one's, in subpixels.
int inside_edges(ivec3 x, ivec3 y, ivec2 at) {
    ivec3 dx = x.yzx - x, dy = y.yzx - y;
    ivec3 fill_rule = ivec3(greaterThan(dy, ivec3(greaterThan(dx, ivec3(0))) - 1));
    ivec3 row = edges_at_origin(x - at.x, y - at.y, fill_rule);
    uint outside = 0u;
    EACH(j, 4) {
        ivec3 edges = row;
        EACH(i, 4) {
            outside |= uint(edges.x | edges.y | edges.z) >> 31 << 4 * j + i;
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
    return inside_edges(ivec3(corners.xz, last.x), ivec3(corners.yw, last.y), at)
         & inside_box(unpair(last.z) - block.x, unpair(last.w) - block.y);
}
