"""A half-precision kernel, tested against NumPy without a GPU."""

import numpy as np
import pytest

import glslc


def run(kernel, rows, weights, **options):
    rows = rows.copy()  # The kernel works in place.
    buffers = {"Rows": rows, "Weights": weights}
    kernel.dispatch(len(rows), uniforms={"width": rows.shape[1]}, buffers=buffers, **options)
    return rows


@pytest.mark.parametrize("width", [1, 65, 4096])
def test_rows_match_numpy(load_shader, width):
    random = np.random.default_rng(width)
    rows = random.normal(0, 50, (3, width)).astype(np.float16)
    weights = random.uniform(0.5, 2, width).astype(np.float16)
    exact = rows.astype(np.float64)
    expected = exact / np.sqrt((exact**2).mean(axis=1, keepdims=True)) * weights
    # The kernel rounds to a half float twice, and each rounding errs by at most 2**-11.
    result = run(load_shader("rms_norm.comp"), rows, weights, check=True)
    np.testing.assert_allclose(result, expected, rtol=2**-10, atol=2**-23)


def test_a_row_of_zeros_stays_zero(load_shader):
    rows, weights = np.zeros((1, 8), np.float16), np.ones(8, np.float16)
    assert not run(load_shader("rms_norm.comp"), rows, weights, check=True).any()


def test_the_last_step_has_numpys_bits_for_every_finite_half(load_shader):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    x, factor, weight = halves[np.isfinite(halves)], np.float32(0.3), np.float16(1.7)
    expected = (x.astype(np.float32) * factor).astype(np.float16) * weight
    result = load_shader("rms_norm.comp").call("normalised", x, factor, weight)
    assert result.tobytes() == expected.tobytes()


def test_summing_in_half_precision_overflows(load_shader):
    kernel = load_shader("rms_norm.comp", defines={"SUM": "float16_t"})
    rows, weights = np.full((1, 4096), 5, np.float16), np.ones(4096, np.float16)
    assert not run(kernel, rows, weights).any()  # The right answer is all ones.
    with pytest.raises(glslc.CheckError, match=r"rms_norm.comp:41"):
        run(kernel, rows, weights, check=True)
