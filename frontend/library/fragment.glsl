// 8.14 Fragment processing functions. The derivative of a constant expression folds to zero.

#trait derivative dFdx dFdy fwidth dFdxFine dFdyFine fwidthFine dFdxCoarse dFdyCoarse fwidthCoarse
#trait interpolates interpolateAtCentroid interpolateAtSample interpolateAtOffset

#section desktop=110 es=300 extensions=OES_standard_derivatives stage=frag widths=16,32
    componentwise foldable

genFType dFdx(genFType p) { return __fddx_fine(p); }
genFType dFdy(genFType p) { return __fddy_fine(p); }
genFType fwidth(genFType p) { return abs(dFdx(p)) + abs(dFdy(p)); }

#section desktop=450 extensions=ARB_derivative_control stage=frag widths=16,32
    componentwise foldable

genFType dFdxFine(genFType p) { return __fddx_fine(p); }
genFType dFdyFine(genFType p) { return __fddy_fine(p); }
genFType dFdxCoarse(genFType p) { return __fddx_coarse(p); }
genFType dFdyCoarse(genFType p) { return __fddy_coarse(p); }
genFType fwidthFine(genFType p) { return abs(dFdxFine(p)) + abs(dFdyFine(p)); }
genFType fwidthCoarse(genFType p) { return abs(dFdxCoarse(p)) + abs(dFdyCoarse(p)); }

// gl_SampleOffsets has offsets from a pixel's centre, in sixteenths of a pixel, as signed numbers
// of four bits. x and y have one for each sample. z and w have that of the centroid, and then that
// of the place where the inputs were evaluated. Outside a multisampled draw they are all zero.

#section

vec2 __pixel_offset(ivec2 fields, int index) {
    return vec2(fields << 28 - 4 * (index & 7) >> 28) / 16.0;
}

#section widths=16,32

genFType __extrapolate(genFType value, vec2 offset) {
    offset -= vec2(__pixel_offset(gl_SampleOffsets.zw, 1));
    return __ffma(dFdyFine(value), offset.y, __ffma(dFdxFine(value), offset.x, value));
}

genFType __move_to(genFType value, vec2 offset) {
    genFType moved = __extrapolate(value, offset);
    return offset == vec2(__pixel_offset(gl_SampleOffsets.zw, 1)) ? value : moved;
}

#section desktop=400 es=320 extensions=ARB_gpu_shader5,OES_shader_multisample_interpolation
    stage=frag widths=16,32

genFType interpolateAtCentroid(interpolant genFType value) {
    return __move_to(value, vec2(__pixel_offset(gl_SampleOffsets.zw, 0)));
}
genFType interpolateAtSample(interpolant genFType value, int32_t index) {
    return __move_to(value, vec2(__pixel_offset(gl_SampleOffsets.xy, index)));
}
genFType interpolateAtOffset(interpolant genFType value, vec2 offset) {
    return __extrapolate(value, offset);
}

#section extensions=EXT_demote_to_helper_invocation stage=frag

bool helperInvocationEXT() { return __is_helper(); }

// 8.15 Noise functions. GLSL 4.40 defines them to return zero.

#section desktop=110

float noise1(genFType x) { return 0.0; }
vec2 noise2(genFType x) { return vec2(0.0); }
vec3 noise3(genFType x) { return vec3(0.0); }
vec4 noise4(genFType x) { return vec4(0.0); }
