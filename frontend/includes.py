"""What each `#include` of a source found. With this record it compiles again without its files."""

from collections.abc import Mapping
from pathlib import Path

from glslc.ir.tuples import NamedTuple


class Request(NamedTuple):
    """An `#include`: the file that it is in, and the name with its quotes or angle brackets."""

    includer: Path
    written: str


class Included(NamedTuple):
    """The file that an `#include` found. Its text is empty if `#pragma once` skipped it."""

    path: Path
    text: str


Includes = Mapping[Request, Included]


def paths_of(includes: Includes) -> list[str]:
    """Each included file once, in the order in which they were read."""
    return list(dict.fromkeys(str(each.path) for each in includes.values()))
