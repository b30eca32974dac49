"""The shader stages that glslc compiles."""

from enum import StrEnum


class Stage(StrEnum):
    VERTEX = "vert"
    FRAGMENT = "frag"
    COMPUTE = "comp"
