// Set-up: turns primitives into pieces (sections 13.8 and 14.4 to 14.6).
//
// A workgroup takes the primitives of one span that culling has kept, one in each lane. It writes
// their pieces in order into a part of the array that is its own, and counts them for binning.

#include "primitive.glsl"

uniform dvec2 depth_bias;  // The factor of the slope, and a constant.
uniform int triangles_per_primitive;
uniform float breadth;     // The width of lines, or the size of points that have none of their own.
uniform int rows;          // Of tiles.

readonly buffer Kept { uint kept[]; };
readonly buffer PointSizes { float point_sizes[]; };
readonly buffer Identities { int identities[]; };  // Each gl_PrimitiveID, unless they simply count.
buffer Spans { Span spans[]; };
writeonly buffer Pieces { Piece pieces[]; };
buffer Boxes { ivec2 boxes[]; };            // The ranges of each piece again, for binning to read.
writeonly buffer Counts { int counts[]; };  // How many pieces touch each row, as [span][row].

Corner corner_at(Primitive primitive, dvec3 weights) {
    return project(position_at(primitive, weights), weights.yz);
}

// Each kind of primitive has its own version of two functions. `count_pieces` clips it against the
// planes that it has `crossed`, and keeps the result in a global. `corners_of` then gives a piece.

#if CORNERS == 1

// A point is a square. It has no use for weights, so their place carries gl_PointCoord.
int count_pieces(Primitive primitive, int crossed) {
    vec4 centre = primitive.positions[0];
    return int(max(abs(centre.x), abs(centre.y)) <= centre.w);
}

Corner[3] corners_of(Primitive primitive, int crossed, int number) {
    Corner centre = project(primitive.positions[0], dvec2(0.0)), result[3];
    float wanted = point_sizes.length() > 0 ? point_sizes[primitive.vertices.x] : breadth;
    double side = roundEven(min(max(1.0, wanted), MAX_BREADTH) * SUBPIXELS);
    dvec2 units[3] = dvec2[](dvec2(0.0), dvec2(1.0, 0.0), dvec2(0.0, 1.0));
    EACH(i, 3) {
        dvec2 coordinates = dvec2(units[i].x, VULKAN == 1 ? units[i].y : 1.0 - units[i].y);
        result[i] = Corner(centre.at - floor(0.5 * side) + side * units[i],
                           dvec4(centre.values.xy, coordinates * centre.values.y));
    }
    return result;
}

#elif CORNERS == 2

// A line is a parallelogram with level or upright ends, or if multisampled, a rectangle.
dvec2 part;  // What clipping left, as two fractions of the way along the line.

int count_pieces(Primitive primitive, int crossed) {
    part = clip_line(primitive, crossed);
    return int(part.x < part.y);
}

// A line lights the pixels whose diamonds it leaves (section 14.5.1). So an end that is inside a
// diamond moves back to where the line enters that pixel's column or row.
Corner leave_diamond(Corner end, Corner change, bool is_level) {
    dvec2 from_centre = end.at - (floor(end.at / SUBPIXELS) * SUBPIXELS + HALF);
    double run = is_level ? change.at.x : change.at.y;
    double past = is_level ? from_centre.x : from_centre.y;
    bool is_within = abs(from_centre.x) + abs(from_centre.y) < HALF;
    double back = is_within ? (past + sign(run) * HALF) / run : 0.0;
    return Corner(end.at - back * change.at, end.values - back * change.values);
}

Corner[3] corners_of(Primitive primitive, int crossed, int number) {
    Corner ends[2];
    EACH(i, 2) ends[i] = corner_at(primitive, dvec3(1.0 - part[i], part[i], 0.0));
    Corner change = Corner(ends[1].at - ends[0].at, ends[1].values - ends[0].values);
#if MULTISAMPLED
    dvec2 across = roundEven(normalize(dvec2(-change.at.y, change.at.x)) * (breadth * HALF));
#else
    bool is_level = abs(change.at.x) >= abs(change.at.y);
    dvec2 across = dvec2(!is_level, is_level) * (max(roundEven(breadth), 1.0) * HALF);
    EACH(i, 2) ends[i] = leave_diamond(ends[i], change, is_level);
#endif
    EACH(i, 2) ends[i].at = snap(ends[i].at);
    return Corner[](Corner(snap(ends[0].at - across), ends[0].values),
                    Corner(snap(ends[0].at + across), ends[0].values),
                    Corner(snap(ends[1].at - across), ends[1].values));
}

#else

// A clipped triangle is a fan.
Polygon fan;

int count_pieces(Primitive primitive, int crossed) {
    if (crossed == 0) return 1;
    fan = clip_triangle(primitive, crossed);
    return max(fan.count - 2, 0);
}

