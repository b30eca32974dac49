"""The built-in algebraic rules. Each is exact, and is tested on edge values automatically.

Some familiar rules are left out on purpose: `a * 0.0` may be NaN or -0.0, `a - a` may be NaN, `<`
on floats has no inverse, and float arithmetic does not associate.
"""

from functools import cache

from glslc.ir.ops import ALU
from glslc.ir.ssa.rules.language import WIDTHS, Rule
from glslc.ir.ssa.rules.matcher import Rules

_RESIZES = "i2i", "u2u"
_SHIFTS = "ishl", "ishr", "ushr"
_ON_CHOICES = "fadd", "fsub", "fmul", "flt", "fle", "fgt", "fge", "feq", "fneu", "ieq", "ine"
_ASSOCIATIVE = "iand", "ior", "ixor", "imin", "imax", "umin", "umax"
_IS_POWER = "(ieq (bit_count k) 1)"
_FRACT = "(fsub a (ffloor a))"
_NARROWER = {16: "8", 32: "8|16", 64: "8|16|32"}


def _resizing_twice(width: int) -> list[str]:
    """An integer is extended to this width and resized again, or is truncated from it."""
    less = _NARROWER[width]
    return [
        f"(i2i (i2i@{width} a@{less})) -> (i2i a)",
        *[f"({op} (u2u@{width} a@{less})) -> (u2u a)" for op in _RESIZES],
        *[f"({op}@{less} ({by}@{width} a)) -> ({by} a)" for op in _RESIZES for by in _RESIZES],
    ]


def _shifting_twice(width: int) -> list[str]:
    """Counts wrap round, so two shifts are one only while their sum is less than the width."""
    fits = f"(ult (ior (ior j k) (iadd j k)) {width})"
    return [f"({op} ({op}@{width} a #j) #k) -> ({op} a (iadd j k)) if {fits}" for op in _SHIFTS]


def _dividing_by_a_power(width: int, sign_and_exponent: int) -> str:
    """A float with no bit in its fraction is a power of two, and so has an exact reciprocal."""
    is_power = f"(iand (ieq (ishl (f2bits k) {sign_and_exponent}) 0) (fneu k 0.0))"
    return f"(fdiv@{width} a #k) -> (fmul a (fdiv 1.0 k)) if {is_power}"


def _packing(width: int) -> list[str]:
    """Two halves are packed into an integer of this width and unpacked, or the other way round."""
    half = width // 2
    low, high = f"(u2u (u2u@{half} a))", f"(u2u (u2u@{half} (ushr a {half})))"
    return [
        f"(u2u@{half} (ior@{width} a (ishl b {half}))) -> (u2u a)",
        f"(ushr@{width} (ior (u2u a@{half}) (ishl (u2u b@{half}) {half})) {half}) -> (u2u b)",
        f"(ior@{width} {low} (ishl {high} {half})) -> a",
    ]


