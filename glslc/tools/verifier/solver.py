"""Finds one scalar of a trial to change, so that a condition comes out the other way.

    x * 2 + 1 == 77      the sum should be 77, so the product 76, so x should be 38

It walks from the condition towards the loads, and at each instruction varies one operand while the
others keep the values that they had in one lane. No op needs an inverse: guesses are made by
applying every op of the right type to what is wanted, and are judged by running the instructions.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from math import inf
from typing import NamedTuple

import numpy as np

from glslc.compiler.pipeline import LIBRARY
from glslc.ir import ops
from glslc.ir.interpreter import Interpreter
from glslc.ir.ops import (
    BOOL,
    CALL,
    CONST,
    DTYPES,
    INTEGERS,
    LOAD,
    PHI,
    STORE,
    Kind,
    Lanes,
    Op,
    to_lanes,
    to_words,
)
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import Key, Launch, Shape, input_key, key_of, output_key
from glslc.ir.ssa.nodes import Code, Value
from glslc.ir.varyings import Varying
from glslc.tools.verifier.numbers import Numbers, kinds_of
from glslc.tools.verifier.reference import Reference
from glslc.tools.verifier.trials import is_bound

GUESSES = 512
VISITS = 24  # The most instructions to visit for one condition.
Test = Callable[[Lanes], Lanes]  # Which of these values would flip the condition.
_INVERSES = "fadd fsub fmul fdiv fneg iadd isub imul idiv udiv ineg ishl ishr ushr ixor ior inot"
_INVERSES += " i2f u2f f2i f2u f2f i2i u2u f2bits bits2f"


class Edit(NamedTuple):
    key: Key
    unit: int
    offset: int
    data: bytes


@cache
def _inverses(kind: Kind) -> list[tuple[Op, list[type]]]:
    """The ops that make guesses of this type, each with the dtypes of its operands."""
    return [
        (op, [DTYPES[each] for each in operands])
        for op in map(ops.named, _INVERSES.split())
        for result, *operands in op.signatures()
        if result is kind
    ]


class Solver:
    """Works from the values that the last run of each stage left behind."""

    def __init__(
        self, machines: Sequence[Reference], routes: list[list[Varying]], numbers: Numbers
    ) -> None:
        self.machines, self.numbers = machines, numbers
        self.visited = 0
        self.scratch = Interpreter(Code(), Launch(Shape.ROWS, lanes=GUESSES), LIBRARY)
        self.scratch.deadline = inf
        self.scratch.start({}, (1, 1, 1), np.arange(GUESSES))
        # For each word of a later stage's inputs, the value that the stage before it stored.
        self.sources: dict[tuple[Reference, str, int], tuple[Reference, Value]] = {}
        for (producer, consumer), varyings in zip(pairwise(machines), routes, strict=True):
            stores = [v for v in producer.code.instructions() if v.op is STORE]
            sent = {
                (key_of(v.access.memory), v.access.word): stored
                for v in stores
                if (stored := v.operands[-1]).op is CONST or stored in producer.values
            }
            for each in varyings:
                for key in (Storage.OUTPUT, each.output), output_key(each.output):
                    if source := sent.get((key, each.output_word)):
                        self.sources[consumer, each.input, each.input_word] = producer, source

    def solve(
        self, machine: Reference, lane: int, value: Value, wanted: Lanes, test: Test | None = None
    ) -> list[Edit]:
        """Edits that give `value` the result `wanted` in one lane, or any that passes `test`."""
        self.lane, self.last_visit = lane, self.visited + VISITS
        with np.errstate(all="ignore"):
            return self.visit(machine, value, wanted, test or wanted.__eq__)

    def now(self, machine: Reference, value: Value) -> Lanes:
        lanes = machine.get(value)
        return lanes if len(lanes) == 1 else lanes[self.lane : self.lane + 1]

    def visit(self, machine: Reference, value: Value, wanted: Lanes, test: Test) -> list[Edit]:
        """Find edits that make `value` pass `test`. `wanted` is one result that would."""
        if value.op is CONST or self.visited >= self.last_visit:
            return []
        self.visited += 1
        if value.op is LOAD:
            return self.load(machine, value, wanted, test)
        if not (value.op.meaning or value.op is PHI or (value.op is CALL and value.is_movable)):
            return []
        operands = [self.now(machine, operand) for operand in value.operands]
        if value.op is PHI:
            own = to_words(self.now(machine, value))
            taken = [
                x for x, now in zip(value.operands, operands, strict=True) if to_words(now) == own
            ]
            return self.visit(machine, taken[0], wanted, test) if taken else []
        for position, operand in enumerate(value.operands):
            if operand.op is not CONST:
                inner = self.through(value, operands, position, test)
                guesses = self.guesses(operand.type, [wanted, *operands])
                passing = guesses[inner(guesses)]
                if len(passing) and (edits := self.visit(machine, operand, passing[:1], inner)):
                    return edits
        if value.type is BOOL and all(operand.type is BOOL for operand in value.operands):
            # As in `all(equal(a, b))`, where no one operand is enough.
            wrong = [x for x, now in zip(value.operands, operands, strict=True) if now != wanted]
            return [e for x in wrong for e in self.visit(machine, x, wanted, wanted.__eq__)]
        return []

    def through(self, value: Value, operands: list[Lanes], position: int, test: Test) -> Test:
        varied = value.operands[position]

        def inner(guesses: Lanes) -> Lanes:
            given = [
                guesses if x is varied else now
                for x, now in zip(value.operands, operands, strict=True)
            ]
            result = self.scratch.execute(value, given, self.scratch.needed)
            assert result is not None
            return test(np.broadcast_to(result, GUESSES))

        return inner

    def guesses(self, kind: Kind, known: list[Lanes]) -> Lanes:
        """`known` starts with what the result should be."""
        found = [lanes for lanes in known if lanes.dtype == DTYPES[kind]]
        pairs = [(known[0], other)[::way] for other in known[1:4] for way in (1, -1)]
        for op, types in _inverses(kind):
            for given in pairs if len(types) == 2 else [known[:1]]:
                if [lanes.dtype for lanes in given] == types:
                    found.append(op.apply(kind, *given))
        if kind in INTEGERS and known[0].dtype == (dtype := DTYPES[kind]):
            # A product with an odd factor can always be undone.
            odd = [int(x[0]) for x in known[1:] if x.dtype == dtype and x[0] % 2]
            found += [known[0] * dtype(pow(factor, -1, 1 << kind.width)) for factor in odd]
        bits = np.array([to_words(lanes)[0] for lanes in found], np.uint64)
        random = self.numbers.bits(kinds_of(kind), (GUESSES,)).ravel()
        return to_lanes(np.concatenate([bits, bits + 1, bits - 1, random])[:GUESSES], kind)

    def load(self, machine: Reference, value: Value, wanted: Lanes, test: Test) -> list[Edit]:
        access, indices, key = value.access, value.operands, key_of(value.access.memory)
        if key == input_key(name := key[1].partition(" ")[2]):  # The last index chooses the row.
            indices, key = indices[:-1], (Storage.INPUT, name)
        is_input = key[0] is Storage.INPUT
        for operand in indices:
            index = int(self.now(machine, operand)[0])
            if index >= (length := access.subscripts[0].length) and not is_input:
                return []
            access = access.at(0, min(index, length - 1))  # A loop over vertices ends past them.
        if is_input and (source := self.sources.get((machine, key[1], access.word))):
            return self.visit_earlier(machine, *source, wanted, test)
        data = int(to_words(wanted)[0]).to_bytes(access.size, "little")
        edit = Edit(key, access.unit, access.offset, data)
        return [edit] if is_input or is_bound(access.memory) else []

    def visit_earlier(
        self, machine: Reference, producer: Reference, value: Value, wanted: Lanes, test: Test
    ) -> list[Edit]:
        """`visit` a value of the stage before, in the same row. Children copy that to every row."""
        lane, (trial, row) = self.lane, machine.place_of(self.lane)
        self.lane = trial * producer.width + row * producer.lanes_per_row
        edits = self.visit(producer, value, wanted, test)
        self.lane = lane
        return edits
