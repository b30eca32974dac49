"""Runs GLSL on buffers of any dtype, on both engines."""

import numpy as np

import glslc
from tests.bits import assert_same_bits

EXTENSIONS = """EXT_shader_explicit_arithmetic_types EXT_scalar_block_layout EXT_integer_dot_product
    EXT_shader_atomic_float EXT_shader_atomic_float2 EXT_shader_atomic_int64 EXT_expect_assume
    KHR_memory_scope_semantics ARB_shader_ballot KHR_shader_subgroup_arithmetic
    KHR_shader_subgroup_ballot KHR_shader_subgroup_shuffle KHR_shader_subgroup_clustered
    KHR_shader_subgroup_rotate KHR_shader_subgroup_vote EXT_shader_subgroup_extended_types_int8
    EXT_shader_subgroup_extended_types_int16 EXT_shader_subgroup_extended_types_int64
    EXT_shader_subgroup_extended_types_float16"""
HEADER = "#version 460\n" + "".join(f"#extension GL_{e} : require\n" for e in EXTENSIONS.split())


def type_of(array):
    """The GLSL type of one row."""
    dtype, shape = array.dtype, array.shape[1:]
    prefix = f"{dtype.kind}{8 * dtype.itemsize}"
    if len(shape) == 2:
        return f"{prefix}mat{shape[0]}x{shape[1]}"
    return f"{prefix}vec{shape[0]}" if shape else f"{dtype.name}_t"


def run(body, invocations, subgroup_size=32, **arrays):
    """The arrays after one workgroup has run `body`, in which `i` numbers the invocation."""
    blocks = [
        f"layout(scalar) buffer B_{name} {{ {type_of(array)} {name}[]; }};"
        for name, array in arrays.items()
    ]
    shader = glslc.compile(
        f"{HEADER} layout(local_size_x = {invocations}) in; {''.join(blocks)}"
        f"void main() {{ uint i = gl_LocalInvocationIndex; {body} }}",
        stage="comp",
        subgroup_size=subgroup_size,
    )
    jit, interpreter = results = [{n: np.array(a) for n, a in arrays.items()} for _ in range(2)]
    for engine, found in zip(("jit", "interpreter"), results, strict=True):
        shader.dispatch((1, 1, 1), buffers={f"B_{n}": a for n, a in found.items()}, engine=engine)
    for name in arrays:
        assert_same_bits(jit[name], interpreter[name])
    return jit


def check(expected, tolerance=0, **inputs):
    """Hold each expression to its array, which also gives its type. Inputs are read by name."""
    reads = [f"{type_of(array)} {name} = in_{name}[i];" for name, array in inputs.items()]
    writes = [f"r{n}[i] = {expression};" for n, expression in enumerate(expected)]
    arrays = {f"in_{name}": array for name, array in inputs.items()}
    arrays |= {
        f"r{n}": np.zeros_like(array, order="C") for n, array in enumerate(expected.values())
    }
    found = run("".join(reads + writes), len(arrays["r0"]), **arrays)
    for n, (expression, wanted) in enumerate(expected.items()):
        if tolerance:
            np.testing.assert_allclose(
                found[f"r{n}"], wanted, tolerance, tolerance, err_msg=expression
            )
        else:
            assert found[f"r{n}"].tobytes() == wanted.tobytes(), (
                expression,
                found[f"r{n}"],
                wanted,
            )


def integers(rng, dtype, *shape):
    """Integers from the whole range of a type, starting with its edges."""
    limits = np.iinfo(dtype)
    found = rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    found.flat[:4] = rng.permutation(np.array([limits.min, limits.max, 0, 1], dtype))
    return found
