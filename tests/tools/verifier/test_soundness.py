"""The verifier reaches what is hard to reach, and raises no alarm that it should not."""

import pytest

import glslc
from glslc.tools.verifier import Reason


def fragment(body, declarations="", **options):
    ports = "in float x, y; flat in int n; out vec4 c; out int r; uniform int mode, k;"
    text = f"#version 450\n{declarations}\n{ports}\nvoid main() {{\n{body}\n}}"
    return glslc.compile(text, "frag", **options)


def compute(body, declarations="", **options):
    text = f"""#version 450
        layout(local_size_x = 64) in;
        layout(std430) buffer In {{ uint count; float data[]; }};
        layout(std430) buffer Out {{ uint total; uint bins[16]; float sums[]; }};
        {declarations}
        void main() {{ uint i = gl_GlobalInvocationID.x, l = gl_LocalInvocationID.x; {body} }}"""
    return glslc.compile(text, "comp", **options)


def verify(*shaders, **settings):
    return glslc.verify(*shaders, save=None, **settings)


@pytest.mark.parametrize(
    "condition",
    [
        "mode == 48611 && k > 70000",
        "n * 2 + 1 == 77777",
        "mode * 3 - 5 == 900001 && (k ^ 0x5555) == 123456 && n + mode == 7",
        "uint(k) * 2654435761u == 12345u",
        "x * 4.0 - 1.0 == 1234.0",
        "int(floor(x * 0.5)) == 31000 + 337",
        "ivec3(mode, k, n) * 2 == ivec3(2002, 4004, 6006)",
        "all(equal(ivec2(mode, k) + 100, ivec2(9000, 7000)))",
        "words[n & 3] - 17 == 555555",
    ],
)
def test_steering_reaches_a_narrow_branch(condition):
    result = verify(fragment(f"if ({condition}) r = 1;", "uniform B { int words[4]; };"))
    assert result.ok
    assert result.branches_reached == result.branches_total >= 2


def test_steering_crosses_the_rasteriser():
    vertex = "#version 450\nin int a; flat out int n; void main() { n = a * 2 + 1000; }"
    result = verify(glslc.compile(vertex, "vert"), fragment("if (n == 77776) r = 1;"))
    assert (result.branches_reached, result.branches_total) == (2, 2)


def test_a_branch_that_cannot_be_taken_is_reported():
    result = verify(fragment("r = 2;\nif (n * 2 == 1) r = 1;"))
    assert "1 of 2 branches reached (missed at line 6)" in str(result)


def test_steering_passes_a_sample_that_was_never_taken():
    body = "if (r == 1) c.y += texture(s, vec2(1)).r; if (c.y >= 1.0) r = 2;"
    assert verify(fragment(body, "uniform sampler2D s;")).branches_reached == 2


def test_the_flags_that_lowering_tests_are_no_branches():
    helper = "int f(int n) { for (int i = 0; i < 4; i++) if (i == n) return 1; return 0; }"
    assert verify(fragment("r = f(n);", helper)).branches_total == 4


@pytest.mark.parametrize("bound", ["mode", "n", "n * k"])
def test_a_loop_that_input_bounds_is_checked_where_it_is_short(bound):
    result = verify(fragment(f"for (int i = 0; i < {bound}; i++) c.x += x;"), effort=0.25)
    assert result.invocations > result.set_aside[Reason.LONG] > 0
    assert result.ok


def test_a_quad_is_set_aside_whole_where_derivatives_tie_it():
    result = verify(
        fragment("float s = x; for (int i = 0; i < n; i++) s += y; c.x = dFdx(s);"), effort=0.25
    )
    assert result.ok and result.set_aside[Reason.LONG] % 4 == 0 < result.set_aside[Reason.LONG]


def test_a_triangle_is_set_aside_whole():
    text = "in int a; in float b; out float x; void main() { for (int i = 0; i < a; i++) x += b; }"
    result = verify(
        glslc.compile(f"#version 450\n{text}", "vert"), fragment("c.x = x;"), effort=0.25
    )
    assert result.ok and result.set_aside[Reason.LONG] > 0


def test_a_long_loop_that_counts_to_a_constant_is_waited_for():
    result = verify(fragment("if (n == 3) for (int i = 0; i < 2500; i++) c.x += x;"), effort=0.25)
    assert result.ok and not result.set_aside


LONG_SUM = "for (int i = 0; i < 5000; i++) c.x += x; c.y = y + 0.0;"


def test_a_loop_that_counts_too_far_to_interpret_is_compared_as_machine_code():
    result = verify(fragment(LONG_SUM), effort=0.01)
    assert result.ok and result.compiled_only == result.invocations


def test_a_difference_after_such_a_loop_is_confirmed_and_blamed():
    result = verify(
        fragment(LONG_SUM.replace("5000", "1000"), rewrites=["(fadd a 0.0) -> 0.0"]), effort=0.01
    )
    assert result.findings[0].rule == "(fadd a 0.0) -> 0.0"


def test_the_sampler_that_is_read_from_a_long_array_has_texels():
    body, rule = "c.x = texture(all_[999], vec2(x)).x + 0.0;", "(fadd a 0.0) -> 0.0"
    assert verify(fragment(body, "uniform sampler2D all_[1000];", rewrites=[rule])).findings


def test_an_endless_shader_is_no_pass():
    result = verify(fragment("while (n == n) c.x += 1.0;"), effort=0.01)
    assert not result and not result.findings
    assert str(result).startswith("UNCHECKED <string>: nothing was checked; set aside")


