"""Functions that reach other invocations: subgroups, derivatives and atomics."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import glslc
from tests.bits import assert_same_bits

PARTS = ["vote", "ballot", "shuffle", "shuffle_relative", "arithmetic", "clustered", "quad"]
ENGINES = ("jit", "interpreter")


def across_subgroup(size, expressions, condition="true"):
    """Each expression's value in each lane, where `v` is three times the lane plus one."""
    enable = "".join(f"#extension GL_KHR_shader_subgroup_{part} : require\n" for part in PARTS)
    stores = "".join(f"found[{i}][lane] = uint({e});" for i, e in enumerate(expressions))
    shader = glslc.compile(
        f"""#version 460\n{enable}
        layout(local_size_x = {size}) in;
        layout(std430) buffer Found {{ uint found[{len(expressions)}][{size}]; }};
        void main() {{
            uint lane = gl_LocalInvocationIndex, v = 3u * lane + 1u;
            if ({condition}) {{ {stores} }}
        }}""",
        stage="comp",
        subgroup_size=size,
    )
    found = np.zeros((2, len(expressions), size), np.uint32)
    for engine, buffer in zip(ENGINES, found, strict=True):
        shader.dispatch((1, 1, 1), buffers={"Found": buffer}, engine=engine)
    assert_same_bits(*found)
    return dict(zip(expressions, found[0], strict=True))


@pytest.mark.parametrize("size", [8, 32, 64])
def test_whole_subgroup(size):
    lane = np.arange(size)
    v, last = 3 * lane + 1, size - 1
    expected = {
        "subgroupAdd(v)": v.sum(),
        "subgroupInclusiveAdd(float(v))": v.cumsum(),
        "subgroupExclusiveAdd(uvec2(0, v)).y": v.cumsum() - v,
        "-subgroupMin(-int(v))": v[-1],
        "subgroupClusteredMax(v, 4)": v[lane | 3],
        "subgroupInclusiveXor(true)": 1 - lane % 2,
        "subgroupAnd(lane != 3u)": 0,
        "subgroupAllEqual(vec2(1, lane / 64u))": 1,
        "subgroupAllEqual(vec2(1, lane))": 0,
        "allInvocations(lane < 7u)": 0,
        "subgroupBroadcast(v, 5u)": 16,
        "subgroupShuffleXor(v, 6u)": v[lane ^ 6],
        "subgroupShuffleUp(v, 2u)": np.append([0, 0], v[:-2]),
        "subgroupShuffleDown(v, 1u)": np.append(v[1:], 0),
        "subgroupQuadBroadcast(v, 2u)": v[lane & ~3 | 2],
        "subgroupQuadSwapVertical(v)": v[lane ^ 2],
        "subgroupBallotBitCount(uvec4(-1))": size,
        "subgroupBallotFindMSB(uvec4(-1))": last,
        f"subgroupBallotFindLSB(subgroupBallot(lane == {last}u))": last,
        "subgroupBallotFindLSB(uvec4(0))": 0xFFFFFFFF,
        "subgroupInverseBallot(subgroupBallot(lane % 3u == 0u))": lane % 3 == 0,
    }
    for expression, found in across_subgroup(size, list(expected)).items():
        assert_array_equal(found, expected[expression], expression)


@pytest.mark.parametrize("size", [16, 64])
def test_only_active_lanes_take_part(size):
    rank = np.arange(size // 2)
    expected = {
        "subgroupElect()": rank == 0,
        "subgroupBroadcastFirst(v)": 4,
        "subgroupBallot(true).y": 0xAAAAAAAA * (size == 64),
        "subgroupBallotExclusiveBitCount(subgroupBallot(true))": rank,
        "subgroupBallotInclusiveBitCount(subgroupBallot(true))": rank + 1,
        "subgroupAll(lane % 2u == 1u)": 1,
        "subgroupQuadSwapHorizontal(v)": 0,
    }
    for expression, found in across_subgroup(size, list(expected), "lane % 2u == 1u").items():
        assert_array_equal(found[1::2], expected[expression], expression)


@pytest.mark.parametrize("engine", ENGINES)
def test_fine_and_coarse_derivatives(engine):
    shader = glslc.compile(
        """#version 450
        out vec4 color;
        void main() {
            float p = floor(gl_FragCoord.x) * floor(gl_FragCoord.y) + gl_FragCoord.y;
            color = vec4(dFdxFine(p), dFdyFine(p), dFdxCoarse(p), fwidth(-p));
        }""",
        stage="frag",
    )
    y, x = np.mgrid[:4, :4]
    expected = np.stack([y, x + 1, y & ~1, y + x + 1], -1)
    assert_array_equal(shader.render((4, 4), engine=engine), expected)


@pytest.mark.parametrize("engine", ENGINES)
def test_atomics_and_counters(engine):
    shader = glslc.compile(
        """#version 460
        layout(local_size_x = 20) in;
        layout(binding = 0) uniform atomic_uint counter;
        layout(std430) buffer Totals { int sum, least; uint bits, seen[20]; };
        void main() {
            int i = int(gl_LocalInvocationIndex);
            atomicAdd(sum, i);
            atomicMin(least, 5 - i);
            atomicOr(bits, 1u << i);
            seen[atomicCounterDecrement(counter)] = 1u;
        }""",
        stage="comp",
    )
    totals, counter = np.zeros(23, np.int32), np.array([20], np.uint32)
    shader.dispatch(
        (1, 1, 1), buffers={"Totals": totals}, uniforms={"counter": counter}, engine=engine
    )
    assert totals.tolist() == [190, -14, (1 << 20) - 1, *[1] * 20]
    assert counter == 0


@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("name", "sign"), [("Min", 1), ("Max", -1)])
def test_float_extremes_pass_over_nan_and_order_zeros(name, sign, engine, opt):
    enable = "".join(f"#extension GL_KHR_shader_subgroup_{part} : require\n" for part in PARTS)
    shader = glslc.compile(
        f"""#version 450\n{enable}
        in float x; in int joins; out vec4 found;
        void main() {{
            if (joins == 0) return;
            found = vec4(subgroup{name}(x), subgroupClustered{name}(vec2(0, x), 4).y,
                         subgroupInclusive{name}(x), subgroupExclusive{name}(x));
        }}""",
        "vert",
        subgroup_size=8,
        opt=opt,
    )
    rng = np.random.default_rng(1)
    numbers = [np.nan, -np.nan, np.nan, 0.0, -0.0, 1e-45, 2.5, -2.5, -3, np.inf, -np.inf]
    x, joins = rng.choice(np.float32(numbers), (200, 8)), rng.random((200, 8)) < 0.7
    found = shader.run({"x": x.ravel(), "joins": joins.ravel().astype(int)}, engine=engine)["found"]

    def extreme(row, lanes, default):
        values = [v for v in x[row, lanes][joins[row, lanes]] if not np.isnan(v)]
        return min(values, key=lambda v: (sign * v, np.copysign(1, sign * v)), default=default)

    expected = [
        [
            extreme(row, slice(8), np.nan),
            extreme(row, slice(lane & 4, (lane & 4) + 4), np.nan),
            extreme(row, slice(lane + 1), np.nan),
            extreme(row, slice(lane), sign * np.inf),
        ]
        for row, lane in np.argwhere(joins)
    ]
    assert_same_bits(found[joins.ravel()], np.float32(expected))
