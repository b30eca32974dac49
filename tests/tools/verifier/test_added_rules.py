"""What `verify` finds out about a rule or a pass that the user has added."""

import pytest

from glslc.tools.verifier.excerpts import excerpts
from tests.tools.verifier.test_soundness import compute, fragment, verify

ABS = "(imax (iabs a) 0) -> (iabs a)"


@pytest.mark.parametrize(
    ("rule", "body", "inputs"),
    [
        (ABS, "r = max(abs(n + 77777), 0);", {"n": "2147405871"}),
        (ABS, "if (mode == 3) r = max(abs((k ^ 991) * 7 - 12345), 0);", {"mode": "3"}),
        ("(igt (iadd a 1000) a) -> true", "int a = (n ^ 500) * 3; r = int(a + 1000 > a);", {}),
        ("(ige (iabs (iadd a #k)) 0) -> true", "r = int(abs((n ^ 4242) + 999) >= 0);", {}),
        ("(fneg (fsub a b)) -> (fsub b a)", "c.x = -(x * 4.0 - (float(k & 7) + 77777.0));", {}),
        ("(idiv (ineg a) b) -> (ineg (idiv a b))", "r = -(n + 3131) / ((k & 7) + 2);", {}),
        (
            "(fdiv a a) -> 1.0",
            "float a = min(abs(x * 4.0 - 4937.0), 9.0); c.x = x == x ? a / a : 0.0;",
            {"x": "1234.25"},
        ),
    ],
)
def test_a_rule_that_is_wrong_for_a_computed_value_is_found(rule, body, inputs):
    (finding,) = verify(fragment(body, rewrites=[rule])).findings
    assert finding.rule == rule
    assert inputs.items() <= finding.inputs.items()


def test_steering_for_a_rule_edits_a_buffer():
    shader = compute("bins[0] = uint(max(abs(int(count) + 77777), 0));", rewrites=[ABS])
    assert "count = 2147405871u" in verify(shader).findings[0].inputs["In"]


def test_the_verdict_says_how_often_each_rule_fired():
    used, idle = "(fmul a 2.0) -> (fadd a a)", "(imul a 3) -> a"
    result = verify(fragment("c.xy = vec2(x, y) * 2.0;", rewrites=[used, idle]))
    assert result.ok and result.fired == {used: 2, idle: 0}
    assert f"'{used}' fired 2 times; rule '{idle}' fired 0 times, so it was never" in str(result)


def test_the_verdict_says_that_a_pass_never_fired(tmp_path):
    plugin = tmp_path / "idle.py"
    plugin.write_text(
        "from glslc.plugin import ssa_pass\n@ssa_pass('idle', after='simplify')\n"
        "def idle(code, context): return False"
    )
    assert "pass 'idle' fired 0 times" in str(verify(fragment("c.x = x;", plugins=[plugin])))


def test_an_excerpt_passes_over_lines_that_were_only_renumbered():
    def listing(last, number):
        adds = [f"%{n} = fadd %{n - 1}, {n}.0" for n in range(1, 90)]
        return "\n".join([f"%0 = phi 0.0, %{number}", *adds, *last, f"store @o, %{number}"])

    cube = ["%90 = fmul %89, %89", "%91 = fmul %90, %89"]
    before, after = excerpts(listing(["%90 = call pow %89, 3.0"], 90), listing(cube, 91))
    assert "  - %90 = call pow %89, 3.0\n" in before and "phi" not in before
    assert "  + %90 = fmul %89, %89\n  + %91 = fmul %90, %89\n" in after


def test_in_a_loop_the_line_is_the_one_that_differs_first():
    body = "float s = x;\nfor (int i = 0; i < 2 + (k & 1); i++) {\ns = s * 1.5;\ns += s * 7.0;\n}"
    (finding,) = verify(fragment(body + "c.x = s;", rewrites=["(fmul a 7.0) -> a"])).findings
    assert "s += s * 7.0;" in str(finding).splitlines()[1]