def test_the_bits_of_a_computed_nan_are_set_aside():
    result = verify(fragment("float a[2]; a[n & 1] = x * -1.0; r = floatBitsToInt(a[0]);"))
    assert result.ok and 0 < result.set_aside[Reason.NAN_BITS] < result.invocations / 10


def test_the_bits_of_a_moved_nan_are_checked():
    result = verify(fragment("r = floatBitsToInt(n > 0 ? x : y);"))
    assert result.ok and not result.set_aside


def test_an_integer_is_not_taken_for_a_nan():
    shader = compute("bins[i] = uint(-3) ^ (i & 1u);", rewrites=["(ixor a -3) -> (ixor a -5)"])
    assert (
        verify(shader).findings[0].problem == "`bins[0]` should be 4294967293u, but is 4294967291u"
    )


def test_the_clock_is_not_checked():
    clock = "#extension GL_ARB_shader_clock : enable"
    assert not verify(fragment("r = int(clock2x32ARB().x);", clock))
    result = verify(fragment("if (n == 1) r = int(clock2x32ARB().x);", clock))
    assert result.ok and result.set_aside[Reason.CLOCK] > 0


REDUCTION = """
    part[l] = data[i];
    barrier();
    for (uint s = 32u; s > 0u; s >>= 1) { if (l < s) part[l] += part[l + s]; BARRIER; }
    if (l == 0u) sums[gl_WorkGroupID.x] = part[0];"""


@pytest.mark.parametrize(
    "body",
    [
        "atomicAdd(bins[uint(data[i] * 16.0)], 1u);",
        "if (i >= count) return; sums[i] += data[i] * 0.5;",
        "if (data[i] > 0.5) total = 1u;",
        REDUCTION.replace("BARRIER", "barrier()"),
    ],
)
def test_an_orderly_compute_shader_is_checked_whole(body):
    result = verify(compute(body, "shared float part[64];"))
    assert result.ok and not result.set_aside and not result.alone


@pytest.mark.parametrize(
    "body",
    [
        "total += 1u;",
        "total = i;",
        "sums[atomicAdd(total, 1u) & 63u] = data[i];",
        "atomicAdd(total, 1u); atomicMax(total, i);",
        "part[l] = data[i]; if (l < 32u) barrier(); sums[i] = part[63u - l];",
        REDUCTION.replace("BARRIER", ""),
    ],
)
def test_a_compute_shader_that_races_is_checked_alone(body):
    result = verify(compute(body, "shared float part[64];"))
    assert result.ok and result.set_aside[Reason.RACE] > 0 and result.alone > 0
    assert "raced" in str(result)


def test_work_groups_that_race_with_each_other_run_one_at_a_time():
    result = verify(compute("if (l == 0u) total += 1u; barrier(); sums[i] = float(total);"))
    assert result.ok and result.set_aside[Reason.RACE] > 0 and not result.alone


@pytest.mark.parametrize(
    ("declaration", "body", "name"),
    [
        (
            "layout(rgba32f) uniform image2D picture;",
            "imageStore(picture, ivec2(i % 8u, i / 8u), vec4(data[i] + 0.0));",
            "picture",
        ),
        (
            "layout(binding = 0) uniform atomic_uint hits;",
            "if (1.0 / (data[i] + 0.0) < 0.0) atomicCounterIncrement(hits);",
            "hits",
        ),
    ],
)
def test_images_and_counters_are_compared(declaration, body, name):
    assert verify(compute(body, declaration))
    (finding,) = verify(compute(body, declaration, rewrites=["(fadd a 0.0) -> a"])).findings
    assert finding.problem.startswith(f"`{name}, word")


def test_narrow_texels_of_neighbours_do_not_race():
    body = "imageStore(picture, ivec2(i % 8u, i / 8u), vec4(data[i]));"
    result = verify(compute(body, "layout(r8) uniform image2D picture;"))
    assert result.ok and not result.set_aside


def test_each_sampler_has_texels_of_its_own():
    body, samplers = "c = texelFetch(maps[n & 1], ivec2(0), 0);", "uniform sampler2D maps[2];"
    assert verify(fragment(body, samplers))
    assert verify(fragment(body, samplers, rewrites=["(iand a 1) -> 0"])).findings


def test_a_library_is_checked_function_by_function():
    text = "float same(float a) { return a; }\nvoid add(inout float a) { a += 0.0; }"
    assert verify(glslc.compile(text)).ok
    (finding,) = verify(glslc.compile(text, rewrites=["(fadd a 0.0) -> a"])).findings
    assert (finding.location.line, finding.inputs) == (2, {"a": "-0.0"})
    assert not verify(glslc.compile("const int one = 1;"))


def test_a_multisample_texture_is_invented():
    result = verify(fragment("c = texelFetch(s, ivec2(n), 0);", "uniform sampler2DMS s;"))
    assert result and result.invocations


def test_the_seed_decides_the_run():
    shader = fragment("if (x > y) r = n * k;", rewrites=["(imul a b) -> (iadd a b)"])
    first, again, other = (str(verify(shader, seed=seed)) for seed in (5, 5, 6))
    assert first == again != other


@pytest.mark.parametrize(
    "arguments",
    [{"seed": -1}, {"effort": 0}, {"effort": 1e308}, {"opt": 1}, {"colour": 1}],
    ids=str,
)
def test_a_wrong_argument_is_a_usage_error(arguments):
    with pytest.raises(glslc.UsageError):
        verify(fragment(""), **arguments)


def test_a_shader_that_always_runs_too_long_is_still_checked():
    result = verify(fragment("for (int i = 0; i < 9000 + (n & 1); i++) c.x += x;"), effort=0.01)
    assert result.ok and result.compiled_only == result.invocations
