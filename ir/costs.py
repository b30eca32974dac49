"""What each kind of instruction costs on a target. Only the estimate of cycles reads these."""

from glslc.ir.tuples import NamedTuple

MAX_COST = 1_000_000


class Costs(NamedTuple):
    """Cycles for one instruction on a whole subgroup. The defaults are round figures for a GPU."""

    arithmetic: int = 1  # Any other op. A load of an input or a uniform is free at a fixed place.
    divide: int = 4  # A float division or a square root. An integer division takes two.
    transcendental: int = 4  # Such as `sin` or `exp2`. `pow` takes two.
    texture: int = 16  # A built-in that takes a sampler, an image or an atomic counter.
    memory: int = 4  # A load or a store of one scalar. An atomic is both.
    subgroup: int = 2  # An op that reads other lanes, a derivative or a barrier.
    branch: int = 2  # An `if`, or the jump that ends a trip of a loop.


def checked_costs(table: object, base: Costs) -> Costs:
    """`base` with the costs that a file gives. Raises `ValueError`."""
    if not isinstance(table, dict):
        raise ValueError(f"key 'costs' must be a table, not {table!r}")
    for key, cost in table.items():
        if key not in Costs._fields:
            raise ValueError(f"unknown cost '{key}': the costs are {', '.join(Costs._fields)}")
        if type(cost) is not int or not 0 <= cost <= MAX_COST:
            raise ValueError(f"cost '{key}' must be an integer from 0 to {MAX_COST}, not {cost!r}")
    return base._replace(**table)
