"""`typing.NamedTuple`, made quick to define, as `records.py` does for dataclasses.

The standard one compiles a constructor for each class, and checks the type of each field. For the
compiler's eighty tuples that took a fifteenth of a whole command. Here all classes of one length
borrow the code of one standard class. Type checkers see the standard name.
"""

from collections import namedtuple
from collections.abc import Iterable
from functools import cache
from types import FunctionType
from typing import TYPE_CHECKING, Any

__all__ = ["NamedTuple"]


class _Tuple(tuple[Any, ...]):
    """The methods that every named tuple has."""

    __slots__ = ()
    _fields: tuple[str, ...]

    @classmethod
    def _make(cls, values: Iterable[object]) -> Any:
        return cls(*values)  # type: ignore[arg-type]

    def _replace(self, /, **changes: object) -> Any:
        new = tuple.__new__(type(self), map(changes.pop, self._fields, self))
        if changes:
            raise TypeError(f"{type(self).__name__} has no field {next(iter(changes))!r}")
        return new

    __replace__ = _replace

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self, strict=True))

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self)

    def __repr__(self) -> str:
        shown = [f"{name}={value!r}" for name, value in self._asdict().items()]
        return f"{type(self).__name__}({', '.join(shown)})"


@cache
def _standard(length: int) -> Any:
    return namedtuple("Standard", [f"field{number}" for number in range(length)])


class _Definer(type):
    """Turns the body of a class into a subclass of `_Tuple`, whose metaclass is plain `type`."""

    def __new__(cls, name: str, _: tuple[type, ...], body: dict[str, Any]) -> Any:
        kind: Any = type(name, (_Tuple,), body | {"__slots__": ()})
        fields = tuple(kind.__annotations__)
        kind._fields = kind.__match_args__ = fields  # type: ignore[misc]
        defaults = kind._field_defaults = {each: body[each] for each in fields if each in body}
        if tuple(defaults) != fields[len(fields) - len(defaults) :]:
            raise TypeError(f"in {name}, a field without a default follows one that has a default")
        standard = _standard(len(fields))
        for own, borrowed in zip(fields, standard._fields, strict=True):
            setattr(kind, own, getattr(standard, borrowed))
        new = standard.__new__
        code = new.__code__.replace(co_varnames=("_cls", *fields))
        renamed = FunctionType(code, new.__globals__, "__new__", tuple(defaults.values()))
        renamed.__qualname__ = f"{name}.__new__"
        kind.__new__ = staticmethod(renamed)
        return kind


if TYPE_CHECKING:
    from typing import NamedTuple
else:
    NamedTuple = type.__new__(_Definer, "NamedTuple", (), {})
