import pytest

# Six nodes that keep `r`'s value, to make a body as large as a test needs.
PAD = "r = (r ^ x) ^ x; r = (r + x) - x; "
LARGE = PAD * 8


@pytest.mark.parametrize(
    ("loop", "trips"),
    [
        ("for (int i = 0; i < 4; i++) r += x;", 4),
        ("for (int i = 0; i < 32; i++) r += x;", 32),
        ("for (uint i = 3u; i < 4u; --i) r += x;", 4),
        ("for (int i = 2147483645; i > 0; ++i) r += x;", 3),
        ("for (int i = 9; i != -3; i -= 4) r += x;", 3),
        ("for (int i = 1; i < 100; i *= 3) r += x;", 5),
        ("for (float f = 0.0; f < 3.0; f += 0.3) r += x;", 11),
        ("for (float f = 0.0; f <= 1.0; f += 0.25) r += x;", 5),
        ("for (int i = 0, j = 9; i < j; i++, j--) r += x;", 5),
        ("for (ivec2 p = ivec2(0, 3); p.x < p.y; p.x++) r += x;", 3),
        ("for (int i = 0; i < 9; i++) { r += x; i += 2; }", 3),
        ("for (int i = 0; i < 8; i++) { r += x; bump(i); }", 4),
        ("for (int i = 0; i < 8; i = min(i + 3, 8)) r += x;", 3),
        ("for (g = 0; g < 6; g++) { r += x; bump_global(); }", 3),
        ("int i = 0; do r += x; while (++i < 4);", 4),
        ("int i = 0; while (i++ < 32) r += x;", 32),
        ("int i = 0; while (true) { if (i == 3) break; r += x; i++; }", 3),
        ("int n = 2; n *= 3; for (int i = 0; i < n; i++) r += x;", 6),
    ],
)
def test_trips_are_counted_by_running_the_loop(case, loop, trips):
    helpers = "int g; void bump(inout int n) { n++; } void bump_global() { g++; }"
    result = case(loop, helpers).gives(lambda x, u: trips * x)
    assert result.stats["loops"] == 0
    assert f"loop unrolled {trips} times" in result.remarks


def test_do_while_runs_once_though_its_test_is_false(case):
    result = case("int i = 9; do r += x; while (i < 4);").gives(lambda x, u: x)
    assert "loop unrolled once" in result.remarks


def test_loop_whose_test_is_false_on_entry_goes(case):
    result = case("for (int i = 2; i > 6; i++) r += x;").gives(0)
    assert "loop removed" in result.remarks


def test_counter_keeps_its_last_value(case):
    case("int i = 5; for (; i < 12; i += 3) r += i; r = r * 100 + i;").gives(2414)


@pytest.mark.parametrize(
    ("loop", "expected", "why"),
    [
        ("for (int i = 0; i < 33; i++) r += x;", lambda x, u: 33 * x, "more than 32 trips"),
        ("for (int i = 0; i < x; i++) r += 2;", lambda x, u: 2 * max(x, 0), "not known"),
        (
            "for (int i = 0; i < 4; i++) { r++; if (x > 1) i++; }",
            lambda x, u: 2 if x > 1 else 4,
            "not known",
        ),
        (
            "[[dont_unroll]] for (int i = 0; i < 2; i++) r += x;",
            lambda x, u: 2 * x,
            "[[dont_unroll]]",
        ),
    ],
)
def test_loop_stays_and_says_why(case, loop, expected, why):
    result = case(loop).gives(expected)
    assert result.stats["loops"] == 1
    assert why in result.remarks


def test_counter_written_by_a_function_that_is_not_inlined(case):
    loop = "for (int i = 0; i < 8; i++) { r++; bump(i); } for (g = 0; g < 6; g++) { r++; more(); }"
    helpers = "int g; void bump(inout int n) { n++; } void more() { g++; }"
    case(loop, helpers, disable=["inline"]).gives(7)


def test_size_limit_is_five_nodes_for_each_allowed_trip(case):
    # The test and the step are three nodes, the sum two, and the negation one more.
    assert case("for (int i = 0; i < 32; i++) r += x;").stats["loops"] == 0
    result = case("for (int i = 0; i < 32; i++) r += ~x;").gives(lambda x, u: 32 * ~x)
    assert result.stats["loops"] == 1
    assert "loop not unrolled: too large (192 > 160)" in result.remarks


