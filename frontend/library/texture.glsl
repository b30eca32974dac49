// 8.9 Texture functions.
//
// `gsampler<A,B>` stands for the float, int and uint samplers of those shapes, and generics.py
// says what Coord, Result and the rest are for each. A section need not say which versions
// have each shape, since a shader cannot declare a type that its version lacks.

#define MIPMAPPED 1D,2D,3D,Cube,1DArray,2DArray,CubeArray
#define SHADOWS 1DShadow,2DShadow,CubeShadow,1DArrayShadow,2DArrayShadow
#define FLAT 1D,2D,3D,1DArray,2DArray,1DShadow,2DShadow,1DArrayShadow
#define PROJECTIVE 1D,2D,3D,1DShadow,2DShadow
#define RECTANGLES 2DRect,2DRectShadow
#define MULTISAMPLED 2DMS,2DMSArray

// A point and its depth reference, which is the last coordinate or, when projected, the third.
#define POINT(P) __pad(P), __last(P)
#define PROJECTED(P) __pad(P) / __last(P), __pad(P).z / __last(P)
#define GRADIENTS(dPdx, dPdy) __pad(dPdx), __pad(dPdy)
#define NO_OFFSET ivec3(0)

#section

float __last(float v) { return v; }
float __last(vec2 v) { return v.y; }
float __last(vec3 v) { return v.z; }
float __last(vec4 v) { return v.w; }

// 8.9.1 Texture query functions.

#section desktop=130 es=300 late

Size textureSize(gsampler<MIPMAPPED,SHADOWS,CubeArrayShadow> s, int lod) {
    return Size(__extent(VIEW(s), lod));
}
Size textureSize(gsampler<RECTANGLES,Buffer,MULTISAMPLED> s) { return Size(__extent(VIEW(s), 0)); }

#section desktop=400 stage=frag late

vec2 textureQueryLod(gsampler<MIPMAPPED,SHADOWS,CubeArrayShadow> s, Gradient P) {
    return __query_lod(VIEW(s), __pad(P));
}

#section extensions=ARB_texture_query_lod,EXT_texture_query_lod stage=frag late

vec2 textureQueryLOD(gsampler<MIPMAPPED,SHADOWS,CubeArrayShadow> s, Gradient P) {
    return textureQueryLod(s, P);
}

#section desktop=430 extensions=ARB_texture_query_levels late

int textureQueryLevels(gsampler<MIPMAPPED,SHADOWS,CubeArrayShadow> s) {
    return __described(VIEW(s), LEVELS);
}

#section desktop=450 extensions=ARB_shader_texture_image_samples late

int textureSamples(gsampler<MULTISAMPLED> s) { return __samples(VIEW(s)); }

// 8.9.2 Texel lookup functions.

#section desktop=130 es=300 late

Result texture(gsampler<MIPMAPPED,SHADOWS,RECTANGLES> s, Coord P) {
    return AS_RESULT(__sample(VIEW(s), POINT(P), 0.0, NO_OFFSET));
}
float texture(gsampler<CubeArrayShadow> s, vec4 P, float compare) {
    return __sample(VIEW(s), P, compare, 0.0, NO_OFFSET).r;
}
Result textureOffset(gsampler<FLAT,RECTANGLES> s, Coord P, const Offset offset) {
    return AS_RESULT(__sample(VIEW(s), POINT(P), 0.0, __pad(offset)));
}
Result textureLod(gsampler<FLAT,Cube,CubeArray> s, Coord P, float lod) {
    return AS_RESULT(__sample_lod(VIEW(s), POINT(P), lod, NO_OFFSET));
}
Result textureLodOffset(gsampler<FLAT> s, Coord P, float lod, const Offset offset) {
    return AS_RESULT(__sample_lod(VIEW(s), POINT(P), lod, __pad(offset)));
}
Result textureGrad(gsampler<MIPMAPPED,SHADOWS,RECTANGLES> s, Coord P, Gradient dPdx,
                   Gradient dPdy) {
    return AS_RESULT(__sample_gradient(VIEW(s), POINT(P), GRADIENTS(dPdx, dPdy), NO_OFFSET));
}
Result textureGradOffset(gsampler<FLAT,2DArrayShadow,RECTANGLES> s, Coord P, Gradient dPdx,
                         Gradient dPdy, const Offset offset) {
    return AS_RESULT(__sample_gradient(VIEW(s), POINT(P), GRADIENTS(dPdx, dPdy), __pad(offset)));
}

