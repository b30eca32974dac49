"""A subject's sources as a reproducer stores them, with their includes and no absolute path."""

from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from glslc.api import compiling as api
from glslc.api.shader import compilation_of
from glslc.compiler.options import Options
from glslc.frontend.includes import Included, Request
from glslc.frontend.link.merging import merge
from glslc.frontend.preprocessor import SourceOptions
from glslc.ir.tree.nodes import Module


class PortableNames:
    """Gives each file a name of its own that says nothing about this machine.

    A file below the working directory is named by its path from there. Any other goes by the last
    part of its path, and is put in a numbered folder if that name is taken.
    """

    def __init__(self) -> None:
        self._names: dict[Path, str] = {}

    def __call__(self, file: str | Path) -> str:
        # A link keeps its own place, because that is where its includes are looked for.
        path, here = Path(file).parent.resolve() / Path(file).name, Path().resolve()
        if path not in self._names:
            name = path.relative_to(here).as_posix() if path.is_relative_to(here) else path.name
            choices = (f"{number}/{name}" if number > 1 else name for number in count(1))
            self._names[path] = next(each for each in choices if each not in self._names.values())
        return self._names[path]


def write_stages(modules: tuple[Module, ...]) -> list[list[dict[str, Any]]]:
    names = PortableNames()
    return [[_write(*source, names) for source in module.sources] for module in modules]


def _write(text: str, file: str, options: SourceOptions, names: PortableNames) -> dict[str, Any]:
    settings = {
        "stage": options.stage,
        "target_env": options.target_env and options.target_env.value,
        "defines": {
            name: value if isinstance(value, int | float | None) else str(value)
            for name, value in options.defines.items()
        },
        "std": options.std,
        **({"mediump": options.mediump} if options.mediump != 32 else {}),
        **({"prelude": [Path(each).name for each in options.prelude]} if options.prelude else {}),
    }
    return {
        "file": names(file),
        "text": text,
        "includes": [
            {"in": names(includer), "as": written, "file": names(found.path), "text": found.text}
            for (includer, written), found in (options.stored_includes or {}).items()
        ],
        "settings": settings,
        "constants": [[key, np.asarray(value).item()] for key, value in options.constants.items()],
    }


def read_stages(stages: Any, format: int, given: SourceOptions) -> tuple[Module, ...]:
    """Compile the stored sources, and merge those of each stage."""
    modules = [[_read(source, format, given) for source in sources] for sources in stages]
    return tuple(merge(each) if len(each) > 1 else each[0] for each in modules)


def _read(source: Any, format: int, given: SourceOptions) -> Module:
    options = api.source_options(**source["settings"], constants=dict(source["constants"]))
    if format == 1:  # It names the folders that its includes were in. They may have moved.
        options = options._replace(include_dirs=[*options.include_dirs, *given.include_dirs])
    else:
        includes: dict[Request, Included] = {}
        for each in source["includes"]:
            request = Request(Path(each["in"]), each["as"])
            includes.setdefault(request, Included(Path(each["file"]), each["text"]))
        options = options._replace(stored_includes=includes)
    sized = Options(subgroup_size=given.subgroup_size)
    return compilation_of(
        api.build(source["text"], source["file"], options, sized, optimise=False)
    ).module
