"""What an attempt at a proof found, and its report as text."""

from dataclasses import dataclass
from enum import StrEnum

from glslc.ir.ops import Kind, bits_number, from_bits


class Verdict(StrEnum):
    """The outcome of trying to prove a rule."""

    PROVED = "PROVED"
    REFUTED = "REFUTED"
    UNKNOWN = "UNKNOWN"


class Undecided(Exception):
    """A method can neither prove nor refute a rule. The message says why."""


GAVE_UP = "z3 gave up at this effort"


@dataclass(frozen=True)
class Proof:
    """The outcome of `prove`. It is true if the rule was proved at every width.

    rule            The text of the rule.
    verdict         "PROVED", "REFUTED" or "UNKNOWN".
    detail          The methods of proof, the values that refute it, or what stays open and why.
    counterexample  The value of each name for which the two sides differ, or None.
    results         What the pattern and the replacement then give, or None.
    """

    rule: str
    verdict: Verdict
    detail: str
    counterexample: dict[str, float] | None = None
    results: tuple[float, float] | None = None

    def __bool__(self) -> bool:
        return self.verdict is Verdict.PROVED

    def __str__(self) -> str:
        return f"{self.verdict} {' '.join(self.rule.split())}: {self.detail}"


def spelling(bits: int, kind: Kind) -> str:
    """A value as a rule would write it."""
    return str(from_bits(bits, kind)[0] if kind.is_float else bits_number(bits, kind)).lower()
