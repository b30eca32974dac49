"""The core of each headline SSA pass, written against the public API alone."""

from glslc.plugin import (
    PLAIN,
    Break,
    Divergence,
    If,
    Loop,
    Sweep,
    Value,
    delete,
    link_pass,
    number,
    rewrite,
    ssa_pass,
    values_in,
    walk,
)


@ssa_pass("my-if-condition", before="if-to-select")
def if_condition(code, context):
    class Propagate(Sweep):
        def branch(self, node):
            for arm, truth in zip(node.arms, (True, False), strict=True):
                known = self.builder.constant(truth)
                for user in walk(arm) if number(node.condition) is None else ():
                    if isinstance(user, Value | If) and node.condition in user.operands:
                        user.set_operands(
                            [known if x is node.condition else x for x in user.operands]
                        )
                        self.progress = True
            super().branch(node)

    return Propagate(code, context).run()


def accesses(code, storage):
    found = [v for v in code.instructions() if v.memory and v.memory.storage == storage]
    return {(v.memory.name, v.access.word): v for v in found}


@link_pass("my-link-varyings")
def link_varyings(linked, context):
    stores, loads = accesses(linked.producer, "out"), accesses(linked.consumer, "in")
    calls = [v for v in linked.consumer.instructions() if v.op.name == "call"]
    if any("interpolates" in call.callee.function.traits for call in calls):
        return False
    sources, carriers, dropped = {}, {}, []
    for each in linked.varyings:
        store = stores.get((each.output, each.output_word))
        load = loads.get((each.input, each.input_word))
        if store and load and not each.builtin:
            value = store.operands[0]
            key = value, each.base, each.interpolation, each.sampling
            source = value if number(value) is not None else carriers.setdefault(key, load)
            if source is not load:
                sources[load.access] = source
                dropped.append((each, store))

    def visit(builder, value):
        if source := value.memory and sources.get(value.access):
            if source.memory:
                return builder.load(source.access, source.type)
            return builder.constant(number(source), source.type)
        return None

    rewrite(linked.consumer, context, visit)
    for varying, store in dropped:
        linked.varyings.remove(varying)
        linked.producer.body.remove(store)
        delete(linked.producer, [store])
    return bool(dropped)


@ssa_pass("my-mul-immediate", before="lower-multiply")
def mul_immediate(code, context):
    def visit(builder, value):
        if value.op.name == "imul" and value.type == "i32" and context.target.shladd:
            a, k = value.operands[0], number(value.operands[1])
            if k and k > 2 and (k - 1).bit_count() == 1:
                return builder.emit("shladd", a, (k - 1).bit_length() - 1, a, 0)
        return None

    return rewrite(code, PLAIN, visit)


@ssa_pass("my-divergence", after="lower-multiply")
def divergence(code, context):
    def is_divergent(value):
        if value.memory and value.memory.storage in ("in", "temporary"):
            return True
        if value.op.name == "call" and (value.has_effect or value.callee.crosses_lanes):
            return True
        rule = value.op.divergence
        if rule in (Divergence.ALWAYS, Divergence.NEVER):
            return rule is Divergence.ALWAYS
        return any(operand.divergent for operand in value.operands)

    values, nodes = values_in(code.body), list(walk(code.body))
    for each in values + [node for node in nodes if isinstance(node, Loop)]:
        each.divergent = False
    while True:
        marked = [value for value in values if is_divergent(value)]
        for node in nodes:
            if isinstance(node, If) and node.condition.divergent:
                loops = [each.loop for each in walk([node]) if isinstance(each, Break)]
                marked += node.phis + loops + [phi for loop in loops for phi in loop.exits]
        if all(each.divergent for each in marked):
            return False
        for each in marked:
            each.divergent = True
