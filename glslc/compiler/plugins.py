"""Find plugins, load them, and put their passes into the pipeline's table."""

import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias

from glslc.compiler.passes import Pass, Phase
from glslc.ir.errors import UsageError
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.linked import Linked
from glslc.plugin import PluginPass

GROUP = "glslc.passes"
OPT_OUT = "GLSLC_NO_INSTALLED_PLUGINS"
Plugin: TypeAlias = str | Path | ModuleType


class Hosted:
    """A plugin's function, as the pass table runs it. Unpickling it loads the plugin again."""

    def __init__(self, plugin: str, name: str) -> None:
        self.plugin, self.name = plugin, name
        declared = _load(plugin)[name]
        self.__wrapped__, self.on_boundary = declared.function, declared.on_boundary
        self.__doc__ = self.__wrapped__.__doc__ or f"From {plugin}."

    def __call__(self, ir: Any, context: Context) -> bool:
        is_split = isinstance(ir, Linked) and not self.on_boundary
        stages = (ir.producer, ir.consumer) if is_split else (ir,)
        progress = [self.__wrapped__(stage, context) for stage in stages]
        return any(progress)

    def __reduce__(self) -> tuple[object, ...]:
        return Hosted, (self.plugin, self.name)


def with_plugins(passes: tuple[Pass, ...], plugins: Iterable[Plugin]) -> tuple[Pass, ...]:
    """The table with the passes of the installed plugins, and then of these."""
    given = [plugins] if isinstance(plugins, Plugin) else plugins
    table, seen = list(passes), set[PluginPass]()
    for plugin in [*([] if os.environ.get(OPT_OUT) else installed()), *map(_identify, given)]:
        for each in _load(plugin).values():
            if each not in seen:
                seen.add(each)
                _insert(table, plugin, each)
    return tuple(table)


@cache
def installed() -> list[str]:
    """The modules that packages name under the entry point group.

    Importing importlib.metadata takes a tenth of a whole run, so first see whether it has anything
    to find.
    """
    if not any(map(_mentions_group, sys.path)):
        return []
    from importlib.metadata import entry_points

    return sorted({entry.module for entry in entry_points(group=GROUP)})


def _mentions_group(folder: str) -> bool:
    files = Path(folder).glob("*-info/entry_points.txt")
    with suppress(OSError):
        return any(f"[{GROUP}]".encode() in file.read_bytes() for file in files)
    return True  # Let importlib.metadata decide what an unreadable file means.


def _identify(plugin: Plugin) -> str:
    """A module's name or a file's full path, which mean the same in any process."""
    if isinstance(plugin, ModuleType):
        return plugin.__name__
    if not isinstance(plugin, str | Path):
        raise UsageError(f"a plugin is a file's path, a module or a module's name, not {plugin!r}")
    is_name = isinstance(plugin, str) and all(map(str.isidentifier, plugin.split(".")))
    return str(plugin if is_name and not str(plugin).endswith(".py") else os.path.realpath(plugin))


@cache
def _load(plugin: str) -> dict[str, PluginPass]:
    """A plugin's passes by name, in the order of their definitions."""
    declared = {each: None for each in _run(plugin).values() if isinstance(each, PluginPass)}
    if not declared:
        raise UsageError(f"plugin {plugin} has no pass: mark one with @ssa_pass or @tree_pass")
    if len(passes := {each.name: each for each in declared}) < len(declared):
        raise UsageError(f"plugin {plugin} has two passes of one name")
    return passes


def _run(plugin: str) -> Mapping[str, object]:
    from runpy import run_path

    try:
        return run_path(plugin) if Path(plugin).is_absolute() else vars(import_module(plugin))
    except (Exception, SystemExit) as error:
        raise UsageError(f"cannot load plugin {plugin}: {describe(error)}") from error


def describe(error: BaseException) -> str:
    """An exception, with the last line of the plugin's own file that it came through."""
    from traceback import walk_tb

    ours = {"glslc", *sys.stdlib_module_names}
    places = [
        (frame.f_code.co_filename, line)
        for frame, line in walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in ours
    ]
    own = [f" at {file}:{line}" for file, line in places if file == places[0][0]]
    return f"{type(error).__name__}{''.join(own[-1:])}: {error}"


def _phases(new: PluginPass) -> tuple[str, list[Phase]]:
    """The name of its kind of pass, and the phases that it may join, with its default first."""
    if new.on_tree:
        return "tree", [Phase.TREE]
    if new.on_boundary:
        return "linking", [Phase.LINK]
    return "SSA", [Phase.OPTIMISE, *[phase for phase in Phase if phase is not Phase.TREE]]


def _insert(table: list[Pass], plugin: str, new: PluginPass) -> None:
    if any(new.name in (each.name, *each.parts) for each in table):
        raise UsageError(f"plugin {plugin}: there is already a pass '{new.name}'")
    kind, phases = _phases(new)
    if anchor := new.before or new.after:
        kin = [(i, p) for i, p in enumerate(table) if p.phase in phases]
        found = [(i, p.phase) for i, p in kin if anchor in (p.name, *p.parts)]
        if not found:
            names = ", ".join({each.name: None for _, each in kin})
            raise UsageError(
                f"plugin {plugin}: '{new.name}' cannot go beside '{anchor}'. "
                f"The {kind} passes are: {names}"
            )
        position, phase = found[0]
        position += bool(new.after)
    else:
        phase, order = phases[0], list(Phase)
        position = sum(order.index(each.phase) <= order.index(phase) for each in table)
    table.insert(position, Pass(new.name, phase, 1, Hosted(plugin, new.name), plugin=plugin))
