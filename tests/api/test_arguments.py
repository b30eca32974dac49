"""Arguments of the wrong kind or size are a UsageError."""

import inspect

import numpy as np
import pytest

import glslc

VERTEX = "#version 450\nvoid main() { gl_Position = vec4(0); }"
FRAGMENT = "#version 450\nout vec4 c; void main() { c = vec4(1); }"


@pytest.mark.parametrize("array", [np.array([1, 2]), np.eye(2)], ids=["vector", "matrix"])
@pytest.mark.parametrize("option", inspect.signature(glslc.compile).parameters)
def test_an_array_of_numbers_is_no_option(option, array):
    with pytest.raises(glslc.UsageError):
        glslc.compile(**{"text": VERTEX, "stage": "vert", option: array})


def test_an_array_is_no_constant():
    text = "#version 450\nlayout(constant_id = 0) const int n = 1;"
    with pytest.raises(glslc.UsageError, match="must be a number"):
        glslc.compile(text, constants={"n": np.array([1, 2])})


@pytest.mark.parametrize("count", [1 << 31, 1 << 63, 10**30])
def test_a_huge_count_is_refused(count):
    program = glslc.link(glslc.compile(VERTEX, "vert"), glslc.compile(FRAGMENT, "frag"))
    with pytest.raises(glslc.UsageError, match="limited"):
        program.vertex.run(count=count)
    with pytest.raises(glslc.UsageError, match="limited"):
        program.draw((2, 2), count=count)


@pytest.mark.parametrize("option", ["mode", "engine", "threads", "timeout", "check"])
def test_an_array_is_no_setting(option):
    program = glslc.link(glslc.compile(VERTEX, "vert"), glslc.compile(FRAGMENT, "frag"))
    with pytest.raises(glslc.UsageError, match=option):
        program.draw((2, 2), count=3, **{option: np.eye(2)})
