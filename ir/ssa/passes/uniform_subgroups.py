"""Fold subgroup ops on values that divergence analysis finds uniform.

    %2 = reduce_imax %u      =>      uses of %2 read %u
    %2 = reduce_iadd %u      =>      %2 = imul %u, (the number of active lanes)

Only exact folds are made: a float sum rounds at each step, and a shuffle may read an inactive lane.
Helper invocations take no part in these ops, so nothing is folded in a shader whose derivatives
could see their results. A sum stays if the output language has no ballot to count the lanes with.
"""

from glslc.ir import ops
from glslc.ir.ops import CALL, DERIVATIVES, SUBGROUP, Op, Scan
from glslc.ir.ssa.builder import Builder
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.nodes import Code, Value
from glslc.ir.ssa.passes.divergence import analyse_divergence
from glslc.ir.ssa.rewrite import rewrite
from glslc.ir.stage import Stage


def fold_uniform_subgroups(code: Code, context: Context) -> bool:
    convergent = [v for v in code.instructions() if not v.op.meaning and v.is_convergent]
    if not context.enabled("divergence") or not any(value.op in SUBGROUP for value in convergent):
        return False
    if code.stage is Stage.FRAGMENT and any(
        v.op in DERIVATIVES or v.op is CALL for v in convergent
    ):
        return False
    analyse_divergence(code, context)

    def visit(builder: Builder, value: Value) -> Value | None:
        op = value.op
        is_countable = op is ops.REDUCE_IADD and context.may_introduce("ballot", "bit_count")
        if not (_keeps_uniform_value(op) or is_countable) or value.operands[0].divergent:
            return None
        context.remark(value.location, "subgroup operation folded: its operand is uniform")
        if _keeps_uniform_value(op):
            return value.operands[0]
        counts = [builder.emit("bit_count", builder.emit("ballot", True, word)) for word in (0, 1)]
        count = builder.emit("iadd", *counts)
        count = count if value.type is count.type else builder.emit("u2u", count, to=value.type)
        return builder.emit("imul", value.operands[0], count)

    return rewrite(code, context, visit)


def _keeps_uniform_value(op: Op) -> bool:
    if op.scan and op.combines:
        return op.combines.idempotent and op.scan is not Scan.EXCLUSIVE
    return op in (ops.READ_FIRST, ops.VOTE_ANY)
