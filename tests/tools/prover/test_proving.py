"""The verdicts of `glslc prove` and `glslc.prove`, and the method behind each."""

import math

import pytest

import glslc
from glslc.cli import main
from glslc.ir.ssa.rules.evaluate import is_refuted
from glslc.ir.ssa.rules.language import parse_checked
from glslc.tools.prover import multiplies, polynomials, proving


@pytest.mark.parametrize(
    ("rule", "method"),
    [
        ("(fmul a@16 2.0) -> (fadd a a)", "on all inputs"),
        ("(bcsel c a@8 (ior a b)) -> (ior a (bcsel c 0 b))", "on all inputs"),
        ("(udiv a@8 #k) -> (ushr a (ufind_msb k)) if (ieq (bit_count k) 1)", "on all inputs"),
        ("(step 0.5 a@16) -> (b2f (inot (flt a 0.5)))", "on all inputs"),
        ("(fadd 1.0 inf) -> inf", "on all inputs"),
        ("(isub (ior a@32|64 b) (iand a b)) -> (ixor a b)", "by z3"),
        ("(fmin a@32|64 b) -> (fmin b a) if (flt a b)", "by z3"),
        ("(clamp a@64 b c) -> (fmin (fmax a b) c)", "by z3"),
        ("(f2bits (bits2f a@64)) -> a", "by z3"),
        ("(imul (iadd a b) (isub a b)) -> (isub (imul a a) (imul b b))", "as polynomials"),
    ],
)
def test_a_true_rule_is_proved(rule, method, monkeypatch):
    if method == "on all inputs":
        monkeypatch.setattr(proving, "find_spec", lambda name: None)
    proof = glslc.prove(rule)
    assert proof
    assert (proof.counterexample, proof.detail) == (None, method)


@pytest.mark.parametrize(
    ("rule", "values", "results"),
    [
        ("(ieq a@32 123456789) -> false", {"a": 123456789}, (True, False)),
        ("(feq a@32 1234.5) -> false", {"a": 1234.5}, (True, False)),
        ("(iand (ieq a@16 -12345) (ieq b@8 77)) -> false", {"a": -12345, "b": 77}, (True, False)),
        ("(ieq (ixor a@64 0x1234567890) 0x10) -> false", {"a": 0x1234567880}, (True, False)),
        ("(iadd a@64 5) -> 0 if (ieq a 98765)", {"a": 98765}, (98770, 0)),
        ("(fadd 1.0 2.0) -> 4.0", {}, (3.0, 4.0)),
    ],
)
@pytest.mark.parametrize("glance", [proving.GLANCE, 0], ids=["z3 first", "jit"])
def test_the_one_value_that_breaks_a_rule_is_found(rule, values, results, glance, monkeypatch):
    monkeypatch.setattr(proving, "GLANCE", glance)
    proof = glslc.prove(rule)
    assert not proof
    assert (proof.verdict, proof.counterexample, proof.results) == ("REFUTED", values, results)


def test_a_rule_that_is_wrong_at_one_width_is_refuted():
    assert glslc.prove("(ishl a@8|16 32) -> a")
    assert "(i64)" in glslc.prove("(ishl a 32) -> a").detail


def test_an_inexact_rule_is_held_to_exactness_too():
    a = glslc.prove("~(fsub a a) -> 0.0").counterexample["a"]
    assert not math.isfinite(a)


def test_without_z3_a_wide_rule_stays_unknown_but_can_be_refuted(monkeypatch):
    monkeypatch.setattr(proving, "find_spec", lambda name: None)
    assert glslc.prove("(inot (inot a@32)) -> a")
    assert glslc.prove("(fmin a b) -> (fmin b a)").verdict == "REFUTED"
    proof = glslc.prove("(inot (inot a)) -> a")
    assert (proof.verdict, proof.counterexample) == ("UNKNOWN", None)
    assert "i64" in proof.detail
    assert "glslc[prove]" in proof.detail


def test_the_command_prints_a_line_for_each_rule(capsys):
    assert main(["prove", "(iadd a a) -> (ishl a 1)"]) == 0
    assert main(["prove", "(fadd a 0.0) -> a"]) == 1
    assert main(["prove", "(ffma a@64 1.0 c) -> (fadd a c)", "--effort", "1e-4"]) == 1
    assert capsys.readouterr().out.splitlines() == [
        "PROVED (iadd a a) -> (ishl a 1): as polynomials",
        "REFUTED (fadd a 0.0) -> a: a = -0.0 (f32): "
        "the pattern gives 0.0, but the replacement gives -0.0",
        "UNKNOWN (ffma a@64 1.0 c) -> (fadd a c): for f64, z3 gave up at this effort",
    ]


def test_a_bad_rule_is_bad_usage(capsys):
    assert main(["prove", "(iadd a 0) -> a", "(fmull a 1.0) -> a"]) == 2
    assert capsys.readouterr().out == ""
    with pytest.raises(glslc.UsageError, match="a rule is a string"):
        glslc.prove(None)


def test_the_general_multiply_is_proved_and_no_other_flags_would_do():
    for rule in multiplies.general_rules():
        assert glslc.prove(rule).detail == "as polynomials"
        for flags in range(32):
            changed = rule.replace(" 0 10)", f" 0 {flags})")
            case = next(parse_checked(changed).typings())
            assert polynomials.are_equal(case) == (
                flags in (10, 26)
            )  # MRG overwrites what CBCC adds.


def test_polynomials_never_prove_what_the_op_table_refutes(ssa):
    halves = "(xmad a 1 0 0)", "(xmad a 1 0 1)", "(xmad a b 0 8)"
    sides = [f"(xmad {x} b a {flags})" for x in halves for flags in (0, 1, 4, 5, 9, 20)]
    sides += [f"(shladd a {n} b {flags})" for n in (0, 32) for flags in range(4)]
    sides += ["(iadd a@32 b)", "(isub a@32 b)", "(isub b a@32)"]
    rules = [parse_checked(f"{old} -> {new}") for old in sides for new in sides if old < new]
    proved = [rule for rule in rules if all(map(polynomials.are_equal, rule.typings()))]
    assert len(proved) >= 10
    assert not any(is_refuted(rule, ssa.edge_rows) for rule in proved)
