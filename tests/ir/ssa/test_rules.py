"""Every built-in rule is tried on edge values here, without anyone writing its test."""

import pytest

import glslc
from glslc.compiler.pipeline import LIBRARY
from glslc.ir import ops
from glslc.ir.errors import UsageError
from glslc.ir.ops import PARAMETER
from glslc.ir.ssa.builder import Builder
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.nodes import Code, Value
from glslc.ir.ssa.rules import algebra
from glslc.ir.ssa.rules.evaluate import is_refuted
from glslc.ir.ssa.rules.language import parse, parse_checked
from glslc.ir.ssa.rules.matcher import Rules


@pytest.mark.parametrize("text", algebra.RULES)
def test_rule_is_exact(ssa, text):
    assert not is_refuted(parse_checked(text), ssa.edge_rows, LIBRARY)


@pytest.mark.parametrize(
    "text",
    [
        "(fadd a 0.0) -> a",
        "(fmul a 0.0) -> 0.0",
        "(fsub a a) -> 0.0",
        "(fmin a b) -> (fmin b a)",
        "(inot (flt a b)) -> (fge a b)",
        "(idiv a 2) -> (ishr a 1)",
        "(idiv a #k) -> (ishr a (ufind_msb k)) if (ieq (bit_count k) 1)",
        "(pow a 3.0) -> (fmul a (fmul a a))",
        "(fmul a inf) -> inf",
        "(fadd (fadd a b) c) -> (fadd a (fadd b c))",
        "(f2f (f2f a)) -> a",
        "(u2u (i2i a)) -> (i2i a)",
        "(ishl a 32) -> a",
        "(ushr a@8|32 8) -> a",
        "(f2i (i2f@32 a@16|32)) -> a",
    ],
)
def test_tempting_rule_is_found_inexact(ssa, text):
    assert is_refuted(parse_checked(text), ssa.edge_rows, LIBRARY)


def build(*rules):
    builder = Builder(Code(), Context(rules=Rules(map(parse, rules))))
    return builder, Value(PARAMETER, ops.I32), Value(PARAMETER, ops.I32)


def test_a_rule_matches_either_order_of_a_commutative_op_only():
    builder, a, b = build("(iadd (isub x y) y) -> x")
    assert builder.emit("iadd", b, builder.emit("isub", a, b)) is a
    assert builder.emit("iadd", builder.emit("isub", b, a), b).op.name == "iadd"


def test_a_hash_matches_only_constants_and_they_fold_in_the_replacement():
    builder, a, b = build("(iadd (iadd x #j) #k) -> (iadd x (iadd j k))")
    assert builder.emit("iadd", builder.emit("iadd", a, 2), 3).operands == [a, builder.constant(5)]
    assert builder.emit("iadd", builder.emit("iadd", a, b), 3).operands[1].bits == 3


def test_a_rule_with_widths_applies_at_those_alone():
    builder, a, _ = build("(ineg x@8|16) -> x", "(inot@64 x) -> x", "(iabs (u2u@16 x)) -> (u2u x)")
    sized = {kind.width: builder.emit("u2u", a, to=kind) for kind in ops.INTEGERS}
    for name, widths in ("ineg", {8, 16}), ("inot", {64}), ("iabs", {16}):
        assert {n for n, value in sized.items() if builder.emit(name, value) is value} == widths


@pytest.mark.parametrize(
    ("start", "steps", "left"),
    [
        ("f16", "f2f f32, f2f f16", []),
        ("f32", "f2f f64, f2f f16", ["f2f"]),
        ("f64", "f2f f32, f2f f16", ["f2f", "f2f"]),
        ("i8", "i2i i32, u2u i8", []),
        ("i8", "u2u i16, i2i i32, i2i i64", ["u2u"]),
        ("i8", "i2i i16, u2u i32", ["u2u", "i2i"]),
        ("i64", "i2i i32, u2u i8", ["i2i"]),
    ],
)
def test_a_chain_of_conversions_keeps_only_the_steps_that_matter(start, steps, left):
    builder, _, _ = build(*algebra.RULES)
    value = Value(PARAMETER, ops.Kind(start))
    for name, kind in map(str.split, steps.split(",")):
        value = builder.emit(name, value, to=kind)
    for name in left:
        assert value.op.name == name
        value = value.operands[0]
    assert value.op is PARAMETER


def ops_after(rule, expression):
    source = (
        f"#version 450\nin float x; flat in int i; out float o; void main() {{ o = {expression}; }}"
    )
    return glslc.compile(source, "frag", rewrites=[rule]).stats["ops"].keys() - {"load", "store"}


@pytest.mark.parametrize(
    ("rule", "expression", "left"),
    [
        ("(fmul a inf) -> a", "x * 3.0", {"fmul"}),
        ("(fmul a inf) -> a", "x * uintBitsToFloat(0x7F800000u)", set()),
        ("(fmul a nan) -> a", "x * 3.0", {"fmul"}),
        ("(fmul a nan) -> a", "x * uintBitsToFloat(0xFFC00001u)", set()),
        ("(fmul a #k) -> a if (flt k 3.0)", "x * 2.0", set()),
        ("(fmul a #k) -> a if (flt k 3.0)", "x * 3.0", {"fmul"}),
        ("(i2f a) -> (u2f a) if (ige a 0)", "i", {"i2f"}),
        ("(i2f a) -> (u2f a) if (ige a 0)", "i & 7", {"iand", "u2f"}),
        ("(pow a 0.5) -> (fsqrt a)", "pow(vec2(x), vec2(0.5)).y", {"fsqrt"}),
        ("(log2 (exp2 a)) -> a", "log2(exp2(x))", set()),
        ("(pow 2.0 a) -> (exp2 a)", "pow(2.0, x)", {"exp2"}),
        ("(smoothstep 0.0 1.0 a) -> a", "smoothstep(0.0, 1.0, x)", set()),
        ("(fabs a) -> (fract a)", "abs(x)", {"ffloor", "fsub"}),
        ("~(fmul a 0.0) -> 0.0", "x * 0.0", {"fmul"}),
    ],
)
def test_an_added_rule_applies_where_it_should(rule, expression, left):
    assert ops_after(rule, expression) == left


def test_a_rule_that_loops_ends():
    builder, a, b = build("(isub x y) -> (isub (ineg y) (ineg x))")
    assert builder.emit("isub", a, b).op.name == "isub"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(fmull a 1.0) -> a", "'fmull' is not an arithmetic op"),
        ("(fmul a) -> a", "takes 2 operands"),
        ("(fmul a 1) -> a", "types disagree"),
        ("(fmul a 1.0) -> b", "a name that the pattern lacks"),
        ("(fmul a 1.0", "ends too early"),
        ("a -> (fneg a)", "write it as"),
        ("(fneg $) -> a", "unexpected"),
        ("(fneg a@12) -> a", "a width must be 8, 16, 32 or 64"),
        ("(fneg a@8) -> a", "types disagree"),
        ("(ineg a) -> a if (iadd a 1)", "condition is not a boolean"),
        ("(ineg a) -> a if (ilt b 1)", "condition is not a boolean, or uses a name"),
        ("(ineg a) -> a if", "ends too early"),
        ("(atan a b c) -> a", "takes 1 or 2 operands"),
    ],
)
def test_a_bad_rule_is_refused_with_its_cause(text, cause):
    with pytest.raises(UsageError, match=cause):
        parse_checked(text)
