#version 100
#extension GL_EXT_frag_depth : enable
#extension GL_OES_standard_derivatives : require
precision mediump float;
struct Light { highp vec3 position; lowp vec4 color; };
uniform Light lights[40];
uniform highp float scale;
uniform lowp sampler2D maps[2];
uniform int unused;
varying vec2 uv;

void main() {
    highp vec2 fine = uv;
    lowp vec4 sum = vec4(0.0);
    float weights[3];
    weights[0] = 0.25; weights[1] = 0.5; weights[2] = -0.0;
    int nearest = -1;
    for (int i = 0; i < 39; i++) {
        if (lights[i + 1].position.z < 0.0) continue;
        sum += lights[i + 1].color * weights[i / 13] / distance(lights[i].position.xy, fine * fine);
        if (sum.a > 1.0) { nearest = i; break; }
    }
    if (fwidth(uv.x) > scale) discard;
    gl_FragDepthEXT = nearest < 0 ? 1.0 / 0.0 : float(nearest);
    gl_FragData[0] = sum * texture2D(maps[1], uv);
}
