"""Fragment shaders that are long in one way each, with the value that they must compute.

Each reads `x` and the uniform `k`, and leaves its result in `y`. With `x` and `k` both 3, every
step is exact in 32-bit floats.
"""

from collections.abc import Callable
from typing import NamedTuple

X = K = 3


class Long(NamedTuple):
    size: int  # Large, but still ordinary.
    body: Callable[[int], str]
    result: Callable[[int], float]
    globals: Callable[[int], str] = lambda n: ""

    def source(self, n: int) -> str:
        head = "#version 450\nin float x; uniform int k; out float y;\n"
        return f"{head}{self.globals(n)}\nvoid main() {{\ny = 0.0;\n{self.body(n)}\n}}\n"


def each(template: str, n: int, between: str = "\n") -> str:
    """`n` copies, in which `@` counts from 0 and `$` from 1."""
    return between.join(template.replace("@", str(i)).replace("$", str(i + 1)) for i in range(n))


SHADERS = {
    "sum": Long(5000, lambda n: f"y = {each('x', n, ' + ')};", lambda n: X * n),
    "statements": Long(5000, lambda n: each("y = max(y, x + @.0);", n), lambda n: X + n - 1),
    "else-if": Long(500, lambda n: each("if (x < @.0) y = x * @.0;", n, "\nelse "), lambda n: 12),
    "returns": Long(
        500,
        lambda n: "y = pick();",
        lambda n: 12,
        lambda n: f"float pick() {{\n{each('if (x < @.0) return x * @.0;', n)}\nreturn 0.0; }}",
    ),
    "switch": Long(
        500,
        lambda n: f"switch (int(x)) {{\n{each('case @: y = x * @.0; break;', n)}\n}}",
        lambda n: 9,
    ),
    "fall-through": Long(
        500, lambda n: f"switch (k) {{\n{each('case @: y += x;', n)}\n}}", lambda n: X * (n - K)
    ),
    "breaks": Long(
        500,
        lambda n: f"for (int i = 0; i < k; i++) {{\n{each('if (x < @.0) break; y += x;', n)}\n}}",
        lambda n: 12,
    ),
    "table": Long(
        65536,
        lambda n: "y = table[int(x)];",
        lambda n: 3.5,
        lambda n: f"const float table[] = float[]({each('@.5', n, ', ')});",
    ),
    "functions": Long(
        2000,
        lambda n: each("y = f@(y);", n),
        lambda n: X * n,
        lambda n: each("float f@(float a) { return a + x; }", n),
    ),
    "call-chain": Long(
        1000,
        lambda n: f"y = f{n}(y);",
        lambda n: X * n,
        lambda n: (
            "float f0(float a) { return a; }\n" + each("float f$(float a) { return f@(a) + x; }", n)
        ),
    ),
    "struct-chain": Long(
        1000,
        lambda n: f"y = f{n}(S(x));",
        lambda n: X * n,
        lambda n: (
            "struct S { float a; };\nfloat f0(S s) { return 0.0; }\n"
            + each("float f$(S s) { return f@(s) + s.a; }", n)
        ),
    ),
    "uniforms": Long(
        2000,
        lambda n: each("y += x * u@;", n),
        lambda n: X * n,
        lambda n: each("uniform float u@ = 1.0;", n),
    ),
    "locals": Long(
        2000,
        lambda n: "float v0 = x;\n" + each("float v$ = v@ + x;", n) + each("y = max(y, v$);", n),
        lambda n: X * (n + 1),
    ),
    "ifs": Long(1000, lambda n: each("if (y < x * $.0) y += x;", n), lambda n: X * n),
    "uniform-ifs": Long(
        1000, lambda n: each("if (k < @) y = floor(y / x / x / x / x) + x;", n), lambda n: X
    ),
    "loops": Long(500, lambda n: each("for (int i = 0; i < k; i++) y += x;", n), lambda n: 9 * n),
    "unrolled-loops": Long(
        500, lambda n: each("for (int i = 0; i < 3; i++) y += x;", n), lambda n: 9 * n
    ),
    "array": Long(
        500,
        lambda n: "float a[8];\n" + each("a[(int(x) + @) % 8] = x; y += a[k];", n),
        lambda n: X * n,
    ),
    "swizzles": Long(5000, lambda n: f"y = vec2(x){'.yx' * n}.x;", lambda n: X),
    "ternaries": Long(500, lambda n: f"y = {each('x < @.0 ? x * @.0 :', n)} 0.0;", lambda n: 12),
    "conjunction": Long(2000, lambda n: f"y = float({each('x != @.5', n, ' && ')});", lambda n: 1),
    "assignments": Long(
        2000, lambda n: f"float {each('v@', n, ', ')};\ny = {each('v@ =', n)} x;", lambda n: X
    ),
}
