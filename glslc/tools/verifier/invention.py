"""Makes up random inputs, uniforms, buffers and textures.

Each word is either ordinary or *wild*: an edge value, one of the shader's own constants or a
neighbour of one, or random bits. The share of wild words varies between trials and rows, since one
NaN among twenty inputs can hide what the other nineteen do.
"""

from math import prod

import numpy as np

from glslc.ir.layout import WORD, lay_out, lay_out_block
from glslc.ir.ops import ALL_BITS, CONST, F32, I32, KINDS, Kind, Lanes
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import EXTENT, Key, Launch, Shape, Triple, Units, Words, key_of
from glslc.ir.ssa.memory import MAX_BYTES, Memory
from glslc.ir.ssa.nodes import Code, values_in
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import Array, Opaque, Struct, Type, leaves
from glslc.runtime.binding.bindings import Bindings
from glslc.runtime.binding.bound import Bound
from glslc.runtime.texture import Texture, invent
from glslc.tools.verifier.trials import Trials, rows_in

TRIALS, FEWEST_TRIALS = 64, 8
LANES = 4096  # The lanes to aim for in one run, if workgroups are large.
WORDS = 1 << 23  # The most memory for one run's buffers, or its values and private arrays.
UNSIZED = 3  # The length of an array of blocks or samplers that has none.
TABLE = 2048
WILDNESS = np.array([0, 0, 0.05, 0.15, 0.4, 1])  # Shares of wild words; each trial draws one.
ROW_WILDNESS = np.array([0, 0.05, 0.15, 0.4, 1, 1])
_KINDS = list(dict.fromkeys(KINDS.values()))

# Edge values. The first eight of each list are tried most often.
_FLOATS = [0, -0.0, 1, -1, np.inf, -np.inf, np.nan, 1e-45, -1e-45, 1.1754942e-38, 1.1754944e-38]
_FLOATS += [3.4028235e38, -3.4028235e38, 0.5, -0.5, 2.5, 0.99999994, 2**24, 2**31, -(2**31), 2**32]
_INTEGERS = [0, 1, -1, -(2**31), 2**31 - 1, 2, -2, 32, 1 - 2**31, 31, 33, 3, -3, 4, 255, 256]
_INTEGERS += [65535, 65536, -65536, 2**24 + 1, 2**30]
EDGES = np.array(
    [np.array(_FLOATS, np.float32).view(np.uint32), _INTEGERS, np.arange(len(_FLOATS)) % 2]
).astype(np.uint32)


