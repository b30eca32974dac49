// 8.9.5 Compatibility profile texture functions, and those of older extensions.
//
// A depth comparison comes back as luminance: (r, r, r, 1).

#section

// Spreads the result of a depth comparison over the channels that the depth mode names.
vec4 __spread(ivec4 handle, float result) {
    int mode = int(__units[handle.z].words[DEPTH_MODE]) ^ LUMINANCE;
    return __bcsel(bvec4(mode & ivec4(1, 2, 4, 8)), vec4(result), vec4(0.0, 0.0, 0.0, 1.0));
}

#section desktop=110 core_until=420 es=100 es_until=300 late

vec4 texture2D(sampler2D s, vec2 P) { return texture(s, P); }
vec4 texture2DProj(sampler<2D> s, Projective P) { return textureProj(s, P); }
vec4 textureCube(samplerCube s, vec3 P) { return texture(s, P); }

#section desktop=110 core_until=420 extensions=OES_texture_3D late

vec4 texture3D(sampler3D s, vec3 P) { return texture(s, P); }
vec4 texture3DProj(sampler3D s, vec4 P) { return textureProj(s, P); }

#section desktop=110 core_until=420 late

vec4 texture1D(sampler1D s, float P) { return texture(s, P); }
vec4 texture1DProj(sampler<1D> s, Projective P) { return textureProj(s, P); }
vec4 shadow1D(sampler1DShadow s, vec3 P) { return __spread(__handle(s), texture(s, P)); }
vec4 shadow1DProj(sampler1DShadow s, vec4 P) { return __spread(__handle(s), textureProj(s, P)); }
vec4 shadow2D(sampler2DShadow s, vec3 P) { return __spread(__handle(s), texture(s, P)); }
vec4 shadow2DProj(sampler2DShadow s, vec4 P) { return __spread(__handle(s), textureProj(s, P)); }

#section desktop=110 core_until=420 es=100 es_until=300 stage=frag late

vec4 texture2D(sampler2D s, vec2 P, float bias) { return texture(s, P, bias); }
vec4 texture2DProj(sampler<2D> s, Projective P, float bias) { return textureProj(s, P, bias); }
vec4 textureCube(samplerCube s, vec3 P, float bias) { return texture(s, P, bias); }

#section desktop=110 core_until=420 extensions=OES_texture_3D stage=frag late

vec4 texture3D(sampler3D s, vec3 P, float bias) { return texture(s, P, bias); }
vec4 texture3DProj(sampler3D s, vec4 P, float bias) { return textureProj(s, P, bias); }

#section desktop=110 core_until=420 stage=frag late

vec4 texture1D(sampler1D s, float P, float bias) { return texture(s, P, bias); }
vec4 texture1DProj(sampler<1D> s, Projective P, float bias) { return textureProj(s, P, bias); }
vec4 shadow1D(sampler1DShadow s, vec3 P, float bias) {
    return __spread(__handle(s), texture(s, P, bias));
}
vec4 shadow1DProj(sampler1DShadow s, vec4 P, float bias) {
    return __spread(__handle(s), textureProj(s, P, bias));
}
vec4 shadow2D(sampler2DShadow s, vec3 P, float bias) {
    return __spread(__handle(s), texture(s, P, bias));
}
vec4 shadow2DProj(sampler2DShadow s, vec4 P, float bias) {
    return __spread(__handle(s), textureProj(s, P, bias));
}

// Until GLSL 1.30, only a vertex shader could choose a level.

#section desktop=130 core_until=420 extensions=ARB_shader_texture_lod late
    or desktop=110 core_until=420 es=100 es_until=300 stage=vert

vec4 texture2DLod(sampler2D s, vec2 P, float lod) { return textureLod(s, P, lod); }
vec4 texture2DProjLod(sampler<2D> s, Projective P, float lod) { return textureProjLod(s, P, lod); }
vec4 textureCubeLod(samplerCube s, vec3 P, float lod) { return textureLod(s, P, lod); }
vec4 texture3DLod(sampler3D s, vec3 P, float lod) { return textureLod(s, P, lod); }
vec4 texture3DProjLod(sampler3D s, vec4 P, float lod) { return textureProjLod(s, P, lod); }
vec4 texture1DLod(sampler1D s, float P, float lod) { return textureLod(s, P, lod); }
vec4 texture1DProjLod(sampler<1D> s, Projective P, float lod) { return textureProjLod(s, P, lod); }
vec4 shadow1DLod(sampler1DShadow s, vec3 P, float lod) {
    return __spread(__handle(s), textureLod(s, P, lod));
}
vec4 shadow1DProjLod(sampler1DShadow s, vec4 P, float lod) {
    return __spread(__handle(s), textureProjLod(s, P, lod));
}
vec4 shadow2DLod(sampler2DShadow s, vec3 P, float lod) {
    return __spread(__handle(s), textureLod(s, P, lod));
}
vec4 shadow2DProjLod(sampler2DShadow s, vec4 P, float lod) {
    return __spread(__handle(s), textureProjLod(s, P, lod));
}

#section desktop=110 core_until=420 late

vec4 texture2DRect(sampler2DRect s, vec2 P) { return texture(s, P); }
vec4 texture2DRectProj(sampler<2DRect> s, Projective P) { return textureProj(s, P); }
vec4 shadow2DRect(sampler2DRectShadow s, vec3 P) { return __spread(__handle(s), texture(s, P)); }
vec4 shadow2DRectProj(sampler2DRectShadow s, vec4 P) {
    return __spread(__handle(s), textureProj(s, P));
}