Result textureProj(gsampler<PROJECTIVE,RECTANGLES> s, Projective P) {
    return AS_RESULT(__sample(VIEW(s), PROJECTED(P), 0.0, NO_OFFSET));
}
Result textureProjOffset(gsampler<PROJECTIVE,RECTANGLES> s, Projective P, const Offset offset) {
    return AS_RESULT(__sample(VIEW(s), PROJECTED(P), 0.0, __pad(offset)));
}
Result textureProjLod(gsampler<PROJECTIVE> s, Projective P, float lod) {
    return AS_RESULT(__sample_lod(VIEW(s), PROJECTED(P), lod, NO_OFFSET));
}
Result textureProjLodOffset(gsampler<PROJECTIVE> s, Projective P, float lod, const Offset offset) {
    return AS_RESULT(__sample_lod(VIEW(s), PROJECTED(P), lod, __pad(offset)));
}
Result textureProjGrad(gsampler<PROJECTIVE,RECTANGLES> s, Projective P, Gradient dPdx,
                       Gradient dPdy) {
    return AS_RESULT(__sample_gradient(VIEW(s), PROJECTED(P), GRADIENTS(dPdx, dPdy), NO_OFFSET));
}
Result textureProjGradOffset(gsampler<PROJECTIVE,RECTANGLES> s, Projective P, Gradient dPdx,
                             Gradient dPdy, const Offset offset) {
    return AS_RESULT(__sample_gradient(VIEW(s), PROJECTED(P), GRADIENTS(dPdx, dPdy),
                                       __pad(offset)));
}

Result texelFetch(gsampler<1D,2D,3D,1DArray,2DArray> s, Texel P, int lod) {
    return AS_RESULT(__fetch(VIEW(s), __pad(P), lod));
}
Result texelFetch(gsampler<2DRect,Buffer> s, Texel P) {
    return AS_RESULT(__fetch(VIEW(s), __pad(P), 0));
}
Result texelFetch(gsampler<MULTISAMPLED> s, Texel P, int index) {
    return AS_RESULT(__fetch(VIEW(s), SAMPLE_AT(s, P, index)));
}
Result texelFetchOffset(gsampler<1D,2D,3D,1DArray,2DArray> s, Texel P, int lod,
                        const Offset offset) {
    return AS_RESULT(__fetch(VIEW(s), __pad(P) + __pad(offset), lod));
}
Result texelFetchOffset(gsampler<2DRect> s, Texel P, const Offset offset) {
    return texelFetch(s, P + offset);
}

#section desktop=130 es=300 stage=frag late

Result texture(gsampler<FLAT,Cube,CubeArray,CubeShadow> s, Coord P, float bias) {
    return AS_RESULT(__sample(VIEW(s), POINT(P), bias, NO_OFFSET));
}
Result textureOffset(gsampler<FLAT> s, Coord P, const Offset offset, float bias) {
    return AS_RESULT(__sample(VIEW(s), POINT(P), bias, __pad(offset)));
}
Result textureProj(gsampler<PROJECTIVE> s, Projective P, float bias) {
    return AS_RESULT(__sample(VIEW(s), PROJECTED(P), bias, NO_OFFSET));
}
Result textureProjOffset(gsampler<PROJECTIVE> s, Projective P, const Offset offset, float bias) {
    return AS_RESULT(__sample(VIEW(s), PROJECTED(P), bias, __pad(offset)));
}

#section desktop=130 extensions=EXT_texture_shadow_lod late

Result textureOffset(gsampler<2DArrayShadow> s, Coord P, const Offset offset) {
    return AS_RESULT(__sample(VIEW(s), POINT(P), 0.0, __pad(offset)));
}

