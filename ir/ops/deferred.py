"""NumPy, imported when it is first used.

The front end reads the op table, and NumPy takes longer to import than a shader takes to check.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from glslc.ir.tuples import NamedTuple

__all__ = ["Deferred", "functions", "np"]


class _Module:
    def __getattr__(self, name: str) -> Any:
        setattr(self, name, value := getattr(import_module("numpy"), name))
        return value


class Deferred(NamedTuple):
    """A function of NumPy's, by name."""

    name: str

    def __call__(self, *arguments: object, **keywords: object) -> Any:
        return getattr(np, self.name)(*arguments, **keywords)


class _Functions:
    """Stands in for NumPy in a table: naming a function imports nothing, and calling it does."""

    def __getattr__(self, name: str) -> Deferred:
        return Deferred(name)


if TYPE_CHECKING:
    import numpy as functions
    import numpy as np
else:
    np, functions = _Module(), _Functions()