class Numbers:
    """Random words of each kind."""

    def __init__(self, codes: list[Code], rng: np.random.Generator) -> None:
        self.rng = rng
        own: dict[Kind, set[int]] = {kind: {0} for kind in _KINDS}
        for value in [value for code in codes for value in values_in(code.body)]:
            for operand in value.operands:
                if operand.op is CONST:
                    own[operand.type].add(operand.constant_bits)
            if value.memory:
                for step in value.access.subscripts:
                    own[I32].add(step.length * (step.length * step.stride < MAX_BYTES // 2))
        floats, integers = (np.array(sorted(own[kind]), np.int64) for kind in (F32, I32))
        whole = integers.astype(np.int32).astype(np.float32).view(np.uint32)
        self.own = [
            np.concatenate([each, each, each, each - 1, each + 1, *others]) & ALL_BITS
            for each, *others in ((floats, floats ^ 1 << 31, whole), (integers, -integers))
        ]
        self.shuffle()

    def shuffle(self) -> None:
        """Draw a new table, indexed [kind][whether wild][sample]."""
        rng, eighth = self.rng, TABLE // 8
        floats = [rng.random(4 * eighth), rng.uniform(-2, 2, 2 * eighth)]
        floats += [rng.integers(-8, 17, eighth) / 4, rng.uniform(0, 20, eighth) ** 2]
        integers = [rng.integers(0, 9, 6 * eighth), rng.integers(-4, 40, 2 * eighth)]
        ordinary = np.concatenate(floats, dtype=np.float32).view(np.uint32), np.hstack(integers)
        self.table = rng.integers(0, 2, (len(_KINDS), 2, TABLE), np.uint32)
        for row, plain, edges, own in zip(self.table, ordinary, EDGES, self.own, strict=False):
            wild = [rng.choice(edges[:8], 3 * eighth), rng.choice(edges, eighth)]
            wild += [rng.choice(own, 3 * eighth), rng.integers(0, 1 << 32, eighth)]
            row[:] = plain, np.concatenate(wild)

    def words(self, kinds: Lanes, shape: tuple[int, ...]) -> Words:
        """An array of `shape` whose elements are each a run of words of these kinds."""
        wildness = self.rng.choice(ROW_WILDNESS if len(shape) > 1 else WILDNESS, (*shape, 1))
        wild = self.rng.random((*shape, len(kinds)), np.float32) < wildness
        return self.table[kinds, wild.astype(np.intp), self.rng.integers(TABLE, size=wild.shape)]


def kinds_of(*kinds: Kind) -> Lanes:
    return np.array([_KINDS.index(kind) for kind in kinds], np.intp)


class Inventor:
    """Makes trials that fill every memory that the unoptimised stages use."""

    def __init__(
        self, codes: list[Code], inputs: list[Memory], bindings: Bindings, seed: int
    ) -> None:
        self.codes, self.inputs, self.bindings, self.seed = codes, inputs, bindings, seed
        self.rng = np.random.default_rng(seed)
        self.numbers = Numbers(codes, self.rng)
        keys = dict.fromkeys([key_of(memory) for code in codes for memory in code.memories()])
        self.variables = {key: bindings.variables[key] for key in keys if key in bindings.variables}
        self.themes = 0
        self._kinds: dict[tuple[Key, int], Lanes] = {}

    def trials(self, shape: Shape, extent: Triple, alone: bool, state: int) -> Trials:
        """Fresh trials. The seed and `state` alone decide the textures' formats and samplers."""
        self.numbers.shuffle()
        lanes = prod(extent) * (1 if alone else prod(self.codes[0].local_size))
        bound = self._textures(state)
        kinds = {key: self._kinds_in(key, lanes + 3) for key in self.variables}
        total = self._total(lanes, sum(map(len, kinds.values())))
        bound.units[EXTENT] = [np.array(extent, np.uint32)]
        units: Units = {
            key: [np.tile(words, (total, 1)) for words in arrays]
            for key, arrays in bound.units.items()
        }
        themes = (self.themes + np.arange(len(range(0, total, 3)))) % EDGES.shape[1]
        for key, variable in self.variables.items():
            count = _elements(variable.type) if variable.block else 1
            units[key] = [self._unit(kinds[key], total, themes) for _ in range(count)]
        self.themes += len(themes)
        for name, offset, handle in bound.handles:
            units[Storage.UNIFORM, name][0][:, offset : offset + len(handle)] = handle
        for memory in self.inputs:
            if shape is Shape.IMAGE and memory.name == "gl_FragCoord":  # The launch computes it.
                continue
            assert memory.variable
            words = kinds_of(*[KINDS[base] for base in memory.variable.type.bases])
            units[key_of(memory)] = [self.numbers.words(words, (total, rows_in(shape, extent)))]
        return Trials(total, Launch(shape, handles=tuple(bound.handles)), extent, alone, units)

    def _total(self, lanes: int, words: int) -> int:
        for code in self.codes:
            private = [m.size or 0 for m in code.memories() if m.storage is Storage.TEMPORARY]
            words = max(words, lanes * (sum(private) + len(values_in(code.body))) // 4)
        return max(1, min(TRIALS, max(FEWEST_TRIALS, LANES // lanes), WORDS // (words + 1)))

    def _unit(self, kinds: Lanes, total: int, themes: Lanes) -> Words:
        """Every third trial has a *theme*: one edge value that many of its words take."""
        words = self.numbers.words(kinds, (total,))
        share = 1 if self.themes < EDGES.shape[1] else 0.5
        chosen = self.rng.random((len(themes), len(kinds))) < share
        words[::3][chosen] = EDGES[kinds, themes[:, None]][chosen]
        return words

    def _kinds_in(self, key: Key, length: int) -> Lanes:
        """The kind of each word of a unit, if a runtime-sized array has this length."""
        if (key, length) not in self._kinds:
            variable = self.variables[key]
            if variable.block:
                layout = lay_out_block(sized_block(variable.block, length), variable.qualifiers)
            else:
                layout = lay_out(sized(variable.type))
            kinds = self._kinds[key, length] = np.zeros(layout.size // WORD, np.intp)
            offsets = np.array(layout.offsets(), np.intp) // WORD
            kinds[offsets] = kinds_of(*[KINDS[base] for base in layout.type.bases])
        return self._kinds[key, length]

    def _textures(self, state: int) -> Bound:
        values = {
            name: self._texture(leaf, variable, state)
            for variable in self.variables.values()
            if not variable.block
            for name, leaf in leaves(sized(variable.type), variable.name)
            if isinstance(leaf, Opaque)
        }
        return self.bindings.bind(values, None)

    def _texture(self, type: Opaque, variable: Variable, state: int) -> object:
        """Each sampler state costs a compilation, so textures of one type differ only in texels."""
        value = invent(type, variable.qualifiers, np.random.default_rng([self.seed, state]))
        if isinstance(value, Texture):
            value._levels = [self.rng.permuted(level) for level in value._levels]
        return self.rng.permuted(value) if isinstance(value, np.ndarray) else value


def sized(type: Type, length: int = UNSIZED) -> Type:
    return Array(type.element, type.length or length) if isinstance(type, Array) else type


def sized_block(block: Struct, length: int) -> Struct:
    members = [member._replace(type=sized(member.type, length)) for member in block.members]
    return Struct(block.name, tuple(members), is_block=True)


def _elements(type: Type) -> int:
    return (type.length or UNSIZED) * _elements(type.element) if isinstance(type, Array) else 1
