"""Saves and loads reproducers: JSON files with the sources, options and trial of a difference.

A plugin is code, so a reproducer never loads one. It lists those that it was made with, and the
command that runs it gives them.

Every format must open for ever. Format 1 has no includes, list of plugins, shape or overlap.
"""

import hashlib
import json
import reprlib
import shlex
from base64 import b64decode, b64encode
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from glslc.compiler.compilation import with_fast_math
from glslc.compiler.options import Options
from glslc.frontend.preprocessor import SourceOptions
from glslc.ir.documents import read_json
from glslc.ir.errors import UsageError
from glslc.ir.limits import REPRODUCER_BYTES
from glslc.ir.qualifiers import Storage
from glslc.ir.recursion import deep_recursion
from glslc.ir.ssa.launch import BoundHandle, Launch, Shape
from glslc.ir.target import Multiply, Target
from glslc.tools.verifier.builds import Subject
from glslc.tools.verifier.result import Finding
from glslc.tools.verifier.stored_sources import read_stages, write_stages
from glslc.tools.verifier.trials import Trials

FORMAT = 2
SUFFIX = ".repro.json"
T = TypeVar("T")


class Reproducer(NamedTuple):
    subject: Subject
    trial: Trials
    notes: list[str]  # Warnings about plugins that it needs and was not given.


def is_reproducer(path: str | Path) -> bool:
    """Any JSON file is taken for one, since a download may be renamed to `a.repro (1).json`."""
    return Path(path).suffix.lower() == ".json"


def save(finding: Finding, subject: Subject, folder: str | Path) -> None:
    """Write the reproducer, and put its path and the command that runs it in the finding."""
    name = "".join(c for c in Path(subject.modules[0].file).name if c.isalnum() or c in "._")
    path = _create(Path(folder), name, as_json(finding, subject).encode())
    flags = [word for plugin in _plugins(subject) for word in ("--plugin", plugin)]
    finding.reproducer, finding.command = path, shlex.join(["glslc", "verify", str(path), *flags])


def _plugins(subject: Subject) -> dict[str, list[str]]:
    """The names of each plugin's passes."""
    plugins: dict[str, list[str]] = {}
    for each in subject.options.passes:
        if each.plugin:
            plugins.setdefault(each.plugin, []).append(each.name)
    return plugins


def as_json(finding: Finding, subject: Subject) -> str:
    """The text of a reproducer."""
    trial, options, plugins = finding._witness, subject.options, _plugins(subject)
    assert trial
    headline = replace(finding, plugin=Path(finding.plugin).name).headline
    content = {
        "format": FORMAT,
        "finding": f"{headline}: {finding.problem}",
        "stages": write_stages(subject.modules),
        "function": subject.function and subject.function.signature,
        "opt": options.opt,
        "target": _target_fields(options.target),
        "disable": sorted(options.disable),
        "rewrites": [rule.text for rule in options.rewrites],
        "plugins": [{"name": Path(name).name, "passes": own} for name, own in plugins.items()],
        "subgroup_size": options.subgroup_size,
        **({"fast_math": True} if options.fast_math else {}),
        **_write_trial(trial),
        "before": finding.before.splitlines(),
        "after": finding.after.splitlines(),
    }
    return json.dumps(content, indent=1) + "\n"


def _create(folder: Path, name: str, data: bytes) -> Path:
    """Name the file for its content. Never replace one, which the user may have edited."""
    folder.mkdir(parents=True, exist_ok=True)
    stem = f"{name}-{hashlib.sha256(data).hexdigest()[:8]}"
    path, copies = folder / f"{stem}{SUFFIX}", 1
    while not (path.is_file() and path.read_bytes() == data):
        try:
            with path.open("xb") as file:
                file.write(data)
            break
        except FileExistsError:
            copies += 1
            path = folder / f"{stem}-{copies}{SUFFIX}"
    return path


