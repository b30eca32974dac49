"""Scalars of every width in buffers, private arrays and subgroups, on both engines."""

import numpy as np
import pytest

from glslc.compiler.options import Options
from glslc.compiler.pipeline import Pipeline
from glslc.ir.ops import DTYPES, F16, F32, F64, I8, I16, I64
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import Launch, Shape
from glslc.ir.ssa.printer import print_code
from glslc.runtime.binding.bindings import Bindings
from glslc.runtime.executable import Executable, Settings

SIZED = [I8, I16, I64, F16, F64]
HEAD = "stage comp 16 1 1\n@gl_LocalInvocationIndex = in[1] readonly\n@b = buffer[]\n"
HEAD += "@p = temporary[32]\n%i = load.i32 @gl_LocalInvocationIndex+0\n"

pytestmark = pytest.mark.parametrize("engine", ["interpreter", "jit"])


def element(kind, first, index):
    """`b[first + index]`, in an array of this type."""
    size = kind.width // 8
    if size < 4:
        return f"@b+{first}/{size}[{index} < 1000 * 1]"
    return f"@b+{first * size // 4}[{index} < 1000 * {size // 4}]"


def dispatch(ssa, body, array, engine):
    code = ssa.parse(HEAD + body)
    assert print_code(ssa.parse(print_code(code))) == print_code(code)
    bound = Bindings([]).bind(None, None)
    bound.units[Storage.BUFFER, "b"] = [array.view(np.uint8)]
    bound.given.add((Storage.BUFFER, "b"))
    executable = Executable(code, Pipeline(Options(subgroup_size=8)))
    executable.launch(Launch(Shape.GROUPS), (1, 1, 1), bound, Settings.of(engine, 1, 20))
    return array


@pytest.mark.parametrize("kind", SIZED)
@pytest.mark.parametrize("index", ["%i", "%reversed", "3"])
def test_loads_and_stores_leave_their_neighbours_alone(ssa, engine, kind, index):
    body = f"""%reversed = isub 15, %i
    %x = load.{kind} {element(kind, 1, index)}
    store {element(kind, 21, index)}, %x"""
    whole = np.arange(100, 140).astype(DTYPES[kind])
    expected, moved = whole.copy(), slice(3, 4) if index == "3" else slice(14)
    expected[21:][moved] = expected[1:][moved]
    dispatch(ssa, body, whole[:35], engine)  # It ends inside a word, two short of the last store.
    assert whole.tolist() == expected.tolist()


@pytest.mark.parametrize(("kind", "length"), [(I8, 3), (I8, 4), (I16, 2), (I16, 3), (F16, 4)])
def test_scattered_narrow_vectors_move_whole_or_not_at_all(ssa, engine, kind, length):
    """The vectors start off a word. The squares take most lanes out of range."""
    body, index = ["%square = imul %i, %i"], f"/{kind.width // 8}[%square < 10 * {length}]"
    body += [f"%x{n} = load.{kind} @b+{1 + n}{index}" for n in range(length)]
    body += [f"store @b+{51 + n}{index}, %x{length - 1 - n}" for n in range(length)]
    whole = np.arange(100, 200).astype(DTYPES[kind])
    expected = whole.copy()
    for at in np.array([0, 1, 4, 9]) * length:
        expected[51 + at :][:length] = whole[1 + at :][:length][::-1]
    assert dispatch(ssa, "\n".join(body), whole, engine).tolist() == expected.tolist()


@pytest.mark.parametrize("kind", SIZED)
def test_a_value_survives_a_private_array_a_barrier_and_a_reduction(ssa, engine, kind):
    body = f"""%x = load.{kind} {element(kind, 0, "%i")}
    store @p+0[%i < 16 * 2], %x
    %y = load.{kind} @p+0[%i < 16 * 2]
    barrier
    %sum = inclusive_{kind[0]}add %y
    store {element(kind, 0, "%i")}, %sum"""
    given = (np.arange(16) * 3 << kind.width // 2 - 2).astype(DTYPES[kind])
    expected = given.reshape(2, 8).cumsum(axis=1, dtype=given.dtype).ravel()
    assert dispatch(ssa, body, given, engine).tolist() == expected.tolist()


@pytest.mark.parametrize("kind", [I64, F16, F32, F64])
def test_an_atomic_sum_counts_every_invocation(ssa, engine, kind):
    step = 2**31 if kind is I64 else 0.5
    body = (
        f"%odd = iand %i, 1\n%old = atomic_{kind[0]}add {element(kind, 1, '%odd')}, {step}:{kind}"
    )
    found = dispatch(ssa, body, np.ones(4, DTYPES[kind]), engine)
    assert found.tolist() == [1, 1 + 8 * step, 1 + 8 * step, 1]
