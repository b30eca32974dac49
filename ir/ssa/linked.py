"""The boundary between two consecutive stages, as the passes that work across it see it."""

from glslc.ir.records import dataclass
from glslc.ir.ssa.nodes import Code
from glslc.ir.varyings import Varying


@dataclass(slots=True)
class Linked:
    """Two consecutive stages of a program, and the varyings between them."""

    producer: Code
    consumer: Code
    varyings: list[Varying]  # The scalars that the producer hands to the consumer.

    @property
    def is_per_vertex(self) -> bool:
        """Whether the consumer reads the vertices themselves, and not values between them."""
        return bool(self.consumer.stage and self.consumer.stage.reads_primitives)
