"""Time a prefix sum and a radix sort of a million elements with checks, against plain runs."""

import timeit
from collections.abc import Callable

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

# One pass of a stable sort by four bits. Each invocation owns 16 consecutive keys.
RADIX = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint keys[]; };
layout(binding = 1) writeonly buffer Out { uint sorted[]; };
layout(binding = 2) buffer Counts { uint counts[]; };  // By digit, then by workgroup.
uniform uint shift;
uniform bool scatters;  // If so, `counts` has been summed, and says where each digit's keys go.
shared uint before[16][64];
void main() {
    uint i = gl_LocalInvocationIndex, first = gl_GlobalInvocationID.x * 16u;
    for (uint digit = 0u; digit < 16u; digit++) before[digit][i] = 0u;
    for (uint k = 0u; k < 16u; k++) before[keys[first + k] >> shift & 15u][i]++;
    barrier();
    if (i < 16u) {
        uint at = i * gl_NumWorkGroups.x + gl_WorkGroupID.x, sum = scatters ? counts[at] : 0u;
        for (uint other = 0u; other < 64u; other++) {
            uint count = before[i][other];
            before[i][other] = sum;
            sum += count;
        }
        if (!scatters) counts[at] = sum;
    }
    barrier();
    for (uint k = 0u; scatters && k < 16u; k++) {
        uint key = keys[first + k];
        sorted[before[key >> shift & 15u][i]++] = key;
    }
}
"""
COUNT = 1 << 20


def scan() -> Callable[[bool], None]:
    shader, data = glslc.compile(SCAN, "comp"), np.ones(COUNT, np.uint32)
    return lambda check: shader.dispatch(COUNT // 256, buffers={0: data}, check=check)


def radix_sort() -> Callable[[bool], None]:
    shader, groups = glslc.compile(RADIX, "comp"), COUNT // 1024
    given = np.random.default_rng(0).integers(1 << 32, size=COUNT, dtype=np.uint32)
    expected = np.sort(given)

    def run(check: bool) -> None:
        keys, spare, counts = given.copy(), np.empty_like(given), np.empty(16 * groups, np.uint32)
        for shift in range(0, 32, 4):
            buffers = {0: keys, 1: spare, 2: counts}
            shader.dispatch(groups, {"shift": shift, "scatters": False}, buffers, check=check)
            counts[:] = np.cumsum(counts) - counts
            shader.dispatch(groups, {"shift": shift, "scatters": True}, buffers, check=check)
            keys, spare = spare, keys
        assert np.array_equal(keys, expected)

    return run


def seconds(run: Callable[[bool], None], check: bool) -> float:
    return min(timeit.repeat(lambda: run(check), number=1, repeat=3))


if __name__ == "__main__":
    for workload in scan, radix_sort:
        plain, checked = seconds(run := workload(), False), seconds(run, True)
        times = f"plain {plain * 1e3:.1f} ms, checked {checked * 1e3:.1f} ms"
        print(f"{workload.__name__}: {times}: {checked / plain:.1f}x")
