"""The part of the pipeline that comes before writing GLSL or SPIR-V.

The code that a `Compilation` holds is made for the CPU: its specialisation constants are folded,
and its built-ins expanded. So a GPU gets a second compilation of the same source, with fewer
passes.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from glslc.compiler.compilation import Compilation, Stages
from glslc.compiler.linking import link_stages
from glslc.compiler.passes import Pass, Phase
from glslc.compiler.recipes import rebuild, recipes_of
from glslc.ir.errors import CompileError
from glslc.ir.ops import Op
from glslc.ir.qualifiers import Storage
from glslc.ir.source import Location
from glslc.ir.ssa.passes.expand_builtins import expand_chosen_builtins
from glslc.ir.tree.fragment_variables import LAST_COLORS
from glslc.ir.tree.nodes import Function, Module, Variable
from glslc.ir.tree.passes.open_arrays import expand_open_arrays
from glslc.ir.varyings import Varying

# The other phases expand built-ins, or choose instructions and slots, which is a driver's work.
_PHASES = (Phase.TREE, Phase.OPTIMISE, Phase.LINK)
_OPEN_ARRAYS = Pass("open-arrays", Phase.TREE, 0, expand_open_arrays, required=True)


class OutputLanguage(NamedTuple):
    """What the optimiser must know about a language that it will be written in."""

    name: str
    can_write: Callable[[Module], Callable[[Op], bool]]  # Which ops a pass may bring into a module.
    lacks: Callable[[Function], bool]  # Whether a built-in must be replaced by the library's code.
    can_forward: Callable[[Module, Module], bool]  # Whether uniforms may move to the next stage.


def optimise_for_gpu(
    shader: Compilation, language: OutputLanguage
) -> tuple[Compilation, set[Variable]]:
    """A new compilation of the shader, and the varyings that linking has removed from it.

    `shader` gains a warning for each specialisation constant that cannot be left open.
    """
    reopened = _with_open_constants(shader)
    shader.warnings += [each for each in reopened.module.settled if each not in shader.warnings]
    _refuse_what_cannot_be_written(reopened.module, language)
    if reopened.linked_from is None:
        return _with_gpu_passes(reopened, language), set()
    linked, removed = _link(reopened.linked_from, language)
    return linked[reopened.position], removed


def _refuse_what_cannot_be_written(module: Module, language: OutputLanguage) -> None:
    if module.main is None:
        message = f"cannot write {language.name} for a file without main()"
        note = "compile the shader that includes it, or name both files with --link"
        raise CompileError.at(Location(module.file, 1, 1), message, note)
    for variable in module.variables:
        if variable.subroutines is not None or variable.name.startswith(LAST_COLORS):
            feature = "framebuffer fetch" if variable.builtin else "subroutines"
            raise CompileError.at(variable.location, f"not supported: {feature} in {language.name}")


def _link(program: Stages, language: OutputLanguage) -> tuple[Sequence[Compilation], set[Variable]]:
    """The stages optimised together for a GPU, and the varyings that they no longer have."""
    stages, varyings = program
    unlinked = []
    for stage, after in pairwise(stages):
        off = [] if language.can_forward(stage.module, after.module) else ["forward-uniforms"]
        unlinked.append(_with_gpu_passes(stage, language, *off))
    unlinked.append(_with_gpu_passes(stages[-1], language))
    linked, kept = link_stages(Stages(unlinked, varyings))
    removed: set[Variable] = set()
    for (producer, consumer), before, left in zip(pairwise(linked), varyings, kept, strict=True):
        removed |= _removed(producer, consumer, before, left)
    return linked, removed


def _with_open_constants(shader: Compilation) -> Compilation:
    """The source checked again, with its specialisation constants open and no `mediump=16`.

    The GPU's host sets the constants, and the output keeps its precisions for the GPU to apply.
    """
    recipes = recipes_of(shader)
    given = [source.options for each in recipes for source in each.sources]
    has_constants = any(module.constant_ids for module in shader.program_modules)
    if all(each.mediump == 32 and (each.open_constants or not has_constants) for each in given):
        return shader
    for n, each in enumerate(recipes):
        sources = [
            source._replace(options=source.options._replace(mediump=32, open_constants=True))
            for source in each.sources
        ]
        recipes[n] = each._replace(sources=sources)
    stages = rebuild(recipes)
    module = stages.compilations[shader.position].module
    return Compilation(module, shader.options, linked_from=shader.linked_from and stages)


def _with_gpu_passes(shader: Compilation, language: OutputLanguage, *off: str) -> Compilation:
    """A compilation of the same module by the passes that suit a GPU, less those named in `off`.

    Inlining runs even at -O0, since lowering a call would copy its samplers into variables.
    """
    options = shader.options
    passes = tuple(
        each._replace(level=0) if each.name == "inline" else each
        for each in options.passes
        if each.phase in _PHASES
    )
    disable = options.disable.union(off)
    if shader.module.has_open_constants:
        after = 1 + [each.name for each in passes].index("inline")
        passes = (*passes[:after], _OPEN_ARRAYS, *passes[after:])
        disable -= {"inline"}
    expand = partial(expand_chosen_builtins, chosen=language.lacks)
    passes += (Pass("expand-lacking", Phase.EXPAND, 0, expand, required=True),)
    options = options._replace(passes=passes, disable=disable)
    options = options.without_dumps()._replace(can_write=language.can_write(shader.module))
    return Compilation(shader.module, options._replace(aliased=_may_be_aliased(shader.module)))


def _may_be_aliased(module: Module) -> frozenset[str]:
    """With no arrays to look at, any block may overlap a written one unless it is `restrict`."""
    open_to_overlap = [v for v in module.variables if not v.is_qualified("restrict")]
    if not any(v.is_writable_memory for v in open_to_overlap):
        return frozenset()
    return frozenset(v.interface_name for v in open_to_overlap if v.storage is Storage.BUFFER)


def _removed(
    producer: Compilation,
    consumer: Compilation,
    before: Sequence[Varying],
    after: Sequence[Varying],
) -> set[Variable]:
    """The varyings that neither stage uses any more. Without `link-varyings` there are none."""
    if not producer.pipeline.context.enabled("link-varyings"):
        return set()
    outputs = {varying.output for varying in after}
    inputs = {m.name for m in consumer.code.memories() if m.storage is Storage.INPUT}
    inputs |= {varying.input for varying in before if varying.output in outputs}
    outputs |= inputs & producer.declared(Storage.OUTPUT).keys()
    outputs |= {m.name for m in producer.code.memories() if m.storage is Storage.OUTPUT}
    return {
        variable
        for stage, storage, used in [
            (producer, Storage.OUTPUT, outputs),
            (consumer, Storage.INPUT, inputs),
        ]
        for name, variable in stage.declared(storage).items()
        if name not in used and not (variable.builtin or variable.is_captured)
    }
