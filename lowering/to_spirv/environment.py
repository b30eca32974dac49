"""What the caller decides for the writer: the API, the version, and the numbers of variables."""

from typing import NamedTuple, TypeAlias

from glslc.ir.tree.nodes import Variable
from glslc.lowering.to_spirv.encoding import Version

# The layout qualifiers that the source leaves out, such as {"location": 2}. A key is a variable, or
# a variable and the position of a member in its block.
ChosenLayouts: TypeAlias = dict[Variable | tuple[Variable, int], dict[str, int]]


class Environment(NamedTuple):
    """What a module is written for."""

    vulkan: bool = True  # Otherwise OpenGL 4.5.
    version: Version | None = None  # Of SPIR-V. None is the oldest that can express the shader.
    lines: bool = False  # Whether to record the source line of each instruction.
