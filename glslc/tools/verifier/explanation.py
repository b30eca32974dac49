"""Describes a mismatch to the shader's author: the source line, the input, and both values.

To find the line, the failing trial is traced on the code from before and after the guilty step.
Starting at the wrong store, the search follows operands whose bits the later code never computes.
The last one that it reaches is where the two versions part.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count
from math import inf
from typing import NamedTuple

import numpy as np

from glslc.compiler.pipeline import LIBRARY
from glslc.debug.formatting import scalar
from glslc.ir.layout import WORD, lay_out, lay_out_block
from glslc.ir.ops import BOOL, CONST, KINDS, LOAD, Lanes, integer_kind, to_words
from glslc.ir.qualifiers import Storage
from glslc.ir.source import NOWHERE, Location
from glslc.ir.ssa.launch import (
    DISCARDED,
    EMITTED,
    PIXEL,
    REFERENCED,
    RESOURCES,
    STREAM,
    Key,
    Launch,
    Shape,
    Words,
    input_key,
    key_of,
    output_key,
)
from glslc.ir.ssa.nodes import If, Value, values_in, walk
from glslc.ir.ssa.printer import name_of
from glslc.ir.tree.nodes import Module, Variable
from glslc.ir.types import Array, Base, Opaque, component_name, innermost, leaves
from glslc.runtime.executable import Executable
from glslc.runtime.primitives import max_vertices
from glslc.tools.verifier.boundaries import CHOICE, patch_sizes
from glslc.tools.verifier.builds import Build
from glslc.tools.verifier.comparison import Mismatch, TrialCase, Wrong
from glslc.tools.verifier.invention import sized, sized_block
from glslc.tools.verifier.nans import COMPUTED
from glslc.tools.verifier.pointers import arenas
from glslc.tools.verifier.reference import QUAD
from glslc.tools.verifier.result import Finding
from glslc.tools.verifier.runners import Endless, Split, StrictInterpreter
from glslc.tools.verifier.trials import Trials, lanes_of_rows

SHOWN = 16  # The most scalars of one variable to show.


class _Place(NamedTuple):
    """One scalar of a variable, at an offset in bytes."""

    name: str
    base: Base
    offset: int

    def read(self, words: Words) -> int:
        own = words.view(np.uint8)[self.offset : self.offset + self.base.width // 8]
        return int.from_bytes(own.tobytes(), "little")


def explain(
    finding: Finding, case: TrialCase, mismatch: Mismatch, before: Build, after: Build | None
) -> Finding:
    variables = {
        (v.storage, "*" * v.is_referent + v.interface_name): v
        for stage in reversed(before.stages)
        for v in stage.module.variables
    }
    for stage in before.stages:  # Of two outputs with one name, the later stage's is compared.
        variables |= _outputs(stage.module)
    problem, location = _problem(variables, case, mismatch, before, after)
    given = dict(_given(variables, case, mismatch.row, before))
    given |= _circumstances(case.trials, mismatch.row)
    if any(boundary.chooses_patches for boundary in before.boundaries):
        sizes = patch_sizes(case.trials.units[key_of(CHOICE)][0].ravel())
        given["the patch's size"] = str(sizes[mismatch.row or 0])
    return replace(finding, problem=problem, location=location, inputs=given, _witness=case.trials)


def _outputs(module: Module) -> dict[Key, Variable]:
    """A stage's outputs. Those of a geometry shader have an element for each vertex."""
    room = max_vertices(module)
    return {
        (v.storage, v.interface_name): replace(v, type=Array(v.type, room)) if room else v
        for v in module.variables
        if v.storage is Storage.OUTPUT
    }


def _problem(
    variables: dict[Key, Variable],
    case: TrialCase,
    mismatch: Mismatch,
    before: Build,
    after: Build | None,
) -> tuple[str, Location]:
    match mismatch:
        case Wrong():
            place = _wrong_scalar(variables, case, mismatch)
            expected, actual = (number(place.read(x), place.base) for x in mismatch.contents)
            problem = f"`{place.name}` should be {expected}, but is {actual}"
            return problem, _parting(case, mismatch, place, before, after)
        case Split(value=value):
            base = next(base for base, kind in KINDS.items() if kind is value.type)
            one, other = (number(bits, base) for bits in mismatch.bits)
            problem = f"`{name_of(value) or value.op.name}` is called uniform, but is {one} in one"
            return f"{problem} lane and {other} in another", value.location
        case Endless(loop=loop):
            problem = "the original ends, but the optimised code does not"
            return problem, loop.location if loop else NOWHERE


