// Set-up: turns primitives into pieces (sections 13.8 and 14.4 to 14.6).
//
// A workgroup takes SPAN consecutive primitives, one in each lane, and writes their pieces in order
// into a part of the array that is its own. Most triangles of a fine mesh end here, because their
// bounding box holds no sample.

#include "common.glsl"
#include "clip.glsl"

uniform ivec2 primitives;  // The range to set up, counted through all the instances.
uniform ivec2 instance;    // How many primitives and vertices an instance has.
uniform int room;          // For the pieces of a workgroup. The host retries if it is too small.
uniform dvec2 depth_bias;  // The factor of the slope, and a constant.
uniform ivec2 facing;      // The sign of a front face's area, and a bit for each culled side.
uniform int triangles_per_primitive;
uniform bool first_provokes;
uniform float breadth;     // The width of lines, or the size of points that have none of their own.

readonly buffer Indices { int indices[][CORNERS]; };
readonly buffer Positions { vec4 positions[]; };
readonly buffer PointSizes { float point_sizes[]; };
readonly buffer ViewportIndices { uint viewport_indices[]; };
readonly buffer Identities { int identities[]; };  // Of the primitives, unless they simply count.
readonly buffer Viewports { dvec4 viewports[]; };
readonly buffer Regions { ivec4 regions[]; };
writeonly buffer Pieces { Piece pieces[]; };
writeonly buffer Boxes { ivec2 boxes[]; };  // The ranges of each piece again, for binning to scan.
writeonly buffer Counts { int counts[]; };  // The number of pieces from each workgroup.

dvec4 viewport;  // That of the primitive: its corner and half its size, in subpixels.
ivec4 region;    // The pixels that it may draw: the lowest, and one past the highest.

// An index that has no viewport takes the first.
void choose_viewport(ivec3 vertices) {
    uint index = CHOOSES_VIEWPORT == 1 ? viewport_indices[first_provokes ? vertices.x : vertices.z] : 0;
    if (CHOOSES_VIEWPORT == 1 && index >= viewports.length()) index = 0;
    viewport = viewports[index];
    region = regions[index];
}

struct Corner {
    dvec2 at;      // In subpixels.
    dvec4 values;  // Of the linear quantities.
};

// Within this limit, the products in an edge function are exact in a double.
dvec2 snap(dvec2 at) { return roundEven(min(max(dvec2(-33554432.0), at), 33554432.0)); }

Corner project(dvec4 position, dvec2 weights) {
    double inverse_w = 1.0 / position.w;
    dvec3 device = position.xyz * inverse_w;
    double depth = VULKAN == 1 ? device.z : device.z * 0.5 + 0.5;
    return Corner(snap((device.xy + 1.0) * viewport.zw + viewport.xy),
                  dvec4(depth, inverse_w, weights * inverse_w));
}

Corner corner_at(Primitive primitive, dvec3 weights) {
    return project(position_at(primitive, weights), weights.yz);
}

// Each kind of primitive has a function that returns its number of pieces, and one that gives them.

#if CORNERS == 1

// A point is a square. It has no use for weights, so their place carries gl_PointCoord.
int divide(Primitive primitive, int crossed) {
    vec4 centre = primitive.positions[0];
    return max(abs(centre.x), abs(centre.y)) <= centre.w ? 2 : 0;
}

Corner[3] corners_of(Primitive primitive, int crossed, int number) {
    Corner centre = project(primitive.positions[0], dvec2(0.0)), result[3];
    float wanted = point_sizes.length() > 0 ? point_sizes[primitive.vertices.x] : breadth;
    double side = roundEven(min(max(1.0, wanted), MAX_BREADTH) * SUBPIXELS);
    dvec2 units[3] = dvec2[](dvec2(number), dvec2(1.0, 0.0), dvec2(0.0, 1.0));
    EACH(i, 3) {
        dvec2 coordinates = dvec2(units[i].x, VULKAN == 1 ? units[i].y : 1.0 - units[i].y);
        result[i] = Corner(centre.at - floor(0.5 * side) + side * units[i],
                           dvec4(centre.values.xy, coordinates * centre.values.y));
    }
    return result;
}

#elif CORNERS == 2

// A line is a parallelogram with level or upright ends, or if multisampled, a rectangle.
dvec2 part;

int divide(Primitive primitive, int crossed) {
    part = clip_line(primitive, crossed);
    return part.x < part.y ? 2 : 0;
}

