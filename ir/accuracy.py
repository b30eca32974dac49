"""How accurately an operation must be computed. Both IRs attach this to their operations."""

from collections.abc import Iterable

from glslc.ir.qualifiers import Precision
from glslc.ir.tuples import NamedTuple

RANKS = {None: 0, Precision.LOW: 1, Precision.MEDIUM: 2, Precision.HIGH: 3}


class Accuracy(NamedTuple):
    """An operation's precision, and whether it contributes to a `precise` variable.

    The precision is None where the source gives none. Such an operation runs at full precision.
    """

    precision: Precision | None = None
    precise: bool = False

    @property
    def is_relaxed(self) -> bool:
        """Whether the operation may use fewer than 32 bits."""
        return self.precision in (Precision.LOW, Precision.MEDIUM)

    def stricter(self, other: "Accuracy") -> "Accuracy":
        """The accuracy of one operation that does the work of both."""
        precision = highest([self.precision, other.precision])
        if precision is not Precision.HIGH and None in (self.precision, other.precision):
            precision = None
        return Accuracy(precision, self.precise or other.precise)


FULL = Accuracy()


def highest(precisions: Iterable[Precision | None]) -> Precision | None:
    """The highest of some precisions, or None if none of them is given."""
    return max(precisions, key=RANKS.__getitem__, default=None)


def lowest(precisions: Iterable[Precision | None]) -> Precision | None:
    """The lowest of some precisions, or None if any of them is not given."""
    return min(precisions, key=RANKS.__getitem__, default=None)
