"""What is known of a float: its bounds, and whether it may be NaN.

Rounding is monotonic, so an op applied to its operands' bounds, and rounded as usual, bounds its
result. The bounds do not tell -0.0 from 0.0.
"""

from collections.abc import Callable
from itertools import product
from math import inf, isnan

from glslc.ir.ops import OPS, Kind, bits_float, fold, to_bits
from glslc.ir.tuples import NamedTuple


class Floats(NamedTuple):
    """The numbers from `low` to `high`, and perhaps NaN."""

    type: Kind
    low: float = -inf
    high: float = inf
    may_be_nan: bool = True
    bits: int | None = None  # Those of a constant.

    @property
    def is_finite(self) -> bool:
        return -inf < self.low and self.high < inf

    def join(self, other: "Floats") -> "Floats":
        low, high = min(self.low, other.low), max(self.high, other.high)
        return Floats(self.type, low, high, self.may_be_nan or other.may_be_nan)


Transfer = Callable[..., Floats | None]


def at_corners(name: str) -> Transfer:
    """For an op that is monotonic in each operand, and gives a number for finite ones."""

    def transfer(type: Kind, *operands: Floats) -> Floats | None:
        if len(operands) > 1 and not all(each.is_finite for each in operands):
            return None
        signature = type, *[each.type for each in operands]
        bounds = [(to_bits(x.low, x.type), to_bits(x.high, x.type)) for x in operands]
        results = [fold(OPS[name], signature, *corner) for corner in product(*bounds)]
        corners = [bits_float(bits, type) for bits in results]
        if any(map(isnan, corners)):
            return None
        return Floats(type, min(corners), max(corners), any(x.may_be_nan for x in operands))

    return transfer


def _negation(type: Kind, a: Floats) -> Floats:
    return Floats(type, -a.high, -a.low, a.may_be_nan)


def _magnitude(type: Kind, a: Floats) -> Floats:
    return Floats(type, max(a.low, -a.high, 0.0), max(-a.low, a.high), a.may_be_nan)


def _minimum(type: Kind, a: Floats, b: Floats) -> Floats:
    """`fmin` gives its first operand if either is NaN."""
    high = a.high if b.may_be_nan else min(a.high, b.high)
    return Floats(type, min(a.low, b.low), high, a.may_be_nan)


def _maximum(type: Kind, a: Floats, b: Floats) -> Floats:
    low = a.low if b.may_be_nan else max(a.low, b.low)
    return Floats(type, low, max(a.high, b.high), a.may_be_nan)


def _root(type: Kind, a: Floats) -> Floats | None:
    roots = a._replace(low=max(a.low, 0.0), may_be_nan=a.may_be_nan or a.low < 0)
    return at_corners("fsqrt")(type, roots)


# For each op: the range of its result, given its type and the ranges of its operands.
TRANSFERS: dict[str, Transfer] = {
    "fneg": _negation,
    "fmin": _minimum,
    "fmax": _maximum,
    "fabs": _magnitude,
    "fsqrt": _root,
    **{name: at_corners(name) for name in ("fadd", "fsub", "fmul", "f2f")},
    **{name: at_corners(name) for name in ("ffloor", "fceil", "ftrunc", "fround_even")},
}
