"""The rules of fast math. Each holds for real numbers, but not for every float.

They assume that no value is infinite or NaN, ignore the sign of zero, and round differently. A
replacement should take no more new instructions than it is sure to save, since the inner values of
a pattern may have other uses. Powers are the exception: a few products are far cheaper than `pow`.
"""

from functools import cache

from glslc.ir.ops import ALU
from glslc.ir.ssa.rules import algebra
from glslc.ir.ssa.rules.language import Rule, parse
from glslc.ir.ssa.rules.matcher import Rules

_ORDERINGS = [op for op in ALU if op.mirror and op.any_kinds[0].is_float]
_TESTS = [*map(str, _ORDERINGS), "feq", "fneu"]
_SQUARE = "(fmul a a)"


def _if_tame(constant: str) -> str:
    """Constants are combined only if that neither overflows nor vanishes, at any width."""
    return f"if (iand (flt (fabs {constant}) inf) (flt (fabs (fdiv 1.0 {constant})) inf))"


def _scaled(pattern: str, factor: str) -> str:
    return f"~{pattern} -> (fmul a {factor}) {_if_tame(factor)}"


RULES = [
    # Zeros, of either sign.
    *[
        f"~{rule} if (feq z 0.0)"
        for rule in (
            "(fadd a #z) -> a",
            "(fsub a #z) -> a",
            "(fsub #z a) -> (fneg a)",
            "(fmul a #z) -> 0.0",
            "(fdiv #z a) -> 0.0",
            "(ffma a #z c) -> c",
            "(ffma a b #z) -> (fmul a b)",
        )
    ],
    # Terms that cancel.
    "~(fsub a a) -> 0.0",
    "~(fsub (fadd a b) b) -> a",
    "~(fsub a (fadd a b)) -> (fneg b)",
    "~(fadd (fsub a b) b) -> a",
    "~(fsub a (fsub a b)) -> b",
    "~(fsub (fsub a b) a) -> (fneg b)",
    "~(fsub (fadd a b) (fadd a c)) -> (fsub b c)",
    "~(fsub (fsub a b) (fsub a c)) -> (fsub c b)",
    "~(fsub (fsub a c) (fsub b c)) -> (fsub a b)",
    "~(fdiv a a) -> 1.0",
    "~(fdiv (fmul a b) b) -> a",
    "~(fmul (fdiv a b) b) -> a",
    "~(fdiv a (fdiv 1.0 b)) -> (fmul a b)",
    "~(fneg (fsub a b)) -> (fsub b a)",
    # Constants are gathered.
    "~(fadd (fadd a #j) #k) -> (fadd a (fadd j k))",
    "~(fadd (fsub a #j) #k) -> (fadd a (fsub k j))",
    "~(fadd (fsub #j a) #k) -> (fsub (fadd j k) a)",
    "~(fsub (fadd a #j) #k) -> (fadd a (fsub j k))",
    "~(fsub (fsub a #j) #k) -> (fsub a (fadd j k))",
    "~(fsub (fsub #j a) #k) -> (fsub (fsub j k) a)",
    "~(fsub #k (fadd a #j)) -> (fsub (fsub k j) a)",
    "~(fsub #k (fsub a #j)) -> (fsub (fadd k j) a)",
    "~(fsub #k (fsub #j a)) -> (fadd a (fsub k j))",
    "~(fadd (ffma a b #j) #k) -> (ffma a b (fadd j k))",
    "~(fsub (ffma a b #j) #k) -> (ffma a b (fsub j k))",
    "~(ffma #j #k c) -> (fadd c (fmul j k))",
    _scaled("(fdiv a #k)", "(fdiv 1.0 k)"),
    _scaled("(fmul (fmul a #j) #k)", "(fmul j k)"),
    f"~(fmul (fdiv #j a) #k) -> (fdiv (fmul j k) a) {_if_tame('(fmul j k)')}",
    f"~(fdiv #j (fmul a #k)) -> (fdiv (fdiv j k) a) {_if_tame('(fdiv j k)')}",
    f"~(ffma (fmul a #j) #k c) -> (ffma a (fmul j k) c) {_if_tame('(fmul j k)')}",
    # Multiples of one value.
    "~(fadd (fmul a #j) (fmul a #k)) -> (fmul a (fadd j k))",
    "~(fsub (fmul a #j) (fmul a #k)) -> (fmul a (fsub j k))",
    "~(fadd (fmul a #k) a) -> (fmul a (fadd k 1.0))",
    "~(fsub (fmul a #k) a) -> (fmul a (fsub k 1.0))",
    "~(fsub a (fmul a #k)) -> (fmul a (fsub 1.0 k))",
    "~(ffma a #j (fmul a #k)) -> (fmul a (fadd j k))",
    "~(ffma a #k a) -> (fmul a (fadd k 1.0))",
    # A `step` or a boolean that scales a value is a choice.
    "~(fmul a (b2f c)) -> (bcsel c a 0.0)",
    "~(fmul a (bcsel c 0.0 1.0)) -> (bcsel c 0.0 a)",
    "~(mix a b (b2f c)) -> (bcsel c b a)",
    "~(mix a b (bcsel c 0.0 1.0)) -> (bcsel c a b)",
    "~(mix a b t) -> (ffma t (fsub b a) a)",
    # Roots, powers and logarithms.
    "~(fmul (fsqrt a) (fsqrt a)) -> a",
    "~(fsqrt (fmul a a)) -> (fabs a)",
    "~(pow a 0.5) -> (fsqrt a)",
    "~(pow a -1.0) -> (fdiv 1.0 a)",
    f"~(pow a 3.0) -> (fmul {_SQUARE} a)",
    f"~(pow a 4.0) -> (fmul {_SQUARE} {_SQUARE})",
    f"~(pow a 5.0) -> (fmul (fmul {_SQUARE} {_SQUARE}) a)",
    "~(pow 2.0 a) -> (exp2 a)",
    "~(pow (pow a #j) #k) -> (pow a (fmul j k)) if (fge a 0.0)",
    *[f"~(exp{base} (log{base} a)) -> a" for base in ("", "2")],
    *[f"~(log{base} (exp{base} a)) -> a" for base in ("", "2")],
    # Comparisons.
    *[f"~({op} (fsub a b) 0.0) -> ({op} a b)" for op in _TESTS],
    *[f"~({op} (fsqrt a) #k) -> ({op} a (fmul k k)) if (fgt k 0.0)" for op in _ORDERINGS],
    *[f"~({op} (fsqrt a) (fsqrt b)) -> ({op} a b)" for op in _ORDERINGS],
    "~(inot (flt a b)) -> (fge a b)",
    "~(inot (fge a b)) -> (flt a b)",
    "~(inot (fgt a b)) -> (fle a b)",
    "~(inot (fle a b)) -> (fgt a b)",
]


@cache
def rules(added: tuple[Rule, ...] = ()) -> Rules:
    """The user's inexact rules, then the exact built-in ones, and then these."""
    first = [rule for rule in added if rule.inexact]
    return Rules([*first, *algebra.rules(), *map(parse, RULES)])
