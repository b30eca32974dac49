// GL_EXT_gpu_shader4, which gives GLSL 1.10 most of what came with 1.30. Its texture functions have
// the shape in their names, so `textureSHAPEDLod` is `texture1DLod`, `texture2DLod` and so on.

#define PLAIN 1D,2D,3D,1DArray,2DArray
#define COMPARED 1DShadow,2DShadow,1DArrayShadow

#section extensions=EXT_gpu_shader4 componentwise foldable

genFType truncate(genFType x) { return __ftrunc(x); }

#section extensions=EXT_gpu_shader4 late

Size textureSizeSHAPED(gsampler<PLAIN,Cube> s, int lod) { return textureSize(s, lod); }
Size textureSizeSHAPED(gsampler<2DRect,Buffer> s) { return textureSize(s); }
Result texelFetchSHAPED(gsampler<PLAIN> s, Texel P, int lod) { return texelFetch(s, P, lod); }
Result texelFetchSHAPED(gsampler<2DRect,Buffer> s, Texel P) { return texelFetch(s, P); }
Result texelFetchSHAPEDOffset(gsampler<PLAIN> s, Texel P, int lod, const Offset offset) {
    return texelFetchOffset(s, P, lod, offset);
}
Result texelFetchSHAPEDOffset(gsampler<2DRect> s, Texel P, const Offset offset) {
    return texelFetchOffset(s, P, offset);
}

Result textureSHAPED(gsampler<PLAIN,Cube,2DRect> s, Coord P) { return texture(s, P); }
vec4 shadowSHAPED(gsampler<SHADOWS,2DRectShadow> s, Coord P) {
    return __spread(__handle(s), texture(s, P));
}
Result textureSHAPEDOffset(gsampler<PLAIN,2DRect> s, Coord P, const Offset offset) {
    return textureOffset(s, P, offset);
}
vec4 shadowSHAPEDOffset(gsampler<COMPARED,2DArrayShadow,2DRectShadow> s, Coord P,
                        const Offset offset) {
    return __spread(__handle(s), textureOffset(s, P, offset));
}
Result textureSHAPEDLod(gsampler<PLAIN,Cube> s, Coord P, float lod) {
    return textureLod(s, P, lod);
}
vec4 shadowSHAPEDLod(gsampler<COMPARED> s, Coord P, float lod) {
    return __spread(__handle(s), textureLod(s, P, lod));
}
Result textureSHAPEDLodOffset(gsampler<PLAIN> s, Coord P, float lod, const Offset offset) {
    return textureLodOffset(s, P, lod, offset);
}
vec4 shadowSHAPEDLodOffset(gsampler<COMPARED> s, Coord P, float lod, const Offset offset) {
    return __spread(__handle(s), textureLodOffset(s, P, lod, offset));
}
Result textureSHAPEDGrad(gsampler<PLAIN,Cube,2DRect> s, Coord P, Gradient dPdx, Gradient dPdy) {
    return textureGrad(s, P, dPdx, dPdy);
}
vec4 shadowSHAPEDGrad(gsampler<SHADOWS,2DRectShadow> s, Coord P, Gradient dPdx, Gradient dPdy) {
    return __spread(__handle(s), textureGrad(s, P, dPdx, dPdy));
}
Result textureSHAPEDGradOffset(gsampler<PLAIN,2DRect> s, Coord P, Gradient dPdx, Gradient dPdy,
                               const Offset offset) {
    return textureGradOffset(s, P, dPdx, dPdy, offset);
}
vec4 shadowSHAPEDGradOffset(gsampler<COMPARED,2DArrayShadow,2DRectShadow> s, Coord P, Gradient dPdx,
                            Gradient dPdy, const Offset offset) {
    return __spread(__handle(s), textureGradOffset(s, P, dPdx, dPdy, offset));
}

