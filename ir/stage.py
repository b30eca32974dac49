"""The shader stages that glslc compiles."""

from enum import StrEnum


class Stage(StrEnum):
    VERTEX = "vert"
    FRAGMENT = "frag"
    COMPUTE = "comp"

    @property
    def noun(self) -> str:
        """The stage's name in messages, such as "vertex"."""
        return self.name.lower()

    @property
    def reads_attributes(self) -> bool:
        """Whether its inputs come from the host's vertex arrays, not from an earlier stage."""
        return self is Stage.VERTEX

    @property
    def is_rasterised(self) -> bool:
        """Whether it runs after the rasteriser, with interpolated inputs and colour outputs."""
        return self is Stage.FRAGMENT

    @property
    def has_workgroups(self) -> bool:
        """Whether it is dispatched in workgroups, with shared memory and no inputs or outputs."""
        return self is Stage.COMPUTE
