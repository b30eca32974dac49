#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(early_fragment_tests) in;
layout(constant_id = 3) const float GAIN = 2.0;
layout(set = 1, binding = 0) uniform texture2D maps[];
layout(set = 1, binding = 1) uniform sampler smoothly;
layout(set = 0, binding = 0) uniform sampler2DShadow shadow;
layout(push_constant) uniform Push { int first; };
layout(location = 0) in Surface { noperspective vec3 uv; flat uint material; } surface;
layout(location = 0) out vec4 color;
layout(location = 1) out ivec2 size;

void main() {
    float slope = dFdxFine(surface.uv.x);
    color = texture(sampler2D(maps[nonuniformEXT(surface.material)], smoothly), surface.uv.xy);
    color.a = surface.uv.z > 0.5 ? slope : GAIN * interpolateAtCentroid(surface.uv).y;
    color.rg *= textureOffset(shadow, surface.uv, ivec2(-1, 2));
    size = textureSize(shadow, first) + ivec2(round(color.ba));
}
