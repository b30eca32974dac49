import pytest

import glslc
from glslc.api.shader import compilation_of
from glslc.ir.tree.printer import print_module

HELPERS = """
int g = 1;
int t[2] = int[](1, 2);
int bump() { return ++g; }
int sub(int a, int b) { return a - b; }
int sign_of(int a) { if (a < 0) return -1; if (a > 0) return 1; return 0; }
int spoil(int a[2]) { t[0] = 50; return a[0]; }
int change(int a[2]) { a[0] = 9; return a[0]; }
int later(int a[2]) { g = 0; return a[1]; }
void swap(inout int a, inout int b) { int c = a; a = b; b = c; }
void unset(out int a) {}
"""


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("r = g * 10 + bump() * 100 + g;", 212),
        ("r = sub(g, bump());", -1),
        ("r = sub(sub(9, x), sub(x, 1));", lambda x, u: 10 - 2 * x),
        ("r = sign_of(x) + 10 * sign_of(-x);", lambda x, u: -9 * ((x > 0) - (x < 0))),
        ("r = x > 1 && bump() > 0 ? g : -g;", lambda x, u: 2 if x > 1 else -1),
        ("x > 1 ? swap(r, g) : unset(g); r += 10 * g;", lambda x, u: int(x > 1)),
        ("t[g] = bump(); r = t[1];", 2),
        ("r = spoil(t) + t[0];", 51),
        ("r = change(t) + t[0];", 10),
        ("int m[2][2] = int[][](int[](1, 2), int[](3, x)); r = later(m[g]);", lambda x, u: x),
        ("r = 5; unset(r);", 0),
        ("while (bump() < x) r++;", lambda x, u: max(x - 2, 0)),
    ],
)
def test_calls_keep_their_order_and_their_copies(case, body, expected):
    result = case(body, HELPERS).gives(expected)
    assert result.tree.count(") {\n") - result.tree.count("if (") == 1  # Only `main` is left.


def test_uniform_array_is_not_copied(case):
    result = case("r = at(u, x);", "int at(int a[8], int k) { return a[k]; }", target="i965")
    result.gives(lambda x, u: u[x] if 0 <= x < 8 else 0)
    assert (result.stats["lowered_indirects"], result.stats["indirect_accesses"]) == (0, 1)


def test_builtin_calls_stay_whole(case):
    assert "clamp(" in case("r = f(x);", "int f(int a) { return clamp(a, 0, 3); }").tree


@pytest.mark.parametrize("disable", [[], ["inline"]])
def test_checked_tree_is_left_as_it_was(case, disable):
    body, helper = "for (int i = 0; i < 2; i++) r += at(i + x);", "int at(int k) { return u[k]; }"
    optimised = case(body, helper, target="gles2", disable=disable).shader
    assert print_module(compilation_of(optimised).module) == case(body, helper, opt=0).tree


@pytest.mark.parametrize("opt", [0, 2])
def test_exponential_inlining_is_refused_at_once(case, opt):
    chain = "".join(f"int f{n + 1}(int a) {{ return f{n}(a) + f{n}(a + 1); }}" for n in range(40))
    with pytest.raises(glslc.CompileError, match="1,000,000 instructions after inlining"):
        case("r = f40(x);", "int f0(int a) { return a; }" + chain, opt=opt)