def test_loop_that_holds_a_loop_is_too_large(case):
    result = case("for (int i = 0; i < 2; i++) for (int j = 0; j < x; j++) r++;")
    assert result.gives(lambda x, u: 2 * max(x, 0)).stats["loops"] == 2
    assert "it holds another loop" in result.remarks


def test_inner_loops_go_first(case):
    result = case("for (int i = 0; i < 3; i++) for (int j = 0; j < 3; j++) r += x;")
    assert result.gives(lambda x, u: 9 * x).stats["loops"] == 0


@pytest.mark.parametrize(
    ("loop", "expected"),
    [
        (
            "for (int i = 0; i < 6; i++) { if (i == x) break; r += u[i]; }",
            lambda x, u: sum(u[: x if 0 <= x < 6 else 6]),
        ),
        (
            "for (int i = 0; i < 6; i++) { if (i == x) continue; r += u[i]; }",
            lambda x, u: sum(u[i] for i in range(6) if i != x),
        ),
        (
            "int i = 0; while (i < 4) { i++; if (i == x) continue; r += u[i]; }",
            lambda x, u: sum(u[i] for i in range(1, 5) if i != x),
        ),
        (
            "int i = 0; for (; i < 4; i++) if (i == x) break; r = u[i];",
            lambda x, u: u[x if 0 <= x < 4 else 4],
        ),
        (
            "for (int i = 0; i < 4; i++) { r += u[i]; if (i == x) return; }",
            lambda x, u: sum(u[: x + 1 if 0 <= x < 4 else 4]),
        ),
        (
            "for (int i = 0; i < x && i < 4; i++) r += u[i];",
            lambda x, u: sum(u[: max(0, min(x, 4))]),
        ),
    ],
)
def test_early_exits(case, loop, expected):
    assert case(loop).gives(expected).stats["loops"] == 0


def test_unroll_attribute_overrides_both_limits(case):
    result = case(f"[[unroll]] for (int i = 0; i < 40; i++) {{ {PAD} r += x; }}")
    assert result.gives(lambda x, u: 40 * x).stats["loops"] == 0
    assert "it is marked [[unroll]]" in result.remarks


STORAGE = {
    "temporary `t`": ("int t[4];", "t = int[](x, 1, x, 2);", "r += t[i];", lambda x, u: 2 * x + 3),
    "uniform `u`": ("", "", "r += u[i];", 9),
    "input `v`": ("in int v[4];", "", "r += v[i];", 10),
    "output `o`": ("out int o[4];", "", "o[i] = x; r += o[i];", lambda x, u: 4 * x),
}


@pytest.mark.parametrize("what", STORAGE)
@pytest.mark.parametrize("target", ["i965", "gles2", "maxwell"])
def test_force_unroll_follows_the_storage_class(case, what, target):
    declarations, start, access, expected = STORAGE[what]
    text = f"{start} for (int i = 0; i < 4; i++) {{ {LARGE} {access} }}"
    result = case(text, declarations, target=target)
    result.gives(expected, **{"v": [1, 2, 3, 4]} if "input" in what else {})
    forced = target == "gles2" or (target == "i965" and "uniform" not in what)
    assert result.stats["loops"] == (not forced)
    assert result.stats["lowered_indirects"] == 0
    assert (f"> 160): it indexes {what}, which {target} cannot" in result.remarks) == forced


@pytest.mark.parametrize("disabled", ["force-unroll", "unroll"])
def test_without_force_unroll_the_access_becomes_selects(case, disabled):
    text = f"for (int i = 0; i < 4; i++) {{ {LARGE} r += u[i]; }}"
    stats = case(text, target="gles2", disable=[disabled]).gives(9).stats
    assert (stats["loops"], stats["lowered_indirects"], stats["indirect_accesses"]) == (1, 1, 0)