def _write_trial(trial: Trials) -> dict[str, Any]:
    return {
        "shape": trial.launch.shape,
        "extent": trial.extent,
        "alone": trial.alone,
        "handles": trial.launch.handles,
        "memory": [
            [*key, [b64encode(words.astype("<u4").tobytes()).decode() for words in arrays]]
            for key, arrays in trial.units.items()
        ],
        "overlap": [[key[1], unit, int(at[0])] for (key, unit), at in trial.overlap.items()],
    }


def load(path: str | Path, source: SourceOptions, given: Options) -> Reproducer:
    """Read a reproducer. It runs with the passes of `given`, which may also disable some."""
    content = read_json(Path(path), REPRODUCER_BYTES)
    try:
        if _typed(_typed(content, dict)["format"], int) not in range(1, FORMAT + 1):
            advice = ": upgrade glslc" * (content["format"] > FORMAT)
            raise ValueError(
                f"its format is {content['format']}, and this glslc reads 1 to {FORMAT}{advice}"
            )
        with deep_recursion():  # Not around `json`, which would overflow the C stack.
            subject = _subject(content, source, given)
        return Reproducer(subject, _trial(content, subject), _missing_plugins(content, given))
    except KeyError as error:
        reason = f"it lacks {error}"
    except (
        ValueError,
        IndexError,
        TypeError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        reason = str(error)
    raise UsageError(f"{path} is not a reproducer that can be read: {reason}")


def _typed(value: object, expected: type[T]) -> T:
    if type(value) is not expected:
        raise ValueError(f"{reprlib.repr(value)} should be of type {expected.__name__}")
    return value


def _subject(content: Any, source: SourceOptions, given: Options) -> Subject:
    target = _target(content["target"])
    options = Options.of(content["opt"], target, (), content["rewrites"], content["subgroup_size"])
    options = options._replace(passes=given.passes, disable=given.disable.union(content["disable"]))
    source = source._replace(subgroup_size=options.subgroup_size)
    modules = read_stages(content["stages"], content["format"], source)
    options = options._replace(fast_math=bool(content.get("fast_math")))
    modules = tuple(with_fast_math(module, options) for module in modules)
    functions = {function.signature: function for function in modules[0].functions}
    return Subject(modules, options, functions[name] if (name := content["function"]) else None)


def _target_fields(target: Target) -> dict[str, Any]:
    """Costs choose no code, so a reproducer leaves them out."""
    fields = {key: value for key, value in target._asdict().items() if key != "costs"}
    return fields | {"no_indirect": sorted(target.no_indirect)}


def _target(fields: Any) -> Target:
    target = Target(**fields)
    return target._replace(
        no_indirect=frozenset(map(Storage, target.no_indirect)),
        max_unroll=_typed(target.max_unroll, int),
        multiply=Multiply(target.multiply),
    )


def _missing_plugins(content: Any, given: Options) -> list[str]:
    """A plugin is known by its passes, so it may have moved or been renamed."""
    accounted_for = {each.name for each in given.passes}.union(content["disable"])
    return [
        f"replayed without the plugin {plugin['name']}, which it was made with: add --plugin"
        for plugin in content.get("plugins", ())
        if not accounted_for.issuperset(plugin["passes"])
    ]


def _trial(content: Any, subject: Subject) -> Trials:
    x, y, z = (_typed(count, int) for count in content["extent"])
    units = {
        (Storage(storage), name): [
            np.frombuffer(b64decode(text, validate=True), "<u4")
            .astype(np.uint32)
            .reshape((1, x * y, -1) if storage == Storage.INPUT else (1, -1))
            for text in arrays
        ]
        for storage, name, arrays in content["memory"]
    }
    handles = tuple(
        BoundHandle(_typed(name, str), _typed(offset, int), tuple(int(np.uint32(w)) for w in words))
        for name, offset, words in content["handles"]
    )
    overlap = {
        ((Storage.BUFFER, name), _typed(unit, int)): np.array([_typed(start, int)], np.int64)
        for name, unit, start in content.get("overlap", ())
    }
    launch = Launch(Shape(content.get("shape", subject.shape)), handles=handles)
    return Trials(1, launch, (x, y, z), bool(content["alone"]), units, overlap=overlap)