// A line lights the pixels whose diamonds it leaves (section 14.5.1). So an end that is inside a
// diamond moves back to where the line enters that pixel's column or row.
Corner leave_diamond(Corner end, Corner change, bool is_level) {
    dvec2 from_centre = end.at - (floor(end.at / SUBPIXELS) * SUBPIXELS + HALF);
    double run = is_level ? change.at.x : change.at.y;
    double past = is_level ? from_centre.x : from_centre.y;
    bool is_inside = abs(from_centre.x) + abs(from_centre.y) < HALF;
    double back = is_inside ? (past + sign(run) * HALF) / run : 0.0;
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
    Corner third = number == 0 ? ends[0] : ends[1];
    return Corner[](Corner(snap(ends[0].at - across), ends[0].values),
                    Corner(snap(ends[1].at + across), ends[1].values),
                    Corner(snap(third.at + (number == 0 ? across : -across)), third.values));
}

#else

// A clipped triangle is a fan.
Polygon fan;

int divide(Primitive primitive, int crossed) {
    if (crossed == 0) return 1;
    fan = clip_triangle(primitive, crossed);
    return max(fan.count - 2, 0);
}

Corner[3] corners_of(Primitive primitive, int crossed, int number) {
    dmat3x4 points = dmat3x4(primitive.positions);
    dmat3 weights = dmat3(1.0);
    if (crossed != 0) {
        EACH(i, 3) {
            weights[i] = corner_of(fan, i == 0 ? 0 : number + i);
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
    ivec2 low = ivec2(min(min(corners[0].at, corners[1].at), corners[2].at));
    ivec2 high = ivec2(max(max(corners[0].at, corners[1].at), corners[2].at));
    low = max(low + (MULTISAMPLED == 1 ? 0 : HALF - 1) >> 8, region.xy);
    high = min(high + (MULTISAMPLED == 1 ? SUBPIXELS : HALF) - 1 >> 8, region.zw);
    return all(lessThan(low, high)) ? ivec2(pair(low.x, high.x), pair(low.y, high.y)) : ivec2(0);
}

// `area` is twice that of the piece, and is positive if its corners run anticlockwise.
Piece set_up(Corner corners[3], double area, ivec2 box, ivec4 vertices) {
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
    piece.corners = ivec4(corners[0].at, area > 0.0 ? corners[1].at : corners[2].at);
    piece.last = ivec4(area > 0.0 ? corners[2].at : corners[1].at, box);
    piece.vertices = vertices;
    EACH(i, 4) piece.slopes[i] = dvec2(by_column[i], by_row[i]);
    EACH(i, 4) piece.origins[i] = origins[i];
    return piece;
}

void main() {
    int start = primitives.x + GROUP * SPAN, end = min(start + SPAN, primitives.y), count = 0;
    for (; start < end; start += LANES) {
        int number = start + LANE, copy = 0;
        if (end > instance.x) {
            copy = number / instance.x;
            number -= copy * instance.x;
        }
        Primitive primitive;
        int given[CORNERS] = indices[number];
        EACH(i, 3) primitive.vertices[i] = given[min(i, CORNERS - 1)];
        primitive.vertices += copy * instance.y;
        EACH(i, 3) primitive.positions[i] = positions[primitive.vertices[i]];
        choose_viewport(primitive.vertices);

        int crossed, parts = 0, slot = 0;
        if (classify(primitive, crossed) && start + LANE < end) parts = divide(primitive, crossed);
        for (int i = 0; subgroupAny(i < parts); i++) {
            Corner corners[3] = corners_of(primitive, crossed, i);
            dvec2 u = corners[1].at - corners[0].at, v = corners[2].at - corners[0].at;
            double area = u.x * v.y - u.y * v.x;
            bool front = CORNERS < 3 || area * facing.x > 0.0;
            bool drawn = area != 0.0 && (CORNERS < 3 || (facing.y & (front ? 1 : 2)) == 0);
            EACH(j, 3) {  // Clipping leaves a corner at w = 0 if it lies exactly at the eye.
                double inverse_w = corners[j].values[INVERSE_W];
                drawn = drawn && inverse_w > 0.0 && !isinf(inverse_w);
            }
            ivec2 box = drawn ? box_of(corners) : ivec2(0);
            if (i == 0) {  // The parts of one primitive keep their slots, even if they are empty.
                if (parts == 1 && box.x == 0) parts = 0;
                slot = count + subgroupExclusiveAdd(parts);
                count += subgroupAdd(parts);
            }
            if (i < parts && slot + i < room) {
                int at = GROUP * room + slot + i, identity = number >> triangles_per_primitive - 1;
                if (identities.length() > 0) identity = identities[number];
                boxes[at] = box;
                ivec4 vertices = ivec4(primitive.vertices, 2 * identity + int(front));
                pieces[at] = set_up(corners, area, box, vertices);
            }
        }
    }
    counts[GROUP] = count;
}
