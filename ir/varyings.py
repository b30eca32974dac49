"""The route of one scalar from a stage to the next."""

from glslc.ir.qualifiers import Interpolation, Sampling
from glslc.ir.tuples import NamedTuple
from glslc.ir.types import Base


class Varying(NamedTuple):
    """Names are `Variable.interface_name`, and words count from the start of a variable, or
    of one vertex's element if it is a per-vertex array.

    The qualifiers are the consumer's, since they alone decide how the value is interpolated.
    """

    output: str
    output_word: int
    input: str
    input_word: int
    interpolation: Interpolation = Interpolation.SMOOTH
    sampling: Sampling | None = None
    builtin: bool = False
    base: Base = Base.FLOAT  # A 64-bit scalar also takes the next word.
