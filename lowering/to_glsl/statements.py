"""The text of `main`."""

from collections import Counter, defaultdict, deque
from typing import NamedTuple

from glslc.ir.ssa.nodes import STORE
from glslc.ir.types import Numeric, numeric
from glslc.lowering.to_glsl import syntax
from glslc.lowering.to_glsl.expressions import Expressions, declared_type, source_of
from glslc.lowering.to_glsl.interface import INDENT, Interface
from glslc.lowering.to_glsl.operations import symbol
from glslc.lowering.to_glsl.plan import (
    Block,
    Branch,
    Copies,
    Leave,
    Local,
    Pack,
    Plan,
    Repeat,
    Scalars,
    Slot,
    Statement,
)
from glslc.lowering.to_glsl.syntax import Text

DEEPEST_INDENT = 24


class _Move(NamedTuple):
    slots: list[Slot]
    type: Numeric
    values: Scalars
    target: Pack


def write_main(plan: Plan, interface: Interface) -> list[str]:
    writer = _Writer(plan, interface)
    writer.block(plan.body.statements)
    return ["void main() {", *writer.lines, "}"]


class _Writer:
    def __init__(self, plan: Plan, interface: Interface) -> None:
        self.plan = plan
        self.interface = interface
        self.names = interface.names
        self.text = Expressions(plan, interface)
        self.lines: list[str] = []
        self.depth = 0
        self.undeclared: dict[Local, None] = {}  # Those whose first assignment may declare them.

    def line(self, text: str) -> None:
        self.lines.append(INDENT * min(self.depth, DEEPEST_INDENT) + text)

    def block(self, statements: list[Statement]) -> None:
        self.depth += 1
        with self.names.scope():
            for statement in statements:
                self.statement(statement)
        self.depth -= 1

    def statement(self, statement: Statement) -> None:
        for local in statement.declares:
            self.introduce(local)
        match statement:
            case Pack():
                self.pack(statement)
            case Copies():
                self.copies(statement)
            case Branch():
                self.declare_all()
                self.branch(statement)
            case Repeat():
                self.loop(statement)
            case Leave():
                self.line("break;")
        self.declare_all()

    # Variables.

    def introduce(self, local: Local) -> None:
        local.name = self.names.claim(local.name)
        self.undeclared[local] = None

    def declaration(self, local: Local) -> str:
        del self.undeclared[local]
        type = declared_type(local)
        text = self.interface.declarator(type, local.name, local.precision)
        return "precise " * local.precise + text

    def declare_all(self) -> None:
        for local in list(self.undeclared):
            self.line(self.declaration(local) + ";")

    def assignment(self, slots: list[Slot], value: Text) -> str:
        local, sources = slots[0].local, [source_of(slot) for slot in slots]
        whole = Text(local.name)
        target = syntax.part(whole, sources[0].type, [source.component for source in sources])
        if local in self.undeclared and target is whole:
            return f"{self.declaration(local)} = {value.text}"
        if local in self.undeclared:
            self.line(self.declaration(local) + ";")
        return syntax.assignment(target.text, value)

    def pack(self, pack: Pack) -> None:
        head, text = pack.head, self.text
        if pack.outputs or not pack.slots:
            for local in [each for each in self.undeclared if each not in _locals_of(pack)]:
                self.line(self.declaration(local) + ";")
        if head.op.name == "discard_if":
            word = self.interface.discard
            guard = "" if head.operands[0].bits else f"if ({text.arguments(pack)[0].text}) "
            self.line(f"{guard}{word};") if head.operands[0].bits != 0 else None
        elif head.op is STORE:
            self.line(syntax.assignment(text.element(pack).text, text.data(pack)[0]) + ";")
        elif pack.slots:
            value = text.value(pack, _type_in(pack.slots, pack.type))
            self.line(self.assignment(pack.slots, value) + ";")
        elif head.op.name != "clear":
            self.line(text.operation(pack).text + ";")

    # Phis.

    def moves(self, copies: Copies) -> list[_Move]:
        """The copies that do something."""
        found = []
        for target, values in zip(copies.targets, copies.arguments, strict=True):
            pairs = list(zip(target.slots, values, strict=True))
            needed = [(s, v) for s, v in pairs if self.text.source(v) != source_of(s)]
            type = _type_in(target.slots, target.type)
            if needed and type.is_matrix:
                found.append(_Move(target.slots, type, values, target))
            elif needed:
                slots, values = [slot for slot, _ in needed], [value for _, value in needed]
                found.append(_Move(slots, numeric(type.base, len(slots)), values, target))
        return found

    def copies(self, copies: Copies) -> None:
        """A move waits until nothing else needs what it overwrites. A cycle takes a temporary."""
        moves = self.moves(copies)
        writers = {slot: n for n, move in enumerate(moves) for slot in move.slots}
        blocks: dict[int, set[int]] = defaultdict(set)
        for n, move in enumerate(moves):
            places = [self.plan.places[value] for value in self.plan.reads([move.values])]
            blocks[n] = {writers.get(pack.slots[index], n) for pack, index in places} - {n}
        waits = Counter(other for others in blocks.values() for other in others)
        ready, unread = deque(n for n in blocks if not waits[n]), dict(enumerate(moves))
        held: dict[int, Text] = {}

        def read(n: int) -> Text:
            move = unread.pop(n)
            for other in sorted(blocks[n]):
                waits[other] -= 1
                ready.extend([] if waits[other] else [other])
            return self.text.gather(move.values, move.type)

        while ready or unread:
            if ready:
                n = ready.popleft()
                self.line(self.assignment(moves[n].slots, held.get(n) or read(n)) + ";")
            else:
                n = next(iter(unread))
                name, move = self.names.claim(""), moves[n]
                temporary = self.interface.declarator(move.type, name, move.target.precision)
                self.line(f"{temporary} = {read(n).text};")
                held[n] = Text(name)

    def live(self, block: Block) -> list[Statement]:
        return [
            each
            for each in block.statements
            if not isinstance(each, Copies) or each.declares or self.moves(each)
        ]

    # Control flow.

    def branch(self, branch: Branch) -> None:
        opening = ""
        while True:
            then, otherwise = map(self.live, branch.arms)
            condition = self.text.condition(branch.arguments[0][0], negated=not then).text
            then, otherwise = (then, otherwise) if then else (otherwise, then)
            if not (opening or otherwise) and (word := self.jump(then)):
                return self.line(f"if ({condition}) {word};")
            self.line(f"{opening}if ({condition}) {{")
            self.block(then)
            following = otherwise[0] if len(otherwise) == 1 else None
            if not isinstance(following, Branch) or following.declares:
                break
            branch, opening = following, "} else "
        if otherwise:
            self.line("} else {")
            self.block(otherwise)
        return self.line("}")

    def jump(self, statements: list[Statement]) -> str:
        """The one word that these statements come to, if they do."""
        match statements:
            case [Leave()]:
                return "break"
            case [Pack(head=head)] if head.op.name == "discard_if" and head.operands[0].bits:
                return self.interface.discard
        return ""

    def loop(self, loop: Repeat) -> None:
        body, counter = self.live(loop.body), loop.counter
        own = counter.slots[0].local if counter else None
        for local in list(self.undeclared):
            if local is not own or local.last > loop.end:
                self.line(self.declaration(local) + ";")
        is_scoped = own in self.undeclared
        test = self.test(body[0]) if body else ""
        if counter and loop.step:
            type = _type_in(counter.slots, counter.type)
            start = self.assignment(counter.slots, self.text.gather(loop.arguments[0], type))
            left, right = [self.text.gather([each], type) for each in loop.step.operands]
            step = syntax.assignment(left.text, syntax.binary(left, symbol(loop.step) or "", right))
            self.line(f"for ({start}; {test}; {step}) {{")
        else:
            self.line(f"while ({test or 'true'}) {{")
        self.block(body[bool(test) :])
        self.line("}")
        if own and is_scoped:
            self.names.release(own.name)

    def test(self, first: Statement) -> str:
        """The condition on which a loop goes on, if its first statement is only that."""
        if isinstance(first, Branch) and not first.declares:
            match [self.live(arm) for arm in first.arms]:
                case [[], [Leave()]]:
                    return self.text.condition(first.arguments[0][0]).text
                case [[Leave()], []]:
                    return self.text.condition(first.arguments[0][0], negated=True).text
        return ""


def _locals_of(pack: Pack) -> list[Local]:
    return [slot.local for slot in pack.slots]


def _type_in(slots: list[Slot], type: Numeric) -> Numeric:
    """`type`, with the sign of the variable that it goes into."""
    return type.with_base(source_of(slots[0]).type.base)
