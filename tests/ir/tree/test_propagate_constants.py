import pytest


def test_known_index_becomes_constant(case):
    result = case("int k = 2; k += 3; if (x > 0) r = 1; r += u[k];", target="gles2")
    assert result.gives(lambda x, u: 9 + (x > 0)).stats["lowered_indirects"] == 0


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("int k = 0; if (x > 0) k = 2; r = u[k];", lambda x, u: 4 if x > 0 else 3),
        ("int k = 0; if (x > 0) k = 2; else r = u[k];", lambda x, u: 0 if x > 0 else 3),
        ("int k = 0; while (k < x && x < 8) k++; r = u[k];", lambda x, u: u[x * (0 < x < 8)]),
        (
            "int k = 0; switch (x) { case 1: k = 2; break; default: k = 4; } r = u[k];",
            lambda x, u: 4 if x == 1 else 5,
        ),
        ("int k = 0; bool b = x > 0 && ++k > 0; r = u[k];", lambda x, u: 1 if x > 0 else 3),
        ("float w = 0.0; modf(float(x & 3), w); r = u[int(w)];", lambda x, u: u[x & 3]),
        ("int t[2] = int[](0, 2); t[x] = 4; r = u[t[1]];", lambda x, u: 5 if x == 1 else 4),
    ],
)
def test_value_is_forgotten_where_paths_disagree(case, body, expected):
    case(body).gives(expected)


@pytest.mark.parametrize("is_global", [False, True])
def test_array_that_is_never_written_becomes_a_table(case, is_global):
    table = f"int t[200] = int[]({', '.join(str(n * n) for n in range(200))});"
    result = case(table * (not is_global) + "r = t[x];", table * is_global, target="i965")
    result.gives(lambda x, u: max(x, 0) ** 2)
    assert result.tree.count("int[200] t") == result.tree.count("const int[200] t") == 1
    assert result.stats["lowered_indirects"] == 0


def test_array_that_is_written_later_is_still_filled(case):
    result = case("int t[2] = int[](5, 6); r = t[x]; t[0] = x; r += t[x & 1];")
    result.gives(lambda x, u: {0: 5, 1: 6}.get(x, 0) + (6 if x & 1 else x))


def test_long_chains_are_ordinary(case):
    chain = " else ".join(f"if (x == {n}) k = {n % 8};" for n in range(500))
    result = case(f"int k = 0; {chain} r = u[k]{' + f(x)' * 300};", "int f(int a) { return a; }")
    assert result.tree.count("else if") == 499
