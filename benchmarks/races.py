"""Time a prefix sum of a million elements with race checking, against a plain dispatch."""

import timeit

import numpy as np

import glslc

SCAN = """#version 450
layout(local_size_x = 256) in;
layout(binding = 0) buffer Data { uint data[]; };
shared uint sums[256];
void main() {
    uint i = gl_LocalInvocationIndex;
    sums[i] = data[gl_GlobalInvocationID.x];
    barrier();
    for (uint step = 1u; step < 256u; step *= 2u) {
        uint left = i >= step ? sums[i - step] : 0u;
        barrier();
        sums[i] += left;
        barrier();
    }
    data[gl_GlobalInvocationID.x] = sums[i];
}
"""


def seconds(check: bool) -> float:
    shader, data = glslc.compile(SCAN, "comp"), np.ones(1 << 20, np.uint32)

    def scan() -> None:
        shader.dispatch((len(data) // 256, 1, 1), buffers={0: data}, check=check)

    return min(timeit.repeat(scan, number=1, repeat=5))


if __name__ == "__main__":
    plain, checked = seconds(False), seconds(True)
    print(f"plain {plain * 1e3:.1f} ms, checked {checked * 1e3:.1f} ms: {checked / plain:.1f}x")
