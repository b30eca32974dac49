// Filtering, as in sections 8.13 to 8.15 and 8.23 of the OpenGL 4.6 specification.
//
// A point P holds coordinates and then any layer. The runtime surrounds each face of a cube map
// with its neighbours' edges, so that filtering across a seam is ordinary filtering.

#section

// int(x) for a whole number below 2²², without the cost of saturating.
int __whole(float x) { return floatBitsToInt(x + ROUNDER) - floatBitsToInt(ROUNDER); }

// Unlike clamp, this turns NaN into `low`.
float __confine(float x, float low, float high) { return min(max(low, x), high); }

// Cube maps (table 8.19).

// The face on the direction's longest axis: 0 to 5 for +x, -x, +y, -y, +z, -z.
// On a tie, z wins over y, and y over x.
int __face(vec3 direction) {
    vec3 a = abs(direction);
    ivec3 faces = ivec3(0, 2, 4) + ivec3(lessThan(direction, vec3(0.0)));
    return __bcsel(a.z >= max(a.x, a.y), faces.z, __bcsel(a.y >= a.x, faces.y, faces.x));
}

// The components of v along a face's s, t and outward axes.
vec3 __on_face(int face, vec3 v) {
    float side = __bcsel((face & 1) == 0, 1.0, -1.0);
    vec3 x = vec3(-side * v.z, -v.y, side * v.x);
    vec3 y = vec3(v.x, side * v.z, side * v.y);
    vec3 z = vec3(side * v.x, -v.y, side * v.z);
    return __bcsel(face < 2, x, __bcsel(face < 4, y, z));
}

// How a face's s and t change with the direction: the quotient rule on ½ p.xy / p.z + ½.
vec3 __face_gradient(vec3 direction, vec3 change) {
    int face = __face(direction);
    vec3 p = __on_face(face, direction), d = __on_face(face, change);
    float scale = 1.0 / p.z;
    return vec3((d.xy - p.xy * (d.z * scale)) * (0.5 * scale), 0.0);
}

// Splits P into a layer and the coordinates within it. Each face of a cube counts as a layer.
vec3 __place(__View view, vec4 P, out int layer) {
    layer = 0;
    if (view.arrayed) {
        float wanted = floor((view.cube ? P.w : view.axes == 1 ? P.y : P.z) + 0.5);
        layer = __whole(__confine(wanted, 0.0, float(__described(view, LAYERS) - 1)));
    }
    if (view.cube) {
        int face = __face(P.xyz);
        vec3 p = __on_face(face, P.xyz);
        P.xy = __ffma(p.xy, 0.5 / p.z, 0.5);
        layer = 6 * layer + face;
    }
    return P.xyz;
}

// Addressing along one axis.

// Division is done in floats, which is faster. Adding ½ keeps the quotient clear of integers.
int __modulo(__View view, int i, int size) {
    if (view.power_of_two) i &= size - 1;
    else i -= size * __whole(floor((float(i) + 0.5) * (1.0 / float(size))));
    return i;
}

// Applies a wrap mode (table 8.20) to position i, and returns its term of the texel's index.
int __wrap(__View view, int mode, int i, int size, int stride) {
    if (mode == REPEAT) i = __modulo(view, i, size);
    if (mode == MIRRORED_REPEAT) {
        i = __modulo(view, i, 2 * size);
        i = min(i, 2 * size - 1 - i);
    }
    if (mode == CLAMP_TO_EDGE) i = clamp(i, 0, size - 1);
    if (mode == MIRROR_CLAMP_TO_EDGE) i = min(max(i, ~i), size - 1);
    return __bcsel(mode == CLAMP_TO_BORDER && uint(i) >= uint(size), OUTSIDE, i * stride);
}

// The index terms of the two texels around coordinate s, and the weight of the second. Texel
// centres are at halves. A cube's face does not wrap, and its border shifts positions by one.
ivec2 __span(__View view, int mode, float s, int offset, int size, int stride, bool linear,
             out float weight) {
    // Dropping whole periods is exact, and keeps far coordinates within the range of __whole.
    if (!view.rectangle && !view.cube) {
        if (mode == REPEAT) s -= trunc(s);
        if (mode == MIRRORED_REPEAT) s = fma(trunc(0.5 * s), -2.0, s);
    }
    float u = fma(s, view.rectangle ? 1.0 : float(size), __bcsel(linear, -0.5, 0.0));
    u = __confine(u, -4.0e6, 4.0e6);
    weight = u - floor(u);
    int i = __whole(floor(u)) + offset;
    return view.cube
         ? (clamp(i, -int(linear), size - 1) + ivec2(1, 2)) * stride
         : ivec2(__wrap(view, mode, i, size, stride), __wrap(view, mode, i + 1, size, stride));
}

