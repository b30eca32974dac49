import numpy as np
import pytest

import glslc

LIBRARY = """
struct Light { vec3 direction; float power; };
struct Pair { int whole; float parts[2]; };
struct Material { sampler2D albedo; float gain; };
uniform float exposure;
in vec2 uv;
float bias = 0.5;

float fresnel(float c, float f0) { return f0 + (1.0 - f0) * pow(1.0 - c, 5.0); }
float shade(Light light, vec3 n) { return light.power * dot(light.direction, n); }
Pair pair(float x) { return Pair(int(x), float[](x, -x)); }
vec2 apply(mat3x2 m, vec3 v) { return m * v; }
float total(float xs[3]) { return xs[0] + xs[1] + xs[2]; }
bool split(float x, out int whole, inout vec2 sums) {
    whole = int(x);
    sums += x;
    return x > 1.0;
}
void halve(float x, out float x_) { x_ = x / 2.0; }
void nothing() {}
float exposed(float exposure_) { return exposure_ * exposure + bias; }
float shadowing(float exposure) { return exposed(exposure); }
float across(float scale) { return uv.x * scale; }
vec4 look(sampler2D image, vec2 at) { return texture(image, at); }
float red(Material m, vec2 at) { return m.gain * texture(m.albedo, at).r; }

int kind(float x) { return 1; }
int kind(int x) { return 2; }
int kind(uint x) { return 3; }
int kind(bool x) { return 4; }
int kind(vec3 x) { return 5; }
int kind(mat2 x) { return 6; }
int kind(Light x) { return 7; }
int either(vec2 a, float b) { return 1; }
int either(float a, vec2 b) { return 2; }
"""
IMAGE = np.float32([[[0, 0, 0, 1], [1, 2, 3, 4]]])


@pytest.fixture(scope="module")
def library():
    return glslc.compile(LIBRARY)


@pytest.mark.parametrize("engine", ["jit", "interpreter"])
def test_leading_axes_broadcast(library, engine):
    c, f0 = np.linspace(0, 1, 5)[:, None], np.array([0.04, 0.5, 1])
    result = library.call("fresnel", c, f0, engine=engine)
    assert result.dtype == np.float32
    np.testing.assert_allclose(result, f0 + (1 - f0) * (1 - c) ** 5, rtol=1e-6)


def test_scalars_give_a_scalar_and_no_rows_give_none(library):
    result = library.call("fresnel", 0, 0)
    assert type(result) is np.float32 and result == 1
    assert library.call("fresnel", np.zeros((0, 2)), 0.5).shape == (0, 2)


def test_structures_matrices_and_arrays(library):
    light = {"direction": [0, 0, 1], "power": [2, 3]}
    assert library.call("shade", light, [0, 0, 0.5]).tolist() == [1, 1.5]
    pair = library.call("pair", [2.5])
    assert (pair["whole"].tolist(), pair["parts"].tolist()) == ([2], [[2.5, -2.5]])
    assert library.call("apply", [[1, 2], [3, 4], [5, 6]], [0, 1, 0]).tolist() == [3, 4]
    assert library.call("total", np.arange(6).reshape(2, 3)).tolist() == [3, 12]


def test_out_parameters_come_back_as_results(library):
    large, whole, sums = library.call("split", [0.5, 2.5], [1, 2])
    assert (large.tolist(), whole.tolist()) == ([False, True], [0, 2])
    assert sums.tolist() == [[1.5, 2.5], [3.5, 4.5]]
    assert library.call("halve", 3) == 1.5
    assert library.call("nothing") is None


def test_functions_see_uniforms_globals_and_inputs(library):
    assert library.call("shadowing", 3, uniforms={"exposure": 2}) == 6.5
    assert library.call("across", 2, inputs={"uv": [[1, 0], [2, 0]]}).tolist() == [2, 4]


def test_samplers_are_arguments(library):
    assert library.call("look", IMAGE, [[0.75, 0.5]]).tolist() == [[1, 2, 3, 4]]
    assert library.call("red", {"albedo": IMAGE, "gain": 4}, [0.5, 0.5]) == 2


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        (1.0, 1),
        (np.zeros(4), 1),
        (1, 2),
        (np.uint32(1), 3),
        (True, 4),
        (np.zeros((7, 3)), 5),
        (np.eye(2), 6),
        ({"direction": [0, 0, 1], "power": 1}, 7),
    ],
)
def test_shape_and_dtype_choose_the_overload(library, argument, expected):
    assert np.all(library.call("kind", argument) == expected)


def test_a_signature_settles_an_ambiguity(library):
    with pytest.raises(glslc.UsageError, match=r'ambiguous.*"either\(vec2, float\)" or'):
        library.call("either", [1.0, 2.0], [3.0, 4.0])
    assert library.call("either(float,vec2)", [1.0, 2.0], [3.0, 4.0]).tolist() == [2, 2]
    assert library.call("kind(float)", np.zeros(3)).tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (("fresnle", 1, 1), "Did you mean 'fresnel'"),
        (("fresnel", 1), r"takes \(float c, float f0\), not 1 argument"),
        (("halve", 1, 2), "`out` parameter is not passed"),
        (("fresnel", [1, 2], [1, 2, 3]), r"'c' has \(2,\), 'f0' has \(3,\)"),
        (("total", [1, 2]), r"'xs' is float\[3\]"),
        (("kind", "text"), "no overload matches"),
        (("across", 1), "reads 'uv'"),
    ],
)
def test_a_wrong_call_says_what_is_expected(library, call, message):
    with pytest.raises(glslc.UsageError, match=message):
        library.call(*call)


def test_a_compute_shader_lends_its_functions_unless_they_share_memory():
    kernel = glslc.compile(
        """#version 450
        layout(local_size_x = 8) in;
        buffer Data { uint values[]; };
        shared uint scratch;
        uint next(uint i) { return values[i] + 1u; }
        uint peek() { return scratch; }
        void main() { scratch = next(0u); }""",
        "comp",
    )
    assert kernel.call("next", [1, 0], buffers={"Data": np.uint32([5, 7])}).tolist() == [8, 6]
    with pytest.raises(glslc.UsageError, match="shared variable 'scratch'"):
        kernel.call("peek")


def test_an_endless_function_times_out():
    spin = glslc.compile("float spin(float x) { while (x > 0.0) x *= 1.0; return x; }")
    with pytest.raises(glslc.Timeout):
        spin.call("spin", 1.0, timeout=0.05)
