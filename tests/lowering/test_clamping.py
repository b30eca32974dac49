"""Arrays whose indices the JIT clamps instead of testing, as the kernels of a draw allow."""

import numpy as np
import pytest

from glslc.draw.kernels import Launcher, compiled
from glslc.runtime.executable import Settings

COPY = """#version 460
layout(local_size_x = 16) in;
layout(std430) buffer;
struct Record { double wide[2]; int narrow[4]; };
readonly buffer Choices { int choices[]; };
readonly buffer Pieces { Record given[]; };
buffer Attachment { Record placed[]; };
buffer Taken { Record taken[]; };
void main() {
    int lane = int(gl_LocalInvocationID.x);
    taken[lane] = given[choices[lane >> SHIFT]];
    placed[choices[lane >> SHIFT]] = taken[lane];
}"""
RECORD = np.dtype([("wide", np.float64, 2), ("narrow", np.int32, 4)])


@pytest.mark.parametrize("shift", [0, 2], ids=["lanes", "quads"])
@pytest.mark.parametrize("length", [0, 5])
def test_no_index_leaves_its_array(shift, length):
    given = np.array([([n + 0.1, -n], range(n, n + 4)) for n in range(1, 9)], RECORD)
    choices = np.int32([3, -1, 0, 5, 1 << 27, 2, 4, 1] * 2)
    placed, taken = np.zeros(8, RECORD), np.zeros(16, RECORD)
    arrays = {"Pieces": given[:length], "Attachment": placed[:length], "Taken": taken}
    kernel = compiled(COPY.replace("SHIFT", str(shift)))
    Launcher(Settings()).run(kernel, 1, {"Choices": choices, **arrays})
    chosen = np.minimum(choices.view(np.uint32)[np.arange(16) >> shift], 4)
    assert (taken == (given[chosen] if length else np.zeros(16, RECORD))).all()
    assert (placed[chosen] == taken).all()
    assert not placed[length:].view(np.uint8).any()
