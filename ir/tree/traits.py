"""What the library declares about a built-in function, so that no code need test its name."""

from enum import StrEnum


class Trait(StrEnum):
    FOLDABLE = "foldable"  # A call with constant arguments is a constant expression.
    COMPONENTWISE = "componentwise"  # The body is for scalars, and serves each component.
    PURE = "pure"  # Nothing under it has an effect or reads other lanes, so none need be looked at.
    LATE = "late"  # A transcendental or a texture op, which expands last of all.
    GENERATED = "generated"  # No other compiler has it, so writers of source need its body.
    HIGHP = "highp"  # It works at `highp`, whatever the precision of its arguments.
    CLAMPS = "clamps"  # Its result never exceeds its last argument.
    DERIVATIVE = "derivative"  # It gives zero for a constant.
    INTERPOLATES = "interpolates"  # Its first argument must be an input itself, not a copy.
    LOADS_IMAGE = "loads_image"  # It must stay in order with stores, but writes nothing itself.
    FETCHES_TEXEL = "fetches_texel"  # It takes a texel's coordinates, which may be out of bounds.
    UNPACKS = "unpacks"  # It decodes floats from bits, which may spell a NaN.
    SUBGROUP_BARRIER = "subgroup_barrier"  # It orders the memory accesses of a subgroup.
    SELECTS = "selects"  # Its result is one of its arguments.
    READS_LANE = "reads_lane"  # It gives its first argument as one other lane has it.
    READS_QUAD = "reads_quad"  # That lane is in the same quad.
    READS_BELOW = "reads_below"  # That lane's number is lower by the last argument.
    READS_ABOVE = "reads_above"  # That lane's number is higher by the last argument.
    EMITS = "emits"  # It is one op of a geometry shader, which may read every output.
    CONSTANT_LANE = "constant_lane"  # Other compilers take only a constant for its lane's number.
    EXTENDED_TYPES = "extended_types"  # A subgroup op. Each sized type needs its own extension.
    SCOPED = "scoped"  # An atomic that may also be given a scope and semantics.
    ONLY_LOADS = "only_loads"  # An atomic that writes nothing.
    ONLY_STORES = "only_stores"  # An atomic that reads nothing.
