"""The text of `main`."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from glslc.ir import ops
from glslc.ir.ops import STORE
from glslc.ir.types import Numeric, numeric
from glslc.lowering.for_gpu.plan import (
    Branch,
    Copies,
    Form,
    Leave,
    Local,
    LocalSlot,
    Pack,
    Plan,
    PlannedBlock,
    PlannedStatement,
    Repeat,
    Scalars,
)
from glslc.lowering.for_gpu.source import loop_hints
from glslc.lowering.for_gpu.streams import EMITTING
from glslc.lowering.to_glsl import syntax
from glslc.lowering.to_glsl.expressions import declared_type, source_of
from glslc.lowering.to_glsl.interface import INDENT, Declarations
from glslc.lowering.to_glsl.operations import symbol
from glslc.lowering.to_glsl.syntax import Text
from glslc.lowering.to_glsl.wrappers import WrappingExpressions

DEEPEST_INDENT = 24
DEEPEST_NESTING = 32  # Early returns nest without bound, and compilers have their limits.


class _Move(NamedTuple):
    slots: list[LocalSlot]
    type: Numeric
    values: Scalars
    target: Pack


def write_main(plan: Plan, interface: Declarations) -> list[str]:
    writer = _Writer(plan, interface)
    writer.block(plan.body.statements)
    return ["void main() {", *writer.lines, "}"]


class _Writer:
    def __init__(self, plan: Plan, interface: Declarations) -> None:
        self.plan = plan
        self.interface = interface
        self.names = interface.names
        self.text = WrappingExpressions(plan, interface)
        self.hints = loop_hints(interface.module)
        self.lines: list[str] = []
        self.depth = 0
        self.flag = ""  # In a flat chain, the bool that passes a `break` to the outer loop.
        self.undeclared: dict[Local, None] = {}  # Locals that their first assignment declares.

    def line(self, text: str) -> None:
        self.lines.append(INDENT * min(self.depth, DEEPEST_INDENT) + text)

    @contextmanager
    def inside(self) -> Iterator[None]:
        self.depth += 1
        with self.names.scope():
            yield
        self.depth -= 1

    def block(self, statements: list[PlannedStatement]) -> None:
        with self.inside():
            for statement in statements:
                self.statement(statement)

    def statement(self, statement: PlannedStatement) -> None:
        self.introduce(statement.declares)
        match statement:
            case Pack():
                self.pack(statement)
            case Copies():
                self.copies(statement)
            case Branch():
                self.hoist_otherwise(statement)
                self.declare_all()
                is_deep = self.depth > DEEPEST_NESTING and self.ends_in_branch(statement)
                (self.flat_chain if is_deep else self.branch)(statement)
            case Repeat():
                self.loop(statement)
            case Leave():
                if self.flag:
                    self.line(f"{self.flag} = true;")
                self.line("break;")
        self.declare_all()

    # Variables.

    def introduce(self, locals: list[Local]) -> None:
        for local in locals:
            local.name = self.names.claim(local.name)
            self.undeclared[local] = None

    def declaration(self, local: Local) -> str:
        del self.undeclared[local]
        type = declared_type(local)
        text = self.interface.declarator(type, local.name, local.precision)
        return "precise " * local.precise + text

    def declare_all(self, but: Local | None = None) -> None:
        for local in [each for each in self.undeclared if each is not but]:
            self.line(self.declaration(local) + ";")

    def assignment(self, slots: list[LocalSlot], value: Text) -> str:
        local, sources = slots[0].local, [source_of(slot) for slot in slots]
        components = [source.component for source in sources]
        return self.assign(local, syntax.part(Text(local.name), sources[0].type, components), value)

    def assign(self, local: Local | None, target: Text, value: Text) -> str:
        """An assignment to a part of `local`, or its declaration if this is all of a new one."""
        if local in self.undeclared and local:
            if target.text == local.name:
                return f"{self.declaration(local)} = {value.text}"
            self.line(self.declaration(local) + ";")
        return syntax.assignment(target.text, value)

    def pack(self, pack: Pack) -> None:
        head, text = pack.head, self.text
        own = pack.slots[0].local if pack.slots else self.plan.arrays.get(pack)
        self.declare_all(but=own)
        if head.op is ops.DISCARD_IF:
            guard = "" if head.operands[0].bits else f"if ({text.arguments(pack)[0].text}) "
            self.line(f"{guard}{self.interface.discard};")
        elif head.op in EMITTING and not head.operands[0].bits:
            self.line(f"{EMITTING[head.op].plain}();")
        elif head.op is STORE:
            self.line(
                self.assign(self.plan.arrays.get(pack), text.element(pack), *text.data(pack)) + ";"
            )
        elif pack.slots:
            value = text.value(pack, _type_in(pack.slots, pack.type))
            self.line(self.assignment(pack.slots, value) + ";")
        elif head.op is not ops.CLEAR:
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
        """Order parallel copies so that none overwrites a source. A cycle takes a temporary."""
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

    def live(self, block: PlannedBlock) -> list[PlannedStatement]:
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

    def hoist_otherwise(self, branch: Branch) -> None:
        """`float x; if (c) x = f(); else x = y;` reads better as `float x = y; if (c) x = f();`."""
        otherwise = branch.arms[1]
        match self.live(otherwise):
            case [Copies(declares=[]) as copies]:
                moves = self.moves(copies)
                packs = [self.plan.pack(value) for move in moves for value in move.values]
                are_new = all(move.slots[0].local in self.undeclared for move in moves)
                if are_new and all(not pack or pack.form is Form.STATEMENT for pack in packs):
                    self.copies(copies)
                    otherwise.statements = []

    def ends_in_branch(self, branch: Branch) -> bool:
        return [type(each) for each in self.live(_by_length(branch)[1])[-1:]] == [Branch]

    def flat_chain(self, branch: Branch) -> None:
        """`if (a) A else { B; if (c) C else D }` as one trip of a loop that A and C leave."""
        outer, once, leaves = self.flag, self.names.claim("once"), any(map(_leaves, branch.arms))
        if leaves and not outer:
            self.flag = self.names.claim("leave")
            self.line(f"bool {self.flag} = false;")
        self.line(f"for (int {once} = 0; {once} < 1; {once}++) {{")
        with self.inside():
            rest: list[PlannedStatement] = [branch]
            while rest and isinstance(last := rest[-1], Branch):
                for statement in rest[:-1]:
                    self.statement(statement)
                self.introduce(last.declares if last is not branch else [])
                self.declare_all()
                short, long = _by_length(last)
                condition = self.text.condition(last.arguments[0][0], short is last.arms[1])
                self.line(f"if ({condition.text}) {{")
                self.block(self.live(short))
                self.line(INDENT + "break;")
                self.line("}")
                rest = self.live(long)
            for statement in rest:
                self.statement(statement)
        self.line("}")
        if leaves:
            self.line(f"if ({self.flag}) break;")
        self.flag = outer

    def jump(self, statements: list[PlannedStatement]) -> str:
        """The jump, such as `break`, that these statements amount to, or an empty string."""
        match statements:
            case [Leave()] if not self.flag:
                return "break"
            case [Pack(head=head)] if head.op is ops.DISCARD_IF and head.operands[0].bits:
                return self.interface.discard
        return ""

    def loop(self, loop: Repeat) -> None:
        body, counter = self.live(loop.body), loop.counter
        own = counter.slots[0].local if counter else None
        self.declare_all(but=own if own and own.last <= loop.end else None)
        is_scoped = own in self.undeclared
        test = self.test(body[0]) if body else ""
        if hint := self.hints.get(loop.location):
            self.line(f"[[{hint}]]")
        if counter and loop.step:
            type = _type_in(counter.slots, counter.type)
            start = self.assignment(counter.slots, self.text.gather(loop.arguments[0], type))
            left, right = [self.text.gather([each], type) for each in loop.step.operands]
            step = syntax.assignment(left.text, syntax.binary(left, symbol(loop.step) or "", right))
            self.line(f"for ({start}; {test}; {step}) {{")
        else:
            self.line(f"while ({test or 'true'}) {{")
        flag, self.flag = self.flag, ""
        self.block(body[bool(test) :])
        self.flag = flag
        self.line("}")
        if own and is_scoped:
            self.names.release(own.name)

    def test(self, first: PlannedStatement) -> str:
        """The condition on which a loop goes on, if its first statement is only that."""
        if isinstance(first, Branch) and not first.declares:
            match [self.live(arm) for arm in first.arms]:
                case [[], [Leave()]]:
                    return self.text.condition(first.arguments[0][0]).text
                case [[Leave()], []]:
                    return self.text.condition(first.arguments[0][0], negated=True).text
        return ""


def _by_length(branch: Branch) -> tuple[PlannedBlock, PlannedBlock]:
    then, otherwise = branch.arms
    is_shorter = then.end - branch.start <= otherwise.end - then.end
    return (then, otherwise) if is_shorter else (otherwise, then)


def _leaves(block: PlannedBlock) -> bool:
    """Whether it holds a `break` from a loop around it."""
    branches = [each for each in block.statements if isinstance(each, Branch)]
    return block.breaks or True in [_leaves(arm) for each in branches for arm in each.arms]


def _type_in(slots: list[LocalSlot], type: Numeric) -> Numeric:
    """`type`, with the sign of the variable that it goes into."""
    return type.with_base(source_of(slots[0]).type.base)
