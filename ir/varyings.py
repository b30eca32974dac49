"""The route of one scalar from the vertex stage to the fragment stage."""

from typing import NamedTuple

from glslc.ir.qualifiers import Interpolation, Sampling


class Varying(NamedTuple):
    """Names are `Variable.interface_name`, and words index a variable's flat scalars.

    The qualifiers are the consumer's, since they alone decide how the value is interpolated.
    """

    output: str
    output_word: int
    input: str
    input_word: int
    interpolation: Interpolation = Interpolation.SMOOTH
    sampling: Sampling | None = None
    builtin: bool = False
