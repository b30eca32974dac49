"""Random expressions of a given type, from tables of templates.

In a template `$T` is an expression of that type, `$S` one of its scalar type, `$P` a place of that
type to write, `$K` a constant to multiply by, `$v` and `$w` an int and a float that are no
constants, `$c` a condition, and `$i`, `$u`, `$f`, `$b`, `$I`, `$F`, `$M` are an int,
uint, float, bool, ivec2, vec2 and mat2. `#7` is 7 in its scalar type, and `#T` is the name of
its type. `$X` is a scalar of one of the shader's sized types, the same throughout the template.
"""

import re

from tests.generator.pieces import HOLE, Piece
from tests.generator.scope import (
    BOOL,
    FLOAT,
    HALF,
    INT,
    IVEC2,
    MAT2,
    SIZED,
    UINT,
    VEC2,
    Function,
    Scope,
    Type,
    Variable,
    width,
)

LETTERS = {"i": INT, "u": UINT, "f": FLOAT, "b": BOOL, "I": IVEC2, "F": VEC2, "M": MAT2}
INTEGERS = [0, 0, 1, 1, 1, 2, 2, 3, 4, 5, 7, 31, 32, 255, -1, -1, -2, 0x7FFFFFFF, 0x80000000]
FACTORS = [0, 1, 2, 3, 5, 7, 9, 16, 23, 45, 143, 0xFFFF, 0x10001, 0x40000000, 0x80000000]
FLOATS = ["0.0", "(-0.0)", "1.0", "1.0", "(-1.0)", "0.5", "2.0", "0.3", "(-2.5)", "3e38", "1e-40"]
# The edges of half floats and doubles, and numbers that come out wrong if they are rounded twice.
HALVES = ["65504.0", "6e-8", "6.1e-5", "2048.0", "1.001"]
DOUBLES = ["1e308", "5e-324", "1.00048828125000001", "1.000488281251", "16777217.0", "9.3e18"]


def templates(text: str) -> list[str]:
    return [each.strip() for each in text.split(";") if each.strip()]


_NUMBER = templates("""
    ($T + $T); ($T + $S); ($T - $T); ($T * $T); (-$T); min($T, $T); max($T, $S); ($c ? $T : $T)
""")
_INTEGER = _NUMBER + templates("""
    ($T * $K); ($T * $K); ($K * $T + $T); ($K * $T + $T); ($T * $K - $S);
    ($T & $T); ($T | $S); ($T ^ $T); (~$T);
    ($T << ($i & 31)); ($T >> ($u & 31u)); ($T >> 3); (($T & #65535) / (($S & #7) + #1));
    (($T & #65535) % (($T & #7) + #1)); clamp($T, #1, #9); bitfieldExtract($T, $i & 15, 5);
    bitfieldInsert($T, $T, 3, $i & 15); bitfieldReverse($T)
""")
_FLOAT = _NUMBER + templates("""
    ($T * $S + $T); ($T / $T); abs($T); floor($T); fract($T); sign($T); sqrt($T); trunc($T);
    clamp($T, 0.0, 1.0); mix($T, $T, $S); step($S, $T); mod($T, $S); fma($T, $T, $T)
""")
_COMPARISONS = templates("""
    ($v < $i); ($v > $i); ($v <= 2); ($v == 1); ($v == $i); ($v != 0); (($v & 1) == 0);
    (($v & 2) != 0); ($u >= $u); ($c && $c); ($c || $c); (!$c); ($b ^^ $b); ($b == $b)
""")
_FLOAT_COMPARISONS = ["($w == 0.0)", "($w < 1.0)", "($w >= 1.0)"]

