"""What the runtime accepts for each opaque type, and what it says of the rest."""

import itertools
import re

import numpy as np
import pytest

from glslc.ir.errors import UsageError
from glslc.ir.qualifiers import Qualifiers
from glslc.ir.type_names import named
from glslc.runtime.texel_formats import default_state
from glslc.runtime.texture import Sampler, Texture, bind_opaque, invent


def bind(type, value, layout="", memory=()):
    return bind_opaque(named(type), value, Qualifiers(layout={layout: None}, memory={*memory}))


def zeros(*shape, dtype="float32"):
    return np.zeros(shape, dtype)


def test_plain_arrays_are_not_copied():
    for array in zeros(3, 5, 4, dtype="uint8"), zeros(4, 5, 3, dtype="uint8"), zeros(3, 5):
        assert np.shares_memory(bind("sampler2D", array).texels, array)
        assert np.shares_memory(bind("sampler2D", Texture(array)).texels, array)


def test_other_arrays_are_converted():
    expected = np.array([1, 3, 2, 4], np.float32).view(np.uint32).tolist()
    for array in np.array([[1.0, 2], [3, 4]]).T, np.array([[1, 3], [2, 4]], ">f4"):
        assert bind("sampler2D", array).texels.tolist() == expected
    assert bind("usampler1D", [1, 2]).texels.tolist() == [1, 2]
    assert bind("sampler1D", np.array([1, 2, 3], np.uint8)).texels.tolist() == [0x030201]


def test_derived_levels_are_made_once():
    texture = Texture(zeros(4, 4), mipmaps=True)
    assert bind("sampler2D", texture) is bind("sampler2D", texture)


def test_odd_sizes_are_halved_by_area():
    bound = bind("sampler1D", Texture(np.array([0, 0, 10, 0, 5], np.float32), mipmaps=True))
    assert bound.texels.view(np.float32)[5:].tolist() == [2, 4, 3]


def test_the_default_state_is_that_of_a_plain_array():
    assert default_state(named("sampler2D")) == bind("sampler2D", zeros(3, 3, 4, dtype="u1")).state
    assert (
        default_state(named("usampler2DRect"))
        == bind("usampler2DRect", zeros(3, 3, 4, dtype="u4")).state
    )
    assert default_state(named("sampler")) == bind("sampler", Sampler()).state


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: bind("sampler2D", zeros(4)), "shape (height, width, channels)"),
        (lambda: bind("sampler2D", zeros(4, 4, 5)), "1 to 4 channels, not (4, 4, 5)"),
        (lambda: bind("sampler2D", zeros(0, 4)), "not (0, 4)"),
        (lambda: bind("samplerCube", zeros(6, 4, 2, 1)), "shape (6, size, size, channels)"),
        (lambda: bind("sampler2D", zeros(4, 4, dtype="int32")), "array of float32"),
        (lambda: bind("sampler2D", "sky.png"), "cannot read sky.png"),
        (lambda: bind("sampler2D", [[1.0], [1.0, 2.0]]), "regular array"),
        (lambda: bind("isampler2D", zeros(4, 4)), "array of int32, int16, int8, not float32"),
        (lambda: bind("usampler1D", [-1]), "values that fit uint32"),
        (lambda: bind("sampler2D", Sampler()), "expects texels"),
        (lambda: bind("sampler", zeros(4, 4)), "expects a glslc.Sampler"),
        (lambda: bind("sampler2DMS", zeros(4, 4)), "(height, width, samples, channels)"),
        (lambda: bind("sampler2D", Texture([zeros(4, 4), zeros(3, 3)])), "half the size"),
        (lambda: bind("sampler2D", Texture([zeros(1, 1), zeros(2, 2)])), "has no level 1"),
        (lambda: bind("sampler2D", Texture(zeros(4, 4), base_level=1)), "base_level is 1"),
        (lambda: bind("image2D", zeros(4, 4), "rgba8"), "4 × uint8 or float32"),
        (lambda: bind("image2D", zeros(4, 4, dtype="float64")), "array of float32"),
        (lambda: bind("image2D", zeros(4, 4)[:, ::2]), "writable, contiguous"),
        (lambda: bind("image2D", zeros(3, 3, dtype="uint8")), "4-byte words"),
        (lambda: bind("image2D", zeros(4, 4, 3, dtype="uint8")), "1, 2 or 4 channels"),
        (lambda: bind("atomic_uint", 0), "uint32 array"),
        (lambda: Texture(zeros(4, 4), wrap="edge"), "'clamp_to_edge'"),
        (lambda: Texture(zeros(4, 4), base_level=-1), "base_level"),
        (lambda: Sampler(filter="none"), "'nearest', 'linear', not 'none'"),
        (lambda: Sampler(border=(1, 2)), "four numbers"),
        (lambda: Sampler(lod_bias="1"), "lod_bias must be a number"),
    ],
)
def test_mistakes_say_what_is_expected(attempt, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        attempt()


def test_a_readonly_image_may_be_copied():
    assert bind("image2D", np.ones((1, 1)), "r32f", ["readonly"]).texels.tolist() == [0x3F800000]


def test_invented_values_can_be_bound():
    rng = np.random.default_rng(1)
    shapes = [
        "1D",
        "2D",
        "3D",
        "Cube",
        "2DRect",
        "Buffer",
        "1DArray",
        "2DArray",
        "CubeArray",
        "2DShadow",
    ]
    names = map("".join, itertools.product(["", "i", "u"], ["sampler", "image"], shapes))
    for type in filter(None, map(named, [*names, "sampler", "atomic_uint"])):
        for _ in range(3):
            bound = bind_opaque(type, invent(type, Qualifiers(), rng), Qualifiers())
            assert bound.texels.dtype == bound.descriptor.dtype == np.uint32