RULES = [
    "(mov a) -> a",
    # Floats.
    "(fadd a -0.0) -> a",  # Not +0.0: that would turn -0.0 into +0.0.
    "(fadd a (fneg b)) -> (fsub a b)",
    "(fsub a 0.0) -> a",
    "(fsub a (fneg b)) -> (fadd a b)",
    "(fmul a 1.0) -> a",
    "(fmul a -1.0) -> (fneg a)",
    "(fmul (fneg a) (fneg b)) -> (fmul a b)",
    "(fmul (fneg a) #k) -> (fmul a (fneg k))",
    "(fmul (fabs a) (fabs a)) -> (fmul a a)",
    "(fmul (b2f a) (b2f b)) -> (b2f (iand a b))",
    "(fdiv a 1.0) -> a",
    "(fdiv a -1.0) -> (fneg a)",
    *[_dividing_by_a_power(*each) for each in ((16, 6), (32, 9), (64, 12))],
    "(ffma a 1.0 c) -> (fadd a c)",
    "(ffma a -1.0 c) -> (fsub c a)",
    "(ffma a b -0.0) -> (fmul a b)",
    "(fneg (fneg a)) -> a",
    "(fabs (fneg a)) -> (fabs a)",
    "(fabs (fabs a)) -> (fabs a)",
    "(fabs (b2f a)) -> (b2f a)",
    "(fmin a a) -> a",
    "(fmax a a) -> a",
    "(fmin (fmin a b) b) -> (fmin a b)",
    "(fmax (fmax a b) b) -> (fmax a b)",
    "(ffloor (ffloor a)) -> (ffloor a)",
    "(ffloor (i2f a)) -> (i2f a)",
    *[f"({op}@16|32 {_FRACT} {end}) -> {_FRACT}" for op, end in (("fmax", 0.0), ("fmin", 1.0))],
    "(fmul (bcsel a 0.0 1.0) (bcsel b 0.0 1.0)) -> (bcsel (ior a b) 0.0 1.0)",  # Two steps.
    "(fsub 1.0 (b2f c)) -> (bcsel c 0.0 1.0)",
    "(fsub #n (bcsel c #j #k)) -> (bcsel c (fsub n j) (fsub n k))",
    *[f"({op} (bcsel c #j #k) #n) -> (bcsel c ({op} j n) ({op} k n))" for op in _ON_CHOICES],
    # The library's `pow` treats these exponents apart.
    "(pow a 0.0) -> 1.0",
    "(pow a 1.0) -> a",
    "(pow a 2.0) -> (fmul a a)",
    # The roundings of `mediump`.
    "(fround16 (fround16 a)) -> (fround16 a)",
    "(iwrap16 (iwrap16 a)) -> (iwrap16 a)",
    "(uwrap16 (uwrap16 a)) -> (uwrap16 a)",
    # Integers.
    "(iadd a 0) -> a",
    "(iadd a (ineg b)) -> (isub a b)",
    "(iadd (iadd a #j) #k) -> (iadd a (iadd j k))",
    "(iadd (isub a b) b) -> a",
    "(isub a 0) -> a",
    "(isub a a) -> 0",
    "(isub 0 a) -> (ineg a)",
    "(isub a (ineg b)) -> (iadd a b)",
    "(isub (iadd a b) b) -> a",
    "(isub (iadd a #j) #k) -> (iadd a (isub j k))",
    "(imul a 0) -> 0",
    "(imul a 1) -> a",
    "(imul a -1) -> (ineg a)",
    "(imul (imul a #j) #k) -> (imul a (imul j k))",
    "(imul (ineg a) #k) -> (imul a (ineg k))",
    "(idiv a 1) -> a",
    "(idiv a -1) -> (ineg a)",
    "(udiv a 1) -> a",
    "(irem a 1) -> 0",
    "(umod a 1) -> 0",
    "(ineg (ineg a)) -> a",
    "(iabs (ineg a)) -> (iabs a)",
    "(iabs (iabs a)) -> (iabs a)",
    *[f"({op} a a) -> a" for op in ALU if op.idempotent],
    *[f"({op} a 0) -> a" for op in ("ishl", "ishr", "ushr", "ior", "ixor")],
    *[f"({op} 0 a) -> 0" for op in ("ishl", "ishr", "ushr", "iand")],
    # Integer arithmetic wraps round, so it associates and distributes.
    "(iadd (iadd a #j) (iadd b #k)) -> (iadd (iadd a b) (iadd j k))",
    "(iadd (isub a #j) #k) -> (iadd a (isub k j))",
    "(iadd (isub #j a) #k) -> (isub (iadd j k) a)",
    "(isub (isub a #j) #k) -> (isub a (iadd j k))",
    "(isub (isub #j a) #k) -> (isub (isub j k) a)",
    "(isub #k (iadd a #j)) -> (isub (isub k j) a)",
    "(isub #k (isub a #j)) -> (isub (iadd k j) a)",
    "(isub #k (isub #j a)) -> (iadd a (isub k j))",
    "(isub a (iadd a b)) -> (ineg b)",
    "(isub a (isub a b)) -> b",
    "(isub (isub a b) a) -> (ineg b)",
    "(isub (iadd a b) (iadd a c)) -> (isub b c)",
    *[f"({op} (imul a #j) (imul a #k)) -> (imul a ({op} j k))" for op in ("iadd", "isub")],
    *[f"({op} (imul a #k) a) -> (imul a ({op} k 1))" for op in ("iadd", "isub")],
    "(isub a (imul a #k)) -> (imul a (isub 1 k))",
    "(imul (ishl a #j) #k) -> (imul a (ishl k j))",
    "(ishl (imul a #j) #k) -> (imul a (ishl j k))",
    *[rule for width in WIDTHS for rule in _shifting_twice(width)],
    *[f"({op} ({op} a #j) #k) -> ({op} a ({op} j k))" for op in _ASSOCIATIVE],
    "(ixor (ixor a b) b) -> a",
    # Other constant divisors wait for `div-immediate`.
    f"(udiv a #k) -> (ushr a (ufind_msb k)) if {_IS_POWER}",
    f"(umod a #k) -> (iand a (isub k 1)) if {_IS_POWER}",
    # What ranges and known bits make redundant.
    "(iand a #k) -> a if (ieq (iand a (inot k)) 0)",
    "(iand a #k) -> 0 if (ieq (iand a k) 0)",
    "(ushr a #k) -> 0 if (ieq (ushr a k) 0)",
    "(udiv a b) -> 0 if (ult a b)",
    "(umod a b) -> a if (ult a b)",
    "(iabs a) -> a if (ige a 0)",
    "(fabs a) -> a if (fgt a 0.0)",
    "(fabs (u2f a)) -> (u2f a)",
    *[
        f"({sign}{op} a b) -> a if ({sign}{order} a b)"
        for sign in "iu"
        for op, order in (("min", "le"), ("max", "ge"))
    ],
    "(fmin a b) -> a if (inot (flt b a))",  # This is true of a NaN too.
    "(fmax a b) -> a if (inot (flt a b))",
    "(fmin a b) -> b if (flt b a)",
    "(fmax a b) -> b if (flt a b)",
    *[f"({op} a b) -> true if ({op} a b)" for op in ALU if op.is_comparison],
    *[f"({op} a b) -> false if (inot ({op} a b))" for op in ALU if op.is_comparison],
    # Logic.
    "(iand a -1) -> a",
    "(iand a true) -> a",
    "(iand a false) -> false",
    "(iand a (inot a)) -> false",
    "(iand (iand a b) b) -> (iand a b)",
    "(iand (ior a b) b) -> b",
    "(ior a -1) -> -1",
    "(ior a true) -> true",
    "(ior a false) -> a",
    "(ior a (inot a)) -> true",
    "(ior (ior a b) b) -> (ior a b)",
    "(ior (iand a b) b) -> b",
    "(ixor a a) -> 0",
    "(ixor a a) -> false",
    "(ixor a false) -> a",
    "(ixor a true) -> (inot a)",
    "(inot (inot a)) -> a",
    *[f"(inot ({op} a b)) -> ({op.inverse} a b)" for op in ALU if op.inverse],
    # Comparisons.
    *[f"({op} a a) -> true" for op in ("ieq", "ile", "ige", "ule", "uge")],
    *[f"({op} a a) -> false" for op in ("ine", "ilt", "igt", "ult", "ugt", "flt", "fgt")],
    "(ieq a true) -> a",
    "(ieq a false) -> (inot a)",
    "(ine a false) -> a",
    "(ine a true) -> (inot a)",
    "(ine (b2i a) 0) -> a",
    "(ieq (b2i a) 0) -> (inot a)",
    "(fneu (b2f a) 0.0) -> a",
    "(feq (b2f a) 0.0) -> (inot a)",
    # Selects.
    "(bcsel true a b) -> a",
    "(bcsel false a b) -> b",
    "(bcsel c a a) -> a",
    "(bcsel (inot c) a b) -> (bcsel c b a)",
    "(bcsel c (bcsel c a b) d) -> (bcsel c a d)",
    "(bcsel c a (bcsel c b d)) -> (bcsel c a d)",
    "(bcsel c a false) -> (iand c a)",
    "(bcsel c true a) -> (ior c a)",
    "(bcsel c false a) -> (iand (inot c) a)",
    "(bcsel c a true) -> (ior (inot c) a)",
    "(bcsel c 1.0 0.0) -> (b2f c)",
    "(bcsel c 1 0) -> (b2i c)",
    # Conversions.
    "(f2bits (bits2f a)) -> a",
    "(bits2f (f2bits a)) -> a",
    "(i2f (b2i a)) -> (b2f a)",
    "(f2i (b2f a)) -> (b2i a)",
    "(f2i (ftrunc a)) -> (f2i a)",
    *[f"({op} a) -> a" for op in ("f2f", *_RESIZES)],  # They fit only if the width is unchanged.
    "(f2f (b2f a)) -> (b2f a)",
    *[f"({op} (b2i a)) -> (b2i a)" for op in _RESIZES],
    # Widening a float loses nothing. Narrowing one twice is left alone, since it rounds twice.
    "(f2f (f2f a@16)) -> (f2f a)",
    "(f2f (f2f@64 a)) -> (f2f a)",
    *[rule for width in _NARROWER for rule in _resizing_twice(width)],
    *[rule for width in _NARROWER for rule in _packing(width)],
]


@cache
def rules(first: tuple[Rule, ...] = ()) -> Rules:
    """The user's rules in `first`, followed by the built-in ones. Inexact ones are left out."""
    return Rules([*[rule for rule in first if not rule.inexact], *RULES])