// The texels around P have the indices x[i] + y[j] + z[k]. Returns the weights of x[1], y[1], z[1].
vec3 __footprint(__View view, vec4 P, ivec3 offset, int level, bool linear,
                 out ivec2 x, out ivec2 y, out ivec2 z) {
    int layer;
    vec3 s = __place(view, P, layer), weights = vec3(0.0);
    ivec3 size = __level_size(view, level);
    int margins = view.cube ? 2 : 0, row = size.x + margins, plane = row * (size.y + margins);
    x = __span(view, view.wrap.s, s.x, offset.x, size.x, 1, linear, weights.x);
    y = view.axes < 2 ? ivec2(0)
      : __span(view, view.wrap.t, s.y, offset.y, size.y, row, linear, weights.y);
    z = view.axes < 3 ? ivec2(0)
      : __span(view, view.wrap.p, s.z, offset.z, size.z, plane, linear, weights.z);
    z += __level_start(view, level) + layer * plane;
    return weights;
}

// Taps. A tap is one texel of a footprint, after the border colour and the depth comparison.

vec4 __border(__View view) {
    ivec4 words = (view.is_integer ? INTEGER_BORDER : FLOAT_BORDER) + ivec4(0, 1, 2, 3);
    vec4 colour = vec4(__setting(view, words.x), __setting(view, words.y),
                       __setting(view, words.z), __setting(view, words.w));
    if (view.is_normalised) {
        colour = clamp(colour, -float(view.is_signed), 1.0) * float(__largest(view));
    }
    return colour;
}

float __compare(__View view, float reference, float depth) {
    if (view.encoding == UNORM) reference = clamp(reference, 0.0, 1.0);
    bvec3 passes = bvec3(ivec3(view.compare) & ivec3(1, 2, 4));  // Less, equal, greater.
    bvec3 holds = bvec3(reference < depth, reference == depth, reference > depth);
    return float(any(__iand(passes, holds)));
}

vec4 __tap(__View view, int index, vec4 texel, float reference) {
    bool has_border = any(equal(view.wrap, ivec3(CLAMP_TO_BORDER)));
    if (has_border) texel = __bcsel(index < 0, __border(view), texel);
    return view.shadow ? vec4(__compare(view, reference, __colour(view, texel, true).r)) : texel;
}

vec4 __tap(__View view, int index, float reference) {
    return __tap(view, index, __read(view, index), reference);
}

// Turns filtered taps into the result. An index outside an array of samplers gives unit 0.
vec4 __finish(__View view, vec4 taps) {
    return __bcsel(view.unit == 0, vec4(0.0), view.shadow ? taps : __colour(view, taps, true));
}

// Filtering within a level.

// Unlike mix, this leaves equal texels exactly as they are.
vec4 __blend(vec4 a, vec4 b, float weight) { return __ffma(b - a, weight, a); }

vec4 __line(__View view, ivec2 x, float weight, float reference) {
    vec4 left, right;
    __read_pair(view, x, left, right);
    return __blend(__tap(view, x[0], left, reference), __tap(view, x[1], right, reference), weight);
}

vec4 __square(__View view, ivec2 x, ivec2 y, vec2 weights, float reference) {
    return __blend(__line(view, x + y[0], weights.x, reference),
                   __line(view, x + y[1], weights.x, reference), weights.y);
}

vec4 __filter(__View view, vec4 P, float reference, ivec3 offset, int level, bool linear) {
    ivec2 x, y, z;
    vec3 weights = __footprint(view, P, offset, level, linear, x, y, z);
    return !linear        ? __tap(view, x[0] + (y[0] + z[0]), reference)
         : view.axes == 1 ? __line(view, x + z[0], weights.x, reference)
         : view.axes == 2 ? __square(view, x, y + z[0], weights.xy, reference)
         : __blend(__square(view, x, y + z[0], weights.xy, reference),
                   __square(view, x, y + z[1], weights.xy, reference), weights.z);
}

// Choosing mip levels (sections 8.14.1 and 8.14.3).

bool __mipmapped(__View view) { return view.has_levels && view.mip_filter != NONE; }
bool __blends_levels(__View view) { return view.mip_filter == LINEAR && !view.is_integer; }
bool __needs_lod(__View view) { return __mipmapped(view) || view.min_filter != view.mag_filter; }

// The level of detail: log2 of the longer of a pixel's two sides, measured in texels. Halving the
// logarithm of the squared length saves a square root.
float __gradient_lod(__View view, vec4 P, vec3 dPdx, vec3 dPdy) {
    if (view.cube) {
        dPdx = __face_gradient(P.xyz, dPdx);
        dPdy = __face_gradient(P.xyz, dPdy);
    }
    vec3 size = view.rectangle ? vec3(1.0) : vec3(__level_size(view, 0));
    vec3 x = dPdx * size, y = dPdy * size;
    float longest = view.axes == 1 ? max(x.x * x.x, y.x * y.x)
                  : view.axes == 2 ? max(dot(x.xy, x.xy), dot(y.xy, y.xy))
                  : max(dot(x, x), dot(y, y));
    return 0.5 * __log2_magnitude(longest);
}

