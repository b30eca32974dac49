"""Makes the storage blocks of a trial views of one array, as when a kernel is run in place.

A trial still stores each block separately, and `Trials.overlap` says where each starts in the
common array. An engine joins them before it runs, and splits them again afterwards.
"""

from collections.abc import Mapping

import numpy as np

from glslc.ir.layout import WORD
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import Key, key_of
from glslc.ir.ssa.nodes import Code
from glslc.ir.tree.nodes import Variable
from glslc.tools.verifier.trials import Trials

UNSHIFTED = 0.25  # The share of trials in which the views start at the same word.
BYSTANDERS = 0.25  # The chance that a further block joins the two that were picked.


class Overlapper:
    """Places blocks so that a word written through one of them is accessed through another."""

    def __init__(
        self, codes: list[Code], variables: Mapping[Key, Variable], rng: np.random.Generator
    ) -> None:
        self.rng = rng
        # For each block, the words that the first few invocations are likely to access.
        self.accessed: dict[Key, list[int]] = {}
        self.written: set[Key] = set()
        self.align = 1  # In words. A view must not leave a 64-bit scalar misaligned.
        for value in [value for code in codes for value in code.instructions()]:
            if value.memory and _may_overlap(variables.get(key_of(value.memory))):
                access = value.access
                self.align = max(self.align, access.size // WORD)
                strides = [0, *[each.stride // WORD for each in access.subscripts]]
                words = self.accessed.setdefault(key_of(access.memory), [])
                words += [access.word + stride for stride in strides]
                self.written.update([key_of(access.memory)] if value.has_effect else [])

    def overlapped(self, trials: Trials) -> Trials | None:
        """These trials with overlapping blocks, or None if no overlap could make a difference."""
        views = [(key, unit) for key in self.accessed for unit in range(len(trials.units[key]))]
        writers = [number for number, (key, _) in enumerate(views) if key in self.written]
        if len(views) < 2 or not writers:
            return None
        rng, shape = self.rng, (trials.total, len(views))
        lengths = np.array([trials.units[key][unit].shape[1] for key, unit in views])
        meeting = np.array([rng.choice(self.accessed[key], trials.total) for key, _ in views]).T
        meeting = np.minimum(meeting, lengths) * (rng.random((trials.total, 1)) >= UNSHIFTED)
        meeting, lengths = meeting - meeting % self.align, lengths + lengths % self.align
        starts = meeting.max(axis=1, keepdims=True) - meeting

        joins, each = rng.random(shape) < BYSTANDERS, np.arange(trials.total)
        writer = rng.choice(writers, trials.total)
        partner = (writer + rng.integers(1, len(views), trials.total)) % len(views)
        joins[each, writer] = joins[each, partner] = True
        apart = (starts + lengths).max() + np.cumsum(lengths) - lengths
        starts = np.where(joins, starts, apart)

        trials = trials._replace(overlap=dict(zip(views, starts.T, strict=True)))
        trials.split(trials.joined())  # Blocks that share a word must agree on what it holds.
        return trials

    def fits(self, trials: Trials) -> bool:
        """Whether `overlapped` could have placed the blocks of these trials, read from a file."""
        room = 3 * sum(words.size for arrays in trials.units.values() for words in arrays)
        return all(
            key in self.accessed and 0 <= unit < len(trials.units[key]) and 0 <= starts[0] <= room
            for (key, unit), starts in trials.overlap.items()
        )


def _may_overlap(variable: Variable | None) -> bool:
    """Whether it is a storage block with no `restrict` on it or on any of its members."""
    if not (variable and variable.block and variable.storage is Storage.BUFFER):
        return False
    declarations = [variable.qualifiers, *[member.qualifiers for member in variable.block.members]]
    return not any("restrict" in each.memory for each in declarations)
