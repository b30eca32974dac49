"""Makes up the memory behind buffer references, and addresses that lead into it.

A random 64-bit number is the address of nothing. So each type of block gets an *arena*: an array
of such blocks, at which the references in uniforms, buffers and other arenas are then aimed.
"""

from collections.abc import Iterable

import numpy as np

from glslc.ir.layout import WORD, Layout, round_up
from glslc.ir.ssa.launch import Words
from glslc.ir.ssa.nodes import Code
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import Base, Reference, leaves, numeric
from glslc.runtime.binding.blocks import BlockLayout, is_runtime_sized

STRAYS = 0.1  # The share of references that keep their random bits.
DISGUISED = 0.6  # The share of the integers below that hold an address.
_CASTABLE = numeric(Base.UINT64), numeric(Base.UINT, 2)


def arenas(variables: Iterable[Variable]) -> dict[int, Variable]:
    """The type of block in each arena, by unit. Only even units are writable."""
    referents = {each.name: each for each in variables if each.is_referent}
    return {2 + 2 * n: referents[name] for n, name in enumerate(sorted(referents))}


def stride_of(referent: Variable) -> int:
    """The bytes from one block of an arena to the next, or 0 if one block fills the arena."""
    layout = BlockLayout.of(referent).layout
    return 0 if is_runtime_sized(layout.members[-1][1]) else round_up(layout.size, WORD)


class Pointers:
    """Aims the references in invented memory at the arenas."""

    def __init__(
        self, codes: list[Code], referents: Iterable[Variable], rng: np.random.Generator
    ) -> None:
        self.rng = rng
        self.arenas = arenas(referents)
        self._units = {referent.name: unit for unit, referent in self.arenas.items()}
        accessed = {m.name for code in codes for m in code.memories() if m.is_referenced}
        self._accessed = sorted(self._units[name] for name in accessed)
        self._strides = {unit: stride_of(referent) for unit, referent in self.arenas.items()}

    def aim(self, words: Words, layout: Layout, home: int = 0) -> None:
        """Put addresses in `words`, whose last axis has this layout. `home` is its arena's unit.

        Inside an arena, the axis before that counts blocks. A reference to the same arena leads to
        a later block or is null, so that a list comes to an end.
        """
        rng, shape, scalar = self.rng, words.shape[:-1], 0
        offsets = layout.offsets()
        for _, leaf in leaves(layout.type):
            word, scalar = offsets[scalar] // WORD, scalar + leaf.size
            if isinstance(leaf, Reference) and leaf.name in self._units:
                unit, share = self._units[leaf.name], 1 - STRAYS
            elif leaf in _CASTABLE and self._accessed and not home:
                unit, share = int(rng.choice(self._accessed)), DISGUISED
            else:
                continue
            blocks, chosen = rng.integers(0, 3, shape), rng.random(shape) < share
            units = np.full(shape, unit)
            if unit == home:
                blocks, chosen = blocks + 1 + np.arange(shape[-1]), np.ones(shape, bool)
                blocks, units = [np.where(blocks < shape[-1], x, 0) for x in (blocks, units)]
            address = np.stack([blocks * self._strides[unit], units], axis=-1)
            words[..., word : word + 2][chosen] = address[chosen]
