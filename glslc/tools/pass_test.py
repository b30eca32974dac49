"""A test of a pass: a file with SSA, a line of dashes, and what the pass should make of it.

    ; passes: unswitch, simplify
    ; plugin: ../unswitch.py
    stage vert
    ...
    ; ----
    stage vert
    ...

Besides comparing the text, the test runs the code before and after the pass on edge values, and
requires the same outputs and buffers. So an expectation that was accepted too quickly still fails.
"""

import re
from collections.abc import Iterator
from math import prod
from pathlib import Path

import numpy as np

from glslc.api.compiling import read
from glslc.compiler.options import Options
from glslc.compiler.pipeline import Pipeline, diff, show
from glslc.compiler.ssa_text import parse_ssa, run_passes
from glslc.ir.errors import UsageError
from glslc.ir.layout import WORD
from glslc.ir.ops import CALL, CONST, I32, LOAD, Kind, Lanes, to_bits, to_lanes
from glslc.ir.qualifiers import Storage
from glslc.ir.recursion import deep_recursion
from glslc.ir.ssa.launch import Key, Launch, Shape, key_of
from glslc.ir.ssa.memory import Memory
from glslc.ir.ssa.nodes import Code, Value, values_in
from glslc.ir.target import TARGETS
from glslc.ir.types import Opaque
from glslc.runtime.binding.bindings import Bindings
from glslc.runtime.executable import Executable, Settings
from glslc.tools.verifier.numbers import EDGES, kinds_of

DIVIDER = re.compile(r"^; ----[ \t]*(?:\n|\Z)", re.MULTILINE)
SETTING = re.compile(r"^; (passes|plugin|rewrite|target|run): *(.*?) *$", re.MULTILINE)
ROWS = 2000  # How many invocations run together, if they share no memory that they write.
LONE_ROWS = 48  # Otherwise this many run one by one, so that they cannot race.
OPEN_WORDS = 64  # The size of a buffer whose declaration gives none.
SECONDS = 20

Arrays = dict[Key, Lanes]  # Words, with a row for each invocation.


def check_file(path: Path, update: bool = False) -> str | None:
    """Run a test, and say what is wrong with it, if anything. `update` rewrites its expectation."""
    text = read(path).removeprefix("\ufeff").replace("\r\n", "\n")
    given, expected = [*DIVIDER.split(text, maxsplit=1), ""][:2]
    settings: dict[str, list[str]] = {}
    for key, value in SETTING.findall(given):
        settings.setdefault(key, []).append(value)
    names = re.findall(r"[^,\s]+", ",".join(settings.get("passes", [path.parent.name])))
    (before, *others), (after, *_) = parse_ssa(given, str(path)), parse_ssa(given, str(path))
    if others:
        raise UsageError(f"{path}: a test of a pass holds one stage")
    progress = run_passes(after, Pipeline(_options(settings, path.parent)), names)
    with deep_recursion():
        old, new = show(before), show(after)
    if settings.get("run") != ["no"] and (problem := _compare_values(before, after)):
        return f"{problem}\n{new}"
    if progress != (re.sub(r"  ;.*", "", new) != old):
        return f"the pass returned {progress}, but changed {'nothing' if progress else 'the code'}"
    if new.strip() == expected.strip():
        return None
    if update:
        path.write_text(f"{given}; ----\n{new}", encoding="utf-8")
        return None
    return diff(expected, new, "expected", "found") + "--glsl-update-passes accepts what was found"


def _options(settings: dict[str, list[str]], folder: Path) -> Options:
    """Paths in a test start from its folder."""
    target = settings.get("target", ["cpu"])[-1]
    return Options.of(
        target=target if target in TARGETS else folder / target,
        rewrites=settings.get("rewrite", []),
        plugins=[folder / p if p.endswith(".py") else p for p in settings.get("plugin", [])],
        validate=True,
    )


def _compare_values(before: Code, after: Code) -> str | None:
    """Hold both engines' results for the new code to the interpreter's for the old."""
    if any(map(_needs_host, before.instructions())):
        return "the test cannot invent textures or addresses: add the line `; run: no`"
    results = [m for m in before.memories() if m.storage is Storage.OUTPUT or _is_written(m)]
    if not results:
        return "the code has no output or buffer to compare: store one, or add `; run: no`"
    is_shared = before.stage is not None and before.stage.has_workgroups
    is_shared |= any(map(_is_written, results))
    given = _invent(before, LONE_ROWS if is_shared else ROWS)
    wanted = _run(before, given, "interpreter", is_shared)
    for engine in "interpreter", "jit":
        found = _run(after, given, engine, is_shared)
        for memory in results:
            old, new = wanted[key_of(memory)], found[key_of(memory)]
            for row, word in np.argwhere((old != new) & ~_both_nan(before, memory, old, new)):
                inputs = [(k[1], v[row]) for k, v in given.items() if k[0] is Storage.INPUT]
                return (
                    f"@{memory.name}+{word} was {old[row, word]:#x}, and is now "
                    f"{new[row, word]:#x} on the {engine}"
                ) + "".join(f"\n  @{name} = {' '.join(map(hex, row))}" for name, row in inputs)
    return None


