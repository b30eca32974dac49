#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_shared_memory_block : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int N = 3;
layout(constant_id = 2) const bool FLIP = false;
layout(constant_id = 3) const float16_t GAIN = 0.5hf;
struct Pair { int a; float b; };
const Pair PAIRS[] = {{1, 2.0}, {3, 4.0}};
const uint TWICE = FLIP && N > 2 ? uint(N) * 2u : 1u;

struct Item { bvec2 on; mat2x3 m; };
layout(buffer_reference) buffer Node;
struct Link { Node to; };
layout(buffer_reference, std430) buffer Node { Link links[2]; layout(row_major) mat3 m; int8_t n; };
layout(push_constant) uniform Push { Node head; int steps; };
layout(binding = 0, std140) uniform Items { Item items[2]; };
layout(binding = 1) buffer Data { Item copy; double d; float16_t h; float f[]; } data[2];
shared Bytes { uint8_t bytes[16]; };
shared Words { uint words[4]; } overlay;

void main() {
    uint i = gl_LocalInvocationIndex;
    float sums[TWICE];
    Node seen[2], at = head;
    mat3 product = mat3(1);
    [[dont_unroll]] for (int k = 0; k < steps; k++) {
        seen[k & 1] = at;
        product *= at.m;
        if (at.n < 0) break;
        at = at.links[k & 1].to + 1;
    }
    seen[i & 1].m[1].zx = product[2].xy;
    bytes[i] = uint8_t(subgroupBroadcast(i, 1) + gl_SubgroupLtMask.x);
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsRelease);
    sums[i] = float(atomicCompSwap(overlay.words[i], 1u, 2u)) + float[](1.0 / 0.0, -0.0, 1e-40)[i];
    data[1].copy = items[i];
    data[0].d *= -0.1lf * PAIRS[i].b;
    data[0].h = FLIP ? GAIN : uint16BitsToFloat16(uint16_t(0x7E01));
    atomicAdd(data[steps].f[data[steps].f.length() - 1], sums[0]);
    while (steps == 77) { if (i > 0) break; else return; }
}
