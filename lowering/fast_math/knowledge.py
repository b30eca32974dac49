"""Which SSA value each scalar of a variable holds, at one point of a walk through a function."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from glslc.ir.ssa.nodes import Value
from glslc.ir.tree.evaluate import constant, selected
from glslc.ir.tree.nodes import Expression, Field, Index, Swizzle, Variable

Contents = dict[int, Value]  # By the scalar's position in its variable.


class Knowledge:
    def __init__(self) -> None:
        self._contents: dict[Variable, Contents] = {}
        self._before: dict[Variable, Contents] = {}  # What the innermost `scope` must put back.
        self._written: set[Variable] = set()  # In the innermost `scope`.

    def of(self, variable: Variable) -> Contents:
        return self._contents.get(variable, {})

    def learn(self, variable: Variable, slots: Iterable[int], values: Iterable[Value]) -> None:
        self._set(variable, self.of(variable) | dict(zip(slots, values, strict=True)))

    def forget(self, variable: Variable, slots: Sequence[int] | None = None) -> None:
        """Note a write to some scalars of a variable, or by default to any of them."""
        self._written.add(variable)
        kept = (
            {} if slots is None else {n: x for n, x in self.of(variable).items() if n not in slots}
        )
        self._set(variable, kept)

    def _set(self, variable: Variable, contents: Contents) -> None:
        self._before.setdefault(variable, self.of(variable))
        self._contents[variable] = contents

    @contextmanager
    def scope(self) -> Iterator[None]:
        """For code that may not run, or not to its end. Afterwards, what it wrote is unknown."""
        outer = self._before, self._written
        self._before, self._written = {}, set()
        yield
        self._contents |= self._before
        written = self._written
        self._before, self._written = outer
        for variable in written:
            self.forget(variable)


def slots_of(place: Expression) -> Sequence[int] | None:
    """Which scalars of a whole value a place names, or None if that is not known."""
    if not isinstance(place, Index | Field | Swizzle):
        return range(place.type.size)
    if not (whole := slots_of(place.base)):
        return None
    index = constant(place.index) if isinstance(place, Index) else None
    if isinstance(place, Index) and (index is None or index.default):
        return None
    return [whole[n] for n in selected(place, index.bits[0] if index else 0)] or None
