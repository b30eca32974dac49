#version 450
#extension GL_GOOGLE_include_directive : require
#include "tint.glsl"
layout(constant_id = 0) const float EXPOSURE = 1.0;
layout(binding = 0) uniform sampler2D picture;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() { color = vec4(EXPOSURE * tint(texture(picture, uv).rgb), 1.0); }
