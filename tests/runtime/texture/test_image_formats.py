"""What a store leaves in an image of each format (OpenGL 4.6, sections 2.3.4, 2.3.5 and 8.26)."""

import numpy as np
import pytest

import glslc
from tests.bits import assert_same_bits

NAN, INF = np.nan, np.inf


@pytest.fixture(params=["jit", "interpreter"])
def stored(request):
    def store(layout, values, dtype, channels=4):
        """The texels after each value has been stored to all the channels of one."""
        prefix = "u" if layout.endswith("ui") else "i" if layout.endswith("i") else ""
        shader = glslc.compile(
            f"""#version 450
            layout(local_size_x = 1) in;
            layout({layout}) uniform {prefix}image1D image;
            uniform {prefix}sampler1D values;
            void main() {{
                int i = int(gl_GlobalInvocationID.x);
                imageStore(image, i, texelFetch(values, i, 0).xxxx);
            }}""",
            "comp",
        )
        image = np.ones((len(values), channels), dtype)
        given = np.array(values, {"u": np.uint32, "i": np.int32, "": np.float32}[prefix])
        shader.dispatch(
            (len(values), 1, 1), {"image": image, "values": given}, engine=request.param
        )
        return image

    return store


@pytest.mark.parametrize(
    ("layout", "dtypes", "values", "expected"),
    [
        ("rgba8", "u1", [-1, 2, NAN, INF, -INF, 0.3, 0.5], [0, 255, 0, 255, 0, 76, 128]),
        ("rgba16", "u2", [-1, 2, NAN, INF, 0.25], [0, 65535, 0, 65535, 16384]),
        ("rgba8_snorm", "i1", [-2, 2, NAN, -INF, -0.25], [-127, 127, 0, -127, -32]),
        ("rgba16_snorm", "i2", [-2, INF, NAN, -0.25], [-32767, 32767, 0, -8192]),
        ("rgba16f", "f2", [65519, 65520, -1e9, NAN, 2049], [65504, INF, -INF, NAN, 2048]),
        ("rgba8ui", "u1 u4", [255, 256, 2**32 - 1, 7], [255, 255, 255, 7]),
        ("rgba16ui", "u2 u4", [256, 65536, 2**31], [256, 65535, 65535]),
        ("rgba8i", "i1 i4", [-129, 128, -(2**31), -7], [-128, 127, -128, -7]),
        ("rgba16i", "i2 i4", [-32769, 32768, -129], [-32768, 32767, -129]),
        ("rgba32i", "i4", [-(2**31), 2**31 - 1], [-(2**31), 2**31 - 1]),
        ("rgba32ui", "u4", [2**32 - 1], [2**32 - 1]),
        # A float32 array keeps the format's range, but not its rounding.
        ("rgba8", "f4", [-1, -0.0, 2, NAN, INF, 0.3], [0, 0, 1, 0, 1, 0.3]),
        ("rgba16_snorm", "f4", [-2, 2, NAN, -INF, -0.3], [-1, 1, 0, -1, -0.3]),
        ("rgba16f", "f4", [65519, 65520, -1e9, NAN, 0.3], [65504, INF, -INF, NAN, 0.3]),
    ],
)
def test_a_store_keeps_to_the_range_of_the_format(stored, layout, dtypes, values, expected):
    for dtype in dtypes.split():
        assert_same_bits(stored(layout, values, dtype), np.array([expected] * 4, dtype).T)


def test_rgb10_a2_holds_whole_steps(stored):
    found = stored("rgb10_a2", [-1, 2.5, NAN, INF, 0.3, 0.9], "f4")
    colour, alpha = np.float32([0, 1023, 0, 1023, 307, 921]), np.float32([0, 3, 0, 3, 1, 3])
    assert_same_bits(found, np.stack([colour / 1023] * 3 + [alpha / 3], axis=1))


def test_rgb10_a2ui_clamps_each_channel_to_its_width(stored):
    found = stored("rgb10_a2ui", [2, 4, 1024, 2**32 - 1], "u4")
    assert found.tolist() == [[2] * 4, [4, 4, 4, 3], [1023] * 3 + [3], [1023] * 3 + [3]]


@pytest.mark.parametrize(("channel", "bits"), [(0, 6), (1, 6), (2, 5)])
def test_r11f_g11f_b10f_holds_the_nearest_unsigned_float(stored, channel, bits):
    # These floats are the positive halves whose low mantissa bits are zero.
    held = np.arange(0, 0x7C00, 1 << (10 - bits), np.uint16).view(np.float16).astype(np.float32)
    ties, low, high = (held[:-1] + held[1:]) / 2, held[:-1], held[1:]
    cases = [
        (held, held),
        (np.nextafter(ties, 0), low),
        (np.nextafter(ties, INF), high),
        (ties, np.where(np.arange(len(ties)) % 2, high, low)),
        ([-1, -0.0, -INF, 1e-45, 65535, 3e38], [0, 0, 0, 0, held[-1], held[-1]]),
        ([INF, NAN, -NAN], [INF, NAN, NAN]),
    ]
    values, expected = (np.concatenate(part, dtype="f4") for part in zip(*cases, strict=True))
    assert_same_bits(stored("r11f_g11f_b10f", values, "f4", 3)[:, channel], expected)
