"""The precision of expressions (GLSL ES 3.20, section 4.7.3)."""

from collections.abc import Sequence

from glslc.ir.accuracy import highest
from glslc.ir.qualifiers import Precision
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Call, Expression, Field, Index, Module, Operation
from glslc.ir.types import Opaque, Struct


def surest_precision(module: Module) -> Precision | None:
    """The highest precision that every device has in this stage, or None outside GLSL ES."""
    is_limited = module.version == 100 and module.stage is Stage.FRAGMENT
    return (Precision.MEDIUM if is_limited else Precision.HIGH) if module.es else None


def derived_precision(node: Expression, operands: Sequence[Precision | None]) -> Precision | None:
    """The precision at which `node` is computed, given the precisions of its children."""
    if isinstance(node, Operation | Call):
        if node.accuracy.precision:
            return node.accuracy.precision
        if operands and isinstance(node.arguments[0].type, Opaque):
            return operands[0]  # A texture or image function has the precision of its resource.
    elif isinstance(node, Field) and isinstance(struct := node.base.type, Struct):
        return struct.members[node.member].qualifiers.precision or operands[0]
    elif isinstance(node, Index):
        return operands[0]
    return highest(operands)
