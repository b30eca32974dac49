import numpy as np
import pytest

import glslc
from tests.bits import assert_same_bits

PREFIXES = {"f": "", "i": "i", "u": "u"}
SCALARS = {"f": "float", "i": "int", "u": "uint"}


def _type_of(array):
    if array.ndim == 3:
        return f"mat{array.shape[1]}x{array.shape[2]}"
    kind = array.dtype.kind
    return SCALARS[kind] if array.ndim == 1 else f"{PREFIXES[kind]}vec{array.shape[1]}"


def _evaluate(type, expression, before="", **inputs):
    """An expression's value for each row of the inputs, on which both engines must agree."""
    declarations = "".join(f"in {_type_of(array)} {name};" for name, array in inputs.items())
    shader = glslc.compile(
        "#version 460\n#extension GL_AMD_shader_trinary_minmax : enable\n"
        f"{declarations} out {type} result; void main() {{ {before} result = {expression}; }}",
        stage="vert",
    )
    result = shader.run(inputs, engine="jit")["result"]
    assert_same_bits(result, shader.run(inputs, engine="interpreter")["result"])
    return result


@pytest.fixture
def evaluate():
    return _evaluate


@pytest.fixture
def rng():
    return np.random.default_rng(8)