#section extensions=EXT_texture_shadow_lod late

Result textureLod(gsampler<CubeShadow,2DArrayShadow> s, Coord P, float lod) {
    return AS_RESULT(__sample_lod(VIEW(s), POINT(P), lod, NO_OFFSET));
}
Result textureLodOffset(gsampler<2DArrayShadow> s, Coord P, float lod, const Offset offset) {
    return AS_RESULT(__sample_lod(VIEW(s), POINT(P), lod, __pad(offset)));
}
float textureLod(gsampler<CubeArrayShadow> s, vec4 P, float compare, float lod) {
    return __sample_lod(VIEW(s), P, compare, lod, NO_OFFSET).r;
}

#section extensions=EXT_texture_shadow_lod stage=frag late

Result texture(gsampler<2DArrayShadow> s, Coord P, float bias) {
    return AS_RESULT(__sample(VIEW(s), POINT(P), bias, NO_OFFSET));
}
Result textureOffset(gsampler<2DArrayShadow> s, Coord P, const Offset offset, float bias) {
    return AS_RESULT(__sample(VIEW(s), POINT(P), bias, __pad(offset)));
}
float texture(gsampler<CubeArrayShadow> s, vec4 P, float compare, float bias) {
    return __sample(VIEW(s), P, compare, bias, NO_OFFSET).r;
}

// 8.9.4 Texture gather functions. Without gpu_shader5, an offset must be constant.

#section desktop=400 es=320 extensions=GPU_SHADER5 late

gvec4 textureGatherOffset(gsampler<2D,2DArray,2DRect> s, Location P, ivec2 offset) {
    return AS_RESULT(__gather(VIEW(s), __pad(P), 0.0, offset, 0));
}
gvec4 textureGatherOffset(gsampler<2D,2DArray,2DRect> s, Location P, ivec2 offset,
                          component int comp) {
    return AS_RESULT(__gather(VIEW(s), __pad(P), 0.0, offset, comp));
}
gvec4 textureGatherOffset(gsampler<2DShadow,2DArrayShadow,2DRectShadow> s, Location P, float refZ,
                          ivec2 offset) {
    return __gather(VIEW(s), __pad(P), refZ, offset, 0);
}
gvec4 textureGatherOffsets(gsampler<2D,2DArray,2DRect> s, Location P, const ivec2[4] offsets) {
    return AS_RESULT(__gather(VIEW(s), __pad(P), 0.0, offsets, 0));
}
gvec4 textureGatherOffsets(gsampler<2D,2DArray,2DRect> s, Location P, const ivec2[4] offsets,
                           component int comp) {
    return AS_RESULT(__gather(VIEW(s), __pad(P), 0.0, offsets, comp));
}
gvec4 textureGatherOffsets(gsampler<2DShadow,2DArrayShadow,2DRectShadow> s, Location P,
                           float refZ, const ivec2[4] offsets) {
    return __gather(VIEW(s), __pad(P), refZ, offsets, 0);
}

#section desktop=400 es=310 extensions=ARB_gpu_shader5,ARB_texture_gather late

gvec4 textureGather(gsampler<2D,2DArray,Cube,CubeArray> s, Location P) {
    return AS_RESULT(__gather(VIEW(s), __pad(P), 0.0, ivec2(0), 0));
}
gvec4 textureGatherOffset(gsampler<2D,2DArray> s, Location P, const ivec2 offset);

#section desktop=400 es=310 extensions=ARB_gpu_shader5 late

gvec4 textureGather(gsampler<2DRect> s, Location P) {
    return AS_RESULT(__gather(VIEW(s), __pad(P), 0.0, ivec2(0), 0));
}
gvec4 textureGather(gsampler<2D,2DArray,2DRect,Cube,CubeArray> s, Location P, component int comp) {
    return AS_RESULT(__gather(VIEW(s), __pad(P), 0.0, ivec2(0), comp));
}
gvec4 textureGather(gsampler<2DShadow,2DArrayShadow,2DRectShadow,CubeShadow,CubeArrayShadow> s,
                    Location P, float refZ) {
    return __gather(VIEW(s), __pad(P), refZ, ivec2(0), 0);
}
gvec4 textureGatherOffset(gsampler<2D,2DArray> s, Location P, const ivec2 offset,
                          component int comp);
