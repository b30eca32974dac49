#version 450
#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_ARB_shader_ballot : require
#extension GL_ARB_gpu_shader_int64 : require
layout(early_fragment_tests) in;
layout(depth_greater) out float gl_FragDepth;
layout(location = 0) in Surface { vec4 v[2]; flat int n; layout(location = 5) sample mat2 m; } s;
layout(location = 8, component = 1) centroid in vec2 uv;
layout(location = 0, index = 1) out vec4 second;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform texture2D textures[];
layout(binding = 1) uniform samplerShadow comparing;
layout(binding = 2, rg16_snorm) uniform readonly image2DArray image;
layout(binding = 3) uniform samplerBuffer texels;
layout(binding = 4) buffer Counts { uint count; } counts[];

void main() {
    if (s.v[s.n].x < 0.0) demote;
    colour.xy = interpolateAtSample(s.v[s.n], gl_SampleID).wy + interpolateAtCentroid(s.m[1]);
    colour.z = texture(sampler2DShadow(textures[nonuniformEXT(s.n)], comparing), vec3(uv, 0.5));
    colour.w = float(helperInvocationEXT()) + float(ballotARB(gl_FrontFacing) & gl_SubGroupLtMaskARB);
    second = imageLoad(image, ivec3(gl_PrimitiveID)) + texelFetch(texels, s.n);
    atomicAdd(counts[nonuniformEXT(s.n)].count, 1u);
    gl_FragDepth = gl_ClipDistance[1] + dFdx(uv.x) + dFdyCoarse(uv.y);
    gl_SampleMask[0] = gl_SampleMaskIn[0];
}
