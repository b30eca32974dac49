"""The places where a declaration can stand, which decide the qualifiers that it may have.

The site of an input or output is its storage together with its stage. Rules name sets of sites,
such as `VARYINGS`, and those sets follow from the properties of each `Stage`.
"""

from glslc.ir.qualifiers import Storage
from glslc.ir.records import dataclass
from glslc.ir.stage import GRAPHICS, Stage


@dataclass(frozen=True, slots=True, eq=False)
class Site:
    description: str  # Completes the sentence "'flat' cannot be used on ...".
    storage: Storage = Storage.TEMPORARY  # That of a variable which is declared here.

    def __str__(self) -> str:
        return self.description


LOCAL = Site("a local variable")
GLOBAL = Site("a plain global variable")
CONSTANT = Site("a constant")
PARAMETER = Site("a parameter")
RESULT = Site("a return type")
STRUCT_MEMBER = Site("a member of a struct")
UNIFORM = Site("a uniform variable", Storage.UNIFORM)
SHARED = Site("a shared variable", Storage.SHARED)
UNIFORM_BLOCK = Site("a uniform block")
PUSH_CONSTANTS = Site("a block of push constants")
BUFFER_BLOCK = Site("a buffer block")
SHARED_BLOCK = Site("a shared block")
IO_BLOCK = Site("an input or output block")
UNIFORM_MEMBER = Site("a member of a uniform block")
BUFFER_MEMBER = Site("a member of a buffer block")
SHARED_MEMBER = Site("a member of a shared block")
IO_MEMBER = Site("a member of an input or output block")
# Declarations of defaults, such as `layout(std140) uniform;`.
ALL_UNIFORMS = Site("'uniform' alone")
ALL_BUFFERS = Site("'buffer' alone")
ALL_SHARED = Site("'shared' alone")
ALL_OUTPUTS = {stage: Site(f"'out' alone in a {stage.noun} shader") for stage in Stage}
ALL_INPUTS = {stage: Site(f"'in' alone in a {stage.noun} shader") for stage in Stage}

_INPUTS = {stage: Site(f"a {stage.noun} input", Storage.INPUT) for stage in GRAPHICS}
_OUTPUTS = {stage: Site(f"a {stage.noun} output", Storage.OUTPUT) for stage in GRAPHICS}

PORTS = {*_INPUTS.values(), *_OUTPUTS.values()}
ATTRIBUTES = {site for stage, site in _INPUTS.items() if stage.reads_attributes}
INTERPOLATED_INPUTS = {site for stage, site in _INPUTS.items() if stage.is_rasterised}
COLOR_OUTPUTS = {site for stage, site in _OUTPUTS.items() if stage.is_rasterised}
VARYINGS = PORTS - ATTRIBUTES - COLOR_OUTPUTS  # These pass from one stage to the next.
VARYING_OUTPUTS = VARYINGS & {*_OUTPUTS.values()}
PATCH_PORTS = {_OUTPUTS[Stage.TESS_CONTROL], _INPUTS[Stage.TESS_EVALUATION]}
EMITTED_OUTPUTS = {_OUTPUTS[Stage.GEOMETRY]}
FRAGMENT_DEFAULTS = {site for stage, site in ALL_INPUTS.items() if stage.is_rasterised}
WORKGROUP_DEFAULTS = {site for stage, site in ALL_INPUTS.items() if stage.has_workgroups}
MEMORY_BLOCKS = {UNIFORM_BLOCK, BUFFER_BLOCK}
MEMORY_MEMBERS = {UNIFORM_MEMBER, BUFFER_MEMBER, SHARED_MEMBER}
BLOCK_DEFAULTS = {ALL_UNIFORMS, ALL_BUFFERS, ALL_SHARED}


def of_global(word: str, stage: Stage | None) -> Site | None:
    """The site that a storage qualifier gives a global, or None if the stage cannot have it.

    A library has no stage, so it may use every qualifier. Its `in` and `out` are varyings.
    """
    match word:
        case "uniform":
            return UNIFORM
        case "shared" if not stage or stage.has_workgroups:
            return SHARED
        case "attribute" if not stage or stage.reads_attributes:
            return _INPUTS[stage or Stage.VERTEX]
        case "varying" if stage and stage.reads_attributes:
            return _OUTPUTS[stage]
        case "varying" if stage and stage.reads_primitives:
            return None
        case "in" | "varying":
            return _INPUTS.get(stage or Stage.FRAGMENT)
        case "out":
            return _OUTPUTS.get(stage or Stage.VERTEX)
    return None
