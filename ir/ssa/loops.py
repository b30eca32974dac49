"""Recognises loops that are sure to end, so that an unused one may be removed."""

from glslc.ir.ops import CONST
from glslc.ir.ssa.nodes import If, Loop, Value, ends_in_break, values_in

# The comparisons that a counter moving by one, up or down, cannot jump past or wrap around.
_GOES_ON_WHILE = {1: ("ilt", "ult", "ine"), -1: ("igt", "ugt", "ine")}
_STOPS_WHEN = {1: ("ige", "uge", "ieq"), -1: ("ile", "ule", "ieq")}


def is_counted(loop: Loop) -> bool:
    """Whether every trip tests a counter that moves by one against a fixed limit."""
    for node in loop.body:
        if type(node) is If and ends_in_break(node.then) != ends_in_break(node.otherwise):
            tests = _STOPS_WHEN if ends_in_break(node.then) else _GOES_ON_WHILE
            if len(node.condition.operands) != 2:
                continue
            counter, limit = node.condition.operands
            if (
                counter in loop.phis
                and node.condition.op.name in tests.get(_step(counter), ())
                and (limit.op is CONST or limit not in values_in([loop]))
            ):
                return True
    return False


def _step(phi: Value) -> int:
    following = phi.operands[1]
    sign = {"iadd": 1, "isub": -1}.get(following.op.name, 0)
    if not sign or following.operands[0] is not phi:
        return 0
    return sign * {1: 1, phi.type.mask: -1}.get(following.operands[1].bits or 0, 0)
