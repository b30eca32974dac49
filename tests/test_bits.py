"""The comparison that other tests rely on sees every difference that the semantics forbid."""

import numpy as np
import pytest

from tests.bits import assert_same_bits

NESTINGS = {
    "array": lambda array: array,
    "scalar": lambda array: array[0],
    "mapping": lambda array: {"a": [array]},
    "record": lambda array: array.view([("a", array.dtype)]),
}


@pytest.mark.parametrize("nest", NESTINGS.values(), ids=NESTINGS)
@pytest.mark.parametrize("other", [np.float32([-0.0]), np.float32([np.nan]), np.uint32([0])])
def test_zero_differs_from_negative_zero_nan_and_an_integer(nest, other):
    assert_same_bits(nest(other.copy()), nest(other))
    with pytest.raises(AssertionError):
        assert_same_bits(nest(np.float32([0.0])), nest(other))


def test_the_sign_and_payload_of_a_nan_do_not_count():
    assert_same_bits(*np.uint32([[0x7FC00000], [0xFFC00001]]).view(np.float32))


def test_shapes_are_not_broadcast():
    with pytest.raises(AssertionError):
        assert_same_bits(np.zeros(3), np.zeros(()))


def test_everywhere_notices_an_engine_that_gives_negative_zero(everywhere):
    with pytest.raises(AssertionError):
        everywhere("void main() {}", lambda shader, engine: -0.0 if engine == "jit" else 0.0)
