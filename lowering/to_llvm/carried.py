"""Finds the floats that a loop can update in place.

A loop with a barrier keeps its phis in the batch's frame. Storing all their next values at the end
of a trip would keep each one waiting, in a register or on the stack, from where it is computed.
An accumulator's old value is dead by then, so the new one can take its place at once.
"""

from glslc.ir.ops import MOV
from glslc.ir.ssa.nodes import Loop, Node, User, Value, walk


def updated_in_place(loop: Loop) -> dict[Value, Value]:
    """The phis that are not read once their next values exist, each under that value.

    Integers are left out, since a pattern may go on using one after its last instruction.
    """
    order: dict[Node | User, int] = {node: n for n, node in enumerate(walk(loop.body))}
    on_every_trip = set(loop.body)

    def last_read(phi: Value, user: User) -> int:
        if user in loop.exits:
            leaving = zip(loop.breaks, user.operands, strict=True)
            return max([order[node] for node, operand in leaving if operand is phi])
        return order.get(user, len(order)) if _is_arithmetic(user) else len(order)

    return {
        following: phi
        for phi in loop.phis
        if phi.type.is_float
        and (following := phi.operands[1]) in on_every_trip
        and following.divergent
        and _is_arithmetic(following)
        and all(last_read(phi, user) <= order[following] for user in phi.users)
    }


def _is_arithmetic(user: User) -> bool:
    """Whether it is done with its operands at once, and has a register of its own."""
    return isinstance(user, Value) and user.op.meaning is not None and user.op is not MOV
