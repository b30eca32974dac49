// glslc examples/plugins/blur.frag --plugin examples/plugins/unswitch.py --remarks --emit ssa -o -
#version 330

uniform sampler2D picture;
uniform int taps;
uniform bool is_srgb;
uniform vec2 direction;
in vec2 uv;
out vec4 color;

void main() {
    vec3 sum = vec3(0.0);
    for (int i = 0; i < taps; i++) {
        vec3 texel = texture(picture, uv + float(i) * direction).rgb;
        if (is_srgb)
            texel = pow(texel, vec3(2.2));
        sum += texel;
    }
    color = vec4(sum / float(taps), 1.0);
}