def number(bits: int, base: Base) -> str:
    """A scalar as text. A NaN that came from an input shows its bits, which must be preserved."""
    text = scalar(base, bits)
    return f"nan({bits:#x})" if text == "nan" and bits != COMPUTED[KINDS[base]] else text


def _scalars(variable: Variable, case: TrialCase) -> list[_Place]:
    layout = lay_out(sized(variable.type))
    if variable.block and variable.storage in (Storage.UNIFORM, Storage.BUFFER):
        start, last = lay_out_block(variable.block, variable.qualifiers).members[-1]
        size = case.trials.units[variable.storage, variable.interface_name][0].size * WORD
        block = sized_block(variable.block, (size - start) // (last.stride or WORD))
        layout = lay_out_block(block, variable.qualifiers)
    names = [
        component_name(leaf, name, index)
        for name, leaf in leaves(layout.type, variable.name)
        for index in range(leaf.size)
    ]
    return list(map(_Place, names, layout.type.bases, layout.offsets()))


def _wrong_scalar(variables: dict[Key, Variable], case: TrialCase, wrong: Wrong) -> _Place:
    word = wrong.offset // WORD
    if wrong.key == RESOURCES:
        owner = next(name for name, _, h in case.trials.launch.handles if h[0] + 1 == wrong.unit)
        return _Place(f"{owner}, word {word}", Base.UINT, word * WORD)
    if wrong.key == REFERENCED:
        block = arenas(variables.values())[wrong.unit].name
        return _Place(f"the memory behind {block}, word {word}", Base.UINT, word * WORD)
    if wrong.key == PIXEL:
        return _Place(f"pixel.{'rgba'[word]}", Base.FLOAT, word * WORD)
    if wrong.key[1] == DISCARDED:
        return _Place("discarded", Base.BOOL, 0)
    if wrong.key[1] in (EMITTED, STREAM):
        return _Place(f"{wrong.key[1]}[{word}]", Base.UINT, word * WORD)
    for place in _scalars(variables[wrong.key], case):
        if 0 <= wrong.offset - place.offset < place.base.width // 8:
            return place
    return _Place(f"{wrong.key[1]}, padding word {word}", Base.UINT, word * WORD)


def _given(
    variables: dict[Key, Variable], case: TrialCase, row: int | None, build: Build
) -> Iterator[tuple[str, str]]:
    """The inputs of the row, or of its primitive, and the uniforms and buffers that are read."""
    trials = case.trials
    row = min(row or 0, trials.rows - 1)
    corners = [row] if len(build.stages) == 1 else range(row // QUAD * QUAD, trials.rows)
    corners = corners[: QUAD if CHOICE in build.inputs else 3]
    used = {key_of(memory) for code in build.codes for memory in code.memories()}
    for key, variable in variables.items():
        if key in used and key in trials.units and not isinstance(innermost(variable.type), Opaque):
            places = _scalars(variable, case)[: SHOWN + 1]
            array = trials.units[key][0][0]
            rows = [array] if array.ndim == 1 else array[corners]
            for corner, each in enumerate(rows):
                numbers = [number(place.read(each.copy()), place.base) for place in places]
                if variable.block or len(leaves(variable.type)) > 1:
                    members = zip(places, numbers, strict=True)
                    numbers = [f"{at.name.removeprefix(key[1])} = {x}" for at, x in members]
                text = ", ".join([*numbers[:SHOWN], *["…"] * (len(numbers) > SHOWN)])
                label = key[1] + f" at vertex {corner}" * (len(rows) > 1)
                yield label, text if len(numbers) == 1 and not variable.block else f"({text})"


def _circumstances(trials: Trials, row: int | None) -> Iterator[tuple[str, str]]:
    """What is unusual about the launch: its size, or where its blocks start in their one array."""
    width, height, _ = trials.extent
    if trials.launch.shape is Shape.IMAGE:
        yield "the image's size", f"({width}, {height})"
        if row is not None:
            yield "the pixel", f"({row % width}, {row // width})"
    elif trials.launch.shape is Shape.ROWS and width % QUAD and not trials.alone:
        yield "the number of rows", str(width)
    for (key, unit), starts in trials.overlap.items():
        name = f"{key[1]}[{unit}]" if len(trials.units[key]) > 1 else key[1]
        end = starts[0] + trials.units[key][unit].size
        yield f"the memory of {name}", f"words {starts[0]}:{end} of one array"


class _Trace(StrictInterpreter):
    """Collects the bits that each of the shader's values takes in one row, or in any, and when."""

    checks_uniformity = False

    def __init__(
        self, executable: Executable, launch: Launch, lane: int | None, clock: Iterator[int]
    ) -> None:
        super().__init__(executable.pipeline.bind(executable.code, launch), launch, LIBRARY)
        self.lanes = slice(None) if lane is None else slice(lane, lane + 1)
        self.seen: dict[Value, dict[object, int]] = {x: {} for x in values_in(self.code.body)}
        self.clock = clock

    def define(self, value: Value, lanes: Lanes, mask: Lanes) -> None:
        super().define(value, lanes, mask)
        if value in self.seen:
            active = np.broadcast_to(lanes, mask.shape)[self.lanes][mask[self.lanes]]
            words = to_words(active[active == active]).tolist() + [-1] * int(
                (active != active).any()
            )
            # Two values are too few to identify a bool, so its source line counts too.
            kind = value.location.line if value.type is BOOL else value.type
            now = next(self.clock)
            for bits in set(words):
                self.seen[value].setdefault((kind, bits), now)


def _traces(build: Build, case: TrialCase, row: int | None) -> list[_Trace]:
    traces: list[_Trace] = []
    clock = count()

    def engine(executable: Executable, launch: Launch) -> _Trace:
        is_one_lane = row is not None and launch.shape is not Shape.GROUPS
        lane = int(lanes_of_rows(launch, case.trials.extent)[row]) if is_one_lane else None
        traces.append(_Trace(executable, launch, lane, clock))
        return traces[-1]

    with suppress(Endless):
        build.run(case.trials, engine)
    return traces


def _parting(
    case: TrialCase, wrong: Wrong, place: _Place, before: Build, after: Build | None
) -> Location:
    early, late = _traces(before, case, wrong.row), _traces(after, case, wrong.row) if after else []
    computed = {each for trace in late for seen in trace.seen.values() for each in seen}
    kind, right = KINDS[place.base], place.read(wrong.contents[0])
    computed -= {(kind, right), (integer_kind(kind), right)}  # The right bits were not stored.
    # When each value first had bits that the wrong code never computes.
    lost_at = {
        value: min(times)
        for trace in early
        for value, seen in trace.seen.items()
        if late and (times := [time for bits, time in seen.items() if bits not in computed])
    }
    writes: dict[tuple[Key, int | None], list[Value]] = defaultdict(list)
    conditions: dict[Value, list[Value]] = {}
    for node in [node for trace in early for node in walk(trace.code.body)]:
        if isinstance(node, If):
            conditions |= dict.fromkeys(node.phis, node.operands)
        elif isinstance(node, Value) and node.has_effect:
            key = key_of(node.memory) if node.memory else RESOURCES
            writes[key, node.access.word if key[0] is Storage.OUTPUT else None].append(node)
    for route in [route for boundary in before.boundaries for route in boundary.varyings]:
        sent = writes[(Storage.OUTPUT, route.output), route.output_word]
        sent = sent or writes[output_key(route.output), None]
        writes[(Storage.INPUT, route.input), route.input_word] = sent
        writes[input_key(route.input), None] += sent

    def causes(value: Value) -> list[Value]:
        stores = []
        if value.op is LOAD:
            key = key_of(value.access.memory)
            stores = writes[key, value.access.word if key[0] is Storage.INPUT else None]
        stored = [operand for store in stores for operand in store.operands]
        found = [*conditions.get(value, ()), *value.operands, *stored]
        return [x for x in found if lost_at.get(x, inf) < lost_at[value]]  # Not a later iteration.

    stores = writes[wrong.key, None if wrong.row is None else place.offset // WORD]
    stores = stores or writes[output_key(wrong.key[1]), None]
    if wrong.key[1] == DISCARDED or not stores:
        stores = [v for v in writes[RESOURCES, None] if v.location is not NOWHERE] or stores
    trail = dict.fromkeys(stores[-1:])
    options = [operand for store in stores for operand in store.operands[::-1]]
    trail |= dict.fromkeys([value for value in options[:1] if value.op is not CONST])
    while lost := [v for v in options if v in lost_at]:
        trail[lost[0]], options = None, causes(lost[0])
    return next((v.location for v in reversed(trail) if v.location is not NOWHERE), NOWHERE)
