"""Measures how far fast math moves a shader's results, on ordinary inputs.

The search compares exactly, since its reference is the code after fast math. This compares that
reference with the shader as it was written. A large error is no failure: it says that the shader
depends on how its arithmetic is rounded, and so may look different on each GPU.
"""

from collections.abc import Iterator
from typing import cast

import numpy as np

from glslc.ir.layout import lay_out
from glslc.ir.ops import DTYPES, Lanes
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import Key, Words
from glslc.ir.types import BOOL
from glslc.tools.verifier.builds import Subject
from glslc.tools.verifier.numbers import Scalars, kinds_of
from glslc.tools.verifier.reference import Reference, in_any
from glslc.tools.verifier.result import Deviation
from glslc.tools.verifier.search import Search
from glslc.tools.verifier.trials import Trials


def largest_error(subject: Subject, seed: int) -> Deviation | None:
    """The result that fast math changes most. None if no trial could be compared."""
    search = Search(_as_written(subject), seed, effort=1)
    search.inventor.numbers.is_tame = True
    builds = search.original, subject.build(subject.unoptimised)
    for size in search.sizes():  # The smaller sizes are for a shader that races.
        trials = search.inventor.trials(subject.shape, *size, 0)
        (exact, first), (fast, second) = [build.run(trials, search.reference) for build in builds]
        machines = cast(list[Reference], first + second)
        masks = [(m, lanes) for m in machines for lanes in (m.cut_short, *m.aside.values())]
        kept = np.flatnonzero(~in_any(masks).any(axis=1))
        if len(kept):
            found = _deviations(search, exact.take(kept), fast.take(kept))
            return max(found, default=Deviation(0.0, "", 0.0, 0.0))
    return None


def _as_written(subject: Subject) -> Subject:
    modules = tuple(module.exact or module for module in subject.modules)
    originals = dict(zip(subject.modules[0].functions, modules[0].functions, strict=True))
    function = subject.function and originals[subject.function]
    return Subject(modules, subject.unoptimised, function)


def _deviations(search: Search, exact: Trials, fast: Trials) -> Iterator[Deviation]:
    """The worst of each output and buffer that changes. What was not finite is left out."""
    for key, arrays in exact.units.items():
        for old, new in zip(arrays, fast.units.get(key, ()), strict=False):
            if np.array_equal(old, new) or not (scalars := _scalars(search, key, exact)):
                continue
            with np.errstate(all="ignore"):
                before, after = _numbers(old, scalars), _numbers(new, scalars)
                errors = np.abs(after - before) / np.maximum(np.abs(before), 1)
            errors = np.where(np.isfinite(before), np.where(np.isnan(errors), np.inf, errors), 0)
            if errors[at := errors.argmax()]:
                yield Deviation(float(errors[at]), key[1], float(before[at]), float(after[at]))


def _scalars(search: Search, key: Key, trials: Trials) -> Scalars | None:
    if key[0] is not Storage.OUTPUT:
        return search.inventor.scalars_of(key, trials)
    outputs = [stage.executable.outputs.get(key[1]) for stage in search.original.stages]
    types = [each.variable.type for each in outputs if each and each.variable]
    return Scalars.of(lay_out(types[-1] if types else BOOL))  # The last says if it was discarded.


def _numbers(words: Words, scalars: Scalars) -> Lanes:
    """Every scalar in these words, as a double. Integers are read as signed."""
    data, found = np.ascontiguousarray(words).view(np.uint8), []
    for kind, dtype in DTYPES.items():
        size = kind.width // 8
        offsets = scalars.offsets[scalars.kinds == kinds_of(kind)[0]]
        chosen = np.ascontiguousarray(data[..., (offsets[:, None] + np.arange(size)).ravel()])
        found.append(chosen.ravel().view(dtype if kind.is_float else f"i{size}").astype(np.float64))
    return np.concatenate(found)