# By the name of a type, or else of its scalar with a star, for scalars and vectors alike.
PORTABLE = {
    "int*": [*_INTEGER, "abs($T)", "sign($T)", "findMSB($T)", "findLSB($T)", "bitCount($T)"],
    "uint*": _INTEGER,
    "int": ["int($u)", "int($c)", "int($c)", "$I.y", "findMSB($u)", "mix($i, $i, $c)"],
    "uint": ["uint($i)", "uint($i)", "uint($c)", "($u + $i)"],
    "bool": [*_COMPARISONS, "($I == $I)", "any(lessThan($I, $I))", "bool($i)", "($c ? $b : $b)"],
}
# Floats, and what only glslc gives a meaning to.
OURS = {
    "int*": ["($T / $T)", "($T % $S)", "($T / $K)", "($T << $i)", "($P += $T)", "($P++)"],
    "uint*": ["($T / $S)", "($T % $K)", "($T / $K)", "($T >> $i)", "(--$P)"],
    "float*": [*_FLOAT, "($P *= $S)"],
    "int": ["int($f)", "($c ? ($P = $i) : $i)"],
    "uint": ["uint($f)"],
    "float": templates("""
        float($i); float($u); float($c); dot($F, $F); length($F); smoothstep(0.0, 2.0, $f);
        sin($f); exp2($f); determinant($M)
    """),
    "bool": ["($f < $f)", "($f >= $f)", "($f == 0.0)", "($F != $F)", "isnan($f)"],
    "vec2": ["($M * $F)", "($F * $M)", "normalize($F)", "vec2($I)"],
    "mat2": ["($M * $M)", "($M * $f)", "($M + $M)", "transpose($M)", "mat2($f)"],
}
# Sized types, by family. The 32-bit scalars get conversions from them.
_ANY_WIDTH = [*_NUMBER, "#T($X)", "#T($X)", "#T($i)", "#T($u)", "#T($f)", "#T($c)", "($P += $T)"]
_ANY_WIDTH_INTEGER = _ANY_WIDTH + templates("""
    ($T * $K); ($K * $T + $T); ($T & $T); ($T | $S); ($T ^ $T); (~$T); ($T << $i); ($T >> $u);
    ($T >> 3); ($T << 7); ($T >> $S); ($T / $T); ($T % $S); ($T / $K); ($T % $K); ($P++);
    clamp($T, #1, #9)
""")
OF_SIZED = {
    INT: [*_ANY_WIDTH_INTEGER, "abs($T)", "sign($T)"],
    UINT: _ANY_WIDTH_INTEGER,
    FLOAT: _ANY_WIDTH
    + templates("""
        ($T * $S + $T); ($T / $T); ($T / #2); abs($T); floor($T); fract($T); sign($T); sqrt($T);
        roundEven($T); clamp($T, #0, #1); mix($T, $T, $S); mod($T, $S); fma($T, $T, $T)
    """),
}
FROM_SIZED = {
    "int": ["int($X)"] * 6,
    "uint": ["uint($X)"] * 6,
    "float": ["float($X)"] * 6,
    "bool": ["($X < $X)", "($X >= $X)", "($X == $X)", "($X != $X)", "bool($X)"] * 2,
    "uint8_t": ["unpack8($u).y", "unpack8($u).w"],
    "int8_t": ["unpack8($i).z", "unpack8(pack16(i8vec2($T, $T))).y"],
    "uint16_t": ["unpack16($u).y", "pack16(u8vec2($X, $T))"],
    "int16_t": ["unpack16($i).x", "unpack16(pack32(i16vec2($T, $T))).y"],
    "uint64_t": ["pack64(uvec2($u, $u))", "uint64_t(unpack32($T).y)"],
    "int64_t": ["pack64($I)", "($T * $i)"],
    "float16_t": ["unpackFloat2x16($u).y", "exp2($T)", "dot(f16vec2($F), f16vec2($T))"],
    "double": ["packDouble2x32(uvec2($u, $u))", "($T * $f)", "length(dvec2($T, $f))"],
}
SIZED_SUBGROUP = templates("""
    subgroupAdd($T); subgroupMax($T); subgroupExclusiveAdd($T); subgroupShuffleXor($T, 1u);
    subgroupBroadcastFirst($T)
""")
# Ops that read other lanes, by stage.
_SUBGROUP = {
    "int": templates("""
        subgroupAdd($i); subgroupMin($i); subgroupInclusiveAdd($i); subgroupExclusiveXor($i);
        subgroupBroadcastFirst($i); subgroupShuffle($i, $u & 7u); subgroupShuffleXor($i, 1u)
    """),
    "uint": ["subgroupBallot($c).x", "subgroupOr($u)", "gl_SubgroupInvocationID"],
    "float": ["subgroupAdd($f)", "subgroupAdd(float(u.x) * 0.3)", "subgroupMax($f)"],
    "bool": ["subgroupAny($c)", "subgroupAll($c)", "subgroupElect()", "subgroupAllEqual($i)"],
}
_QUAD = {
    "float": ["dFdx($f)", "dFdyFine($f)", "fwidth($f)", "texture(image, $F).r"],
    "vec2": ["textureLod(image, $F, $f).ga", "texelFetch(image, $I, 0).rb"],
}
CONVERGENT = {"comp": _SUBGROUP, "frag": _QUAD}

