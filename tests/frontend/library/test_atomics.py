"""Atomics on wide integers and floats, and those with a scope and semantics."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import glslc
from tests.frontend.library.kernels import HEADER, integers, run

RELAXED = "gl_ScopeDevice, gl_StorageSemanticsNone, gl_SemanticsRelaxed"
ORDERED = "gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease"


@pytest.mark.parametrize("dtype", ["i8", "u8"])
def test_64_bit_atomics(dtype, rng):
    x = integers(rng, dtype, 16)
    ufuncs = {"Add": np.add, "Min": np.minimum, "Max": np.maximum, "Xor": np.bitwise_xor}
    body = "".join(f"atomic{name}(r[{n}], x[i]);" for n, name in enumerate(ufuncs))
    body += f"atomicCompSwap(r[4], x[7], x[i], {RELAXED}, 0, 0);"
    found = run(body, 16, x=x, r=np.full(5, x[7]))["r"]
    assert found.tolist() == [*[f.reduce(x, initial=x[7]) for f in ufuncs.values()], x[0]]


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_float_atomics_and_a_nan_gives_way_to_a_number(dtype, rng):
    x = rng.integers(-20, 20, 16).astype(dtype) / 4
    y = np.where(np.arange(16) % 5, x, np.nan)
    body = f"""old[i] = atomicAdd(r[0], x[i], {ORDERED}); atomicMin(r[1], y[i]);
        atomicMax(r[2], y[i]); atomicStore(y[i], atomicLoad(x[i], {RELAXED}), {RELAXED});"""
    found = run(body, 16, x=x, y=y, old=x, r=np.array([0, np.nan, np.nan], dtype))
    assert_array_equal(found["r"], [x.sum(), np.nanmin(y), np.nanmax(y)])
    assert_array_equal(found["old"], x.cumsum() - x)
    assert_array_equal(found["y"], x)


@pytest.mark.parametrize("engine", ["jit", "interpreter"])
def test_float_atomics_on_an_image(engine):
    source = f"""{HEADER} layout(local_size_x = 8) in; layout(r32f) uniform image2D image;
        void main() {{
            float x = float(gl_LocalInvocationIndex) - 2.5;
            imageAtomicAdd(image, ivec2(0, 0), x, {ORDERED});
            imageAtomicMin(image, ivec2(1, 0), x);
            imageAtomicMax(image, ivec2(2, 0), x);
            imageAtomicAdd(image, ivec2(9, 0), x);
            float least = imageAtomicLoad(image, ivec2(1, 0), {RELAXED});
            imageAtomicStore(image, ivec2(3, 0), 2.0 * least, {RELAXED});
        }}"""
    image = np.zeros((1, 4), "f4")
    glslc.compile(source, stage="comp").dispatch(
        (1, 1, 1), uniforms={"image": image}, engine=engine
    )
    assert image.tolist() == [[8, -2.5, 4.5, -5]]


def test_a_control_barrier_waits_for_the_whole_workgroup():
    body = f"x[i] = i; controlBarrier(gl_ScopeWorkgroup, {ORDERED}); y[i] = x[127 - i];"
    found = run(body, 128, subgroup_size=8, x=np.zeros(128, "u4"), y=np.zeros(128, "u4"))
    assert_array_equal(found["y"], np.arange(128)[::-1])


def test_an_atomic_load_leaves_a_readonly_buffer_alone():
    source = f"""{HEADER} readonly buffer A {{ int a; }}; writeonly buffer B {{ int b; }};
        void main() {{ atomicStore(b, atomicLoad(a, {RELAXED}), {RELAXED}); }}"""
    a, b = np.frombuffer(bytes([7, 0, 0, 0]), "i4"), np.zeros(1, "i4")
    shader = glslc.compile(source, stage="comp")
    shader.dispatch((1, 1, 1), buffers={"A": a, "B": b})
    assert b == 7 and not shader.warnings


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("atomicAdd(n, 1, n, 0, 0)", "argument 3 of 'atomicAdd' must be a constant"),
        ("atomicAdd(n, 1, 9, 0, 0)", "one of the gl_Scope constants"),
        ("atomicAdd(n, 1, 1, gl_SemanticsAcquire, 0)", "made of gl_StorageSemantics constants"),
        ("atomicAdd(n, 1, 1, 0, gl_SemanticsAcquire | gl_SemanticsRelease)", "only one of"),
        ("atomicAdd(n, 1, 1, 0, gl_SemanticsMakeVisible)", "must acquire"),
        ("atomicLoad(n, 1, 64, gl_SemanticsRelease)", "cannot release"),
        ("atomicStore(n, 1, 1, 64, gl_SemanticsAcquire)", "cannot acquire"),
        ("atomicCompSwap(n, 1, 2, 1, 0, 0, 64, gl_SemanticsRelease)", "if the comparison fails"),
        ("memoryBarrier(1, 64, gl_SemanticsRelaxed)", "must acquire, release or both"),
        ("controlBarrier(2, 2, 0, gl_SemanticsAcquire)", "must name some storage"),
        ("controlBarrier(gl_ScopeDevice, 1, 0, 0)", "not supported: a barrier that waits"),
        ("controlBarrier(9, 1, 0, 0)", "one of the gl_Scope constants"),
    ],
)
def test_bad_scopes_and_semantics_are_refused(statement, message):
    with pytest.raises(glslc.CompileError, match=message):
        source = f"{HEADER} buffer B {{ int n; }}; void main() {{ {statement}; }}"
        glslc.compile(source, stage="comp")


def test_coherence_has_one_scope():
    source = HEADER + "nonprivate uniform U { int u; }; devicecoherent buffer B { int n; };"
    assert not glslc.compile(source + "void main() {}", stage="comp").warnings
    with pytest.raises(glslc.CompileError, match="cannot be combined with 'subgroupcoherent'"):
        glslc.compile(source.replace("devicec", "subgroupcoherent devicec"), stage="comp")


def test_a_float_atomic_names_its_extension():
    source = "#version 450\nbuffer B { float x; }; void main() { atomicAdd(x, 1.0); }"
    with pytest.raises(glslc.CompileError, match="requires GL_EXT_shader_atomic_float"):
        glslc.compile(source, stage="comp")
