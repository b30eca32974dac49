#version 430
// Replaces each value by the sum of those up to it, within each work group of 64.
//
//     python -c "import numpy; numpy.save('ones.npy', numpy.ones(64, 'uint32'))"
//     glslc run examples/prefix_sum.comp --buffer Values=ones.npy

layout(local_size_x = 64) in;
layout(std430, binding = 0) buffer Values { uint values[]; };

shared uint sums[gl_WorkGroupSize.x];

void main() {
    uint lane = gl_LocalInvocationID.x, index = gl_GlobalInvocationID.x;
    bool inside = index < uint(values.length());
    sums[lane] = inside ? values[index] : 0u;
    for (uint reach = 1u; reach < gl_WorkGroupSize.x; reach *= 2u) {
        barrier();
        uint earlier = lane >= reach ? sums[lane - reach] : 0u;
        barrier();  // Without this one, --check reports a race.
        sums[lane] += earlier;
    }
    if (inside)
        values[index] = sums[lane];
}
