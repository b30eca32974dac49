// Clipping (section 13.7).
//
// Varyings are never clipped. A point of a primitive is known by the weights of its vertices, so a
// fragment's value is always made from the original three.

// How many half viewports out the sides of the volume lie. Coverage skips pixels outside the
// viewport, so these planes only have to keep its arithmetic exact.
uniform float guard_band;
readonly buffer Distances { float distances[]; };  // For each vertex: to clip by, then to cull by.

const int PLANES = 6 + CLIP_DISTANCES, MAX_CORNERS = 3 + PLANES;

struct Primitive {
    ivec3 vertices;  // A point or a line repeats its last vertex.
    mat3x4 positions;
};

float given_distance(int vertex, int number) {
    return distances[vertex * (CLIP_DISTANCES + CULL_DISTANCES) + number];
}

// How far a vertex is inside a plane. The first six planes are -x, +x, -y, +y, near and far.
double inside_by(vec4 position, int vertex, int plane) {
#if CLIP_DISTANCES
    const float LARGEST = 3.4028235e38;
    if (plane >= 6) return min(max(-LARGEST, given_distance(vertex, plane - 6)), LARGEST);
#endif
    double along = plane < 2 ? position.x : plane < 4 ? position.y : position.z;
    double reach = plane < 4 ? guard_band : VULKAN == 1 && plane == 4 ? 0.0 : 1.0;
    return reach * position.w + ((plane & 1) == 0 ? along : -along);
}

dvec3 inside_by(Primitive primitive, int plane) {
    dvec3 result;
    EACH(i, 3) result[i] = inside_by(primitive.positions[i], primitive.vertices[i], plane);
    return result;
}

// Whether any of the primitive may be seen. `crossed` gets a bit for each plane that cuts it.
bool classify(Primitive primitive, out int crossed) {
    bool hidden = false;
    crossed = 0;
    EACH(i, 3) hidden = hidden || primitive.positions[i] * 0.0 != vec4(0.0);  // It is not finite.
    EACH(plane, PLANES) {
        bvec3 outside = lessThan(inside_by(primitive, plane), dvec3(0.0));
        hidden = all(outside) || hidden;
        crossed |= int(any(outside)) << plane;
    }
    EACH(number, CULL_DISTANCES) {
        vec3 given;
        EACH(i, 3) given[i] = given_distance(primitive.vertices[i], CLIP_DISTANCES + number);
        hidden = all(lessThan(given, vec3(0.0))) || hidden;
    }
    return !hidden;
}

// Two triangles number the ends of a shared edge differently. On that edge one weight is zero, so
// the order of the terms does not matter, and both get the same bits. `dot` would not promise that.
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

dvec3 corner_of(Polygon polygon, int number) {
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
