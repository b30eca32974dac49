"""Targets are data. They change which code is chosen, never the result."""

import os
import reprlib
from enum import StrEnum
from pathlib import Path
from typing import Any

from glslc.ir.costs import Costs, checked_costs
from glslc.ir.documents import read_toml
from glslc.ir.errors import UsageError
from glslc.ir.qualifiers import Storage
from glslc.ir.tuples import NamedTuple


class Multiply(StrEnum):
    NATIVE = "native"
    XMAD = "xmad"


class Target(NamedTuple):
    name: str
    no_indirect: frozenset[Storage] = frozenset()  # Storage that needs constant indices.
    max_unroll: int = 32
    multiply: Multiply = Multiply.NATIVE
    shladd: bool = False
    unroll_for_registers: bool = False  # Unroll a large loop to keep an array in registers.
    costs: Costs = Costs()


_I965 = frozenset({Storage.TEMPORARY, Storage.INPUT, Storage.OUTPUT})
# A CPU computes transcendentals and filters textures with ordinary instructions.
_CPU_COSTS = Costs(transcendental=20, texture=120, memory=2)

TARGETS = {
    target.name: target
    for target in (
        Target("cpu", unroll_for_registers=True, costs=_CPU_COSTS),
        Target("i965", no_indirect=_I965),
        Target("maxwell", multiply=Multiply.XMAD, shladd=True),
        Target("gles2", no_indirect=_I965 | {Storage.UNIFORM}),
    )
}


FORMAT = 2  # The newest format of target files. It added `costs`. Older ones must still be read.
MAX_UNROLL = 4096
_CLASSES = {
    "temporary": Storage.TEMPORARY,
    "uniform": Storage.UNIFORM,
    "input": Storage.INPUT,
    "output": Storage.OUTPUT,
}


def load_target(name_or_path: "str | os.PathLike[str] | Target") -> Target:
    """A built-in target by name, or a user's own from a TOML file:

        base = "i965"  # Optional: the built-in target that supplies the keys left out.
        no_indirect = ["temporary", "uniform"]
        max_unroll = 16

    The other keys are `format`, `name`, `multiply`, `shladd`, `unroll_for_registers` and the
    table `costs`.
    """
    if isinstance(name_or_path, Target):
        return name_or_path
    if name_or_path in TARGETS:
        return TARGETS[str(name_or_path)]
    path = Path(name_or_path)
    if not path.suffix and not path.exists():
        raise UsageError(f"unknown target '{path}': choose {', '.join(TARGETS)} or a TOML file")
    table = read_toml(path)
    try:
        costs = table.pop("costs", {})
        settings = {key: _setting(key, value) for key, value in table.items()}
        base: Target = settings.pop("base", Target(""))
        settings["costs"] = checked_costs(costs, base.costs)
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None
    settings.pop("format", None)
    settings.setdefault("name", path.stem)
    return base._replace(**settings)


def _setting(key: str, value: Any) -> Any:
    """The value of one key of a target file, checked."""

    def require(holds: bool, wanted: str) -> Any:
        if not holds:
            raise ValueError(f"key '{key}' must be {wanted}, not {reprlib.repr(value)}")
        return value

    match key:
        case "format":
            return require(type(value) is int and 1 <= value <= FORMAT, f"from 1 to {FORMAT}")
        case "base":
            return TARGETS[require(value in list(TARGETS), f"one of {', '.join(TARGETS)}")]
        case "name":
            return require(type(value) is str and value.isprintable(), "a line of printable text")
        case "no_indirect":
            known = type(value) is list and all(word in list(_CLASSES) for word in value)
            return frozenset(map(_CLASSES.get, require(known, f"a list of {', '.join(_CLASSES)}")))
        case "max_unroll":
            fits = type(value) is int and 0 <= value <= MAX_UNROLL
            return require(fits, f"an integer from 0 to {MAX_UNROLL}")
        case "multiply":
            return Multiply(require(value in list(Multiply), " or ".join(Multiply)))
        case "shladd" | "unroll_for_registers":
            return require(type(value) is bool, "true or false")
    raise ValueError(f"unknown key '{key}': the keys are format, base, {', '.join(Target._fields)}")