float __implicit_lod(__View view, vec4 P) {
    vec3 dPdx = vec3(0.0), dPdy = vec3(0.0);
    // The optimiser never moves or merges derivatives, so take only those that are needed.
    if (view.axes == 1) dPdx.x = dFdxCoarse(P.x), dPdy.x = dFdyCoarse(P.x);
    else if (view.axes == 2 && !view.cube) dPdx.xy = dFdxCoarse(P.xy), dPdy.xy = dFdyCoarse(P.xy);
    else dPdx = dFdxCoarse(P.xyz), dPdy = dFdyCoarse(P.xyz);
    return __gradient_lod(view, P, dPdx, dPdy);
}

float __limit_lod(__View view, float lod) {
    lod += __setting(view, LOD_BIAS);
    return __confine(lod, __setting(view, MIN_LOD), __setting(view, MAX_LOD));
}

// The mip level to read. When levels are blended, its fraction is the weight of the next one.
// Otherwise it is the nearest level, with ties rounded down.
float __level(__View view, float lod) {
    float level = __confine(lod, 0.0, float(__described(view, LEVELS) - 1));
    return !__mipmapped(view) ? 0.0 : __blends_levels(view) ? level : ceil(level + 0.5) - 1.0;
}

// What the texture functions call.

#trait pure __sample_lod __gradient_lod

// A positive level of detail minifies the texture, and any other magnifies it (section 8.15).
vec4 __sample_lod(__View view, vec4 P, float reference, float lod, ivec3 offset) {
    if (__needs_lod(view)) lod = __limit_lod(view, lod);
    int chosen = view.min_filter == view.mag_filter ? view.min_filter
               : __bcsel(lod > 0.0, view.min_filter, view.mag_filter);
    bool linear = chosen == LINEAR && !view.is_integer;
    float level = __mipmapped(view) ? __level(view, lod) : 0.0;
    int first = __whole(floor(level));
    vec4 taps = __filter(view, P, reference, offset, first, linear);
    if (__mipmapped(view) && __blends_levels(view) && fract(level) > 0.0) {
        bool minifies_linearly = view.min_filter == LINEAR;
        vec4 next = __filter(view, P, reference, offset, first + 1, minifies_linearly);
        taps = __blend(taps, next, fract(level));
    }
    return __finish(view, taps);
}

vec4 __sample(__View view, vec4 P, float reference, float bias, ivec3 offset) {
    float lod = __needs_lod(view) ? __implicit_lod(view, P) + bias : 0.0;
    return __sample_lod(view, P, reference, lod, offset);
}

vec4 __sample_gradient(__View view, vec4 P, float reference, vec4 dPdx, vec4 dPdy, ivec3 offset) {
    float lod = __needs_lod(view) ? __gradient_lod(view, P, dPdx.xyz, dPdy.xyz) : 0.0;
    return __sample_lod(view, P, reference, lod, offset);
}

vec2 __query_lod(__View view, vec4 P) {
    float lod = __implicit_lod(view, P);
    vec2 result = vec2(__level(view, __limit_lod(view, lod)), lod + __setting(view, LOD_BIAS));
    return __bcsel(view.unit == 0, vec2(0.0), result);
}

float __gathered(__View view, int index, float reference, int component) {
    vec4 c = __finish(view, __tap(view, index, reference));
    return component == 0 ? c.r : component == 1 ? c.g : component == 2 ? c.b : c.a;
}

// One component of each texel of the 2 × 2 footprint, in the order (0, 1), (1, 1), (1, 0), (0, 0).
vec4 __gather(__View view, vec4 P, float reference, ivec2 offset, int component) {
    ivec2 x, y, z;
    __footprint(view, P, ivec3(offset, 0), 0, true, x, y, z);
    ivec4 i = x.xyyx + (y.yyxx + z[0]);
    return vec4(__gathered(view, i.x, reference, component),
                __gathered(view, i.y, reference, component),
                __gathered(view, i.z, reference, component),
                __gathered(view, i.w, reference, component));
}

vec4 __gather(__View view, vec4 P, float reference, ivec2[4] offsets, int component) {
    return vec4(__gather(view, P, reference, offsets[0], component).w,
                __gather(view, P, reference, offsets[1], component).w,
                __gather(view, P, reference, offsets[2], component).w,
                __gather(view, P, reference, offsets[3], component).w);
}
