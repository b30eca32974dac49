"""`debugPrintfEXT` and `assert` in the tree.

A call of either becomes a struct that is constructed from the arguments and never used. The
arguments keep their side effects, and an ordinary compile removes the rest as dead code.
"""

from glslc.ir.records import dataclass
from glslc.ir.tree.nodes import Construct, Module
from glslc.ir.tree.walk import walk, with_callees
from glslc.ir.types import Struct

REPORTING = ("GL_EXT_debug_printf", "GL_GLSLC_assert")  # The extensions that offer them.

# A `%` that starts nothing valid matches too, with no `letter`.
CONVERSION = r"""(?x)
    % (?: (?P<percent> % )
        | (?P<flags> [-+\ \#0]* ) (?P<width> \d{0,3} ) (?: \. (?P<precision> \d{0,3} ) )?
          (?: v(?P<count>[234]) )? (?P<long> l{0,2} )
          (?P<letter> [diouxXaAeEfFgG] ) )?"""
FLOAT_LETTERS = "aAeEfFgG"


@dataclass(frozen=True, eq=False)
class Report(Struct):
    """Its members are an assertion's condition, then a value for each conversion of `format`."""

    format: str = ""
    asserts: bool = False


def has_reports(module: Module) -> bool:
    """Whether running `main` may print or assert."""
    if module.main is None or module.extensions.keys().isdisjoint(REPORTING):
        return False
    nodes = walk(with_callees(module.entry))
    return any(type(node) is Construct and isinstance(node.type, Report) for node in nodes)
