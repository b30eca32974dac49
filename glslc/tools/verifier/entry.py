"""The verifier's entry points, which turn shaders and paths into subjects and search each."""

from collections.abc import Sequence
from inspect import signature
from math import inf
from pathlib import Path
from typing import Any

from glslc.api import compiling as api
from glslc.api.program import Program
from glslc.api.shader import Shader, compilation_of
from glslc.api.shield import shielded
from glslc.compiler.compilation import with_fast_math
from glslc.compiler.options import Options
from glslc.compiler.webgl import in_one_language
from glslc.frontend.link.merging import merge
from glslc.frontend.preprocessor import SourceOptions
from glslc.ir.errors import UsageError
from glslc.ir.recursion import deep_recursion
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Module
from glslc.tools import shader_test
from glslc.tools.verifier import reproducer
from glslc.tools.verifier.builds import Subject
from glslc.tools.verifier.fast_math import largest_error
from glslc.tools.verifier.result import Result
from glslc.tools.verifier.search import MAX_EFFORT, Search

Verifiable = Shader | Program | str | Path


@shielded
def verify(
    *sources: Verifiable,
    seed: int = 0,
    effort: float = 1.0,
    save: str | Path | None = ".",
    **options: Any,
) -> Result:
    """Compare optimised with unoptimised results, on inputs invented from `seed`.

    A source is a Shader, a Program, or the path of a shader, a .shader_test or a reproducer.
    Several are linked. Paths take the options of `glslc.compile`; the others bring their own.
    `effort` scales the work. On a difference a reproducer is written to the folder `save`.
    """
    if not sources or not all(isinstance(each, Verifiable) for each in sources):
        raise UsageError("verify takes a Shader, a Program or a path, or several to link")
    if options and not all(isinstance(each, str | Path) for each in sources):
        raise UsageError(f"give {', '.join(options)} to `compile`: a Shader keeps its options")
    of_source, of_passes = (signature(each).parameters for each in (api.source_options, Options.of))
    if unknown := [name for name in options if name not in {**of_source, **of_passes}]:
        raise UsageError(f"verify has no option '{unknown[0]}'")
    source = api.source_options(**{k: v for k, v in options.items() if k in of_source})
    chosen = Options.of(**{k: v for k, v in options.items() if k in of_passes})
    return verify_with(sources, source, chosen, seed, effort, save)


def check_settings(seed: int, effort: float) -> None:
    if not (isinstance(seed, int) and seed >= 0):
        raise UsageError(f"the seed must be a whole number from 0 up, not {seed!r}")
    if not (isinstance(effort, int | float) and 0 < effort < inf):
        raise UsageError(f"the effort must be a positive number, not {effort!r}")
    if effort > MAX_EFFORT:
        raise UsageError(f"the effort must be at most {MAX_EFFORT:g}")


def linked_together(files: list[str], paths: list[str]) -> list[list[str]]:
    """Group the `files` found under `paths` into programs, by their names without the suffix.

    Shader files that were all named directly form one program, unless they make several pairs.
    """
    groups: dict[Path, list[str]] = {}
    for file in files:
        is_glsl = not file.lower().endswith((".shader_test", ".json", ".comp"))
        stem = Path(file.removesuffix(".glsl")).with_suffix("") if is_glsl else Path(file)
        groups.setdefault(stem, []).append(file)
    are_sources = not any(stem.suffix.lower() in (".shader_test", ".json") for stem in groups)
    if files == paths and are_sources and sum(len(each) > 1 for each in groups.values()) < 2:
        return [files]
    return list(groups.values())


def verify_with(
    sources: Sequence[Verifiable],
    source: SourceOptions,
    options: Options,
    seed: int,
    effort: float,
    save: str | Path | None,
) -> Result:
    """`verify`, with its options already parsed."""
    check_settings(seed, effort)
    for path in sources:
        if isinstance(path, str | Path) and reproducer.is_reproducer(path):
            if len(sources) > 1:
                raise UsageError(f"{path} is a reproducer, and cannot be linked with anything")
            return _replay(path, source, options, effort)
    with deep_recursion():
        shaders = [
            compilation_of(shader) for each in sources for shader in _shaders(each, source, options)
        ]
        options = shaders[0].options
        modules = _stages([shader.module.exact or shader.module for shader in shaders])
        whole = Subject(tuple(with_fast_math(module, options) for module in modules), options)
        result = Result(whole.name)
        for subject in _parts(whole):
            result._add(_search(subject, seed, effort, save))
        return result


def _search(subject: Subject, seed: int, effort: float, save: str | Path | None) -> Result:
    try:
        result = Search(subject, seed, effort).run()
        if result.ok and any(module.exact for module in subject.modules):
            result.fast_math = largest_error(subject, seed)
    except UsageError as error:  # It cannot be run, as with a multisample texture.
        return Result(subject.name, notes=[str(error)])
    except OSError as error:  # The system refused something, such as memory for machine code.
        return Result(subject.name, notes=[f"it could not be run: {error}"])
    if save is not None:
        for finding in result.findings:
            try:
                reproducer.save(finding, subject, save or ".")
            except OSError as error:
                result.notes.append(f"cannot save a reproducer in {save}: {error.strerror}")
    return result


def _replay(path: str | Path, source: SourceOptions, options: Options, effort: float) -> Result:
    subject, trial, notes = reproducer.load(path, source, options)
    with deep_recursion():
        result = Search(subject, 0, effort).replay(trial)
    result.notes += notes
    return result


def _shaders(given: Verifiable, source: SourceOptions, options: Options) -> list[Shader]:
    if isinstance(given, Shader):
        return [given]
    if isinstance(given, Program):
        return list(given.stages)
    text = api.read(given)
    if Path(given).suffix.lower() != ".shader_test":
        return [api.build(text, str(given), source, options, optimise=False)]
    stages = shader_test.compile_script(
        shader_test.parse_supported(text, str(given)), options, source
    )
    return [shader for shaders in stages.values() for shader in shaders]


def _stages(modules: list[Module]) -> tuple[Module, ...]:
    if len(modules) == 1:
        return (modules[0],)
    stages = {
        stage: found for stage in Stage if (found := [m for m in modules if m.stage is stage])
    }
    if sum(map(len, stages.values())) < len(modules) or (
        Stage.COMPUTE in stages and len(stages) > 1
    ):
        raise UsageError("only the sources of one stage, or the stages of one program, link")
    return tuple(in_one_language([merge(each) for each in stages.values()]))


def _parts(whole: Subject) -> list[Subject]:
    """A library is checked function by function."""
    first = whole.modules[0]
    if first.main or len(whole.modules) > 1:
        return [whole]
    return [whole._replace(function=each) for each in first.functions if each.body is not None]
