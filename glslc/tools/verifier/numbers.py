"""Makes up random scalars of every type, and lays them out in words.

Each scalar is either ordinary or *wild*: an edge value of its type, one of the shader's own
constants or a neighbour of one, or random bits. The share of wild scalars varies between trials
and rows, since one NaN among twenty inputs can hide what the other nineteen do.
"""

from typing import NamedTuple

import numpy as np

from glslc.ir.layout import WORD, Layout
from glslc.ir.ops import (
    BOOL,
    CONST,
    DTYPES,
    I32,
    INTEGERS,
    KINDS,
    Kind,
    Lanes,
    bits_float,
    bits_signed,
    to_bits,
)
from glslc.ir.ssa.launch import Words
from glslc.ir.ssa.memory import MAX_BYTES
from glslc.ir.ssa.nodes import Code, values_in

TABLE = 2048
WILDNESS = np.array([0, 0, 0.05, 0.15, 0.4, 1])  # Shares of wild scalars; each trial draws one.
ROW_WILDNESS = np.array([0, 0.05, 0.15, 0.4, 1, 1])
PADDING = 0x5A5A5A5A  # Not zero, so that a store that is too wide shows.
_KINDS = list(DTYPES)


def _edges(kind: Kind) -> list[int]:
    """The bits of a type's edge values. The first eight are tried most often."""
    top, half, width = 1 << kind.width - 1, 1 << kind.width // 2, kind.width
    numbers: list[float]
    if kind.is_float:
        limits = np.finfo(DTYPES[kind])
        least, normal, most = map(float, (limits.smallest_subnormal, limits.tiny, limits.max))
        whole = 2.0 ** (limits.nmant + 1)  # Past this, not every integer can be held.
        numbers = [0, -0.0, 1, -1, np.inf, -np.inf, np.nan, least, -least, normal - least, normal]
        numbers += [most, -most, 0.5, -0.5, 2.5, 1 - 1 / whole, whole, top, -top, 2 * top]
    else:
        numbers = [0, 1, -1, -top, top - 1, 2, -2, width, 1 - top, width - 1, width + 1, 3, -3, 4]
        numbers += [255, 256, half - 1, half, -half, 2 ** (53 if width == 64 else 24) + 1, top // 2]
    return [n % 2 if kind is BOOL else to_bits(x, kind) for n, x in enumerate(numbers)]


EDGES = np.array([_edges(kind) for kind in _KINDS], np.uint64)


def kinds_of(*kinds: Kind) -> Lanes:
    """The rows of `EDGES`, and of the table of `Numbers`, that belong to these types."""
    return np.array([_KINDS.index(kind) for kind in kinds], np.intp)


class Scalars(NamedTuple):
    """The scalars of a variable: the kind of each, and its offset and size in bytes."""

    kinds: Lanes
    offsets: Lanes
    sizes: Lanes
    words: int  # The size of the whole.

    @classmethod
    def of(cls, layout: Layout) -> "Scalars":
        kinds = kinds_of(*[KINDS[base] for base in layout.type.bases])
        offsets, sizes = (np.array(x, np.intp) for x in (layout.offsets(), layout.scalar_sizes()))
        return cls(kinds, offsets, sizes, -(-layout.size // WORD))

    def packed(self, bits: Lanes) -> Words:
        """The words that hold these scalars, which run along the last axis."""
        words = np.full((*bits.shape[:-1], self.words), PADDING, np.uint32)
        for size in np.unique(self.sizes).tolist():
            grain, chosen = min(size, WORD), self.sizes == size
            places, own = self.offsets[chosen] // grain, bits[..., chosen]
            words.view(f"u{grain}")[..., places] = own
            if size > WORD:
                words[..., places + 1] = own >> 32
        return words


class Numbers:
    """Random scalars of each kind, as bits in 64-bit integers."""

    def __init__(self, codes: list[Code], rng: np.random.Generator) -> None:
        self.rng = rng
        self.is_tame = False  # Whether to make no wild scalars.
        constants: set[tuple[Kind, int]] = {(I32, 0)}
        for value in [value for code in codes for value in values_in(code.body)]:
            constants.update([(x.type, x.constant_bits) for x in value.operands if x.op is CONST])
            if value.memory:
                for step in value.access.subscripts:
                    constants.add((I32, step.length * (step.length * step.stride < MAX_BYTES // 2)))
        self.own = [_near(sorted(constants), kind) for kind in _KINDS]
        self.shuffle()

    def shuffle(self) -> None:
        """Draw a new table, indexed [kind][whether wild][sample]."""
        rng, eighth = self.rng, TABLE // 8
        floats = [rng.random(4 * eighth), rng.uniform(-2, 2, 2 * eighth)]
        floats += [rng.integers(-8, 17, eighth) / 4, rng.uniform(0, 20, eighth) ** 2]
        integers = [rng.integers(0, 9, 6 * eighth), rng.integers(-4, 40, 2 * eighth)]
        self.table = rng.integers(0, 2, (len(_KINDS), 2, TABLE), np.uint64)
        for row, kind, edges, own in zip(self.table, _KINDS, EDGES, self.own, strict=True):
            if kind is not BOOL:
                plain = np.hstack(floats if kind.is_float else integers).astype(DTYPES[kind])
                wild = [rng.choice(edges[:8], 3 * eighth), rng.choice(edges, eighth)]
                wild += [rng.choice(own, 3 * eighth)]
                wild += [rng.integers(0, 1 << kind.width, eighth, np.uint64)]
                row[:] = plain.view(f"u{plain.itemsize}"), np.concatenate(wild)

    def bits(self, kinds: Lanes, shape: tuple[int, ...]) -> Lanes:
        """An array of `shape` whose elements are each a run of scalars of these kinds."""
        wildness = self.rng.choice(ROW_WILDNESS if len(shape) > 1 else WILDNESS, (*shape, 1))
        wildness[...] = 0 if self.is_tame else wildness
        wild = self.rng.random((*shape, len(kinds)), np.float32) < wildness
        return self.table[kinds, wild.astype(np.intp), self.rng.integers(TABLE, size=wild.shape)]


def _near(constants: list[tuple[Kind, int]], kind: Kind) -> Lanes:
    """The shader's constants in one type, with their neighbours and their negatives.

    Those of other widths count too, since a value is often converted before it is compared.
    """
    numbers: list[float] = [bits_signed(bits, of) for of, bits in constants if of in INTEGERS]
    if kind.is_float:
        floats = [bits_float(bits, of) for of, bits in constants if of.is_float]
        numbers, others = [0.0, *floats], [*numbers, *[-x for x in floats]]
    else:
        others = [-x for x in numbers]
    exact = [to_bits(x, kind) for x in numbers]
    near = [(bits + step) & kind.mask for bits in exact for step in (0, 0, 0, -1, 1)]
    return np.array(near + [to_bits(x, kind) for x in others], np.uint64)
