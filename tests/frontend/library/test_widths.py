"""The built-in functions on 8-, 16- and 64-bit types."""

import numpy as np
import pytest

import glslc
from tests.frontend.library.kernels import HEADER, check, integers

INTEGERS = ["i1", "u1", "i2", "u2", "i8", "u8"]


@pytest.mark.parametrize("dtype", ["f2", "f8"])
def test_exact_float_functions(dtype, rng):
    limits = np.finfo(dtype)
    x, y = rng.normal(0, 9, (2, 32, 2)).astype(dtype)
    x[:4, 0] = 2.5, -3.5, limits.max, limits.smallest_subnormal * 3
    significand, exponent = np.frexp(x)
    check(
        {
            "abs(x)": abs(x),
            "sign(x)": np.sign(x),
            "floor(x)": np.floor(x),
            "ceil(x)": np.ceil(x),
            "trunc(x)": np.trunc(x),
            "roundEven(x)": np.rint(x),
            "fract(y)": y - np.floor(y),
            "min(x, y.x)": np.minimum(x, y[:, :1]),
            "step(y, x)": (x >= y).astype(dtype),
            "mix(x, y, lessThan(x, y))": np.maximum(x, y),
            "sqrt(abs(x))": np.sqrt(abs(x)),
            "modf(y, z)": np.modf(y)[0],
            "frexp(x, e)": significand,
            "e": exponent,
            "ldexp(y, ivec2(3, -2))": np.ldexp(y, [3, -2]),
        },
        x=x,
        y=y,
        z=y,
        e=np.zeros((32, 2), "i4"),
    )


@pytest.mark.parametrize(("dtype", "tolerance"), [("f2", 2e-2), ("f8", 1e-14)])
def test_geometry_and_matrices(dtype, tolerance, rng):
    x, y = rng.uniform(0.5, 2, (2, 16, 3)).astype(dtype)
    m = (rng.uniform(-1, 1, (16, 4, 4)) + 3 * np.eye(4)).astype(dtype)
    a, b, wide = x.astype("f8"), y.astype("f8"), m.astype("f8")
    expected = {
        "dot(x, y)": (a * b).sum(1),
        "cross(x, y)": np.cross(a, b),
        "normalize(x)": a / np.linalg.norm(a, axis=1, keepdims=True),
        "inversesqrt(x)": a**-0.5,
        "mix(x, y, x.x)": a + (b - a) * a[:, :1],
        "outerProduct(x, y)": b[:, :, None] * a[:, None, :],
        "m * transpose(m)": wide.transpose(0, 2, 1) @ wide,
        "determinant(m)": np.linalg.det(wide),
        "inverse(m)": np.linalg.inv(wide),
    }
    check({e: value.astype(dtype) for e, value in expected.items()}, tolerance, x=x, y=y, m=m)


def test_half_transcendentals_are_within_one_step(rng):
    x = rng.uniform(0.01, 0.99, 256).astype("f2")
    functions = {"sin": np.sin, "tan": np.tan, "acos": np.arccos, "tanh": np.tanh, "exp": np.exp}
    functions |= {"log2": np.log2, "degrees": np.degrees}
    check({f"{n}(x)": f(x.astype("f8")).astype("f2") for n, f in functions.items()}, 2**-10, x=x)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_functions(dtype, rng):
    x, y = integers(rng, dtype, 32), integers(rng, dtype, 32)
    signed, numbers = f"i{dtype[1]}", x.tolist()
    expected = {
        "max(x, y)": np.maximum(x, y),
        "clamp(x, min(x, y), y)": np.minimum(x, y),
        "mix(x, y, x < y)": np.maximum(x, y),
        "expectEXT(x, y)": x,
        "bitCount(x)": np.bitwise_count(x.view(f"u{dtype[1]}")).astype(signed),
        "findLSB(x)": np.array([(n & -n).bit_length() - 1 for n in numbers], signed),
        "findMSB(x)": np.array([max(n, ~n).bit_length() - 1 for n in numbers], signed),
    }
    check(
        expected | ({"abs(x)": abs(x), "sign(x)": np.sign(x)} if dtype == signed else {}), x=x, y=y
    )


@pytest.mark.parametrize("kind", "iu")
def test_packing_only_regroups_bits(kind, rng):
    v = integers(rng, f"{kind}1", 16, 8)

    def part(size, count):
        found = np.ascontiguousarray(v.view(f"{kind}{size}")[:, :count])
        return found if count > 1 else found[:, 0].copy()

    name = {"i": "Int", "u": "Uint"}[kind]
    check(
        {
            "pack16(bytes.xy)": part(2, 1),
            "pack32(bytes)": part(4, 1),
            "pack32(unpack16(whole).xy)": part(4, 1),
            "pack64(unpack16(whole))": part(8, 1),
            f"pack{name}2x32(unpack32(whole))": part(8, 1),
            f"unpack{name}4x16(whole)": part(2, 4),
            "unpack8(unpack32(whole).x)": part(1, 4),
            "unpack8(unpack16(whole).x)": part(1, 2),
        },
        bytes=part(1, 4),
        whole=part(8, 1),
    )


