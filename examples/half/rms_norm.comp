#version 450
// Divides each row of half floats by its root mean square, as a language model does between layers.
// One workgroup takes one row.
//
//     pytest examples/half

#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_shader_16bit_storage : require

#ifndef SUM
#define SUM float  // A float16_t here is faster on some GPUs, but the sum of squares overflows.
#endif

layout(local_size_x = 64) in;
layout(push_constant) uniform Shape { uint width; };
layout(binding = 0) readonly buffer Weights { float16_t weights[]; };
layout(binding = 1) buffer Rows { float16_t rows[]; };

const uint LANES = gl_WorkGroupSize.x;
shared SUM sums[LANES];

// The small constant keeps a row of zeros from becoming NaN.
float scale(float meanSquare) { return inversesqrt(meanSquare + 1e-6); }

float16_t normalised(float16_t x, float factor, float16_t weight) {
    return float16_t(float(x) * factor) * weight;
}

void main() {
    uint lane = gl_LocalInvocationID.x, start = gl_WorkGroupID.x * width;

    SUM sum = SUM(0);
    for (uint i = lane; i < width; i += LANES) {
        SUM x = SUM(rows[start + i]);
        sum += x * x;
    }
    sums[lane] = sum;
    for (uint reach = LANES / 2u; reach > 0u; reach /= 2u) {
        barrier();
        if (lane < reach)
            sums[lane] += sums[lane + reach];
    }
    barrier();

    float factor = scale(float(sums[0]) / float(width));
    for (uint i = lane; i < width; i += LANES)
        rows[start + i] = normalised(rows[start + i], factor, weights[i]);
}
