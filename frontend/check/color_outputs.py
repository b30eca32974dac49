"""The rule that a fragment stage writes its colors in only one way (section 7.1.5).

The three ways are `gl_FragColor`, `gl_FragData` and outputs that the shader declares. The checker
applies the rule to each source, and the linker to all the sources of a stage together.
"""

from collections.abc import Iterable

from glslc.ir.tree.fragment_variables import is_color_output
from glslc.ir.tree.nodes import Variable


def clashes(written: Iterable[Variable]) -> list[tuple[Variable, Variable]]:
    """Pair the first color output with each later one that is written in another way."""
    colors = list(filter(is_color_output, written))
    return [(colors[0], other) for other in colors[1:] if other.builtin or colors[0].builtin]
