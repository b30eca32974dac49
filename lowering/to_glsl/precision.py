"""The precision at which the author's operations ran, which optimised code no longer shows.

    highp float k = 43758.5;  y = k * m;      =>      y = 43758.5 * m;

An operation is as precise as its most precise operand (ES 3.20, section 4.7.3), and a literal has
no precision. So folding `k`, or merging it with an equal value of a `mediump` variable, would
overflow on a phone. An instruction keeps its place in the source, which leads back to its operands.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from glslc.ir.qualifiers import Precision
from glslc.ir.source import Location
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import (
    Assign,
    Call,
    Conditional,
    Constant,
    Construct,
    Declare,
    Field,
    Index,
    Module,
    Name,
    Node,
    Operation,
    Swizzle,
)
from glslc.ir.tree.walk import root
from glslc.ir.types import Base, Numeric, Opaque, Struct
from glslc.lowering.to_glsl.prepare import authors_nodes

RANKS = {None: 0, Precision.LOW: 1, Precision.MEDIUM: 2, Precision.HIGH: 3}
_VARIABLE = re.compile(r"(?<![\w.])[A-Za-z_]\w*\b(?!\s*\()")  # No suffix, member or function.


class Operands(NamedTuple):
    """The least and the most precise operand of an operation, of those that have a precision."""

    lowest: Precision | None = None
    highest: Precision | None = None


def highest(precisions: Iterable[Precision | None]) -> Precision | None:
    return max(precisions, key=RANKS.__getitem__, default=None)


def lowest(precisions: Iterable[Precision | None]) -> Precision | None:
    return min(precisions, key=RANKS.__getitem__, default=None)


def surest_precision(module: Module) -> Precision | None:
    """The highest precision that every device has in this stage, which built-in inputs have too."""
    is_limited = module.version == 100 and module.stage is Stage.FRAGMENT
    return (Precision.MEDIUM if is_limited else Precision.HIGH) if module.es else None


def authors_precisions(module: Module) -> dict[Location, Operands]:
    """Operations that share a place, as those of one macro do, get what all of them have."""
    nodes = authors_nodes(module)
    known = _constants(module, nodes)
    found: dict[Location, Operands] = {}
    for node in reversed(nodes):
        precision = None
        match node:
            case Constant():
                precision = known[node]
            case Name():
                precision = node.variable.qualifiers.precision
            case Field(base=base) if isinstance(base.type, Struct):
                precision = base.type.members[node.member].qualifiers.precision
            case Index() | Swizzle():
                precision = known[node.base]
            case Construct():
                precision = highest(known[each] for each in node.arguments)
            case Conditional():
                precision = highest([known[node.then], known[node.otherwise]])
            case Call() if not node.function.builtin:
                precision = node.function.result.qualifiers.precision
            case Call() | Operation() if node.arguments:
                said = [each for argument in node.arguments if (each := known[argument])]
                own = Operands(lowest(said), highest(said))
                pairs = zip(own, found.get(node.location, own), strict=True)
                found[node.location] = Operands(*map(lowest, pairs))
                first = node.arguments[0]
                precision = known[first] if isinstance(first.type, Opaque) else own.highest
        type = getattr(node, "type", None)
        known[node] = None if isinstance(type, Numeric) and type.base is Base.BOOL else precision
    return found


def _constants(module: Module, nodes: list[Node]) -> dict[Node, Precision | None]:
    """The front end has folded `const` variables, but their names are still in the text.

    It keeps no record of local ones, so those are taken to be as precise as what they help to set.
    """
    named = {each.name: each.qualifiers.precision for each in module.variables}
    found: dict[Node, Precision | None] = {}
    target = None
    for node in nodes:
        if isinstance(node, Declare | Assign):
            variable = node.variable if isinstance(node, Declare) else root(node.target)
            target = variable.qualifiers.precision if variable else None
        elif isinstance(node, Constant):
            _, _, column, length, line = node.location
            names = _VARIABLE.findall(line[column - 1 : column - 1 + length])
            found[node] = highest(named.get(name, target) for name in names)
    return found
