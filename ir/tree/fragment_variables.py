"""What a fragment shader's declarations say about its colour outputs and its pixel grid."""

from glslc.ir.builtin_variables import builtin
from glslc.ir.qualifiers import Storage
from glslc.ir.tree.nodes import Variable
from glslc.ir.tuples import NamedTuple

LAST_COLORS = "gl_LastFragData"  # What the framebuffer holds, by location.


def last_color_of(output: str) -> str:
    """The name of the hidden input from which an `inout` output gets its first value."""
    return f"{LAST_COLORS}_{output}"


def is_color_output(variable: Variable) -> bool:
    """Whether a variable of a fragment shader is written to a colour attachment."""
    is_color = not variable.builtin or builtin(variable.name).color
    return is_color and variable.storage is Storage.OUTPUT


class PixelConvention(NamedTuple):
    """How `gl_FragCoord` numbers pixels (section 4.4.1.3)."""

    from_top: bool = False  # Whether y counts down from the top row.
    centre: float = 0.5  # What is added to a pixel's column and row.

    @classmethod
    def of(cls, frag_coord: Variable | None) -> "PixelConvention":
        layout = frag_coord.qualifiers.layout if frag_coord else {}
        return cls("origin_upper_left" in layout, 0.0 if "pixel_center_integer" in layout else 0.5)
