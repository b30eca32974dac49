"""What the checks find, and the error that carries it."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from glslc.ir.errors import Diagnostic, Error
from glslc.ir.source import Location


class Fault(StrEnum):
    UNINITIALISED = "uninitialised"
    INDEX = "index"
    DIVISION = "division"
    SHIFT = "shift"
    DOMAIN = "domain"
    NOT_FINITE = "not-finite"
    OVERFLOW = "overflow"
    DERIVATIVE = "derivative"
    BARRIER = "barrier"
    RACE = "race"
    ASSERTION = "assertion"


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
    """

    def __init__(self, findings: Iterable[CheckFinding], timed_out: bool = False) -> None:
        self.findings = list(findings)
        self.timed_out = timed_out
        super().__init__(self.findings)

    def __str__(self) -> str:
        cut_short = ["note: the shader then timed out, so this list may be incomplete"]
        return "\n".join([*map(str, self.findings), *cut_short * self.timed_out])
