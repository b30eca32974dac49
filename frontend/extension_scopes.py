"""Where each extension is in force, in a file with an `#extension` after some of its code.

A file is checked with every extension that it enables anywhere. A use on a line that the
extension does not cover (GLSL 4.60, section 3.3) is then reported, and otherwise tolerated.
"""

from collections.abc import Iterable

from glslc.frontend.diagnostics import Diagnostics
from glslc.ir.source import Location
from glslc.ir.versions import Availability, Language

OUT_OF_SCOPE = "an #extension applies only to the code after it, until it is disabled"


class ExtensionScopes:
    """The extensions in force on each line. It is empty if they are the same for all the code."""

    def __init__(self) -> None:
        self._lines: dict[tuple[str, int], frozenset[str]] = {}

    def __bool__(self) -> bool:
        return bool(self._lines)

    def record(self, locations: Iterable[Location], extensions: frozenset[str]) -> None:
        """Lines that share a number, through `#line` or `#include`, pool their extensions."""
        for line in {(location.file, location.line) for location in locations}:
            self._lines[line] = extensions | self._lines.get(line, extensions)

    def narrow(self, language: Language, at: Location) -> Language:
        """The file's `language`, with only the extensions that are in force at this place."""
        extensions = self._lines.get((at.file, at.line))
        return language if extensions is None else language._replace(extensions=extensions)

    def check(
        self,
        subject: str,
        feature: Availability,
        language: Language,
        at: Location,
        diagnostics: Diagnostics,
    ) -> None:
        """Report a feature that the file has, but not at this place."""
        if language.has(feature) and not (here := self.narrow(language, at)).has(feature):
            diagnostics.tolerate(at, f"{subject} {here.lacks(feature)}", OUT_OF_SCOPE)
