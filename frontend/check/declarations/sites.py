"""The kinds of declaration, which decide what qualifiers make sense."""

from enum import StrEnum


class Site(StrEnum):
    """Each value completes the sentence "'flat' cannot be used on ..."."""

    LOCAL = "a local variable"
    GLOBAL = "a plain global variable"
    CONSTANT = "a constant"
    PARAMETER = "a parameter"
    RESULT = "a return type"
    STRUCT_MEMBER = "a member of a struct"
    VERTEX_INPUT = "a vertex input"
    VERTEX_OUTPUT = "a vertex output"
    FRAGMENT_INPUT = "a fragment input"
    FRAGMENT_OUTPUT = "a fragment output"
    UNIFORM = "a uniform variable"
    SHARED = "a shared variable"
    UNIFORM_BLOCK = "a uniform block"
    PUSH_CONSTANTS = "a block of push constants"
    BUFFER_BLOCK = "a buffer block"
    IO_BLOCK = "an input or output block"
    UNIFORM_MEMBER = "a member of a uniform block"
    BUFFER_MEMBER = "a member of a buffer block"
    IO_MEMBER = "a member of an input or output block"
    # Declarations of defaults, such as `layout(std140) uniform;`.
    ALL_UNIFORMS = "'uniform' alone"
    ALL_BUFFERS = "'buffer' alone"
    ALL_FRAGMENT_INPUTS = "'in' alone in a fragment shader"
    ALL_COMPUTE_INPUTS = "'in' alone in a compute shader"
    ALL_VERTEX_INPUTS = "'in' alone in a vertex shader"
    ALL_OUTPUTS = "'out' alone"


VARYINGS = frozenset({Site.VERTEX_OUTPUT, Site.FRAGMENT_INPUT})
PORTS = VARYINGS | {Site.VERTEX_INPUT, Site.FRAGMENT_OUTPUT}
MEMORY_BLOCKS = frozenset({Site.UNIFORM_BLOCK, Site.BUFFER_BLOCK})
MEMORY_MEMBERS = frozenset({Site.UNIFORM_MEMBER, Site.BUFFER_MEMBER})
BLOCK_DEFAULTS = frozenset({Site.ALL_UNIFORMS, Site.ALL_BUFFERS})
