"""Runs the unoptimised shader, and finds the invocations whose results cannot be compared.

Those are *set aside*, each for a `Reason`. Every NaN that arithmetic makes is marked, as `nans.py`
describes.
"""

import re
from collections.abc import Iterable
from enum import StrEnum

import numpy as np

from glslc.frontend.check.unit import BUILTIN_FUNCTIONS
from glslc.ir import ops
from glslc.ir.layout import WORD
from glslc.ir.ops import BOOL, CALL, CONST, LOAD, STORE, VOID, Lanes, to_lanes, to_words
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import Launch, Shape, is_addressed_output, key_of
from glslc.ir.ssa.nodes import Block, Code, If, Loop, Value, walk
from glslc.lowering.to_ssa import PlainLibrary
from glslc.tools.verifier import nans, races
from glslc.tools.verifier.trials import SideBySide, Trials

PATIENCE = 10_000  # The instructions that even a few remaining lanes may loop for.
PATIENT = 24  # A `patient` run, of a trial known to end, may take this many times the limit.
WIDE = 1024  # An instruction takes about twice as long on this many lanes as on a few.
TRIP = 5  # The overhead of one iteration, in instructions.
QUAD, TRIAL = 4, 1 << 30  # Values of `span`: four lanes, or all those of a trial.
_LIBRARY = PlainLibrary(BUILTIN_FUNCTIONS.function)
# The ops and built-ins that turn floats into their bits, and bits into floats.
_PEEKS = re.compile(r"f2bits|\w+BitsTo(Int|Uint)\d*|packFloat2x16|unpackDouble2x32")
_CASTS = re.compile(r"bits2f|u?int\d*BitsTo\w+|packDouble2x32")
_MOVES = (ops.PHI, ops.BCSEL, ops.MOV)


class Reason(StrEnum):
    """Why an invocation was set aside rather than compared."""

    LONG = "ran too long"
    NAN_BITS = "looked at the bits of a computed NaN"
    RACE = "raced or depended on the order of atomics"
    CLOCK = "read the clock"