def test_bit_casts(rng):
    d, h = rng.normal(size=16), rng.normal(size=(16, 2)).astype("f2")
    expected = {
        "doubleBitsToInt64(d)": d.view("i8"),
        "unpackDouble2x32(d)": d.view("u4").reshape(16, 2),
        "packDouble2x32(unpackDouble2x32(d))": d,
        "float16BitsToUint16(h)": h.view("u2"),
        "packFloat2x16(h)": h.view("u4")[:, 0],
        "unpackFloat2x16(packFloat2x16(h))": h,
    }
    check(expected, d=d, h=h)


@pytest.mark.parametrize("size", "1248")
def test_integer_dot_products_wrap_and_their_accumulation_saturates(size, rng):
    result = max(size, "4")
    # The products may not overflow before they are accumulated.
    shift = 4 * int(size) + 1 if size > "1" else 0
    inputs = {kind: integers(rng, kind + size, 32, 4) >> shift for kind in "iu"}
    inputs |= {f"c{kind}": integers(rng, kind + result, 32) for kind in "iu"}
    for kind in "iu":
        inputs[f"c{kind}"][4:] = rng.choice(inputs[f"c{kind}"][:4], 28)
    expected = {}
    for left, right in "ii", "iu", "ui", "uu":
        kind = min(left, right)
        limits = np.iinfo(kind + result)
        exact = (inputs[left].astype(object) * inputs[right][:, ::-1].astype(object)).sum(1)
        total = np.clip(exact + inputs[f"c{kind}"].astype(object), limits.min, limits.max)
        forms = {"": f"v{left}, v{right}.wzyx"}
        if size == "1":
            forms["Packed4x8"] = f"pack32(v{left}), pack32(v{right}.wzyx)"
        for form, vectors in forms.items():
            expected[f"dot{form}EXT({vectors})"] = exact.astype(limits.dtype)
            expected[f"dot{form}AccSatEXT({vectors}, c{kind})"] = total.astype(limits.dtype)
    check(expected, vi=inputs.pop("i"), vu=inputs.pop("u"), **inputs)


@pytest.mark.parametrize("dtype", ["i1", "u2", "i8", "u8", "f2", "f8"])
def test_subgroup_ops(dtype, rng):
    is_float = dtype[0] == "f"
    x = rng.integers(-9, 9, 32).astype(dtype) if is_float else integers(rng, dtype, 32)
    lane = np.arange(32)
    largest = np.inf if is_float else np.iinfo(dtype).max
    expected = {
        "subgroupInclusiveAdd(x)": x.cumsum(dtype=dtype),
        "subgroupMax(x)": np.full(32, x.max()),
        "subgroupExclusiveMin(x)": np.insert(np.minimum.accumulate(x)[:-1], 0, largest),
        "subgroupClusteredMin(x, 4)": x.reshape(8, 4).min(1).repeat(4),
        "subgroupBroadcastFirst(x)": np.full(32, x[0]),
        "subgroupShuffleXor(x, 5)": x[lane ^ 5],
        "subgroupRotate(x, 35)": np.roll(x, -3),
        "subgroupClusteredRotate(x, 3, 8)": np.roll(x.reshape(4, 8), -3, 1).ravel(),
    }
    check(expected, x=x)


def test_ballots_of_64_bits():
    own = np.uint64(1) << np.arange(32, dtype="u8")
    expected = {
        "ballotARB(i % 2 == 0)": np.full(32, 0x55555555, "u8"),
        "gl_SubGroupEqMaskARB": own,
        "gl_SubGroupLtMaskARB": own - 1,
        "gl_SubGroupGeMaskARB": 2**32 - own,
    }
    check(expected)


def test_a_subgroup_op_on_a_sized_type_needs_its_extension():
    header = HEADER.replace("GL_EXT_shader_subgroup_extended_types_int8", "GL_ARB_shader_clock")
    with pytest.raises(glslc.CompileError, match="GL_EXT_shader_subgroup_extended_types_int8"):
        source = header + "void main() { subgroupAdd(int8_t(1)); }"
        glslc.compile(source, stage="comp", target_env="vulkan")


def test_unpacking_a_half_keeps_the_bits_of_a_nan():
    expected = np.array([0x7F802000, 0xFFC02000], "u4")
    check({"floatBitsToUint(unpackHalf2x16(x).x)": expected}, x=np.array([0x7C01, 0xFE01], "u4"))
