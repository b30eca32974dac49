"""Where operators and built-in functions are undefined (GLSL 4.60, section 5.9 and chapter 8).

`Domain.outside` takes the arguments' scalars, and is true where the result is undefined. They are
arrays in the interpreter and `Term`s in the screen, so both follow one definition. In
a `reason`, the fields stand for limits of the first argument's type.
"""

from collections.abc import Callable
from functools import partialmethod, reduce
from math import inf
from operator import and_
from typing import Any, NamedTuple

from glslc.debug.findings import Fault
from glslc.ir.ops import KINDS, Lanes
from glslc.ir.ssa.builder import Builder
from glslc.ir.ssa.nodes import Value
from glslc.ir.types import Base


class Term:
    """An SSA value with those of an array's operators that domains use. They emit instructions."""

    def __init__(self, builder: Builder, value: Value, is_signed: bool = False) -> None:
        self.builder, self.value, self.is_signed = builder, value, is_signed
        self.itemsize = value.type.width // 8

    def _apply(self, floating: str, signed: str, unsigned: str, *others: "Term | float") -> "Term":
        type, constant = self.value.type, self.builder.constant
        name = floating if type.is_float else signed if self.is_signed else unsigned
        rest = [x.value if isinstance(x, Term) else constant(x, type) for x in others]
        return Term(self.builder, self.builder.emit(name, self.value, *rest), self.is_signed)

    __lt__ = partialmethod(_apply, "flt", "ilt", "ult")
    __le__ = partialmethod(_apply, "fle", "ile", "ule")
    __gt__ = partialmethod(_apply, "fgt", "igt", "ugt")
    __ge__ = partialmethod(_apply, "fge", "ige", "uge")
    __eq__ = partialmethod(_apply, "feq", "ieq", "ieq")  # type: ignore[assignment]
    __ne__ = partialmethod(_apply, "fneu", "ine", "ine")  # type: ignore[assignment]
    __add__ = partialmethod(_apply, "fadd", "iadd", "iadd")
    __abs__ = partialmethod(_apply, "fabs", "iabs", "mov")
    __and__ = partialmethod(_apply, "", "iand", "iand")
    __or__ = partialmethod(_apply, "", "ior", "ior")


class Domain(NamedTuple):
    outside: Callable[..., Any]
    reason: str
    fault: Fault = Fault.DOMAIN

    def explain(self, first: Lanes) -> str:
        """The reason, for a first argument of this width."""
        bits = _width(first)
        return self.reason.format(bits=bits, top_bit=bits - 1, exponent=_EXPONENTS.get(bits))


_LARGEST_HALF = 65504
_EXPONENTS = {16: 16, 32: 128, 64: 1024}  # The largest that `ldexp` takes, by the float's width.


def _width(value: Lanes) -> int:
    return 8 * value.itemsize


def _bad_field(*arguments: Lanes) -> Lanes:
    offset, bits = arguments[-2:]
    width = _width(arguments[0])  # Each is tested alone too, because their sum may wrap.
    return (offset < 0) | (bits < 0) | (offset > width) | (bits > width) | (offset + bits > width)


def _conversion(to: Base) -> Domain:
    """A float must fit the integer once its fraction is dropped (section 5.4.1)."""
    end = 1 << KINDS[to].width - to.is_signed
    low = -end * to.is_signed

    def outside(x: Lanes) -> Any:
        def limit(n: int) -> float:
            return n * inf if _width(x) == 16 and abs(n) > _LARGEST_HALF else float(n)

        below = (x < limit(low)) & (x <= limit(low - 1))  # `low - 1` may round to `low`.
        return below | (x >= limit(end)) | (x == -inf) | (x != x)

    return Domain(outside, f"the range of {to} is {low} to {end - 1}", Fault.CONVERSION)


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
    "irem": Domain(lambda a, b: (a < 0) | (b < 0), "neither operand of % may be negative"),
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
        lambda y, x=None: x is not None and (y == 0) & (x == 0),
        f"{_OUTSIDE} any y and x that are not both 0",
    ),
    "acosh": Domain(lambda x: x < 1, f"{_OUTSIDE} x >= 1"),
    "atanh": Domain(lambda x: abs(x) >= 1, f"{_OUTSIDE} -1 < x < 1"),
    "mod": Domain(lambda x, y: y == 0, f"{_OUTSIDE} y != 0"),
    "clamp": Domain(lambda x, low, high: low > high, f"{_OUTSIDE} minVal <= maxVal"),
    "smoothstep": Domain(lambda low, high, x: low >= high, f"{_OUTSIDE} edge0 < edge1"),
    "normalize": Domain(
        lambda *v: reduce(and_, [x == 0 for x in v]), f"{_OUTSIDE} any vector but zero"
    ),
    "ldexp": Domain(
        lambda x, exponent: exponent > _EXPONENTS[_width(x)], f"{_OUTSIDE} exp <= {{exponent}}"
    ),
    "bitfieldExtract bitfieldInsert": Domain(
        _bad_field, f"{_OUTSIDE} a field that lies within {{bits}} bits"
    ),
}
_ROWS |= {base: _conversion(base) for base in Base if base.is_integer}

# By op, built-in, or the type that a float is converted to. The first that applies is blamed.
DOMAINS = {
    name: [domain for others, domain in _ROWS.items() if name in others.split()]
    for names in _ROWS
    for name in names.split()
}
