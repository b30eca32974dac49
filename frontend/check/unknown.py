"""The error for a name that means nothing, with the likeliest reason."""

from collections.abc import Iterable
from typing import NoReturn

from glslc.frontend import habits
from glslc.frontend.check.context import Analysis
from glslc.frontend.check.scopes import Marker
from glslc.frontend.diagnostics import suggest
from glslc.frontend.syntax import nodes as syntax
from glslc.ir.source import Location


def reject_unknown(
    cx: Analysis, name: str, at: Location, message: str, known: Iterable[str]
) -> NoReturn:
    """Report an unknown name. Later uses of it are the same mistake, and get no message."""
    if cx.symbols.find(name) is None:
        cx.symbols.bind_outermost(name, Marker.BROKEN)
    cx.reject(at, message, _elsewhere(cx, name) or habits.advice(name) or suggest(name, known))


def _elsewhere(cx: Analysis, name: str) -> str:
    """A note on where the file declares the name, outside the present scope."""
    for node in cx.declarations:
        match node:
            case syntax.Function() if node.name == name:
                return f"it is declared later, at {node.location}; move it up, or add a prototype"
            case syntax.Variables() if name in _names([node]) or _defines(node.type, name):
                return f"it is declared later, at {node.location}"
            case syntax.InterfaceBlock() if node.instance and name in _names(node.members):
                return f"did you mean '{node.instance.name}.{name}'?"
    return ""


def _names(declarations: list[syntax.Variables]) -> list[str]:
    return [declarator.name for node in declarations for declarator in node.declarators]


def _defines(type: syntax.TypeSpecifier, name: str) -> bool:
    return type.name == name and type.members is not None