class Reference(SideBySide):
    """After a run, `aside` has the lanes set aside, and `outcomes` how each condition went.

    `cut_short` has the lanes that were stopped in a loop that counts to a constant. They would have
    left it in the end, so `long_runs.py` takes them over.
    """

    patient = False

    def __init__(self, code: Code, launch: Launch, interpolated: bool, limit: int) -> None:
        super().__init__(code, launch, _LIBRARY)
        self.limit = limit
        instructions = code.instructions()
        self.peeks = {value for value in instructions if _PEEKS.fullmatch(_name(value))}
        sinks = [value for value in instructions if value.has_effect or value in self.peeks]
        self.computed = _computed(sinks, interpolated)
        atomics = [value for value in sinks if value.op.is_atomic and value.type.is_float]
        self.computed_kinds = {value.type for value in (*self.computed, *atomics)}
        self.written = {key_of(v.access.memory) for v in sinks if v.memory}
        self.branches = [node for node in walk(code.body) if type(node) is If]
        self.loop_tests = {n: _first_test(n) for n in walk(code.body) if type(n) is Loop}
        self.tests = {value for value in instructions if _is_comparison(value)}

    def run_trials(self, trials: Trials) -> None:
        lanes = trials.total * self.launch.lanes * self.batches
        across, down, _ = self.launch.grid(trials.extent)
        self.aside = {reason: np.zeros(lanes * across * down, bool) for reason in Reason}
        self.cut_short = np.zeros(lanes * across * down, bool)
        self.turns = 0  # At most how often lanes had to take turns at an atomic, which is slow.
        self.steps = self.trips = self.entered = self.allowed = 0
        # How many neighbouring rows have had an effect on each other.
        is_dispatched = self.launch.shape is Shape.GROUPS and not self.has_patches
        self.span = TRIAL if is_dispatched else QUAD if self.quads else 1
        self.outcomes: dict[Value | If, list[Lanes]] = {}  # The lanes for false, and for true.
        self.logs: dict[int, races.AccessLog] = {}
        self.in_step: Lanes = np.ones(trials.total * across * down, bool)
        self.open_ended: set[Loop] = set()  # The enclosing loops with no constant bound.
        self.caller: Value | None = None
        self.overlapping = {key for key, _ in trials.overlap}
        super().run_trials(trials)
        for log in self.logs.values():
            self.aside[Reason.RACE][log.close()] = True

    def block(self, block: Block, mask: Lanes) -> Lanes:
        self.steps += len(block)
        return super().block(block, mask)

    def loop(self, node: Loop, mask: Lanes) -> Lanes:
        if not self.open_ended:
            self.entered, self.allowed = self.steps, self.steps + PATIENCE
        mask = super().loop(node, mask)
        self.open_ended.discard(node)
        return mask

    def next_trip(self, node: Loop, mask: Lanes) -> Lanes:
        """Start another iteration, or set aside the lanes that have looped for too long.

        All lanes wait for the slowest, so a loop that most have left is soon cut off. A loop that
        counts to a constant is not. It is recognised by a test that is one value for all
        lanes, which a test of invented data never is.
        """
        mask = mask & self.needed & ~(self.aside[Reason.LONG] | self.cut_short)
        allowed, stopped = max(PATIENCE, self.limit // (1 + len(mask) // WIDE)), self.cut_short
        test = self.loop_tests.get(node)
        if self.patient:
            allowed = PATIENT * self.limit
        elif test is None or len(self.values.get(test, mask)) > 1:
            self.open_ended.add(node)
            if 2 * np.count_nonzero(mask) > np.count_nonzero(self.needed):
                self.allowed = self.steps + PATIENCE + (self.steps - self.entered)
            allowed, stopped = min(allowed, self.allowed), self.aside[Reason.LONG]
        else:
            self.open_ended.discard(node)
        if self.steps > allowed and mask.any():
            stopped |= mask
            self.allowed = PATIENCE + self.steps
            return np.zeros_like(mask)
        self.trips += 1
        self.steps += TRIP
        return np.asarray(mask)

    def branch(self, node: If, mask: Lanes) -> Lanes:
        if not self.caller:
            self.record(node, self.get(node.condition), mask)
        return super().branch(node, mask)

    def define(self, value: Value, lanes: Lanes, mask: Lanes) -> None:
        if value in self.computed:
            lanes = nans.marked(lanes, value.type)
        elif value in self.tests:
            self.record(value, lanes, mask)
        elif value in self.peeks:
            for operand in value.operands:
                looked_at = nans.is_marked(self.get(operand), operand.type)
                self.aside[Reason.NAN_BITS] |= looked_at & mask & self.needed
        self.values[value] = lanes

    def record(self, site: Value | If, truth: Lanes, mask: Lanes) -> None:
        mask = mask > self.cut_short if self.steps > PATIENCE else mask
        seen = self.outcomes.setdefault(site, [np.zeros(1, bool)] * 2)
        seen[:] = seen[0] | (mask > truth), seen[1] | (mask & truth)

    def call(self, value: Value, operands: list[Lanes], mask: Lanes) -> list[Lanes]:
        self.caller = value
        results = super().call(value, operands, mask)
        self.caller = None
        return results

    def execute(self, value: Value, operands: list[Lanes], mask: Lanes) -> Lanes | None:
        op = value.op
        if op.meaning:
            return op.apply(value.type, *operands)
        if op is ops.CLOCK:
            self.aside[Reason.CLOCK] |= mask
            return np.zeros(1, np.uint32)
        if op is ops.BARRIER:
            self.barrier(mask)
        elif op.convergent and op not in ops.DERIVATIVES:
            self.span = TRIAL
        return super().execute(value, operands, mask)

    def barrier(self, mask: Lanes) -> None:
        """Once only part of a workgroup has reached a barrier, its barriers order nothing."""
        arrived, absent = (
            (lanes & ~self.helper).reshape(len(self.in_step), -1).any(axis=1)
            for lanes in (mask, ~mask)
        )
        self.in_step &= ~(arrived & absent)
        for log in self.logs.values():
            log.barrier(arrived & self.in_step)

    def access(self, value: Value, operands: list[Lanes], mask: Lanes) -> Lanes | None:
        memory = value.access.memory
        is_written = key_of(memory) in self.written or memory.is_unit_table
        is_common = memory.storage in (Storage.BUFFER, Storage.SHARED) and not memory.readonly
        may_race = (is_common and is_written) or key_of(memory) in self.overlapping
        if may_race and value.op is not ops.ARRAY_LENGTH:
            self.note(value, [to_words(operand) for operand in operands], mask)
        result = super().access(value, operands, mask)
        if value.op.is_atomic:
            self.turns += int(mask.reshape(-1, self.width).sum(axis=1).max())
        if value.op.combines and value.type.is_float:  # The atomic may have computed a NaN.
            indices = operands[:-1]
            left = to_lanes(self.memories.load(value.access, indices), value.type)
            bits = to_words(nans.marked(left, value.type))
            self.memories.store(value.access, indices, bits, mask & ~self.helper)
        return result

    def note(self, value: Value, words: list[Lanes], mask: Lanes) -> None:
        """Log an access that may race. That of a 64-bit scalar is logged a word at a time."""
        access, data = value.access, words[-1] if words else np.zeros(1, np.uint32)
        mask = mask & (self.needed if value.op is LOAD else ~self.helper)
        is_used = value.type is not VOID and bool((self.caller or value).users)
        if value.op is not LOAD and not is_addressed_output(access.memory):
            self.span = TRIAL
        for half, part in enumerate(access.halves() if access.size > WORD else [access]):
            word = (data >> 32 if half else data).astype(np.uint32)
            signatures = races.signature(value, word, is_used, self.invocations)
            signatures = np.broadcast_to(signatures, mask.shape)
            for array, inside, offsets in self.memories.locate(part, words, mask):
                lanes, whole = self.invocations[inside], array.view(np.uint32)
                if value.op is not STORE:  # It may read a float that was stored as another type.
                    for kind in self.computed_kinds - {value.type}:
                        peeked = nans.holds_mark(whole[offsets * part.grain // WORD], kind)
                        self.aside[Reason.NAN_BITS][lanes[peeked]] = True
                if (owner := array.ctypes.data) not in self.logs:  # Overlapping units share one.
                    self.logs[owner] = races.AccessLog(len(whole), self.batches * self.launch.lanes)
                self.logs[owner].note(part.grain, offsets, lanes, signatures[inside])


def in_any(masks: Iterable[tuple[Reference, Lanes]]) -> Lanes:
    """For each trial, the lanes that are in any stage's mask. A whole patch counts as one lane."""
    found = [
        np.asarray(mask.reshape(-1, m.width // m.lanes_per_row, m.lanes_per_row).any(axis=2))
        for m, mask in masks
    ]
    union = np.zeros((len(found[0]), max(each.shape[1] for each in found)), bool)
    for each in found:
        union[:, : each.shape[1]] |= each
    return union


def _name(value: Value) -> str:
    return str(value.callee.function.name if value.op is CALL else value.op.name)


def _is_comparison(value: Value) -> bool:
    is_pure = value.op.meaning or (value.op is CALL and value.is_movable)
    return bool(is_pure) and value.type is BOOL and any(x.type is not BOOL for x in value.operands)


def _first_test(loop: Loop) -> Value | None:
    conditions = [node.condition for node in walk(loop.body) if type(node) is If]
    first = next((each for each in conditions if each.op is not CONST), None)
    return first if first and first.op.mirror else None


def _computed(sinks: list[Value], interpolated: bool) -> set[Value]:
    """The floats that arithmetic makes, and that reach these instructions by moves alone."""
    found, seen = set[Value](), set[Value]()
    work = [operand for sink in sinks for operand in sink.operands]
    while work:
        value = work.pop()
        if value.type.is_float and value.op is not CONST and value not in seen:
            seen.add(value)
            if value.op in _MOVES:
                work += value.operands
            elif value.op is LOAD:
                is_input = value.access.memory.storage is Storage.INPUT
                found.update([value] if interpolated and is_input else [])
            elif not _CASTS.fullmatch(_name(value)):
                found.add(value)
    return found
