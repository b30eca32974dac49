"""Compare two configurations over many shaders, in the manner of Mesa's shader-db."""

from collections.abc import Iterable, Iterator, Sequence
from os.path import realpath
from pathlib import Path
from typing import Any, NamedTuple

from glslc.api import compiling as api
from glslc.api.program import Program, link_by_stage
from glslc.api.shader import Shader
from glslc.compiler.options import Options
from glslc.frontend.preprocessor import SourceOptions
from glslc.frontend.preprocessor.dialect import stage_of_file
from glslc.ir.errors import CompileError, Error, Severity, UsageError
from glslc.ir.stage import GRAPHICS, Stage
from glslc.tools.shader_test import compile_script, link_script, parse_supported

FORMAT = 1  # The version of the JSON.
MOVERS = 5  # How many of the most helped and most hurt programs to list.
SCRIPT = ".shader_test"
TITLES = {
    "instructions": "instructions",
    "cycles": "estimated cycles",
    "max_live": "peak live values",
    "varyings": "varying components",
    "loops": "loops",
}

Files = tuple[str, ...]  # One shader, a vertex and a fragment shader, or a .shader_test.
Figures = dict[str, int]


class Configuration(NamedTuple):
    flags: str  # As the user wrote them.
    source: SourceOptions
    options: Options


class Measured(NamedTuple):
    files: Files
    before: Figures
    after: Figures


class Failed(NamedTuple):
    files: Files
    reason: str


# Finding programs.


def programs_under(paths: Sequence[str]) -> list[Files]:
    """The files and the shaders in the folders, with the stages named `x.*` as one program."""
    found = [file for path in paths for file in _shaders_at(Path(path))]
    files = {Path(realpath(file)): file for file in found}  # `resolve` raises on a loop of links.
    stems: dict[Path, list[str]] = {}
    for path, file in files.items():
        is_part = _stage(file) in GRAPHICS
        bare = path.with_suffix("") if path.suffix.lower() == ".glsl" else path
        stems.setdefault(bare.with_suffix(".pair") if is_part else path, []).append(file)
    programs: list[Files] = []
    for group in stems.values():
        stages = {_stage(file): file for file in group}
        if len(group) == len(stages) and {Stage.VERTEX, Stage.FRAGMENT} <= stages.keys():
            programs.append(tuple(stages[stage] for stage in GRAPHICS if stage in stages))
        else:
            programs += [(file,) for file in group]
    return programs


def _shaders_at(path: Path) -> list[str]:
    if not path.exists():
        raise UsageError(f"there is no file or folder {path}")
    if not path.is_dir():
        return [str(path)]
    files = sorted(str(each) for each in path.rglob("*") if not each.is_dir())
    if found := [file for file in files if file.endswith(SCRIPT) or _stage(file)]:
        return found
    raise UsageError(f"there is no shader in {path}")


def _stage(file: str) -> Stage | str | None:
    try:
        return stage_of_file(file)
    except CompileError:
        return "unsupported"  # Still a shader, so it is listed among those that fail.


# Measuring one.


def measure(files: Files, baseline: Configuration, changed: Configuration) -> Measured | Failed:
    figures = []
    for configuration in baseline, changed:
        try:
            figures.append(_figures(_stages(files, configuration)))
        except Error as error:
            return Failed(files, _first_line(error) + " (but not in the baseline)" * len(figures))
    return Measured(files, *figures)


def _stages(files: Files, configuration: Configuration) -> list[Shader]:
    _, source, options = configuration
    built: Program | Shader
    if files[0].endswith(SCRIPT):
        script = parse_supported(api.read(files[0]), files[0])
        built = link_script(compile_script(script, options, source))
    else:
        shaders = [api.build(api.read(f), f, source, options, optimise=False) for f in files]
        by_stage = {shader.stage: [shader] for shader in shaders if shader.stage}
        built = link_by_stage(by_stage) if len(shaders) > 1 else shaders[0]
    return [built] if isinstance(built, Shader) else built.stages


def _figures(stages: Sequence[Shader]) -> Figures:
    """A varying is counted once: where it is written, or else where it is read."""
    stats = [stage.stats for stage in stages]
    senders = [each.stats["outputs"] for each in stages if each.stage in GRAPHICS[:-1]]
    received = stats[0]["inputs"] if stages[0].stage is Stage.FRAGMENT else 0
    return {
        "instructions": sum(each["instructions"] for each in stats),
        "cycles": sum(each["cycles"] for each in stats),
        "max_live": max(each["max_live"] for each in stats),
        "varyings": sum(senders) + received,
        "loops": sum(each["loops"] for each in stats),
    }


def _first_line(error: Error) -> str:
    if isinstance(error, CompileError):
        first = next(each for each in error.diagnostics if each.severity is Severity.ERROR)
        return f"{first.location}: {first.message}"
    return str(error).partition("\n")[0]


# Summing up.


def summarise(
    results: Iterable[Measured | Failed], baseline: Configuration, changed: Configuration
) -> dict[str, Any]:
    """The report, as it is written in JSON."""
    results = list(results)
    measured = [each for each in results if isinstance(each, Measured)]
    metrics = [metric for metric in TITLES if all(metric in each.before for each in measured)]
    return {
        "format": FORMAT,
        "baseline": baseline.flags,
        "flags": changed.flags,
        "metrics": {metric: _compare(measured, metric) for metric in metrics},
        "programs": [each._asdict() for each in measured],
        "failed": [each._asdict() for each in results if isinstance(each, Failed)],
    }


def _compare(measured: Sequence[Measured], metric: str) -> dict[str, Any]:
    rows: list[dict[str, Any]] = [
        {"files": files, "before": before[metric], "after": after[metric]}
        for files, before, after in measured
    ]
    rows.sort(key=lambda row: -abs(row["after"] - row["before"]))
    helped = [row for row in rows if row["after"] < row["before"]]
    hurt = [row for row in rows if row["after"] > row["before"]]

    def totals(rows: list[dict[str, Any]]) -> dict[str, int]:
        return {side: sum(row[side] for row in rows) for side in ("before", "after")}

    return {
        "total": totals(rows),
        "affected": totals(helped + hurt),
        "helped": len(helped),
        "hurt": len(hurt),
        "most_helped": helped[:MOVERS],
        "most_hurt": hurt[:MOVERS],
    }


def as_text(report: dict[str, Any]) -> Iterator[str]:
    """The lines of the report, for people."""
    yield f"before: {report['baseline'] or '(no flags)'}"
    yield f"after:  {report['flags'] or '(no flags)'}"
    yield f"programs: {len(report['programs'])} compared, {len(report['failed'])} failed"
    for metric, figures in report["metrics"].items():  # An older report has fewer of them.
        title = TITLES[metric]
        yield ""
        yield f"total {title} in shared programs: {_change(figures['total'])}"
        yield f"{title} in affected programs: {_change(figures['affected'])}"
        yield f"helped: {figures['helped']}, hurt: {figures['hurt']}"
        for verdict in "helped", "hurt":
            for row in figures[f"most_{verdict}"]:
                yield f"  {verdict:8}{' + '.join(row['files'])}: {_change(row)}"
    if report["failed"]:
        yield ""
    for each in report["failed"]:
        yield f"failed {' + '.join(each['files'])}: {each['reason']}"


def _change(figures: dict[str, Any]) -> str:
    before, after = figures["before"], figures["after"]
    return f"{before} -> {after}" + (f" ({(after - before) / before:+.2%})" if before else "")
