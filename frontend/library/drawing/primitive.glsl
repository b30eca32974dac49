// What culling and set-up share: fetching a primitive, and finding its place on the screen.
//
// A primitive has CORNERS vertices: 1, 2 or 3. Each vertex has CLIP_DISTANCES and CULL_DISTANCES.
// INSTANCED, MULTISAMPLED, VULKAN and CHOOSES_VIEWPORT (by gl_ViewportIndex) are 0 or 1.

#include "common.glsl"

struct Primitive {
    ivec3 vertices;    // Their rows. A point or a line repeats its last vertex.
    mat3x4 positions;  // In clip space.
};

#include "clip.glsl"

uniform int total;       // How many primitives there are, counted through all the instances.
uniform ivec2 instance;  // How many primitives and vertices an instance has.
uniform ivec2 facing;    // The sign of a front face's area, and a bit for each culled side.
uniform bool first_provokes;

readonly buffer Indices { int indices[][CORNERS]; };
readonly buffer Positions { vec4 positions[]; };
readonly buffer ViewportIndices { uint viewport_indices[]; };
readonly buffer Viewports { dvec4 viewports[]; };
readonly buffer Regions { ivec4 regions[]; };

dvec4 viewport;  // That of the primitive: its corner and half its size, in subpixels.
ivec4 region;    // The pixels that it may draw: the lowest, and one past the highest.

// An index that has no viewport takes the first.
void choose_viewport(ivec3 vertices) {
    uint index = CHOOSES_VIEWPORT == 1 ? viewport_indices[first_provokes ? vertices.x : vertices.z] : 0;
    if (CHOOSES_VIEWPORT == 1 && index >= viewports.length()) index = 0;
    viewport = viewports[index];
    region = regions[index];
}

// Takes a number that counts through all the instances, and leaves the number within the instance.
Primitive fetch(inout int number) {
    int instance_number = INSTANCED == 1 ? number / instance.x : 0;
    number -= instance_number * instance.x;
    Primitive primitive;
    int given[CORNERS] = indices[number];
    EACH(i, 3) primitive.vertices[i] = given[min(i, CORNERS - 1)];
    primitive.vertices += instance_number * instance.y;
    EACH(i, 3) primitive.positions[i] = positions[primitive.vertices[i]];
    choose_viewport(primitive.vertices);
    return primitive;
}

// A corner of a piece, on the screen.
struct Corner {
    dvec2 at;      // In subpixels.
    dvec4 values;  // Of the linear quantities.
};

// Rounds to whole subpixels. Within ±2²⁵, the products in an edge function are exact in a double.
dvec2 snap(dvec2 at) { return roundEven(min(max(dvec2(-33554432.0), at), 33554432.0)); }

// `weights` are those of the second and third vertices, at this position in clip space.
Corner project(dvec4 position, dvec2 weights) {
    double inverse_w = 1.0 / position.w;
    dvec3 device = position.xyz * inverse_w;
    double depth = VULKAN == 1 ? device.z : device.z * 0.5 + 0.5;
    return Corner(snap((device.xy + 1.0) * viewport.zw + viewport.xy),
                  dvec4(depth, inverse_w, weights * inverse_w));
}

// Twice the area within three corners. It is positive if the corners run anticlockwise.
double area_of(Corner corners[3]) {
    dvec2 u = corners[1].at - corners[0].at, v = corners[2].at - corners[0].at;
    return u.x * v.y - u.y * v.x;
}

bool is_front(double area) { return CORNERS < 3 || area * facing.x > 0.0; }
bool is_culled(bool front) { return CORNERS == 3 && (facing.y & (front ? 1 : 2)) != 0; }

// The pixels in which a piece may cover a sample: the lowest, and one past the highest.
ivec4 bounds_of(Corner corners[3]) {
    ivec2 a = whole(corners[0].at), b = whole(corners[1].at), c = whole(corners[2].at);
    ivec2 low = min(min(a, b), c), high = max(max(a, b), c);
    if (CORNERS < 3) low = min(low, b + c - a), high = max(high, b + c - a);
    return ivec4(low + (MULTISAMPLED == 1 ? 0 : HALF - 1),
                 high + (MULTISAMPLED == 1 ? SUBPIXELS : HALF) - 1) >> 8;
}

ivec4 within_region(ivec4 box) { return ivec4(max(box.xy, region.xy), min(box.zw, region.zw)); }
bool is_empty(ivec4 box) { return any(greaterThanEqual(box.xy, box.zw)); }