Result textureSHAPEDProj(gsampler<1D,2D,3D,2DRect> s, Projective P) { return textureProj(s, P); }
vec4 shadowSHAPEDProj(gsampler<1DShadow,2DShadow,2DRectShadow> s, Projective P) {
    return __spread(__handle(s), textureProj(s, P));
}
Result textureSHAPEDProjOffset(gsampler<1D,2D,3D,2DRect> s, Projective P, const Offset offset) {
    return textureProjOffset(s, P, offset);
}
vec4 shadowSHAPEDProjOffset(gsampler<1DShadow,2DShadow,2DRectShadow> s, Projective P,
                            const Offset offset) {
    return __spread(__handle(s), textureProjOffset(s, P, offset));
}
Result textureSHAPEDProjLod(gsampler<1D,2D,3D> s, Projective P, float lod) {
    return textureProjLod(s, P, lod);
}
vec4 shadowSHAPEDProjLod(gsampler<1DShadow,2DShadow> s, Projective P, float lod) {
    return __spread(__handle(s), textureProjLod(s, P, lod));
}
Result textureSHAPEDProjLodOffset(gsampler<1D,2D,3D> s, Projective P, float lod,
                                  const Offset offset) {
    return textureProjLodOffset(s, P, lod, offset);
}
vec4 shadowSHAPEDProjLodOffset(gsampler<1DShadow,2DShadow> s, Projective P, float lod,
                               const Offset offset) {
    return __spread(__handle(s), textureProjLodOffset(s, P, lod, offset));
}
Result textureSHAPEDProjGrad(gsampler<1D,2D,3D,2DRect> s, Projective P, Gradient dPdx,
                             Gradient dPdy) {
    return textureProjGrad(s, P, dPdx, dPdy);
}
vec4 shadowSHAPEDProjGrad(gsampler<1DShadow,2DShadow,2DRectShadow> s, Projective P, Gradient dPdx,
                          Gradient dPdy) {
    return __spread(__handle(s), textureProjGrad(s, P, dPdx, dPdy));
}
Result textureSHAPEDProjGradOffset(gsampler<1D,2D,3D,2DRect> s, Projective P, Gradient dPdx,
                                   Gradient dPdy, const Offset offset) {
    return textureProjGradOffset(s, P, dPdx, dPdy, offset);
}
vec4 shadowSHAPEDProjGradOffset(gsampler<1DShadow,2DShadow,2DRectShadow> s, Projective P,
                                Gradient dPdx, Gradient dPdy, const Offset offset) {
    return __spread(__handle(s), textureProjGradOffset(s, P, dPdx, dPdy, offset));
}

#section extensions=EXT_gpu_shader4 stage=frag late

Result textureSHAPED(gsampler<PLAIN,Cube> s, Coord P, float bias) { return texture(s, P, bias); }
vec4 shadowSHAPED(gsampler<COMPARED> s, Coord P, float bias) {
    return __spread(__handle(s), texture(s, P, bias));
}
Result textureSHAPEDOffset(gsampler<PLAIN> s, Coord P, const Offset offset, float bias) {
    return textureOffset(s, P, offset, bias);
}
vec4 shadowSHAPEDOffset(gsampler<COMPARED> s, Coord P, const Offset offset, float bias) {
    return __spread(__handle(s), textureOffset(s, P, offset, bias));
}
Result textureSHAPEDProj(gsampler<1D,2D,3D> s, Projective P, float bias) {
    return textureProj(s, P, bias);
}
vec4 shadowSHAPEDProj(gsampler<1DShadow,2DShadow> s, Projective P, float bias) {
    return __spread(__handle(s), textureProj(s, P, bias));
}
Result textureSHAPEDProjOffset(gsampler<1D,2D,3D> s, Projective P, const Offset offset,
                               float bias) {
    return textureProjOffset(s, P, offset, bias);
}
vec4 shadowSHAPEDProjOffset(gsampler<1DShadow,2DShadow> s, Projective P, const Offset offset,
                            float bias) {
    return __spread(__handle(s), textureProjOffset(s, P, offset, bias));
}