#section extensions=EXT_texture_array late

vec4 texture1DArray(sampler1DArray s, vec2 P) { return texture(s, P); }
vec4 texture2DArray(sampler2DArray s, vec3 P) { return texture(s, P); }
vec4 shadow1DArray(sampler1DArrayShadow s, vec3 P) { return __spread(__handle(s), texture(s, P)); }
vec4 shadow2DArray(sampler2DArrayShadow s, vec4 P) { return __spread(__handle(s), texture(s, P)); }
vec4 texture1DArrayLod(sampler1DArray s, vec2 P, float lod) { return textureLod(s, P, lod); }
vec4 texture2DArrayLod(sampler2DArray s, vec3 P, float lod) { return textureLod(s, P, lod); }
vec4 shadow1DArrayLod(sampler1DArrayShadow s, vec3 P, float lod) {
    return __spread(__handle(s), textureLod(s, P, lod));
}

#section extensions=EXT_texture_array stage=frag late

vec4 texture1DArray(sampler1DArray s, vec2 P, float bias) { return texture(s, P, bias); }
vec4 texture2DArray(sampler2DArray s, vec3 P, float bias) { return texture(s, P, bias); }
vec4 shadow1DArray(sampler1DArrayShadow s, vec3 P, float bias) {
    return __spread(__handle(s), texture(s, P, bias));
}

#section extensions=ARB_shader_texture_lod late

vec4 texture1DGradARB(sampler1D s, float P, float dPdx, float dPdy) {
    return textureGrad(s, P, dPdx, dPdy);
}
vec4 texture1DProjGradARB(sampler<1D> s, Projective P, float dPdx, float dPdy) {
    return textureProjGrad(s, P, dPdx, dPdy);
}
vec4 texture2DGradARB(sampler2D s, vec2 P, vec2 dPdx, vec2 dPdy) {
    return textureGrad(s, P, dPdx, dPdy);
}
vec4 texture2DProjGradARB(sampler<2D> s, Projective P, vec2 dPdx, vec2 dPdy) {
    return textureProjGrad(s, P, dPdx, dPdy);
}
vec4 texture3DGradARB(sampler3D s, vec3 P, vec3 dPdx, vec3 dPdy) {
    return textureGrad(s, P, dPdx, dPdy);
}
vec4 texture3DProjGradARB(sampler3D s, vec4 P, vec3 dPdx, vec3 dPdy) {
    return textureProjGrad(s, P, dPdx, dPdy);
}
vec4 textureCubeGradARB(samplerCube s, vec3 P, vec3 dPdx, vec3 dPdy) {
    return textureGrad(s, P, dPdx, dPdy);
}
vec4 texture2DRectGradARB(sampler2DRect s, vec2 P, vec2 dPdx, vec2 dPdy) {
    return textureGrad(s, P, dPdx, dPdy);
}
vec4 texture2DRectProjGradARB(sampler<2DRect> s, Projective P, vec2 dPdx, vec2 dPdy) {
    return textureProjGrad(s, P, dPdx, dPdy);
}
vec4 shadow1DGradARB(sampler1DShadow s, vec3 P, float dPdx, float dPdy) {
    return __spread(__handle(s), textureGrad(s, P, dPdx, dPdy));
}
vec4 shadow1DProjGradARB(sampler1DShadow s, vec4 P, float dPdx, float dPdy) {
    return __spread(__handle(s), textureProjGrad(s, P, dPdx, dPdy));
}
vec4 shadow2DGradARB(sampler2DShadow s, vec3 P, vec2 dPdx, vec2 dPdy) {
    return __spread(__handle(s), textureGrad(s, P, dPdx, dPdy));
}
vec4 shadow2DProjGradARB(sampler2DShadow s, vec4 P, vec2 dPdx, vec2 dPdy) {
    return __spread(__handle(s), textureProjGrad(s, P, dPdx, dPdy));
}
vec4 shadow2DRectGradARB(sampler2DRectShadow s, vec3 P, vec2 dPdx, vec2 dPdy) {
    return __spread(__handle(s), textureGrad(s, P, dPdx, dPdy));
}
vec4 shadow2DRectProjGradARB(sampler2DRectShadow s, vec4 P, vec2 dPdx, vec2 dPdy) {
    return __spread(__handle(s), textureProjGrad(s, P, dPdx, dPdy));
}

#section extensions=EXT_shader_texture_lod late

vec4 texture2DLodEXT(sampler2D s, vec2 P, float lod) { return textureLod(s, P, lod); }
vec4 texture2DProjLodEXT(sampler<2D> s, Projective P, float lod) {
    return textureProjLod(s, P, lod);
}
vec4 textureCubeLodEXT(samplerCube s, vec3 P, float lod) { return textureLod(s, P, lod); }
vec4 texture2DGradEXT(sampler2D s, vec2 P, vec2 dPdx, vec2 dPdy) {
    return textureGrad(s, P, dPdx, dPdy);
}
vec4 texture2DProjGradEXT(sampler<2D> s, Projective P, vec2 dPdx, vec2 dPdy) {
    return textureProjGrad(s, P, dPdx, dPdy);
}
vec4 textureCubeGradEXT(samplerCube s, vec3 P, vec3 dPdx, vec3 dPdy) {
    return textureGrad(s, P, dPdx, dPdy);
}

#section extensions=EXT_shadow_samplers late

float shadow2DEXT(sampler2DShadow s, vec3 P) { return texture(s, P); }
float shadow2DProjEXT(sampler2DShadow s, vec4 P) { return textureProj(s, P); }
