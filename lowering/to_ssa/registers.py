"""The current SSA values of each variable that has been split into scalars."""

from glslc.ir.ops import CONST, KINDS
from glslc.ir.ssa.builder import Builder
from glslc.ir.ssa.nodes import Value
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import Numeric, Type

Scalars = list[Value]


class Registers:
    """The scalars of each variable, with a log that undoes the changes of an arm or a loop.

    The lists of scalars are never changed in place.
    """

    def __init__(self) -> None:
        self.values: dict[Variable, Scalars] = {}
        self._before: list[dict[Variable, Scalars | None]] = [{}]

    def set(self, variable: Variable, scalars: Scalars) -> None:
        self._before[-1].setdefault(variable, self.values.get(variable))
        self.values[variable] = scalars
        if variable.name:
            for component, value in enumerate(scalars):
                if (value.origin is None or variable.qualifiers.precise) and value.op is not CONST:
                    value.origin = variable, component

    def begin(self) -> None:
        self._before.append({})

    def take_back(self) -> dict[Variable, Scalars]:
        """Undo the changes since `begin`. Returns the undone values of the older variables."""
        changed = {}
        for variable, before in self._before.pop().items():
            after = self.values.pop(variable)
            if before is not None:
                self.values[variable], changed[variable] = before, after
        return changed


def zeros(builder: Builder, type: Type) -> Scalars:
    if isinstance(type, Numeric):
        return [builder.code.constant(KINDS[type.base], 0)] * type.size
    return [builder.code.constant(KINDS[base], 0) for base in type.bases]
