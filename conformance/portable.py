"""The inputs on which a portable generated shader is compared with a peer."""

import numpy as np
from numpy.typing import NDArray

from tests.generator.shaders import GROUP

GROUPS = 8
ROWS = GROUPS * GROUP  # Each reads one ivec4 and writes another.
SHARED_WORDS = 8  # `u` and `table`, which come before the rows.
Words = NDArray[np.int32]


def invent_inputs(seed: int, launches: int) -> Words:
    """The input buffer for each launch. It mostly has the small numbers that shaders test for."""
    random, shape = np.random.default_rng(seed), (launches, SHARED_WORDS + ROWS * 4)
    large = random.integers(-(1 << 31), 1 << 31, shape)
    return np.where(random.random(shape) < 0.2, large, random.integers(-1, 5, shape)).astype("i4")
