import pytest


def at(values, index):
    return values[index] if 0 <= index < len(values) else 0


@pytest.mark.parametrize(
    ("body", "expected", "count"),
    [
        ("r = u[x];", lambda x, u: at(u, x), 1),
        ("r = u[uint(x)];", lambda x, u: at(u, x), 1),
        ("r = u[u[x]];", lambda x, u: at(u, at(u, x)), 2),
        ("int t[8] = u; t[x] = 50; r = t[0] + t[7];", lambda x, u: {0: 56, 7: 53}.get(x, 9), 1),
        (
            "int t[8] = u; int k = x; t[k++] += 7; r = t[1] + k;",
            lambda x, u: x + 2 + 7 * (x == 1),
            2,
        ),
        (
            "int t[8] = u; t[t[x & 1]] = 0; r = t[3] + 10 * t[1];",
            lambda x, u: 1 if x & 1 else 10,
            2,
        ),
        (
            "int t[2][3]; t[x & 1][x] = 5; r = t[0][2] + 10 * t[1][1] + 100 * t[1][0];",
            lambda x, u: {2: 5, 1: 50}.get(x, 0),
            1,
        ),
        ("mat2 m = mat2(x, 1, 2, 3); r = int(m[x].y);", lambda x, u: at([1, 3], x), 1),
        ("mat2 m; m[x][x] = 4.0; r = int(m[1][1] + m[0][1]);", lambda x, u: 4 * (x == 1), 1),
        (
            "S s[2]; s[x] = S(true, int[](x, 8)); S c = s[x & 1]; r = c.b ? c.a[0] + c.a[1] : -1;",
            lambda x, u: x + 8 if x in (0, 1) else -1,
            2,
        ),
        ("r = int[](x, 7, 8)[x];", lambda x, u: at([x, 7, 8], x), 1),
        ("const int c[3] = int[](4, 5, 6); r = c[x];", lambda x, u: at([4, 5, 6], x), 1),
    ],
)
def test_accesses_become_selects(case, body, expected, count):
    stats = case(body, "struct S { bool b; int a[2]; };", target="gles2").gives(expected).stats
    assert (stats["lowered_indirects"], stats["indirect_accesses"]) == (count, 0)


def test_functions_are_lowered_when_they_are_not_inlined(case):
    helper = "int at(int k) { return u[k]; }"
    result = case("r = at(x);", helper, target="gles2", disable=["inline"])
    assert result.gives(lambda x, u: at(u, x)).stats["indirect_accesses"] == 0
    assert "indirect access to uniform `u` became 8 selects" in result.remarks


@pytest.mark.parametrize(
    ("declaration", "body"),
    [
        (f"const int c[64] = int[]({', '.join(map(str, range(64)))});", "r = c[x];"),
        ("layout(std430) buffer B { int b[4]; };", "r = b[x];"),
        ("uniform sampler2D s[2];", "r = textureSize(s[u[0]], 0).x;"),
    ],
)
def test_tables_buffers_and_samplers_stay_indexable(case, declaration, body):
    assert case(body, declaration, target="gles2").stats["lowered_indirects"] == 0


def test_growth_is_bounded(case):
    result = case("int t[200000]; t[x] = 1; r = t[2];", target="i965")
    assert "would pass the budget" in result.remarks
    assert result.stats["instructions"] < 100