Corner[3] corners_of(Primitive primitive, int crossed, int number) {
    dmat3x4 points = dmat3x4(primitive.positions);
    dmat3 weights = dmat3(1.0);
    if (crossed != 0) {
        EACH(i, 3) {
            weights[i] = polygon_corner(fan, i == 0 ? 0 : number + i);
            points[i] = position_at(primitive, weights[i]);
        }
    }
    Corner result[3];
    EACH(i, 3) result[i] = project(points[i], weights[i].yz);
    return result;
}

#endif

// The ranges of the columns and rows in which a piece may cover a sample, or else zeros.
ivec2 box_of(Corner corners[3]) {
    ivec4 box = within_region(bounds_of(corners));
    return is_empty(box) ? ivec2(0) : ivec2(pair(box.x, box.z), pair(box.y, box.w));
}

// Finds the plane of each linear quantity, and puts the corners in anticlockwise order.
Piece make_piece(Corner corners[3], double area, ivec2 box, ivec4 vertices) {
    double scale = SUBPIXELS / area;
    dvec2 u = corners[1].at - corners[0].at, v = corners[2].at - corners[0].at;
    dvec4 along_u = corners[1].values - corners[0].values;
    dvec4 along_v = corners[2].values - corners[0].values;
    dvec4 by_column = (along_u * v.y - along_v * u.y) * scale;
    dvec4 by_row = (along_v * u.x - along_u * v.x) * scale;
    dvec2 first = (corners[0].at - HALF) * (1.0 / SUBPIXELS);
    dvec4 origins = corners[0].values - (by_column * first.x + by_row * first.y);
    if (CORNERS == 3) {  // Section 14.6.5.
        double slope = max(abs(by_column[DEPTH]), abs(by_row[DEPTH]));
        origins[DEPTH] += depth_bias.x * slope + depth_bias.y;
    }
    Piece piece;
    ivec2 second = whole(corners[1].at), third = whole(corners[2].at);
    piece.corners = ivec4(whole(corners[0].at), area > 0.0 ? second : third);
    piece.last = ivec4(area > 0.0 ? third : second, box);
    piece.vertices = vertices;
    EACH(i, 4) piece.planes[i] = Plane(by_column[i], by_row[i], origins[i]);
    return piece;
}

shared int numbers[SPAN];  // Of the primitives that were kept.

// Fills `numbers`, and returns how many there are.
int list_kept(int span) {
    int count = 0;
    for (int first = span * SPAN; first < span * SPAN + SPAN; first += 32) {
        for (uint bits = kept[first >> 5]; bits != 0u; bits &= bits - 1u) {
            numbers[count++] = first + findLSB(bits);
        }
    }
    return count;
}

// Writes the pieces of a primitive in each lane from `next` on, and returns where they end.
int write_pieces(int number, bool exists, int next) {
    Primitive primitive = fetch(number);
    int crossed = subgroupAll(is_inside(primitive)) ? 0 : planes_crossed(primitive);
    int count = exists ? count_pieces(primitive, crossed) : 0, slot = 0;
    // Both triangles of a quad have one gl_PrimitiveID.
    int identity = identities.length() > 0 ? identities[number] : number >> triangles_per_primitive - 1;
    for (int i = 0; subgroupAny(i < count); i++) {
        Corner corners[3] = corners_of(primitive, crossed, i);
        double area = area_of(corners);
        bool front = is_front(area), drawn = area != 0.0 && !is_culled(front);
        EACH(j, 3) {  // Clipping leaves a corner at w = 0 if it lies exactly at the eye.
            double inverse_w = corners[j].values[INVERSE_W];
            drawn = drawn && inverse_w > 0.0 && !isinf(inverse_w);
        }
        ivec2 box = drawn ? box_of(corners) : ivec2(0);
        if (i == 0) {  // The pieces of one primitive keep their slots, even if they are empty.
            slot = next + subgroupExclusiveAdd(count);
            next += subgroupAdd(count);
        }
        if (i < count) {
            boxes[slot + i] = box;
            ivec4 vertices = ivec4(primitive.vertices, 2 * identity + int(front));
            pieces[slot + i] = make_piece(corners, area, box, vertices);
        }
    }
    return next;
}

shared int changes[MAX_ROWS + 1];  // How many more pieces touch each row than the one before.

// Counts the pieces of a span that touch each row of tiles.
void count_by_row(Span span) {
    for (int piece = span.start; piece < span.end; piece++) {
        ivec2 touched = tile_rows(boxes[piece].y);
        changes[touched.x]++;
        changes[touched.y]--;
    }
    for (int row = 0, count = 0; row < rows; row++) counts[GROUP * rows + row] = count += changes[row];
}

void main() {
    Span span = spans[GROUP];
    int count = list_kept(span.number);
    span.end = span.start;
    subgroupBarrier();  // Here and below, a lane goes on to read what another has written.
    for (int first = 0; first < count; first += LANES) {
        span.end = write_pieces(numbers[first + LANE], first + LANE < count, span.end);
    }
    spans[GROUP].end = span.end;
    subgroupBarrier();
    count_by_row(span);
}
