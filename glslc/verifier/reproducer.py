"""A difference as a JSON file: the sources, the options and the one trial.

A plugin is code, so a reproducer never loads one. The command that runs it names them.
"""

import hashlib
import json
import shlex
from base64 import b64decode, b64encode
from pathlib import Path
from typing import Any

import numpy as np

from glslc import api
from glslc.frontend.driver import compile_module
from glslc.frontend.link import merge
from glslc.ir.qualifiers import Storage
from glslc.ir.source import UsageError
from glslc.ir.ssa.launch import Launch
from glslc.ir.target import Multiply, Target
from glslc.options import Options
from glslc.verifier.builds import Subject
from glslc.verifier.result import Finding
from glslc.verifier.trials import Trials

FORMAT = 1
SUFFIX = ".repro.json"


def save(finding: Finding, subject: Subject, folder: str | Path) -> None:
    trial, options = finding.witness, subject.options
    assert trial
    content = {
        "format": FORMAT,
        "finding": f"{finding.headline}: {finding.problem}",
        "stages": [[_source(*each) for each in module.sources] for module in subject.modules],
        "function": subject.function and subject.function.signature,
        "opt": options.opt,
        "target": options.target._asdict() | {"no_indirect": sorted(options.target.no_indirect)},
        "disable": sorted(options.disable),
        "rewrites": [rule.text for rule in options.rewrites],
        "subgroup_size": options.subgroup_size,
        "extent": trial.extent,
        "alone": trial.alone,
        "handles": trial.launch.handles,
        "memory": [
            [*key, [b64encode(words.astype("<u4").tobytes()).decode() for words in arrays]]
            for key, arrays in trial.units.items()
        ],
        "before": finding.before.splitlines(),
        "after": finding.after.splitlines(),
    }
    text = json.dumps(content, indent=1) + "\n"
    name = "".join(c for c in Path(subject.modules[0].file).name if c.isalnum() or c in "._")
    path = Path(folder) / f"{name}-{hashlib.sha256(text.encode()).hexdigest()[:8]}{SUFFIX}"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="ascii")
    plugins = dict.fromkeys([each.plugin for each in options.passes if each.plugin])
    flags = [word for plugin in plugins for word in ("--plugin", plugin)]
    finding.reproducer, finding.command = path, shlex.join(["glslc", "verify", str(path), *flags])


def _source(text: str, file: str, options: Any) -> dict[str, Any]:
    """Included files are found again where they were, whatever the working directory."""
    folders = [Path(file).parent, *options.include_dirs]
    settings = {
        "stage": options.stage,
        "target_env": options.target_env and options.target_env.value,
        "defines": {
            name: value if isinstance(value, int | float | None) else str(value)
            for name, value in options.defines.items()
        },
        "include_dirs": [str(Path(folder).resolve()) for folder in folders],
        "std": options.std,
    }
    constants = [[key, np.asarray(value).item()] for key, value in options.constants.items()]
    return {"file": file, "text": text, "settings": settings, "constants": constants}


def load(path: str | Path, given: Options) -> tuple[Subject, Trials]:
    """The passes are those of `given`, which may also disable more of them."""
    try:
        content = json.loads(api.read(path))
        if content["format"] != FORMAT:
            raise ValueError(f"its format is {content['format']!r}, and this glslc reads {FORMAT}")
        subject = _subject(content, given)
        return subject, _trial(content, subject)
    except UsageError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise UsageError(f"{path} is not a reproducer: {error!s}") from None


def _subject(content: Any, given: Options) -> Subject:
    def module(source: Any) -> Any:
        settings = api.source_options(**source["settings"], constants=dict(source["constants"]))
        return compile_module(source["text"], source["file"], settings)[0]

    stages = [[module(source) for source in sources] for sources in content["stages"]]
    modules = tuple(merge(each) if len(each) > 1 else each[0] for each in stages)
    target = Target(**content["target"])
    target = target._replace(
        no_indirect=frozenset(map(Storage, target.no_indirect)), multiply=Multiply(target.multiply)
    )
    options = Options.of(content["opt"], target, (), content["rewrites"], content["subgroup_size"])
    options = options._replace(passes=given.passes, disable=given.disable.union(content["disable"]))
    functions = {function.signature: function for function in modules[0].functions}
    return Subject(modules, options, content["function"] and functions[content["function"]])


def _trial(content: Any, subject: Subject) -> Trials:
    x, y, z = map(int, content["extent"])
    units = {
        (Storage(storage), name): [
            np.frombuffer(b64decode(text), "<u4")
            .astype(np.uint32)
            .reshape((1, x, -1) if storage == Storage.INPUT else (1, -1))
            for text in arrays
        ]
        for storage, name, arrays in content["memory"]
    }
    handles = tuple((name, int(offset), tuple(words)) for name, offset, words in content["handles"])
    return Trials(
        1, Launch(subject.shape, handles=handles), (x, y, z), bool(content["alone"]), units
    )
