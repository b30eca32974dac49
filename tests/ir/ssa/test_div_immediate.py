"""Division by a constant gives what Python's integers give, and needs no divide."""

import numpy as np
import pytest

import glslc

HEAD = "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n"


def truncated(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


@pytest.mark.parametrize("name", ["int8", "uint8", "int16", "int32", "uint32", "int64", "uint64"])
def test_quotients_and_remainders_are_exact(name):
    limits, rng = np.iinfo(name), np.random.default_rng(0)
    low, high = int(limits.min), int(limits.max)
    divisors = [2, 3, 7, 8, 10, 14, high // 2 + 2, high] + [-3, -4, -7, low] * (low < 0)
    suffix = ("u" if low == 0 else "") + ("l" if limits.bits == 64 else "")
    mask = 2 ** max(limits.bits, 32) - 1
    literals = [f"{name}_t({d & mask:#x}{suffix})" for d in divisors]
    lines = [f"q[{n}] = a / {d}; r[{n}] = a % {d};" for n, d in enumerate(literals)]
    ports = f"in {name}_t a; out {name}_t q[{len(lines)}], r[{len(lines)}];"
    shader = glslc.compile(f"{HEAD}{ports} void main() {{ {''.join(lines)} }}", "vert")
    assert not shader.stats["ops"].keys() & {"udiv", "umod", "idiv", "irem"}
    near = [end // d * d + step for d in divisors for end in (low, high) for step in (-1, 0, 1)]
    numbers = [*range(-128, 256), low, high, *near, *rng.integers(low, high, 99, name).tolist()]
    numbers = [n for n in numbers if low <= n <= high]
    found = shader.run({"a": np.array(numbers, name)}, engine="interpreter")
    assert found["q"].tolist() == [[truncated(n, d) for d in divisors] for n in numbers]
    assert found["r"].tolist() == [[n - truncated(n, d) * d for d in divisors] for n in numbers]
