"""The polynomials against NumPy's float64, in units of the last place of a float32."""

import numpy as np
import pytest

INF, NAN = np.inf, np.nan
SPECIAL = [0.0, -0.0, 1.0, -1.0, INF, -INF, NAN, -NAN, 1e-42, -1e-42, 3e38, -3e38]


def floats(values):
    return np.array(values, np.float32)


def ulps(found, exact):
    with np.errstate(all="ignore"):
        rounded = exact.astype(np.float32)
        error = np.abs(found - exact) / np.spacing(np.abs(rounded))
    same = (found == rounded) | (np.isnan(found) & np.isnan(rounded))
    return np.where(same, 0, np.nan_to_num(error, nan=INF))


def any_floats(rng, count=20_000):
    return rng.integers(0, 1 << 32, count, np.uint32).view(np.float32)


@pytest.mark.parametrize(
    ("name", "reference", "reach", "bound"),
    [
        ("exp2", np.exp2, 155, 2.5),
        ("exp", np.exp, 110, 2.5),
        ("log2", np.log2, 4, 2),
        ("log", np.log, 4, 3),
        ("inversesqrt", lambda x: 1 / np.sqrt(x), 4, 2),
        ("asin", np.arcsin, 1, 3),
        ("acos", np.arccos, 1, 2),
        ("atan", np.arctan, 4, 2.5),
        ("sinh", np.sinh, 91, 4),
        ("cosh", np.cosh, 91, 3),
        ("tanh", np.tanh, 10, 3),
        ("asinh", np.arcsinh, 4, 4),
        ("acosh", np.arccosh, 4, 4),
        ("atanh", np.arctanh, 1, 4),
    ],
)
def test_accurate_over_every_float(evaluate, rng, name, reference, reach, bound):
    dense = [rng.uniform(-limit, limit, 20_000) for limit in (reach, 2)]
    with np.errstate(all="ignore"):
        x = floats(np.concatenate([SPECIAL, any_floats(rng), *dense]))
        exact = reference(x.astype(np.float64))
    errors = ulps(evaluate("float", f"{name}(x)", x=x), exact)
    assert errors.max() <= bound, x[errors.argmax()]


@pytest.mark.parametrize(("reach", "bound"), [(10, 1.5e-7), (1e5, 1.5e-7), (1e6, 3e-7)])
def test_sine_and_cosine_are_accurate_far_out(evaluate, rng, reach, bound):
    x = floats(rng.uniform(-reach, reach, 50_000))
    found, exact = evaluate("vec2", "vec2(sin(x), cos(x))", x=x), x.astype(np.float64)
    assert np.abs(found - np.stack([np.sin(exact), np.cos(exact)], 1)).max() <= bound


def test_sine_and_tangent_keep_relative_accuracy(evaluate, rng):
    x = floats([*rng.uniform(-7, 7, 20_000), *np.arange(-4, 5) * np.pi / 2, 1e-30])
    found, exact = evaluate("vec2", "vec2(sin(x), tan(x))", x=x), x.astype(np.float64)
    assert ulps(found[:, 0], np.sin(exact)).max() <= 2.5
    assert ulps(found[:, 1], np.tan(exact)).max() <= 5


def test_sine_stays_bounded_and_varied_for_huge_angles(evaluate, rng):
    x = any_floats(rng)
    x = np.concatenate([floats(rng.uniform(-1e12, 1e12, 1000)), x[np.isfinite(x)]])
    found = evaluate("vec2", "vec2(sin(x), cos(x))", x=x)
    assert np.abs(found).max() <= 1
    assert len(np.unique(found[:1000, 0])) > 900


def test_sine_and_cosine_at_special_angles(evaluate):
    x = floats([0, np.pi / 2, np.pi, INF, NAN])
    expected = [[0, 1], [1, -4.371139e-8], [-8.742278e-8, -1], [NAN, NAN], [NAN, NAN]]
    np.testing.assert_array_equal(evaluate("vec2", "vec2(sin(x), cos(x))", x=x), floats(expected))


def test_powers_of_two_are_exact(evaluate):
    n = floats(np.arange(-149, 128))
    found = evaluate("vec3", "vec3(exp2(n), pow(2.0, n), log2(exp2(n)))", n=n)
    np.testing.assert_array_equal(found, np.stack([2.0**n, 2.0**n, n], 1))


def test_two_argument_arctangent(evaluate, rng):
    y, x = floats(rng.normal(size=(2, 20_000)))
    edges = floats([0, 1, -1, INF, -INF, NAN, 1e-40, 1e38])
    y, x = np.append(y, np.repeat(edges, 8)), np.append(x, np.tile(edges, 8))
    exact = np.arctan2(y.astype(np.float64), x)
    assert ulps(evaluate("float", "atan(y, x)", y=y, x=x), exact).max() <= 3


def test_power_is_as_accurate_as_its_logarithm_allows(evaluate, rng):
    x, y = floats(np.exp(rng.uniform(-4, 4, 20_000))), floats(rng.uniform(-16, 16, 20_000))
    errors = ulps(evaluate("float", "pow(x, y)", x=x, y=y), x.astype(np.float64) ** y)
    assert (errors <= 3 + 2 * np.abs(y * np.log2(x))).all()


def test_power_at_special_values(evaluate):
    x, y, expected = floats([
        (0, 0, 1), (NAN, 0, 1), (INF, 0, 1), (0, 0.01, 0), (0, 32, 0), (0, -1, INF), (1, 1e30, 1),
        (INF, 0.5, INF), (INF, -0.5, 0), (0.3, 1, 0.3), (-3, 2, 9), (-2, 3, -8), (-2, 4, 16),
        (-2, 0.5, NAN), (NAN, 3, NAN), (3, NAN, NAN), (10, 39, INF), (10, -50, 0),
    ]).T  # fmt: skip
    np.testing.assert_array_equal(evaluate("float", "pow(x, y)", x=x, y=y), expected)
