"""What a watched launch leaves behind for traces and coverage to read."""

from collections import Counter
from typing import NamedTuple

from glslc.debug.sites import Site, Sites
from glslc.ir.source import Location
from glslc.ir.types import Type


class Event(NamedTuple):
    """A statement starts or, if there is a `name`, something takes a value."""

    location: Location
    name: str
    type: Type
    bits: list[int]  # Of each scalar.
    finding: str = ""  # If the event is a fault, its message.


class Recording(NamedTuple):
    sites: Sites
    hits: Counter[Site]  # How many invocations reached each site.
    events: dict[tuple[int, ...], dict[int, list[Event]]]  # By followed invocation, then by row.
