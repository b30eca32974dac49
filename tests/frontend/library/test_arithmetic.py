"""The common, packing, geometric, matrix and integer functions."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

INF, NAN = np.inf, np.nan
SIZES = (2, 3, 4)


def floats(values):
    return np.array(values, np.float32)


def words(rng, count=2000):
    edges = np.array([0, 1, 2, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF], np.uint32)
    return np.append(edges, rng.integers(0, 1 << 32, count, np.uint32))


@pytest.mark.parametrize(
    ("expression", "x", "expected"),
    [
        ("sign(x)", [-3, 0, 1e-40], [-1, 0, 1]),
        ("fract(x)", [-0.25, 2.5], [0.75, 0.5]),
        ("mod(x, 0.1)", [1], [0]),
        ("mod(x, -3.0)", [4, -4], [-2, -1]),
        ("round(x)", [0.5, 1.5, -2.5], [0, 2, -2]),
        ("mix(0.1, 1e8, x)", [0, 1], [0.1, 1e8]),
        ("mix(1.0, x, x > 2.0)", [NAN, 3], [1, 3]),
        ("step(1.0, x)", [0.5, 1], [0, 1]),
        ("smoothstep(1.0, 3.0, x)", [0, 1.5, 2, 4], [0, 0.15625, 0.5, 1]),
        ("float(isnan(x)) + 2.0 * float(isinf(x))", [NAN, -INF, 3e38], [1, 2, 0]),
        ("mid3(1.0, x, 3.0)", [0, 2, 4], [1, 2, 3]),
        ("degrees(x)", [np.pi], [180]),
        ("length(noise3(x))", [0.3], [0]),
    ],
)
def test_common_functions(evaluate, expression, x, expected):
    assert_array_equal(evaluate("float", expression, x=floats(x)), floats(expected))


def test_modf_splits_each_component(evaluate):
    found = evaluate("vec4", "vec4(modf(x, i), i)", "vec2 i;", x=floats([[-2.75, INF]]))
    assert_array_equal(found, [[-0.75, 0, -2, INF]])


def test_frexp_and_ldexp_take_denormals_and_ldexp_makes_none(evaluate, rng):
    x = np.append(words(rng).view(np.float32), floats([INF, 1e-40]))
    x = x[~np.isnan(x)]
    n = rng.integers(-320, 320, len(x), np.int32)
    found = evaluate("vec3", "vec3(frexp(x, e), e, ldexp(x, n))", "int e;", x=x, n=n)
    exact = np.ldexp(x.astype(np.float64), n)
    with np.errstate(over="ignore"):
        scaled = floats(np.where(np.abs(exact) < 2.0**-126, 0, exact))
    assert_array_equal(found.T, [*np.frexp(x), scaled])


def test_every_half_unpacks(evaluate):
    pairs = np.arange(1 << 16, dtype=np.uint16)
    found = evaluate("vec2", "unpackHalf2x16(p)", p=pairs.view(np.uint32))
    assert_array_equal(found.ravel(), pairs.view(np.float16).astype(np.float32))


def test_halves_round_to_nearest_even(evaluate):
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)
    ties = (halves + np.append(halves[1:], np.float32(65536))) / 2
    x = np.concatenate([halves, ties, np.nextafter(ties, 0), np.nextafter(ties, INF)])
    x = np.append(x, floats([1e30, INF, 1e-30]))
    v = np.stack([x, -x], 1)
    with np.errstate(over="ignore"):
        expected = v.astype(np.float16).view(np.uint32).ravel()
    assert_array_equal(evaluate("uint", "packHalf2x16(v)", v=v), expected)
    assert evaluate("uint", "packHalf2x16(v)", v=floats([[NAN, -NAN]])) == 0x7E007E00


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("Unorm4x8", "uint8"), ("Snorm4x8", "int8"), ("Unorm2x16", "uint16"), ("Snorm2x16", "int16")],
)
def test_normalised_packing(evaluate, rng, name, dtype):
    packed, largest = words(rng), np.float32(np.iinfo(dtype).max)
    fields = packed.view(dtype).reshape(len(packed), -1)
    found = evaluate(f"vec{fields.shape[1]}", f"unpack{name}(p)", p=packed)
    assert_array_equal(found, np.maximum(fields / largest, -1))
    v = floats(rng.uniform(-1.2, 1.2, fields.shape))
    expected = np.rint(np.clip(v, -(dtype[0] == "i"), 1) * largest).astype(dtype)
    assert_array_equal(evaluate("uint", f"pack{name}(v)", v=v), expected.view(np.uint32).ravel())


def test_geometry(evaluate):
    v, n = floats([[3, -4, 0]]), floats([[0, 1, 0]])
    cases = {
        "vec3(length(v), distance(v, n), dot(v, n))": [5, 34**0.5, -4],
        "normalize(v)": [0.6, -0.8, 0],
        "cross(v, n)": [0, 0, 3],
        "reflect(v, n)": [3, 4, 0],
        "faceforward(n, v, -n)": [0, -1, 0],
        "refract(v / 5.0, n, 0.5)": [0.3, -(0.91**0.5), 0],
        "refract(v / 5.0, n, 2.0)": [0, 0, 0],
    }
    for expression, expected in cases.items():
        assert_allclose(evaluate("vec3", expression, v=v, n=n), [expected], atol=1e-6)


@pytest.mark.parametrize(("columns", "rows"), [*itertools.product(SIZES, SIZES)])
def test_matrix_products(evaluate, rng, columns, rows):
    m = floats(rng.integers(-9, 9, (5, columns, rows)))
    u, v = floats(rng.integers(-9, 9, (5, rows))), floats(rng.integers(-9, 9, (5, columns)))
    expression = "transpose(m) * (m + outerProduct(m * v, u * m))"
    mv, um = np.einsum("ncr,nc->nr", m, v), np.einsum("nr,ncr->nc", u, m)
    expected = np.einsum("nir,ncr->nci", m, m + np.einsum("nr,nc->ncr", mv, um))
    assert_array_equal(evaluate(f"mat{columns}", expression, m=m, u=u, v=v), expected)


@pytest.mark.parametrize("size", SIZES)
def test_inverse_and_determinant(evaluate, rng, size):
    m = floats(rng.uniform(-1, 1, (50, size, size)) + 3 * np.eye(size))
    assert_allclose(evaluate(f"mat{size}", "inverse(m)", m=m), np.linalg.inv(m), atol=1e-6)
    assert_allclose(evaluate("float", "determinant(m)", m=m), np.linalg.det(m), rtol=1e-6)


def test_bit_searches(evaluate, rng):
    x = words(rng) >> rng.permutation(2006).astype(np.uint32) % 32
    x = np.append(x, ~x)
    found = evaluate("ivec4", "ivec4(findLSB(x), findMSB(x), findMSB(int(x)), bitCount(x))", x=x)
    expected = [
        [
            (n & -n).bit_length() - 1,
            n.bit_length() - 1,
            min(n, n ^ 0xFFFFFFFF).bit_length() - 1,
            n.bit_count(),
        ]
        for n in x.tolist()
    ]
    assert found.tolist() == expected


def test_every_bitfield(evaluate, rng):
    at = np.array([(o, n) for o in range(33) for n in range(33 - o)], np.int32)
    x, y = rng.integers(0, 1 << 32, (2, len(at)), np.uint32)
    expression = """uvec3(bitfieldExtract(x, at.x, at.y), bitfieldExtract(int(x), at.x, at.y),
                          bitfieldInsert(x, y, at.x, at.y))"""
    offset, bits = at.astype(np.int64).T
    mask = (1 << bits) - 1
    field = x >> offset & mask
    signed = field - (2 * field & mask + 1)
    expected = np.stack([field, signed, x & ~(mask << offset) | (y & mask) << offset], 1)
    assert_array_equal(evaluate("uvec3", expression, x=x, y=y, at=at), expected.astype(np.uint32))


def test_carries_and_wide_products(evaluate, rng):
    x, y = words(rng), rng.permutation(words(rng))
    before = """uvec4 r; int high, low; uint unused; uaddCarry(x, y, r.x); usubBorrow(x, y, r.y);
                umulExtended(x, y, r.z, unused); imulExtended(int(x), int(y), high, low);"""
    found = evaluate("uvec4", "uvec4(r.xyz, high)", before, x=x, y=y)
    wide, signed = x.astype(np.uint64), x.view(np.int32).astype(np.int64) * y.view(np.int32)
    expected = [(wide + y) >> 32, x < y, (wide * y) >> 32, (signed >> 32).astype(np.uint32)]
    assert_array_equal(found.T, expected)
