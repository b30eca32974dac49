"""Sends existing code through a builder, either in place or to make a copy."""

from collections.abc import Callable, Mapping, Sequence

from glslc.ir.accuracy import FULL
from glslc.ir.ops import CONST, PARAMETER
from glslc.ir.source import Location
from glslc.ir.ssa.builder import BUILDER_PARTS, Builder
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.nodes import Block, Break, Code, If, Loop, Node, Value

Visitor = Callable[[Builder, Value], Value | None]
PLAIN = Context(disabled=frozenset(BUILDER_PARTS))  # Builds exactly what it is told to.


class Sweep:
    """Rebuilds every block in program order. A pass overrides the steps that it cares about."""

    def __init__(self, code: Code, context: Context) -> None:
        self.code = code
        self.context = context
        self.builder = Builder(code, context)
        self.progress = False

    def run(self) -> bool:
        """Rebuild all the code. Gives `progress`, which `replace` sets."""
        self.block(self.code.body)
        return self.progress

    def block(self, block: Block) -> None:
        """Empty a block, and rebuild its nodes into it."""
        old = block[:]
        block.clear()
        with self.builder.inside(block):
            self.nodes(old)

    def nodes(self, nodes: Block) -> None:
        """Rebuild these nodes into the block that the builder is filling."""
        for node in nodes:
            self.node(node)

    def node(self, node: Node) -> None:
        """Give the builder a node's location and accuracy, and call the method for its kind."""
        self.builder.location = node.location
        if type(node) is Value:
            self.builder.accuracy = node.accuracy
            self.instruction(node)
            self.builder.accuracy = FULL
        elif type(node) is If:
            self.branch(node)
        elif type(node) is Loop:
            self.loop(node)
        else:
            self.builder.append(node)

    def instruction(self, value: Value) -> None:
        """Keep an instruction, or whatever the builder simplifies it to."""
        self.replace(value, self.builder.keep(value))

    def branch(self, node: If) -> None:
        """Rebuild both arms of an `if`, and then keep it."""
        self.block(node.then)
        self.block(node.otherwise)
        self.builder.append(node)

    def loop(self, node: Loop) -> None:
        """Rebuild the body of a loop, and then keep it."""
        self.block(node.body)
        self.builder.append(node)

    def replace(self, old: Value, new: Value) -> None:
        """Redirect the users of `old`, which must not be in any block now, to `new`."""
        if new is not old:
            old.replace_with(new)
            old.set_operands(())
            self.progress = True


def rewrite(code: Code, context: Context, visit: Visitor) -> bool:
    """Offer each instruction to `visit`, which returns a replacement, or None to keep it."""

    class Rewrite(Sweep):
        def instruction(self, value: Value) -> None:
            new = visit(self.builder, value)
            self.replace(value, self.builder.keep(value) if new in (None, value) else new)

    return Rewrite(code, context).run()


def paste(
    builder: Builder, source: Code, arguments: Sequence[Value], location: Location | None = None
) -> list[Value]:
    """Build a copy of `source` on these arguments, and return its results.

    With a `location`, the copy replaces a call: it all lies there, with the builder's accuracy.
    """
    given = dict(zip(source.parameters, arguments, strict=True))
    copy_of = clone(builder, source.body, given, location)
    return [copy_of(result) for result in source.returns.operands]


def clone(
    builder: Builder,
    original: Block,
    replacements: Mapping[Value, Value] | None = None,
    location: Location | None = None,
) -> Callable[[Value], Value]:
    """Build a copy of some nodes, and return the function that gives each value's copy.

    The copy reads the same outer values as the original, except for those in `replacements`.
    A `break` from a loop around the nodes becomes one more `break` from that loop.
    """
    outer = builder.accuracy
    copies = dict(replacements or {})
    loops: dict[Loop, tuple[Loop, list[list[Value]]]] = {}

    def get(value: Value) -> Value:
        if value.op is CONST:
            copies[value] = builder.code.constant(value.type, value.constant_bits)
        return copies.get(value, value)

    def define(old: Value, new: Value) -> Value:
        if new.origin is None and new.op is not CONST:
            new.origin = old.origin
        new.merged |= old.merged
        copies[old] = new
        return new

    def phi(old: Value, operands: Sequence[Value]) -> Value:
        builder.location = location or old.location
        return define(old, builder.phi(old.type, operands))

    def block(nodes: Block) -> None:
        for node in nodes:
            builder.location = location or node.location
            if type(node) is Value:
                operands = [copies.get(operand) or get(operand) for operand in node.operands]
                builder.accuracy = outer if location else node.accuracy
                define(node, builder.make(node.op, node.type, operands, node.payload))
            elif type(node) is If:
                branch(node)
            elif type(node) is Loop:
                loop(node)
            elif type(node) is Break:
                leave(node)

    def leave(node: Break) -> None:
        position = node.loop.breaks.index(node)
        row = [get(exit.operands[position]) for exit in node.loop.exits]
        if node.loop in loops:
            target, leaving = loops[node.loop]
            leaving.append(row)
        else:
            target = node.loop
            for exit, value in zip(target.exits, row, strict=True):
                exit.set_operands([*exit.operands, value])
        builder.append(Break(target, builder.location))

    def branch(node: If) -> None:
        copy = If(get(node.condition), builder.location)
        for arm, new in zip(node.arms, copy.arms, strict=True):
            with builder.inside(new):
                block(arm)
        copy.phis = [phi(old, [get(operand) for operand in old.operands]) for old in node.phis]
        builder.append(copy)

    def loop(node: Loop) -> None:
        copy, leaving = loops[node] = Loop(builder.location), []
        copy.phis = [phi(old, [get(old.operands[0])]) for old in node.phis]
        with builder.inside(copy.body):
            block(node.body)
        for old, new in zip(node.phis, copy.phis, strict=True):
            new.set_operands([get(operand) for operand in old.operands])
        copy.exits = [phi(old, [row[i] for row in leaving]) for i, old in enumerate(node.exits)]
        builder.append(copy)

    block(original)
    builder.accuracy = outer
    return get


def copy(code: Code) -> Code:
    """The same code, to be changed on its own. Divergence marks are not carried over."""
    new = Code(code.stage)
    new.local_size = code.local_size
    new.parameters = [Value(PARAMETER, old.type) for old in code.parameters]
    new.returns.set_operands(paste(Builder(new, PLAIN), code, new.parameters))
    return new
