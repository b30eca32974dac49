#version 450 core
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_KHR_shader_subgroup_ballot : enable
#extension GL_KHR_shader_subgroup_clustered : enable
layout(local_size_x = 4) in;
struct Item { vec3 position; uint mass; mat2x3 frame[2]; };
layout(std140, row_major, binding = 1) uniform Camera {
    mat3x2 view;
    layout(column_major, offset = 64) mat2 lens;
    bool enabled;
    Item special;
} cameras[2];
layout(std430, binding = 0) coherent buffer Items { uint total; readonly ivec4 steps; Item items[]; };
shared float partial[4];

void main() {
    uint id = gl_GlobalInvocationID.x, lane = gl_LocalInvocationIndex;
    float before = items[id].position.x;
    items[id].position = vec3(cameras[1].view[lane % 3u] * cameras[0].lens, cameras[0].view[2].y);
    items[id].position[steps.x] += before + cameras[steps.y & 1].special.frame[lane & 1u][1].z;
    partial[lane] = subgroupAdd(before) + subgroupClusteredMax(before, 2u);
    memoryBarrierShared();
    barrier();
    uint carry, sum = uaddCarry(id, 0xFFFFFFFEu, carry);
    ivec2 exponents;
    vec2 parts = frexp(vec2(partial[3u - lane], before), exponents);
    precise float exact = parts.x * parts.y + before;
    items[id].frame[1] = mat2x3(exact) * float(exponents.y >> steps.z);
    items[id].mass = (sum >> 3) + carry + bitfieldExtract(subgroupBroadcast(id, 1u), 0, 2);
    if (cameras[1].enabled ^^ isnan(before)) atomicMax(total, uint(items.length() - int(id)) / 2u);
}
