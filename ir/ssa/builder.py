"""Builds SSA, and simplifies it on the way by folding, algebraic rules and value numbering."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count

from glslc.ir import ops
from glslc.ir.accuracy import FULL, Accuracy
from glslc.ir.layout import WORD
from glslc.ir.ops import (
    ANY,
    BOOL,
    CALL,
    CONST,
    F32,
    I32,
    LOAD,
    OPS,
    PHI,
    RESULT,
    VOID,
    Kind,
    Op,
)
from glslc.ir.qualifiers import Storage
from glslc.ir.source import NOWHERE
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.memory import ADDRESS, Access
from glslc.ir.ssa.nodes import Block, Callee, Code, Node, Payload, Value
from glslc.ir.ssa.rules import algebra
from glslc.ir.ssa.rules.language import Hole, Number, Term, number_bits
from glslc.ir.ssa.rules.matcher import builtin_op

BUILDER_PARTS = ("constant-fold", "algebraic", "value-numbering")  # Each can be disabled.
REWRITES = 31  # The most rules applied to one instruction, in case a user's rules loop.
_CLOCK = count(1)  # Orders the examinations of values.


class Builder:
    """Appends instructions to `block`, at `location`, with the simplifications that are enabled."""

    def __init__(self, code: Code, context: Context) -> None:
        self.code = code
        self.context = context
        self.block: Block = code.body
        self.location = NOWHERE
        self.accuracy = FULL  # That of the operations that it makes, including those of rules.
        self.folds = context.enabled("constant-fold")
        self.rules = (context.rules or algebra.rules()) if context.enabled("algebraic") else None
        self.numbers = context.enabled("value-numbering")
        self._separates = context.separates_precisions
        self._known: dict[tuple[object, ...], Value] = {}
        self._epoch = 0  # Changes at each effect, and wherever the set of active lanes may.
        self._rewrites = 0

    def constant(self, value: bool | int | float, type: Kind | None = None) -> Value:
        """A number as a constant: of 32 bits, unless a type is given."""
        default = F32 if isinstance(value, float) else BOOL if isinstance(value, bool) else I32
        type = Kind(type) if type else default
        return self.code.constant(type, ops.to_bits(value, type))

    def emit(
        self, name: str, *operands: Value | bool | int | float, to: Kind | None = None
    ) -> Value:
        """The value of an op, by name, on values or plain numbers.

        A number takes the type of the values beside it. `to` is the type that a conversion gives,
        or that of numbers with no value beside them.
        """
        op = OPS[name]
        free = [n for n, kind in enumerate(op.operands or ()) if kind is ANY]
        types = [x.type for n, x in enumerate(operands) if n in free and isinstance(x, Value)]
        to = Kind(to) if to else None
        shared = types[0] if types else None if op.converts else to
        sized = shared if shared and shared.width != 32 else None
        values = [
            x if isinstance(x, Value) else self.constant(x, sized if n in free else None)
            for n, x in enumerate(operands)
        ]
        return self.operate(op, values, to)

    def operate(self, op: Op, operands: Sequence[Value], to: Kind | None = None) -> Value:
        """Like `emit`, given the op itself and operands that are all values."""
        type = to if to and op.converts else op.type_for([operand.type for operand in operands])
        return self.make(op, type, operands)

    def call(self, callee: Callee, operands: Sequence[Value]) -> list[Value]:
        """The results of a built-in, given the scalars of its arguments."""
        if len(callee.results) == 1:
            return [self.make(CALL, callee.results[0], operands, callee)]
        call = self.make(CALL, VOID, operands, callee)
        return [self.make(RESULT, type, [call], i) for i, type in enumerate(callee.results)]

    def load(self, access: Access, type: Kind, *indices: Value) -> Value:
        """The scalar at `access`, given an index for each of its subscripts."""
        return self.make(LOAD, Kind(type), indices, access)

    def store(self, access: Access, value: Value, *indices: Value) -> Value:
        """Write a scalar at `access`, given an index for each of its subscripts."""
        return self.make(ops.STORE, VOID, [*indices, value], access)

    def phi(self, type: Kind, operands: Sequence[Value]) -> Value:
        """A phi for the caller to put among those of an `if` or a loop."""
        return Value(PHI, Kind(type), operands, None, self.location)

    def make(self, op: Op, type: Kind, operands: Sequence[Value], payload: Payload = None) -> Value:
        """An instruction with this meaning: a simpler one, an earlier one, or else a new one."""
        if simpler := self.simplify(op, type, operands, payload):
            simpler.merged = True
            return simpler
        accuracy = FULL if isinstance(payload, Access) else self.accuracy
        key = self._key(op, type, operands, payload)
        if key and self._separates and accuracy.is_relaxed:
            key += (accuracy.precision,)
        if key and (earlier := self._known.get(key)):
            return _reuse(earlier, accuracy)
        value = Value(op, type, operands, payload, self.location)
        value.accuracy = accuracy
        self._settle(value)
        self._add(key, value)
        return value

    def keep(self, value: Value) -> Value:
        """Like `make`, for an existing instruction, which is appended if nothing replaces it."""
        op, type, operands, payload = value.op, value.type, value.operands, value.payload
        if not self._is_settled(value):
            if simpler := self.simplify(op, type, operands, payload):
                return simpler
            self._settle(value)
        key = self._key(op, type, operands, payload)
        if key and self._separates and value.accuracy.is_relaxed:
            key += (value.accuracy.precision,)
        if key and (earlier := self._known.get(key)):
            return _reuse(earlier, value.accuracy)
        self._add(key, value)
        return value

    def append(self, node: Node) -> None:
        """Add an `if`, a loop or a `break`."""
        self.block.append(node)
        self._epoch += 1

    @contextmanager
    def inside(self, block: Block) -> Iterator[None]:
        """Build in a nested block. Its values are forgotten at its end."""
        outer, known = self.block, len(self._known)
        self.block = block
        self._epoch += 1
        yield
        self.block = outer
        self._epoch += 1
        for _ in range(len(self._known) - known):
            self._known.popitem()

    def simplify(
        self, op: Op, type: Kind, operands: Sequence[Value], payload: Payload
    ) -> Value | None:
        """A simpler value for this instruction, if folding or a rule gives one."""
        if op.meaning:
            if operands[0].op is CONST and self.folds and all(x.op is CONST for x in operands):
                signature = type, *[operand.type for operand in operands]
                bits = ops.fold(op, signature, *[operand.constant_bits for operand in operands])
                return self.code.constant(type, bits)
        elif isinstance(payload, Callee):
            op = builtin_op(payload)
        elif self.folds and isinstance(payload, Access):
            return self._fold_access(op, type, operands, payload)
        else:
            return None
        if self.rules and self._rewrites < REWRITES and op is not CALL:
            found = self.rules.match(op, type, operands)
            return self.apply(*found) if found else None
        return None

    def build(self, term: Term, names: dict[str, Value]) -> Value:
        """The value of one side of a typed rule."""
        if isinstance(term, Hole):
            return names[term.name]
        if isinstance(term, Number):
            return self.code.constant(term.type, number_bits(term.text, term.type) or 0)
        operands = [self.build(inner, names) for inner in term.terms]
        if term.is_builtin:
            assert self.context.library
            return self.call(self.context.library.named(term.signature), operands)[0]
        return self.operate(term.op, operands, term.type)

    def apply(self, text: str, replacement: Term, names: dict[str, Value]) -> Value:
        """Build the replacement of a rule that has matched."""
        outermost = self._rewrites == 0
        self._rewrites += 1
        self.context.fired[text] += 1
        value = self.build(replacement, names)
        if outermost:
            if self._rewrites >= REWRITES and self.context.rules:
                self._drop_added_rules()
            self._rewrites = 0
        return value

    def _drop_added_rules(self) -> None:
        """Stop using the user's rules, which loop and would grow the code in every sweep."""
        self.context.rules, self.rules = None, algebra.rules()
        self.context.remark(self.location, "the added rules never settle here, so they are dropped")

    def _fold_access(
        self, op: Op, type: Kind, operands: Sequence[Value], access: Access
    ) -> Value | None:
        for position, subscript in enumerate(access.subscripts):
            index = None if subscript == ADDRESS else operands[position].bits
            if index is not None and index >= subscript.length:
                return self.code.constant(type, 0)
            if index is not None:
                rest = [*operands[:position], *operands[position + 1 :]]
                return self.make(op, type, rest, access.at(position, index))
        if access.memory.data and not access.subscripts:
            low, *high = access.memory.data[access.word : access.word + access.size // WORD]
            return self.code.constant(type, low | sum(high) << 32)
        return None

    def _key(
        self, op: Op, type: Kind, operands: Sequence[Value], payload: Payload
    ) -> tuple[object, ...] | None:
        """The key that equal instructions share, or None if this one must not be merged."""
        if not self.numbers:
            return None
        if op.meaning:
            if op.commutative and hash(operands[0]) > hash(operands[1]):
                return (op, operands[1], operands[0], *operands[2:])
            return (op, type, *operands) if op.converts else (op, *operands)
        traits = payload if isinstance(payload, Callee) else op
        if traits.effect:
            self._epoch += 1  # A `discard` takes lanes out of subgroup ops.
            return None
        if op is LOAD and isinstance(payload, Access) and not payload.memory.readonly:
            # Only a store or a barrier changes what is shared, and both begin a new epoch.
            is_shared = payload.memory.storage is Storage.SHARED
            return (op, type, payload, self._epoch, *operands) if is_shared else None
        return (op, type, payload, self._epoch if traits.convergent else None, *operands)

    def _settle(self, value: Value) -> None:
        """Record that neither folding nor any rule simplifies a value as it now stands."""
        if self.folds and self.rules and self._rewrites < REWRITES:
            value.examined, value.examined_at = (self.rules, value.operands), next(_CLOCK)

    def _is_settled(self, value: Value) -> bool:
        """Whether nothing that a value is computed from has changed since these rules saw it.

        Matching is the dearest part of a sweep, and most values are as the last sweep left them.
        An operand that has changed is examined again first, so the news spreads to all its users.
        """
        if value.examined != (self.rules, value.operands):
            return False
        for operand in value.operands:  # noqa: SIM110 (a generator would slow every sweep down)
            if operand.examined_at >= value.examined_at:
                return False
        return True

    def _add(self, key: tuple[object, ...] | None, value: Value) -> None:
        self.block.append(value)
        if key:
            self._known[key] = value


def _reuse(earlier: Value, accuracy: Accuracy) -> Value:
    """Let an earlier value do the work of an equal one, at the stricter of their accuracies."""
    earlier.merged = True
    if earlier.accuracy != accuracy:
        earlier.accuracy = earlier.accuracy.stricter(accuracy)
    return earlier
