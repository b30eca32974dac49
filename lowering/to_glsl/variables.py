"""Put values back into variables, the author's where they are free, and place the declarations.

This is register allocation with a register for each component of each variable. In SSA a value's
definition precedes all its uses, so one walk in program order is enough: a value may take a slot
if no use of the one that holds it can still be reached.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from glslc.ir import ops
from glslc.ir.accuracy import RANKS
from glslc.ir.errors import CompileError
from glslc.ir.ops import PHI, STORE
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.memory import Memory
from glslc.ir.ssa.nodes import Value
from glslc.ir.types import Numeric
from glslc.lowering.for_gpu.paths import Leaf
from glslc.lowering.for_gpu.plan import (
    Branch,
    Copies,
    Form,
    Local,
    LocalSlot,
    Pack,
    Plan,
    PlannedBlock,
    PlannedStatement,
    Repeat,
    blocks_of,
)
from glslc.lowering.to_glsl.dialect import Dialect


class _Span(NamedTuple):
    """The statements numbered after `start`, up to `end`."""

    start: int
    end: int


class _Change(NamedTuple):
    slot: LocalSlot
    previous: Value | None


def allocate(plan: Plan, dialect: Dialect) -> None:
    """Fill in the slots of each pack, and the variables that each statement declares."""
    allocator = _Allocator(plan)
    allocator.survey(plan.body, [])
    for positions in allocator.uses.values():
        positions.sort()
    allocator.place_outputs(dialect)
    allocator.block(plan.body)
    for local in allocator.locals:
        statement = local.first
        while statement and statement.block and statement.block.end < local.last:
            statement = statement.block.owner
        if statement and not local.is_output:
            statement.declares.append(local)


def _name_of(leaf: Leaf) -> str:
    if leaf.variable.builtin:
        return ""
    return "_".join([leaf.variable.name, *map(str, leaf.selectors)])


class _Allocator:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.uses: dict[Value, list[int]] = defaultdict(list)
        self.births: dict[Pack, int] = {}
        self.feeds: dict[Value, tuple[Pack, int]] = {}  # The phi or output that it is copied to.
        self.homes: dict[Leaf, Local] = {}
        self.arrays: dict[Memory, Local] = {}
        self.locals: dict[Local, None] = {}
        self.holders: dict[LocalSlot, Value | None] = {}
        self.undo: list[_Change] = []
        self.holes: list[_Span] = []  # Later code that cannot be reached from here.

    # Where values are needed.

    def survey(self, block: PlannedBlock, loops: list[Repeat]) -> None:
        for statement in block.statements:
            for value in self.plan.reads(statement.arguments):
                born = self.births.get(self.plan.places[value][0], statement.start)
                repeats = [loop.end for loop in loops if born < loop.start]
                self.uses[value] += [statement.start, *repeats]
            defined, inner_loops = [], loops
            match statement:
                case Pack():
                    defined = [statement, *statement.outputs]
                case Copies():
                    for target, sources in zip(statement.targets, statement.arguments, strict=True):
                        self.feeds |= {value: (target, n) for n, value in enumerate(sources)}
                case Branch():
                    defined = statement.phis
                case Repeat():
                    defined = statement.entry.targets + statement.exits
                    inner_loops = [*loops, statement]
                    if statement.counter:
                        defined.append(statement.counter)
                        self.uses[statement.counter.head].append(statement.end)
            self.births |= dict.fromkeys(defined, statement.start)
            for inner in blocks_of(statement):
                self.survey(inner, inner_loops)

    def is_free(self, slot: LocalSlot, position: int) -> bool:
        holder = self.holders.get(slot)
        uses = self.uses[holder] if holder else []
        following = bisect_right(uses, position)
        for start, end in reversed(self.holes):
            if following == len(uses) or uses[following] <= start:
                break
            following = max(following, bisect_right(uses, end))
        return following == len(uses)

    # Choosing slots.

    def place_outputs(self, dialect: Dialect) -> None:
        """The shader's outputs are variables like any other, but they are already declared."""
        outputs = self.plan.body.statements[-1]
        if isinstance(outputs, Copies):
            for target in outputs.targets:
                for store in target.values:
                    leaf, component = self.plan.paths.accessed(store)
                    if leaf.reference:
                        message = "not supported: writing GLSL for an output that is a reference"
                        raise CompileError.at(store.location, message, "pass it as a uvec2")
                    name = leaf.spell(dialect.builtin_name(leaf.variable.name), iter(()))
                    local = Local(name, leaf.type, leaf.precision, is_output=True)
                    local.used.update(range(leaf.type.size))
                    target.slots.append(LocalSlot(self.homes.setdefault(leaf, local), component))

    def choose(self, pack: Pack, position: int, hint: list[LocalSlot] | None = None) -> None:
        for slots in (hint or [], *self.wishes(pack)):
            if _fits(pack, slots) and all(self.is_free(slot, position) for slot in slots):
                pack.slots = slots
                return
        self.choose_new(pack)

    def wishes(self, pack: Pack) -> Iterator[list[LocalSlot]]:
        """The slots to try, best first. A value that is only copied prefers the copy's target."""
        fed = [self.feeds[value] for value in pack.values if value in self.feeds]
        theirs = [(target.slots or self.home(target))[n : n + 1] for target, n in fed]
        is_output = bool(fed) and fed[0][0].head.op is STORE
        is_only_copied = all(
            isinstance(user, Value) and user.op in (PHI, STORE)
            for value in pack.values
            for user in value.users
        )
        keeps_name = pack.is_pinned or not is_only_copied or (is_output and pack.head.op is PHI)
        wishes = [self.home(pack), [slot for slots in theirs for slot in slots]]
        return iter(wishes[: 1 if pack.is_pinned else 2] if keeps_name else wishes[::-1])

    def home(self, pack: Pack) -> list[LocalSlot]:
        if pack.origin is None or not all(value.origin for value in pack.values):
            return []
        if pack.origin not in self.homes:
            self.homes[pack.origin] = self.new_local(pack)
            self.homes[pack.origin].type = pack.origin.type
        paths = [self.plan.paths.origin(value) for value in pack.values]
        return [LocalSlot(self.homes[pack.origin], path.component) for path in paths if path]

    def choose_new(self, pack: Pack) -> None:
        local = self.new_local(pack)
        pack.slots = [LocalSlot(local, component) for component in range(len(pack.values))]

    def new_local(self, pack: Pack) -> Local:
        if pack.origin is None:
            return Local("", pack.type, pack.precision, pack.needs_precise)
        precise = pack.origin.variable.qualifiers.precise or pack.needs_precise
        return Local(_name_of(pack.origin), pack.type, pack.precision, precise)

    def occupy(self, pack: Pack) -> None:
        for slot, value in zip(pack.slots, pack.values, strict=True):
            self.undo.append(_Change(slot, self.holders.get(slot)))
            self.holders[slot] = value

    # The walk.

    def block(self, block: PlannedBlock, skipped: _Span | None = None) -> None:
        holes, mark = len(self.holes), len(self.undo)
        self.holes += [skipped] if skipped else []
        if block.breaks:
            self.holes.append(_Span(block.end, _loop_around(block).end))
        for position, statement in enumerate(block.statements):
            following = block.statements[position + 1 : position + 2]
            if following and isinstance(loop := following[0], Repeat):
                for phi in loop.entry.targets:
                    self.choose(phi, statement.start, self.home(phi))
                    self.occupy(phi)
            self.statement(statement)
        del self.holes[holes:]
        while len(self.undo) > mark:
            slot, self.holders[slot] = self.undo.pop()

    def statement(self, statement: PlannedStatement) -> None:
        self.touch_arrays(statement, statement)
        for value in self.plan.reads(statement.arguments):
            pack, index = self.plan.places[value]
            self.touch(pack.slots[index].local, statement)
        match statement:
            case Pack():
                for output in statement.outputs:
                    self.choose_new(output)
                    self.write(output, statement)
                if statement.values and statement.head.op is not STORE and self.is_read(statement):
                    self.choose(statement, statement.start)
                    self.occupy(statement)
                    self.write(statement, statement)
            case Copies():
                for target in statement.targets:
                    self.write(target, statement)
            case Branch():
                then, otherwise = statement.arms
                self.reserve(statement.phis, statement.end, {})
                self.block(then, _Span(then.end, otherwise.end))
                self.block(otherwise)
                for phi in statement.phis:
                    self.occupy(phi)
            case Repeat():
                self.loop(statement)

    def loop(self, loop: Repeat) -> None:
        """Allocate a loop. Each result stays in the variable of its loop phi, if it can."""
        if loop.counter:
            self.choose_new(loop.counter)
            self.occupy(loop.counter)
            self.write(loop.counter, loop)
        carriers = {*loop.entry.targets, loop.counter}
        hints = {}
        for exit in loop.exits:
            sources = [self.plan.places.get(x) for phi in exit.values for x in phi.operands[:1]]
            hints[exit] = [at[0].slots[at[1]] for at in sources if at and at[0] in carriers]
        self.reserve(loop.exits, loop.end, hints)
        self.block(loop.body)
        for exit in loop.exits:
            self.occupy(exit)
            self.write(exit, loop)

    def reserve(self, phis: list[Pack], position: int, hints: dict[Pack, list[LocalSlot]]) -> None:
        """Choose the slots of phis before their sources, so that those can use the same slots."""
        mark = len(self.undo)
        for phi in phis:
            self.choose(phi, position, hints.get(phi))
            self.occupy(phi)
        while len(self.undo) > mark:
            slot, self.holders[slot] = self.undo.pop()

    def is_read(self, pack: Pack) -> bool:
        return any(self.uses[value] for value in pack.values)

    def write(self, pack: Pack, statement: PlannedStatement) -> None:
        for local, component in pack.slots:
            local.used.add(component)
            self.touch(local, statement)

    def touch_arrays(self, statement: PlannedStatement, root: PlannedStatement) -> None:
        """Find the local that each array access means. A `clear` starts a new, zeroed one."""
        if isinstance(statement, Pack) and (memory := statement.head.memory):
            variable = memory.variable
            if variable and variable.storage is Storage.TEMPORARY:
                if memory not in self.arrays or statement.head.op is ops.CLEAR:
                    precision = variable.qualifiers.precision
                    self.arrays[memory] = Local(variable.name, variable.type, precision)
                    self.arrays[memory].precise = variable.qualifiers.precise
                    self.arrays[memory].used = set(range(min(variable.type.size, 16)))
                self.plan.arrays[statement] = self.arrays[memory]
                self.touch(self.arrays[memory], root)
        for pack in {self.plan.pack(value): 0 for each in statement.arguments for value in each}:
            if pack and pack.form is not Form.STATEMENT:
                self.touch_arrays(pack, root)

    def touch(self, local: Local, statement: PlannedStatement) -> None:
        self.locals[local] = None
        if local.first is None or statement.start < local.first.start:
            local.first = statement
        local.last = max(local.last, statement.start)


def _loop_around(block: PlannedBlock) -> PlannedStatement:
    owner = block.owner
    while owner and owner.block and not isinstance(owner, Repeat):
        owner = owner.block.owner
    assert owner
    return owner


def _fits(pack: Pack, slots: list[LocalSlot]) -> bool:
    """Whether one assignment can write these slots, and they are precise enough."""
    if len(set(slots)) != len(pack.values) or len({slot.local for slot in slots}) != 1:
        return False
    if pack.needs_precise and not slots[0].local.precise:
        return False
    if 0 < RANKS[slots[0].local.precision] < RANKS[pack.needed]:
        return False
    type, components = slots[0].local.type, [slot.component for slot in slots]
    assert isinstance(type, Numeric)
    if pack.type.is_matrix:
        return type is pack.type and components == list(range(type.size))
    return len({component // type.rows for component in components}) == 1
