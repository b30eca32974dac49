// Clipping (section 13.7). `primitive.glsl` includes this file.
//
// Varyings are never clipped. A point of a primitive is known by the weights of its vertices, so a
// fragment's value is always made from the original three.

// How many half viewports out the sides of the volume lie. Coverage skips pixels outside the
// viewport, so these planes only have to keep its arithmetic exact.
uniform float guard_band;
readonly buffer Distances { float distances[]; };  // For each vertex: to clip by, then to cull by.

const int PLANES = 6 + CLIP_DISTANCES, MAX_CORNERS = 3 + PLANES;

float given_distance(int vertex, int number) {
    return distances[vertex * (CLIP_DISTANCES + CULL_DISTANCES) + number];
}

vec3 given_distances(Primitive primitive, int number) {
    vec3 result;
    EACH(i, 3) result[i] = given_distance(primitive.vertices[i], number);
    return result;
}

// The first six planes are -x, +x, -y, +y, near and far. Each is this many times w from the centre.
float reach(int plane) { return plane < 4 ? guard_band : VULKAN == 1 && plane == 4 ? 0.0 : 1.0; }

// How far a vertex is inside a plane.
double inside_by(vec4 position, int vertex, int plane) {
#if CLIP_DISTANCES
    const float LARGEST = 3.4028235e38;
    if (plane >= 6) return min(max(-LARGEST, given_distance(vertex, plane - 6)), LARGEST);
#endif
    double along = plane < 2 ? position.x : plane < 4 ? position.y : position.z;
    return double(reach(plane)) * position.w + ((plane & 1) == 0 ? along : -along);
}

dvec3 inside_by(Primitive primitive, int plane) {
    dvec3 result;
    EACH(i, 3) result[i] = inside_by(primitive.positions[i], primitive.vertices[i], plane);
    return result;
}

// Which vertices have `inside_by` below zero. The guard band is a power of two, so floats can tell.
bvec3 outside(Primitive primitive, int plane) {
    mat4x3 coordinates = transpose(primitive.positions);
    vec3 given = given_distances(primitive, plane - 6);
    if (plane >= PLANES) return lessThan(given, vec3(0.0));
    if (plane >= 6) return not(greaterThanEqual(given, vec3(0.0)));  // NaN is clipped, but not culled.
    vec3 along = coordinates[min(plane / 2, 2)], limit = reach(plane) * coordinates[3];
    return plane % 2 == 0 ? lessThan(along, -limit) : greaterThan(along, limit);
}

// Whether a primitive is finite and inside every plane. This is the usual case, and is quicker to test.
bool is_inside(Primitive primitive) {
    bool result = true;
    EACH(i, 3) {
        vec4 at = primitive.positions[i];
        float side = guard_band * at.w;
        bvec4 within = bvec4(abs(at.x) <= side, abs(at.y) <= side, abs(at.z) <= at.w, side < 1e38);
        result = all(bvec3(result, all(within), VULKAN == 0 || at.z >= 0.0));
    }
    EACH(n, CLIP_DISTANCES + CULL_DISTANCES) result = !any(outside(primitive, 6 + n)) && result;
    return result;
}

// Whether a primitive is wholly outside one plane, is culled by a distance, or is not finite.
bool is_hidden(Primitive primitive) {
    vec4 zeros = primitive.positions[0] * 0.0 + primitive.positions[1] * 0.0 + primitive.positions[2] * 0.0;
    bool hidden = zeros.x + zeros.y + zeros.z + zeros.w != 0.0;
    EACH(plane, PLANES + CULL_DISTANCES) hidden = all(outside(primitive, plane)) || hidden;
    return hidden;
}

// A bit for each plane that cuts a primitive.
int planes_crossed(Primitive primitive) {
    int crossed = 0;
    EACH(plane, PLANES) crossed |= any(outside(primitive, plane)) ? 1 << plane : 0;
    return crossed;
}

// The weighted sum of three values. Two triangles that share an edge must get the same bits along
// it, though they number its ends differently. One weight is zero there, so the order of the terms
// does not matter, provided that each product is rounded. `dot` would not promise that.
double weigh(dvec3 values, dvec3 weights) {
    dvec3 terms = values * weights;
    return terms.x + terms.y + terms.z;
}

dvec4 position_at(Primitive primitive, dvec3 weights) {
    mat4x3 coordinates = transpose(primitive.positions);
    dvec4 result;
    EACH(i, 4) result[i] = weigh(coordinates[i], weights);
    return result;
}

#if CORNERS == 2

// The part of a line that is inside, as two fractions of the way along it.
dvec2 clip_line(Primitive primitive, int crossed) {
    dvec2 part = dvec2(0.0, 1.0);
    for (; crossed != 0; crossed &= crossed - 1) {
        dvec3 inside = inside_by(primitive, findLSB(crossed));
        double crossing = inside.x / (inside.x - inside.y);
        if (inside.x < 0.0) part.x = max(part.x, crossing);
        else part.y = min(part.y, crossing);
    }
    return part;
}

#elif CORNERS == 3

// Two polygons, as weights. Each cut reads one and writes the other.
dvec3 polygons[2 * MAX_CORNERS];

// A convex part of `polygons`. Its pieces fan out from `hub`, where the last cut entered it.
struct Polygon { int start, count, hub; };

dvec3 polygon_corner(Polygon polygon, int number) {
    number += polygon.hub;
    return polygons[polygon.start + (number < polygon.count ? number : number - polygon.count)];
}

// Sutherland and Hodgman's algorithm.
Polygon clip_triangle(Primitive primitive, int crossed) {
    int start = 0, count = 3, hub = 0;
    EACH(i, 3) polygons[i] = dmat3(1.0)[i];
    for (; crossed != 0 && count > 0; crossed &= crossed - 1) {
        dvec3 inside = inside_by(primitive, findLSB(crossed)), from = polygons[start + count - 1];
        int other = MAX_CORNERS - start, kept = 0;
        for (int i = 0; i < count; i++) {
            dvec3 to = polygons[start + i];
            double before = weigh(inside, from), after = weigh(inside, to);
            if (before < 0.0 != after < 0.0 && kept < MAX_CORNERS) {
                if (before < 0.0) hub = kept;
                // This is symmetrical, so an edge is cut at the same point in either direction.
                dvec3 sum = from * abs(after) + to * abs(before);
                polygons[other + kept++] = sum / abs(before - after);
            }
            if (after >= 0.0 && kept < MAX_CORNERS) polygons[other + kept++] = to;
            from = to;
        }
        start = other;
        count = kept;
    }
    return Polygon(start, count, hub);
}

#endif