gvec4 textureGatherOffset(gsampler<2DShadow,2DArrayShadow> s, Location P, float refZ,
                          const ivec2 offset);

// Vulkan's textures, without a sampler.

#trait highp textureSize
#trait fetches_texel texelFetch
#section desktop=140 es=310 late

int textureSize(gtexture<Buffer> s) { return __extent(VIEW(s), 0).x; }
Result texelFetch(gtexture<Buffer> s, int P) { return AS_RESULT(__fetch(VIEW(s), __pad(P), 0)); }

#section extensions=EXT_samplerless_texture_functions late

Size textureSize(gtexture<MIPMAPPED> s, int lod) { return Size(__extent(VIEW(s), lod)); }
Size textureSize(gtexture<2DRect,MULTISAMPLED> s) { return Size(__extent(VIEW(s), 0)); }
Result texelFetch(gtexture<1D,2D,3D,1DArray,2DArray> s, Texel P, int lod) {
    return AS_RESULT(__fetch(VIEW(s), __pad(P), lod));
}
Result texelFetch(gtexture<2DRect> s, Texel P) { return AS_RESULT(__fetch(VIEW(s), __pad(P), 0)); }
Result texelFetch(gtexture<MULTISAMPLED> s, Texel P, int index) {
    return AS_RESULT(__fetch(VIEW(s), SAMPLE_AT(s, P, index)));
}
Result texelFetchOffset(gtexture<1D,2D,3D,1DArray,2DArray> s, Texel P, int lod,
                        const Offset offset) {
    return AS_RESULT(__fetch(VIEW(s), __pad(P) + __pad(offset), lod));
}
Result texelFetchOffset(gtexture<2DRect> s, Texel P, const Offset offset) {
    return texelFetch(s, P + offset);
}
int textureQueryLevels(gtexture<MIPMAPPED> s) { return __described(VIEW(s), LEVELS); }
int textureSamples(gtexture<MULTISAMPLED> s) { return __samples(VIEW(s)); }

// 8.18 Subpass-input functions. An input attachment is a texture that is read at the fragment.

#section desktop=140 es=310 stage=frag late

vec4 subpassLoad(subpassInput s) { return subpassLoad(s, vec4(0.0)); }
ivec4 subpassLoad(isubpassInput s) { return subpassLoad(s, vec4(0.0)); }
uvec4 subpassLoad(usubpassInput s) { return subpassLoad(s, vec4(0.0)); }
vec4 subpassLoad(subpassInputMS s, int index) { return subpassLoad(s, index, vec4(0.0)); }
ivec4 subpassLoad(isubpassInputMS s, int index) { return subpassLoad(s, index, vec4(0.0)); }
uvec4 subpassLoad(usubpassInputMS s, int index) { return subpassLoad(s, index, vec4(0.0)); }

// A built-in cannot read an input, so the checker calls these directly and passes gl_FragCoord.

#define ATTACHMENT __view(__handle(s), 2)
#define PIXEL __fetch(ATTACHMENT, ivec3(at.xy, 0), 0)
#define ONE_SAMPLE __fetch(ATTACHMENT, __locate_sample(ATTACHMENT, ivec3(at.xy, 0), index))

#section late

vec4 subpassLoad(subpassInput s, vec4 at) { return PIXEL; }
ivec4 subpassLoad(isubpassInput s, vec4 at) { return floatBitsToInt(PIXEL); }
uvec4 subpassLoad(usubpassInput s, vec4 at) { return floatBitsToUint(PIXEL); }
vec4 subpassLoad(subpassInputMS s, int index, vec4 at) { return ONE_SAMPLE; }
ivec4 subpassLoad(isubpassInputMS s, int index, vec4 at) { return floatBitsToInt(ONE_SAMPLE); }
uvec4 subpassLoad(usubpassInputMS s, int index, vec4 at) { return floatBitsToUint(ONE_SAMPLE); }
