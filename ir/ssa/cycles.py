"""Estimates the cycles that one subgroup takes to run some code, from the target's costs.

A divergent `if` costs both of its arms, and a uniform one only the dearer. A loop's body counts
once for each trip if a constant counter gives their number, and otherwise `UNKNOWN_TRIPS` times.
The estimate ranks two compilations of one shader. It knows nothing of latency or caches.
"""

from glslc.ir.costs import Costs
from glslc.ir.ops import CALL, CONST, OPS, RESULT, Lanes, from_bits
from glslc.ir.ops.deferred import Deferred, np
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.nodes import Block, If, Loop, Value, ends_in_break
from glslc.ir.tree.traits import Trait
from glslc.ir.types import Opaque

UNKNOWN_TRIPS = 10  # The customary guess of compilers that weigh loops.
MAX_TRIPS = 1 << 16  # A counter is followed no further than this.
MAX_CYCLES = 1 << 53  # Deep nests of loops stop here, so that any reader of JSON can hold it.
_IN_REGISTERS = (Storage.INPUT, Storage.OUTPUT, Storage.UNIFORM)
# Hardware makes these of two transcendentals, as in pow(x, y) = exp2(y * log2(x)).
_DOUBLE_STEPS = frozenset(["pow", "tan", "sinh", "cosh", "tanh"])


def cycles(block: Block, costs: Costs) -> int:
    total = 0
    for node in block:
        if type(node) is Value:
            total += _cost(node, costs)
        elif type(node) is If:
            arms = [cycles(arm, costs) for arm in node.arms]
            total += costs.branch + (sum(arms) if node.condition.divergent else max(arms))
        elif type(node) is Loop:
            total += _trips(node) * (costs.branch + cycles(node.body, costs))
    return min(total, MAX_CYCLES)


def _cost(value: Value, costs: Costs) -> int:
    op = value.op
    if op is RESULT:
        return 0
    if op is CALL:
        return _cost_of_call(value, costs)
    if memory := value.memory:
        is_free = memory.storage in _IN_REGISTERS and not value.access.subscripts
        return 0 if is_free else costs.memory * (1 + op.is_atomic)
    if op.convergent:
        return costs.subgroup
    return costs.divide * op.cost // OPS["fdiv"].cost if op.cost > 1 else costs.arithmetic


def _cost_of_call(call: Value, costs: Costs) -> int:
    function = call.callee.function
    if any(isinstance(parameter.type, Opaque) for parameter in function.parameters):
        return costs.texture
    if function.late and Trait.GENERATED not in function.traits:
        return costs.transcendental * (2 if function.name in _DOUBLE_STEPS else 1)
    each = costs.subgroup if call.is_convergent else costs.arithmetic
    return each * max(len(call.callee.results), 1)


def _trips(loop: Loop) -> int:
    """The fewest trips that any test of a constant counter allows."""
    counts = []
    has_worked = False  # Whether the trip on which a test fails has already done its work.
    for node in loop.body:
        if type(node) is If and ends_in_break(node.then) != ends_in_break(node.otherwise):
            test = node.condition
            series = [_series(operand, loop) for operand in test.operands]
            known = [each for each in series if each is not None]
            if test.op.is_comparison and len(known) == len(series):
                stops = test.op.apply(test.type, *known) == ends_in_break(node.then)
                counts.append(int(stops.argmax()) + has_worked if stops.any() else MAX_TRIPS)
        has_worked |= not (type(node) is Value and node.op.is_comparison)
    return max(min(counts, default=UNKNOWN_TRIPS), 1)


def _series(value: Value, loop: Loop) -> Lanes | None:
    """What a constant, a counter or the counter's next value is on each trip."""
    if value.op is CONST:
        return from_bits(value.constant_bits, value.type)
    for counter in loop.phis:
        start, following = counter.operands
        if value not in (counter, following) or following.operands[:1] != [counter]:
            continue
        step, meaning = following.operands[-1], following.op.meaning
        meaning = getattr(np, meaning.name) if isinstance(meaning, Deferred) else None
        is_binary = isinstance(meaning, np.ufunc) and len(following.operands) == 2
        if is_binary and start.op is step.op is CONST and step.type is value.type:
            assert isinstance(meaning, np.ufunc)
            terms = np.repeat(from_bits(step.constant_bits, step.type), MAX_TRIPS + 1)
            terms[:1] = from_bits(start.constant_bits, start.type)
            with np.errstate(all="ignore"):
                values: Lanes = meaning.accumulate(terms, dtype=terms.dtype)
            return values[:-1] if value is counter else values[1:]
    return None