@pytest.mark.parametrize(
    ("access", "expected"),
    [
        ("r += u[i + 1];", 11),
        ("int k = 2 * i; r += u[k];", 14),
        ("r += at(i) + twice(x) - 2 * x + u[twice(i)];", 23),
        ("r += from(u, i);", 9),
        ("r += int(m[i].x);", 0),
        ("r += u[n++];", 9),
        ("r += u[i + 6] + u[i - 3];", 11),  # Out of range once unrolled: zero, and no error.
        (f"for (int j = 0; j < 2; j++) {{ {LARGE * 2} r += u[2 * i + j]; }}", 31),
        ("for (int j = 0; j < i; j++) r += u[j];", 15),
        ("for (int j = 0; j < 4; j++) { if (j > i + x + 9) break; r += u[i + j]; }", 56),
    ],
)
def test_any_index_that_becomes_constant_forces(case, access, expected):
    helpers = """uniform mat4 m;
        int at(int k) { return u[k]; }
        int twice(int k) { return 2 * k; }
        int from(int a[8], int k) { return a[k]; }"""
    text = f"int n = 0; for (int i = 0; i < 4; i++) {{ {LARGE} {access} }}"
    stats = case(text, helpers, target="gles2").gives(expected).stats
    assert (stats["loops"], stats["lowered_indirects"]) == (0, 0)


@pytest.mark.parametrize(
    "access",
    ["r += u[(i + x) & 7];", "for (int j = 0; j < x; j++) r += u[j];", "r += ivec4(x)[i];"],
)
def test_index_that_stays_variable_does_not_force(case, access):
    result = case(f"for (int i = 0; i < 4; i++) {{ {LARGE} {access} }}", target="gles2")
    assert "loop unrolled" not in result.remarks


def test_forcing_does_not_lift_the_limit_on_trips(case):
    result = case("for (int i = 0; i < 33; i++) r += u[i];", target="gles2").gives(31)
    assert result.stats["loops"] == 1


def test_forced_nest_stops_at_the_budget(case):
    heads = "".join(f"for (int {i} = 0; {i} < 32; {i}++) " for i in "abcd")
    result = case(f"{heads} r += u[a] * u[b] + u[c] * u[d];", target="gles2")
    assert "budget" in result.remarks
    assert result.stats["loops"] >= 1
    assert result.stats["instructions"] < 10_000


def test_a_nest_that_cannot_be_unrolled_whole_is_left_alone(case):
    heads = "".join(f"for (int {i} = 0; {i} < 30; {i}++) " for i in "abc")
    result = case(f"{heads} r += u[(a + b + c) & 7];", target="gles2")
    assert "budget" in result.remarks
    assert (result.stats["loops"], result.stats["lowered_indirects"]) == (3, 1)


def test_cpu_forces_a_loop_to_keep_an_array_in_registers(case):
    text = f"int t[4]; for (int i = 0; i < 4; i++) {{ {LARGE} t[i] = x + i; }}"
    result = case(f"{text} r = t[1] * t[3];").gives(lambda x, u: (x + 1) * (x + 3))
    assert (result.stats["loops"], result.stats["indirect_accesses"]) == (0, 0)
    assert "keeps temporary `t` in registers" in result.remarks
    assert case(f"{text} r = t[x];").stats["loops"] == 1


def test_deep_nest_is_not_exponential(case):
    heads = "".join(f"for (int i{n} = 0; i{n} < 2; i{n}++) " for n in range(24))
    result = case(f"{heads} for (int k = 0; k < x; k++) r += u[k];", target="gles2")
    assert result.stats["loops"] == 25


@pytest.mark.parametrize("target", ["cpu", "gles2"])
@pytest.mark.parametrize(
    "loop",
    [
        "for (int i = 0; i < min(x, 4); i++)",
        "for (int i = 0; min(3, x - 1) >= i; i++)",
        "int n = clamp(x, 0, 4); for (int i = 0; i < n && r < 99; i++)",
    ],
)
def test_a_limit_with_a_constant_ceiling_unrolls(case, loop, target):
    result = case(f"{loop} r += u[i];", target=target).gives(lambda x, u: sum(u[:4][: max(x, 0)]))
    assert "loop unrolled 4 times" in result.remarks
    assert result.stats["indirect_accesses"] == result.stats["lowered_indirects"] == 0


def test_a_limit_that_changes_has_no_ceiling(case):
    text = "int n = min(x, 2); for (int i = 0; i < n; i++) { r++; n = min(x, 7); }"
    assert "not unrolled" in case(text).gives(lambda x, u: min(max(x, 0), 7)).remarks


def test_trips_past_the_length_of_an_array_still_run(case):
    text = "for (int i = 0; i < x; i++) { if (i == 2) continue; r += u[i] + 1; }"
    result = case(text, target="gles2")
    result.gives(lambda x, u: sum([*u, *[0] * x][i] + 1 for i in range(x) if i != 2))
    assert "loop unrolled 8 times, the length of uniform `u`" in result.remarks
    assert "loop unrolled" not in case(text).remarks