INDICES = ["$v", "$v & 3", "$v & 1", "($v + $i) & 3"]
COUNTER_INDICES = ["{0}", "{0}", "{0}", "{0} + 1", "{0} - 1", "2 * {0} + {1}"]


def expression(scope: Scope, type: Type, depth: int) -> Piece:
    callees = [each for each in scope.functions if each.result == type and not scope.portable]
    if callees and scope.chance(0.2) and (piece := _call(scope, scope.random.choice(callees))):
        return piece
    if depth > 0 and scope.chance(0.8):
        return fill(scope, scope.random.choice(_forms(scope, type)), type, depth - 1)
    return (scope.chance(0.8) and place(scope, type, depth)) or _typed(type, literal(scope, type))


def condition(scope: Scope, depth: int) -> Piece:
    """Often one that has been tested before, which is what `if-condition` looks for."""
    if scope.conditions and scope.chance(0.45):
        return scope.random.choice(scope.conditions)
    if depth > 0:
        return expression(scope, BOOL, depth)
    simple = [each for each in _COMPARISONS if "$v" in each]
    simple += [] if scope.portable else _FLOAT_COMPARISONS
    return (scope.chance(0.3) and place(scope, BOOL)) or fill(
        scope, scope.random.choice(simple), BOOL
    )


def fill(scope: Scope, template: str, type: Type, depth: int = 0) -> Piece:
    """The template as an expression, which shrinking may replace with another of its type."""
    if "$P" in template and not any(v.writable and v.type.holds(type) for v in scope.variables):
        return expression(scope, type, 0)
    piece = expand(scope, template, type, depth)
    return _typed(type, piece.text, *piece.parts)


def expand(scope: Scope, template: str, type: Type = INT, depth: int = 0) -> Piece:
    """The template as text of any sort. `type` is what `$T` stands for."""
    letters = LETTERS | {"T": type, "S": type.scalar}
    if "$X" in template:
        letters["X"] = scope.random.choice(scope.sized)

    def part(letter: str) -> Piece | None:
        match letter:
            case "P":
                return place(scope, type, depth, writing=True)
            case "K":
                return Piece(_factor(scope, type.scalar))
            case "v" | "w":
                return _changing(scope, INT if letter == "v" else FLOAT)
            case "c":
                return condition(scope, depth)
        return expression(scope, letters[letter], depth)

    parts = filter(None, map(part, re.findall(r"\$(\w)", template)))
    text = re.sub(r"#(\d+)", lambda n: _number(int(n[1]), type.scalar), template)
    text = text.replace("#T", type.name)
    return Piece(re.sub(r"\$\w", HOLE, text), tuple(parts))


def place(scope: Scope, type: Type, depth: int = 0, writing: bool = False) -> Piece | None:
    """A variable, or a part of one. Those declared later are likelier."""
    fitting = [v for v in scope.variables if v.type.holds(type) and (v.writable or not writing)]
    if not fitting:
        return None
    weights = range(2, len(fitting) + 2)
    return part_of(scope, scope.random.choices(fitting, weights)[0], type, depth, writing)


def part_of(scope: Scope, variable: Variable, type: Type, depth: int, writing: bool) -> Piece:
    text, whole, indices = variable.name, variable.type, []
    while whole != type:
        if whole.is_vector and (type.is_vector or scope.chance(0.85)):
            letters, count = "xyzw"[: whole.length], type.length or 1
            pick = scope.random.sample if writing else scope.random.choices
            text, whole = text + "." + "".join(pick(letters, k=count)), type
        elif whole.element and scope.chance(0.85 if scope.counters else 0.4):
            indices.append(_index(scope, depth))
            text += f"[uint(@) % {whole.length}u]" if scope.portable else "[@]"
            whole = whole.element
        else:
            step, whole = scope.random.choice([each for each in whole.inner if each[1].holds(type)])
            text += step
    return Piece(text, tuple(indices)) if writing else _typed(type, text, *indices)


