"""Makes up random inputs, uniforms, buffers and textures."""

from math import prod

import numpy as np

from glslc.ir.layout import WORD, Layout, lay_out, lay_out_block
from glslc.ir.ops import CONST, Lanes
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import EXTENT, REFERENCED, Key, Launch, Shape, Triple, Units, Words, key_of
from glslc.ir.ssa.memory import Memory
from glslc.ir.ssa.nodes import Code, Value, values_in
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import Array, Opaque, Struct, Type, leaves
from glslc.runtime.binding.bindings import Bindings
from glslc.runtime.binding.bound import Bound
from glslc.runtime.texture import Texture, invent
from glslc.tools.verifier.numbers import EDGES, Numbers, Scalars
from glslc.tools.verifier.pointers import Pointers, stride_of
from glslc.tools.verifier.trials import Trials, rows_in

TRIALS, FEWEST_TRIALS = 64, 8
LANES = 4096  # The lanes to aim for in one run, if workgroups are large.
WORDS = 1 << 23  # The most memory for one run's buffers, or its values and private arrays.
LONG_ARRAY = 32  # Of samplers.
UNSIZED = 3  # The length of an array of blocks or samplers that has none.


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
        self.pointers = Pointers(codes, bindings.names.referents, self.rng)
        self.themes = 0
        self.thrift = 1  # The number of trials is divided by this.
        self._scalars: dict[tuple[Key, int], Scalars] = {}

    def trials(self, shape: Shape, extent: Triple, alone: bool, state: int) -> Trials:
        """Fresh trials. The seed and `state` alone decide the textures' formats and samplers."""
        self.numbers.shuffle()
        lanes = prod(extent) * (1 if alone else prod(self.codes[0].local_size))
        bound = self._textures(state)
        scalars = {key: self._scalars_in(key, lanes + 3) for key in self.variables}
        total = self._total(lanes, sum(max(x.words, len(x.kinds)) for x in scalars.values()))
        bound.units.pop(REFERENCED, None)  # The arrays of the caller have no part in a trial.
        bound.units[EXTENT] = [np.array(extent, np.uint32)]
        units: Units = {
            key: [np.tile(words, (total, 1)) for words in arrays]
            for key, arrays in bound.units.items()
        }
        themes = (self.themes + np.arange(len(range(0, total, 3)))) % EDGES.shape[1]
        for key, variable in self.variables.items():
            count = _elements(variable.type) if variable.block else 1
            units[key] = [self._unit(scalars[key], total, themes) for _ in range(count)]
            for words in units[key] if self.pointers.arenas else ():
                self.pointers.aim(words, _layout(variable, lanes + 3))
        for unit, referent in self.pointers.arenas.items():
            arrays = units.setdefault(REFERENCED, [])
            arrays += [np.zeros((total, 0), np.uint32) for _ in range(unit - len(arrays))]
            arrays.append(self._arena(unit, referent, total, lanes + 3))
        self.themes += len(themes)
        for name, offset, handle in bound.handles:
            units[Storage.UNIFORM, name][0][:, offset : offset + len(handle)] = handle
        for memory in self.inputs:
            if shape is Shape.IMAGE and memory.name == "gl_FragCoord":  # The launch computes it.
                continue
            assert memory.variable
            row = Scalars.of(lay_out(memory.variable.type))
            bits = self.numbers.bits(row.kinds, (total, rows_in(shape, extent)))
            units[key_of(memory)] = [row.packed(bits)]
        return Trials(total, Launch(shape, handles=tuple(bound.handles)), extent, alone, units)

    def _total(self, lanes: int, words: int) -> int:
        for code in self.codes:
            private = [m.size or 0 for m in code.memories() if m.storage is Storage.TEMPORARY]
            words = max(words, lanes * (sum(private) + len(values_in(code.body))) // 4)
        wanted = min(TRIALS, max(FEWEST_TRIALS, LANES // lanes)) // self.thrift
        return max(1, min(wanted, WORDS // (words + 1)))

    def _unit(self, scalars: Scalars, total: int, themes: Lanes) -> Words:
        """Every third trial has a *theme*: one edge value that many of its scalars take."""
        kinds = scalars.kinds
        bits = self.numbers.bits(kinds, (total,))
        share = 0 if self.numbers.is_tame else 1 if self.themes < EDGES.shape[1] else 0.5
        chosen = self.rng.random((len(themes), len(kinds))) < share
        bits[::3][chosen] = EDGES[kinds, themes[:, None]][chosen]
        return scalars.packed(bits)

    def _arena(self, unit: int, referent: Variable, total: int, length: int) -> Words:
        """An array of `length` blocks, or one block whose runtime-sized array has that length."""
        layout, stride = _layout(referent, length), stride_of(referent)
        scalars = Scalars.of(layout)
        scalars = scalars._replace(words=stride // WORD or scalars.words)
        count = max(1, min(length, WORDS // total // scalars.words)) if stride else 1
        words = scalars.packed(self.numbers.bits(scalars.kinds, (total, count)))
        self.pointers.aim(words, layout, unit)
        return words.reshape(total, -1)

    def scalars_of(self, key: Key, trials: Trials) -> Scalars | None:
        """The scalars of a variable's unit in these trials, or None if it is not a variable's."""
        lanes = prod(trials.extent) * (1 if trials.alone else prod(self.codes[0].local_size))
        return self._scalars_in(key, lanes + 3) if key in self.variables else None

    def _scalars_in(self, key: Key, length: int) -> Scalars:
        """The scalars of a unit, if a runtime-sized array has this length."""
        if (key, length) not in self._scalars:
            self._scalars[key, length] = Scalars.of(_layout(self.variables[key], length))
        return self._scalars[key, length]

    def _textures(self, state: int) -> Bound:
        values = {
            name: self._texture(leaf, variable, state)
            for variable in self.variables.values()
            if not variable.block
            for name, leaf in self._opaques(variable)
        }
        return self.bindings.bind(values, None)

    def _opaques(self, variable: Variable) -> list[tuple[str, Opaque]]:
        """The samplers, images and counters in a uniform. Of a long array, only the likely ones."""
        found = leaves(sized(variable.type), variable.name)
        if len(found) > LONG_ARRAY and all(isinstance(leaf, Opaque) for _, leaf in found):
            instructions = [value for code in self.codes for value in code.instructions()]
            loads = [v for v in instructions if v.memory and v.memory.name == variable.name]
            fixed = [load for load in loads if all(x.op is CONST for x in load.operands)]
            read = {_word_read(load) // found[0][1].size for load in fixed}
            if len(fixed) < len(loads):  # An invented index is mostly small, or at the end.
                read |= {*range(LONG_ARRAY), len(found) - 1}
            found = [each for number, each in enumerate(found) if number in read]
        return [(name, leaf) for name, leaf in found if isinstance(leaf, Opaque)]

    def _texture(self, type: Opaque, variable: Variable, state: int) -> object:
        """Each sampler state costs a compilation, so textures of one type differ only in texels."""
        value = invent(type, variable.qualifiers, np.random.default_rng([self.seed, state]))
        if isinstance(value, Texture):
            value._levels = [self.rng.permuted(level) for level in value._levels]
        return self.rng.permuted(value) if isinstance(value, np.ndarray) else value


def _layout(variable: Variable, length: int) -> Layout:
    """The layout of one unit of a variable, if a runtime-sized array has this length."""
    if variable.block:
        return lay_out_block(sized_block(variable.block, length), variable.qualifiers)
    return lay_out(sized(variable.type))


def _word_read(load: Value) -> int:
    """Where a load with constant indices reads."""
    steps = zip(load.access.subscripts, load.operands, strict=True)
    moved = sum(step.stride * index.constant_bits for step, index in steps)
    return (load.access.offset + moved) // WORD


def sized(type: Type, length: int = UNSIZED) -> Type:
    return Array(type.element, type.length or length) if isinstance(type, Array) else type


def sized_block(block: Struct, length: int) -> Struct:
    members = [member._replace(type=sized(member.type, length)) for member in block.members]
    return Struct(block.name, tuple(members), is_block=True)


def _elements(type: Type) -> int:
    return (type.length or UNSIZED) * _elements(type.element) if isinstance(type, Array) else 1
