"""Where operators and built-in functions are undefined (GLSL 4.60, section 5.9 and chapter 8).

`Domain.outside` takes the arguments' scalars, and is true where the result is undefined. In
a `reason`, the fields stand for limits of the first argument's type.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from glslc.debug.findings import Fault
from glslc.ir.ops import Lanes


class Domain(NamedTuple):
    outside: Callable[..., Lanes]
    reason: str
    fault: Fault = Fault.DOMAIN

    def explain(self, first: Lanes) -> str:
        """The reason, for a first argument of this width."""
        bits = _width(first)
        return self.reason.format(bits=bits, top_bit=bits - 1, exponent=_EXPONENTS.get(bits))


_EXPONENTS = {16: 16, 32: 128, 64: 1024}  # The largest that `ldexp` takes, by the float's width.


def _width(value: Lanes) -> int:
    return 8 * value.itemsize


def _bad_field(*arguments: Lanes) -> Lanes:
    offset, bits = arguments[-2:]
    return (offset < 0) | (bits < 0) | (offset.astype(np.int64) + bits > _width(arguments[0]))


# How each checked op is written in GLSL. The float ops are here because they can make a NaN.
OPERATORS = {
    "fadd": "{} + {}", "fsub": "{} - {}", "fmul": "{} * {}", "fdiv": "{} / {}",
    "ffma": "fma({}, {}, {})", "fsqrt": "sqrt({})",
    "idiv": "{} / {}", "udiv": "{} / {}", "irem": "{} % {}", "umod": "{} % {}",
    "ishl": "{} << {}", "ishr": "{} >> {}", "ushr": "{} >> {}",
}  # fmt: skip

_OUTSIDE = "its domain is"
_ROWS = {
    "idiv udiv irem umod": Domain(lambda a, b: b == 0, "integer division by zero", Fault.DIVISION),
    "ishl ishr ushr": Domain(
        lambda a, n: (n < 0) | (n >= _width(a)),
        "a shift count must be from 0 to {top_bit}",
        Fault.SHIFT,
    ),
    "fsqrt": Domain(lambda x: x < 0, f"{_OUTSIDE} x >= 0"),
    "inversesqrt log log2": Domain(lambda x: x <= 0, f"{_OUTSIDE} x > 0"),
    "pow": Domain(
        lambda x, y: (x < 0) | (x == 0) & (y <= 0), f"{_OUTSIDE} x > 0, or x = 0 with y > 0"
    ),
    "asin acos": Domain(lambda x: abs(x) > 1, f"{_OUTSIDE} -1 <= x <= 1"),
    "atan": Domain(
        lambda y, x=1: (y == 0) & (x == 0), f"{_OUTSIDE} any y and x that are not both 0"
    ),
    "acosh": Domain(lambda x: x < 1, f"{_OUTSIDE} x >= 1"),
    "atanh": Domain(lambda x: abs(x) >= 1, f"{_OUTSIDE} -1 < x < 1"),
    "mod": Domain(lambda x, y: y == 0, f"{_OUTSIDE} y != 0"),
    "clamp": Domain(lambda x, low, high: low > high, f"{_OUTSIDE} minVal <= maxVal"),
    "smoothstep": Domain(lambda low, high, x: low >= high, f"{_OUTSIDE} edge0 < edge1"),
    "normalize": Domain(
        lambda *v: ~np.any(np.broadcast_arrays(*v), axis=0), f"{_OUTSIDE} any vector but zero"
    ),
    "ldexp": Domain(
        lambda x, exponent: exponent > _EXPONENTS[_width(x)], f"{_OUTSIDE} exp <= {{exponent}}"
    ),
    "bitfieldExtract bitfieldInsert": Domain(
        _bad_field, f"{_OUTSIDE} a field that lies within {{bits}} bits"
    ),
}
DOMAINS = {name: domain for names, domain in _ROWS.items() for name in names.split()}
