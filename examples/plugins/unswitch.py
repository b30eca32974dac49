"""A plugin: a uniform test that a loop repeats on every trip is made once, before the loop.

    loop { A; if %c { B } else { C } }     =>     if %c { loop { A; B } } else { loop { A; C } }

    glslc verify examples/plugins/blur.frag --plugin examples/plugins/unswitch.py

The condition must be computed outside the loop, which `loop-invariants` sees to. It must also be
uniform. Otherwise the lanes would part between the two copies: both would run, and a derivative or
a subgroup op in the loop would miss some of its neighbours.
"""

from glslc.plugin import (
    Code,
    Context,
    If,
    Loop,
    Sweep,
    Value,
    analyse_divergence,
    clone,
    delete,
    number,
    ssa_pass,
    values_in,
    walk,
)

LARGEST_LOOP = 200  # In nodes.
LARGEST_SHADER = 2000  # Each test doubles a loop, so the whole needs a limit too.


@ssa_pass("unswitch", after="loop-invariants")
def unswitch(code: Code, context: Context) -> bool:
    """Move a uniform test out of a loop, by making a copy of the loop for each outcome."""
    nodes = list(walk(code.body))
    if len(nodes) > LARGEST_SHADER or not any(isinstance(node, Loop) for node in nodes):
        return False
    analyse_divergence(code, context)
    return Unswitch(code, context).run()


class Unswitch(Sweep):
    def loop(self, node: Loop) -> None:
        condition = invariant_condition(node)
        if condition is None:
            return super().loop(node)
        builder, branch, exits = self.builder, If(condition, node.location), []
        for arm, outcome in zip(branch.arms, (True, False), strict=True):
            # Each copy tests a constant, and `simplify` will drop the arm that is not taken.
            with builder.inside(arm):
                copy_of = clone(builder, [node], {condition: builder.constant(outcome)})
            exits.append([copy_of(value) for value in node.exits])
        # What left the loop must now also leave the `if`, through a phi.
        for old, *sources in zip(node.exits, *exits, strict=True):
            branch.phis.append(builder.phi(old.type, sources))
            self.replace(old, branch.phis[-1])
        builder.append(branch)
        delete(self.code, [node])
        self.context.remark(node.location, "loop unswitched on a uniform condition")
        self.progress = True
        return None


def invariant_condition(loop: Loop) -> Value | None:
    """The condition of an `if` in the loop that is the same on every trip and in every lane."""
    nodes, inside = list(walk(loop.body)), set(values_in([loop]))
    for node in nodes if len(nodes) <= LARGEST_LOOP else []:
        if isinstance(node, If):
            condition = node.condition
            if condition not in inside and not condition.divergent and number(condition) is None:
                return condition
    return None
