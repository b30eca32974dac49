"""Tests on the values that a user gives for options. The module imports nothing slow."""

from collections.abc import Hashable, Iterable
from typing import Any, TypeGuard

from glslc.ir.errors import UsageError

SUBGROUP_SIZES = (8, 16, 32, 64)
MEDIUMP_WIDTHS = (16, 32)


def is_list(value: object) -> TypeGuard[Iterable[Any]]:
    """Whether a value has items. A string does not count, nor does a NumPy array without axes."""
    has_items = isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0
    return has_items and not isinstance(value, str)


def is_among(value: object, choices: tuple[object, ...]) -> bool:
    return isinstance(value, Hashable) and value in choices  # An array is not hashable.


def listed(names: Iterable[str] | None) -> list[str]:
    """The strings as a list. A lone string is one item, and None is no items."""
    if isinstance(names, str):
        return [names]
    items: list[Any] = list(names) if is_list(names) else [names] if names else []
    if not all(isinstance(item, str) for item in items):
        raise UsageError(f"expected a string or a list of strings, not {names!r}")
    return items
