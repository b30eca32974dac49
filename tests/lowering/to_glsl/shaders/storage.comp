#version 450
// These extensions allow narrow types in blocks, but no variables or arithmetic.
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
layout(local_size_x = 2) in;
layout(std430, binding = 0) buffer Data {
    f16vec4 h[2], g[2];
    uint8_t u[2], v[2];
    int8_t b[2];
    uint16_t w[2];
};

void main() {
    uint n = gl_LocalInvocationIndex;
    vec4 wide = vec4(h[n]);
    int sum = int(u[n]) + int(b[n]);
    g[n] = f16vec4(wide.x > 0.0 ? wide * 2.0 : wide);
    h[n].y = float16_t(0.1);
    u[n] = uint8_t(uint(sum));
    v[n] = uint8_t(200u);
    b[n] = int8_t(sum >> 1);
    w[n] = uint16_t(uint(wide.z));
}