def literal(scope: Scope, type: Type) -> str:
    if type.inner:
        return f"{type.name}({', '.join(literal(scope, each) for _, each in type.inner)})"
    if type in (INT, UINT):
        return _number(scope.random.choice(INTEGERS), type)
    if type.family in (INT, UINT):
        top = 1 << width(type) - 1
        return _number(scope.random.choice([*INTEGERS, top, top, top - 1, width(type)]), type)
    if type in SIZED:
        own = HALVES if type == HALF else DOUBLES
        text = scope.random.choice([each.strip("()") for each in FLOATS[:-2]] + own)
        return f"({text}{'hf' if type == HALF else 'lf'})"
    return scope.random.choice(FLOATS if type == FLOAT else ["true", "false"])


def _call(scope: Scope, callee: Function) -> Piece | None:
    """In the midst of an expression, where inlining must keep the order of side effects."""
    arguments = [
        expression(scope, type, 0) if direction == "in" else place(scope, type, writing=True)
        for direction, type in callee.parameters
    ]
    text = f"{callee.name}({', '.join(HOLE * len(arguments))})"
    return _typed(callee.result, text, *filter(None, arguments)) if all(arguments) else None


def _forms(scope: Scope, type: Type) -> list[str]:
    keys = [type.name]
    if type.is_vector or not type.inner:
        keys.append(type.scalar.name + "*")
    tables = [PORTABLE] if scope.portable else [PORTABLE, OURS, CONVERGENT.get(scope.stage, {})]
    tables += [FROM_SIZED] * bool(scope.sized)
    forms = [form for table in tables for key in keys for form in table.get(key, ())]
    if type.scalar in SIZED and (type.is_vector or not type.inner):
        forms += OF_SIZED[type.family] + SIZED_SUBGROUP * (scope.stage == "comp")
    if type.inner:
        letters = {type.scalar: "$S"} | {each: f"${letter}" for letter, each in LETTERS.items()}
        arguments = [letters.get(each) or literal(scope, each) for _, each in type.inner]
        forms += [f"{type.name}({', '.join(arguments)})"] * (2 + len(forms) // 6) + [
            "($c ? $T : $T)"
        ]
    return forms


def _index(scope: Scope, depth: int) -> Piece:
    forms = INDICES
    if scope.counters and scope.chance(0.75):
        counters = scope.random.choices(scope.counters, k=2)
        forms = [form.format(*counters) for form in COUNTER_INDICES]
    return fill(scope, f"({scope.random.choice(forms)})", INT, max(depth - 1, 0))


def _changing(scope: Scope, wanted: Type) -> Piece:
    """No constant expression, so that as an index it may lie out of range."""
    names = [
        text
        for variable in scope.variables
        if not variable.constant
        for text, type in variable.type.scalars(variable.name)[:2]
        if type == wanted
    ]
    given = [name for name in names if name.startswith(("a[", "u[", "x["))]  # From the host.
    counters = scope.counters if wanted == INT else []
    return _typed(wanted, scope.random.choice(names + 2 * given + 3 * counters))


def _factor(scope: Scope, type: Type) -> str:
    random = scope.random
    size = random.choice([*FACTORS, *[random.getrandbits(bits) for bits in (6, 8, 12, 16, 32)]])
    size <<= random.choice([0, 0, 20, 32]) if width(type) == 64 else 0
    return _number(-size if scope.chance(0.3) else size, type)


def _number(value: int, type: Type) -> str:
    if type in SIZED:
        return f"{type.name}({value % (1 << width(type))}ul)"
    if type == UINT:
        return f"{value & 0xFFFFFFFF}u"
    if abs(value) >> 31:
        return f"{value & 0xFFFFFFFF:#x}"
    return f"({value})" if value < 0 else str(value)


def _typed(type: Type, text: str, *parts: Piece) -> Piece:
    return Piece(text, parts, type.name, _one(type))


def _one(type: Type) -> str:
    if type.inner:
        return f"{type.name}({', '.join(_one(each) for _, each in type.inner)})"
    return {FLOAT: "1.0", BOOL: "true"}.get(type) or _number(1, type)
