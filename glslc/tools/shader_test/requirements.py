"""Decide whether glslc meets a `[require]` section."""

import operator
import re
from collections.abc import Callable
from typing import Any

from glslc.ir.versions import DESKTOP_VERSIONS, ES_VERSIONS, EXTENSIONS
from glslc.tools.shader_test.arguments import Unsupported

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

# Extensions to OpenGL that add nothing to the language, and whose commands the runner has.
_API_EXTENSIONS = (
    "ARB_depth_texture", "ARB_shadow", "ARB_texture_border_clamp", "ARB_texture_float",
    "ARB_texture_rg", "ARB_texture_swizzle", "EXT_texture_integer", "EXT_texture_swizzle",
    "EXT_provoking_vertex", "ARB_provoking_vertex",
)  # fmt: skip
_KNOWN = {f"GL_{name}".upper() for name in (*EXTENSIONS, *_API_EXTENSIONS)}
_VERSION = re.compile(r"GL(?:SL)?\s*(ES|CORE|COMPAT)?\s*([<>=!]=|[<>])\s*(\d)\.(\d\d?)")
_EXTENSION = re.compile(r"(!?)\s*(GL_\w+)")
_LIMIT = re.compile(r"(?:INT\s+)?GL_MAX_\w+\s*([<>=!]=|[<>])")
_FOREIGN = re.compile(r"(INT|SSO|SPIRV)\b")


def check(requirement: str) -> None:
    """Raise Unsupported if it is not met. Like piglit, ignore a line that is not understood."""
    if match := _VERSION.match(requirement):
        flavour, comparison, major, minor = match.groups()
        newest = (ES_VERSIONS if flavour == "ES" else DESKTOP_VERSIONS)[-1]
        wanted = int(major + minor.ljust(2, "0"))
        met = wanted <= newest if comparison == "==" else COMPARISONS[comparison](newest, wanted)
    elif match := _LIMIT.match(requirement):
        met = match[1].startswith(">")  # glslc meets any lower bound on a limit.
    elif match := _EXTENSION.match(requirement):
        met = (match[2].upper() in _KNOWN) != bool(match[1])
    else:
        met = not _FOREIGN.match(requirement)
    if not met:
        raise Unsupported(f"requires {requirement}")
