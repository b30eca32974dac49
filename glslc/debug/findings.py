"""What the checks find, and the error that carries it."""

import re
from collections.abc import Collection, Iterable
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from glslc.ir.errors import Diagnostic, Error, UsageError
from glslc.ir.source import Location
from glslc.ir.tuples import NamedTuple

if TYPE_CHECKING:
    from numpy.typing import NDArray

VISIBLE = "visible"  # Among the names of checks, it leaves out bad values that nothing shows.
_ALLOW = r"(?://|/\*)\s*glslc:\s*allow\s([\w\s,-]*)"


class Fault(StrEnum):
    UNINITIALISED = "uninitialised"
    INDEX = "index"
    DIVISION = "division"
    SHIFT = "shift"
    DOMAIN = "domain"
    NOT_FINITE = "not-finite"
    CONVERSION = "conversion"
    OVERFLOW = "overflow"
    DERIVATIVE = "derivative"
    INACTIVE_LANE = "inactive-lane"
    BARRIER = "barrier"
    RACE = "race"
    ASSERTION = "assertion"


def faults_named(names: Collection[str]) -> frozenset[Fault]:
    """The faults that a run asks for: all, if it names none. An assertion fails on any run."""
    known = [fault.value for fault in Fault] + [VISIBLE]
    if unknown := sorted(set(names).difference(known)):
        raise UsageError(f"there is no check {unknown[0]!r}. The checks are: {', '.join(known)}")
    named = [Fault(name) for name in names if name != VISIBLE]
    return frozenset([*(named or Fault), Fault.ASSERTION])


def is_allowed(fault: Fault, at: Location) -> bool:
    """Whether the line has a comment such as `// glslc: allow domain, index` for this fault."""
    comment = re.search(_ALLOW, at.text)
    return comment is not None and fault in comment[1].replace(",", " ").split()


class CheckFinding(NamedTuple):
    """A fault at one place, with the values of the first invocation that had it."""

    fault: Fault
    location: Location
    message: str
    invocation: tuple[int, ...]  # A row, a pixel's (x, y) or a gl_GlobalInvocationID.
    note: str = ""

    def __str__(self) -> str:
        return str(Diagnostic(self.location, self.message, note=self.note))


class CheckError(Error):
    """A shader did something undefined, or an assertion failed. `findings` are in running order.

    If `timed_out` is true the run did not finish, so there may be more faults than these.

    After `render`, `image` is what it would have returned, and `pixels` is a boolean array of the
    same height and width that is true at each pixel with a fault. Otherwise both are None.
    """

    image: "NDArray[Any] | None" = None
    pixels: "NDArray[Any] | None" = None

    def __init__(self, findings: Iterable[CheckFinding], timed_out: bool = False) -> None:
        self.findings = list(findings)
        self.timed_out = timed_out
        super().__init__(self.findings)

    def __str__(self) -> str:
        cut_short = ["note: the shader then timed out, so this list may be incomplete"]
        return "\n".join([*map(str, self.findings), *cut_short * self.timed_out])