def _needs_host(value: Value) -> bool:
    if value.op is CALL:
        return any(isinstance(each.type, Opaque) for each in value.callee.function.parameters)
    return bool(value.memory and (value.memory.is_referenced or value.memory.is_unit_table))


def _is_written(memory: Memory) -> bool:
    return memory.storage is Storage.BUFFER and not memory.readonly


def _invent(code: Code, rows: int) -> Arrays:
    """Edge values for inputs and buffers, 3 and 1 in turn for uniforms, and zeros for outputs."""
    random, arrays = np.random.default_rng(0), {}
    for memory in code.memories():
        if memory.storage in (Storage.TEMPORARY, Storage.CONSTANT, Storage.SHARED):
            continue
        size = memory.size or OPEN_WORDS
        if rows * size > 1 << 26:
            raise UsageError(f"@{memory.name} is too large to test with: add `; run: no`")
        words = arrays[key_of(memory)] = np.zeros((rows, size), np.uint32)
        for word, kind in _scalars(code, memory) if memory.storage is not Storage.OUTPUT else ():
            is_uniform = memory.storage is Storage.UNIFORM
            pool = [to_bits(1 if word % 2 else 3, kind)] if is_uniform else _pool(code, kind)
            bits = random.choice(np.array(pool, np.uint64), rows)
            words[:, word] = bits & I32.mask
            if kind.width == 64:
                words[:, word + 1 : word + 2] = bits[:, None] >> 32
    return arrays


def _scalars(code: Code, memory: Memory) -> Iterator[tuple[int, Kind]]:
    """Each scalar's first word and type. One that no load names has the type of the first load."""
    loads = [v for v in code.instructions() if v.op is LOAD and v.memory is memory]
    kinds = {load.access.word: load.type for load in loads}
    word = 0
    while word < (memory.size or OPEN_WORDS):
        yield word, (kind := kinds.get(word, loads[0].type if loads else I32))
        word += 2 if kind.width == 64 else 1


def _pool(code: Code, kind: Kind) -> list[int]:
    """The edge values of a type, and the code's own constants."""
    operands = [operand for value in values_in(code.body) for operand in value.operands]
    own = {each.constant_bits for each in operands if each.op is CONST and each.type is kind}
    return [*map(int, EDGES[kinds_of(kind)[0]]), *sorted(own)]


def _run(code: Code, given: Arrays, engine: str, one_by_one: bool) -> Arrays:
    executable = Executable(code, Pipeline(Options(opt=0, subgroup_size=8)))
    arrays = {key: words.copy() for key, words in given.items()}
    total = len(next(iter(arrays.values())))
    inputs = frozenset(name for storage, name in arrays if storage is Storage.INPUT)
    is_compute = code.stage is not None and code.stage.has_workgroups
    launch = Launch(Shape.GROUPS) if is_compute else Launch(Shape.ROWS, inputs)
    rows, units = 1 if one_by_one else total, {key_of(m): m.units for m in code.memories()}
    if prod(code.local_size) * total > 1 << 20:
        raise UsageError("the workgroup is too large to test with: add `; run: no`")
    for first in range(0, total, rows):
        bound = Bindings([]).bind(None, None)
        for key, words in arrays.items():
            count = rows if key[0] in (Storage.INPUT, Storage.OUTPUT) else 1
            bound.units[key] = [words[first : first + count].reshape(-1)] * units.get(key, 1)
            bound.given.add(key)
        executable.launch(launch, (rows, 1, 1), bound, Settings.of(engine, 1, SECONDS))
    return arrays


def _both_nan(code: Code, memory: Memory, old: Lanes, new: Lanes) -> Lanes:
    """Where floats were stored and both are NaNs, whose bits are not promised."""
    excused = np.zeros(old.shape, bool)
    for store in code.instructions():
        if store.memory is memory and store.op.values and store.operands[-1].type.is_float:
            kind, access = store.operands[-1].type, store.access
            size = max(kind.width // 8 // WORD, 1)
            last = old.shape[1] - size if access.subscripts else access.word
            for word in range(access.word, min(last, old.shape[1] - size) + 1, size):
                pair = [a[:, word : word + size].copy().view(f"u{size * WORD}") for a in (old, new)]
                nans = [np.isnan(to_lanes(bits, kind)) for bits in pair]
                excused[:, word : word + size] |= nans[0] & nans[1]
    return excused
