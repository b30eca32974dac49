"""What is known of an integer or a boolean: its bounds and some of its bits."""

from collections.abc import Callable

from glslc.ir.ops import BOOL, Kind, bits_signed
from glslc.ir.tuples import NamedTuple


class Integers(NamedTuple):
    """The unsigned numbers from `low` to `high` that have no bit set outside `possible`."""

    type: Kind
    low: int
    high: int
    possible: int

    @property
    def bits(self) -> int | None:
        """The one number, if there is only one."""
        return self.low if self.low == self.high else None

    @property
    def signed(self) -> tuple[int, int]:
        """The bounds of the same numbers when they are read as signed."""
        low, high = bits_signed(self.low, self.type), bits_signed(self.high, self.type)
        return (low, high) if low <= high else (~(self.type.mask >> 1), self.type.mask >> 1)

    @property
    def is_natural(self) -> bool:
        """Whether the sign bit is clear, so that signed and unsigned ops agree."""
        return self.high <= self.type.mask >> 1

    @property
    def step(self) -> int:
        """A power of two that divides every number."""
        return self.possible & -self.possible or self.type.mask + 1

    def join(self, other: "Integers") -> "Integers":
        low, high = min(self.low, other.low), max(self.high, other.high)
        return Integers(self.type, low, high, self.possible | other.possible)


def between(type: Kind, low: int, high: int, possible: int = -1) -> Integers:
    """The numbers within some bounds. If they may wrap round, only the known bits are kept."""
    mask = 1 if type is BOOL else type.mask
    if low < 0 or high > mask:
        low, high = 0, mask
    possible &= (1 << high.bit_length()) - 1
    return Integers(type, low, min(high, possible), low if low == high else possible)


def _shift_left(type: Kind, a: Integers, count: Integers) -> Integers:
    if count.bits is None:
        return between(type, 0, type.mask, -a.step)
    n = count.bits % type.width
    return between(type, a.low << n, a.high << n, a.possible << n)


def _shift_right(type: Kind, a: Integers, count: Integers) -> Integers:
    if count.bits is None:
        return between(type, 0, a.high)
    n = count.bits % type.width
    return between(type, a.low >> n, a.high >> n, a.possible >> n)


def _quotient(type: Kind, a: Integers, b: Integers) -> Integers | None:
    return between(type, a.low // b.high, a.high // b.low) if b.low else None


def _remainder(type: Kind, a: Integers, b: Integers) -> Integers:
    return between(type, 0, min(a.high, b.high - 1) if b.low else a.high)


def _minimum(type: Kind, a: Integers, b: Integers) -> Integers:
    return between(type, min(a.low, b.low), min(a.high, b.high), a.possible | b.possible)


def _maximum(type: Kind, a: Integers, b: Integers) -> Integers:
    return between(type, max(a.low, b.low), max(a.high, b.high), a.possible | b.possible)


def _resize(type: Kind, a: Integers) -> Integers:
    return between(type, a.low, a.high, a.possible)


Transfer = Callable[..., Integers | None]


def _if_natural(unsigned: Transfer) -> Transfer:
    """A signed op is the unsigned one when no operand is negative."""
    return lambda type, *xs: unsigned(type, *xs) if all(x.is_natural for x in xs) else None


def _signed(choose: Callable[[int, int], int]) -> Transfer:
    """`imin` or `imax`, which choose between their operands' bounds too."""
    return lambda type, a, b: between(type, *map(choose, a.signed, b.signed))


# For each op: the range of its result, given its type and the ranges of its operands.
TRANSFERS: dict[str, Transfer] = {
    "iadd": lambda t, a, b: between(t, a.low + b.low, a.high + b.high, -min(a.step, b.step)),
    "isub": lambda t, a, b: between(t, a.low - b.high, a.high - b.low, -min(a.step, b.step)),
    "imul": lambda t, a, b: between(t, a.low * b.low, a.high * b.high, -a.step * b.step),
    "iand": lambda t, a, b: between(
        t, a.low & b.low if t is BOOL else 0, min(a.high, b.high), a.possible & b.possible
    ),
    "ior": lambda t, a, b: between(t, max(a.low, b.low), *[a.possible | b.possible] * 2),
    "ixor": lambda t, a, b: between(t, 0, *[a.possible | b.possible] * 2),
    "inot": lambda t, a: None if t is BOOL else between(t, t.mask - a.high, t.mask - a.low),
    "ishl": _shift_left,
    "ushr": _shift_right,
    "ishr": _if_natural(_shift_right),
    "udiv": _quotient,
    "idiv": _if_natural(_quotient),
    "umod": _remainder,
    "irem": _if_natural(_remainder),
    "umin": _minimum,
    "umax": _maximum,
    "imin": _signed(min),
    "imax": _signed(max),
    "u2u": _resize,
    "i2i": _if_natural(_resize),
    "b2i": _resize,
    "bit_count": lambda t, a: between(t, 0, a.possible.bit_count()),
}
