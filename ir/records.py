"""The part of `dataclasses` that the compiler uses, made quick to define.

The standard decorator compiles up to six methods for each class, and its module imports `inspect`.
For the compiler's eighty classes that took a seventh of a whole command. Here only `__init__` is
compiled, when it is first needed. The options mean the same, type checkers see the standard names,
and the standard `replace` and `fields` accept these classes, as a plugin may call them on a node.
"""

from collections.abc import Callable
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NoReturn

__all__ = ["dataclass", "field", "replace"]

_MISSING: Any = object()


class _Field:
    def __init__(
        self,
        *,
        default: object = _MISSING,
        default_factory: Callable[[], object] | None = None,
        repr: bool = True,
        compare: bool = True,
        kw_only: bool = False,
    ) -> None:
        self.default, self.factory = default, default_factory
        self.repr, self.compare, self.kw_only = repr, compare, kw_only


def _dataclass(
    *,
    frozen: bool = False,
    slots: bool = False,
    eq: bool = True,
    repr: bool = True,
    kw_only: bool = False,
) -> Callable[[type], type]:
    def remake(written: Any) -> type:
        """Slots cannot be added to a class, so this makes a new one."""
        body = {**vars(written), "__qualname__": written.__qualname__}
        for name in "__dict__", "__weakref__":
            body.pop(name, None)
        inherited = getattr(written, "_record_fields", {})
        fields = dict(inherited)
        for name in written.__annotations__:
            given = body.pop(name, _MISSING)
            fields[name] = given if isinstance(given, _Field) else _Field(default=given)
            fields[name].kw_only |= kw_only
        added = {
            "_record_fields": fields,
            "__init__": _FirstConstructor(frozen),
            "__dataclass_fields__": _StandardFields(),
            "__match_args__": tuple([name for name, each in fields.items() if not each.kw_only]),
            "__replace__": _replace,
        }
        if slots:
            added["__slots__"] = tuple([name for name in fields if name not in inherited])
        if repr:
            added["__repr__"] = _repr
        if eq:
            added |= _comparison([name for name, each in fields.items() if each.compare], frozen)
        if frozen:
            added |= {"__setattr__": _refuse, "__delattr__": _refuse, "__setstate__": _restore}
        return type(written.__name__, written.__bases__, added | body)

    return remake


class _FirstConstructor:
    """Stands for a class's `__init__` until that is read, and then puts the real one there."""

    def __init__(self, frozen: bool) -> None:
        self.frozen = frozen

    def __set_name__(self, kind: Any, _: str) -> None:
        self.kind = kind

    def __get__(self, instance: object, owner: type) -> Any:
        self.kind.__init__ = real = _constructor(self.kind, self.kind._record_fields, self.frozen)
        return real.__get__(instance, owner)


def _constructor(kind: type, fields: dict[str, _Field], frozen: bool) -> Any:
    """Compile `__init__`. That of a frozen class writes straight to its slots or dictionary."""
    scope: dict[str, Any] = {"__name__": kind.__module__, "_MISSING": _MISSING}
    positional, keywords, lines = ["self"], ["*"], []
    for name, each in fields.items():
        parameter = value = name
        if each.factory or each.default is not _MISSING:
            parameter, scope[f"_default_{name}"] = f"{name}=_default_{name}", each.default
        if each.factory:
            value = f"_new_{name}() if {name} is _MISSING else {name}"
            scope[f"_new_{name}"] = each.factory
        (keywords if each.kw_only else positional).append(parameter)
        if not frozen:
            lines.append(f"self.{name} = {value}")
        elif slot := getattr(kind, name, None):
            scope[f"_set_{name}"] = slot.__set__
            lines.append(f"_set_{name}(self, {value})")
        else:
            lines.append(f"self.__dict__['{name}'] = {value}")
    parameters = positional + keywords if keywords[1:] else positional
    exec(f"def __init__({', '.join(parameters)}): {'; '.join(lines)}", scope)
    scope["__init__"].__qualname__ = f"{kind.__qualname__}.__init__"
    return scope["__init__"]


def _comparison(names: list[str], hashable: bool) -> dict[str, object]:
    key = attrgetter(*names)

    def equals(self: object, other: object) -> Any:
        return key(self) == key(other) if type(other) is type(self) else NotImplemented

    return {"__eq__": equals, "__hash__": (lambda self: hash(key(self))) if hashable else None}


def _repr(self: Any) -> str:
    shown = [name for name, each in self._record_fields.items() if each.repr]
    return f"{type(self).__qualname__}({', '.join([f'{n}={getattr(self, n)!r}' for n in shown])})"


def _refuse(self: object, name: str, _: object = None) -> NoReturn:
    from dataclasses import FrozenInstanceError

    raise FrozenInstanceError(f"cannot change the field {name!r} of a {type(self).__name__}")


def _restore(self: object, state: Any) -> None:
    """For `pickle` and `copy`. The state of a class with slots is a pair of dictionaries."""
    for part in state if isinstance(state, tuple) else [state]:
        for name, value in (part or {}).items():
            object.__setattr__(self, name, value)


def _replace(old: Any, /, **changes: object) -> Any:
    return type(old)(**{name: getattr(old, name) for name in old._record_fields} | changes)


class _StandardFields:
    """What the standard functions look for. It is taken from a standard twin when first read."""

    def __get__(self, _: object, kind: Any) -> object:
        from dataclasses import MISSING, field, make_dataclass

        fields = []
        for name, each in kind._record_fields.items():
            twin_field: Any = field(repr=each.repr, compare=each.compare, kw_only=each.kw_only)
            twin_field.default = MISSING if each.default is _MISSING else each.default
            twin_field.default_factory = each.factory or MISSING
            fields.append((name, Any, twin_field))
        twin: Any = make_dataclass(kind.__name__, fields)
        kind.__dataclass_fields__ = twin.__dataclass_fields__
        return twin.__dataclass_fields__


if TYPE_CHECKING:
    from dataclasses import dataclass, field, replace
else:
    dataclass, field, replace = _dataclass, _Field, _replace
