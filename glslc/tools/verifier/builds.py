"""The shader under verification (a `Subject`), and its compilations (each a `Build`).

The stages of a program run one after the other, joined as `boundaries.py` describes. Its own
gl_Position would seldom land on the screen, so that is only compared as an output.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from glslc.compiler.caller import Caller
from glslc.compiler.compilation import Compilation
from glslc.compiler.linking import link_stages, match_stages, pack_stages
from glslc.compiler.options import Options
from glslc.compiler.passes import PASSES, Phase
from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.link.primitives import check_layout
from glslc.ir.builtin_variables import builtin, is_reserved
from glslc.ir.errors import UsageError
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.builder import BUILDER_PARTS
from glslc.ir.ssa.launch import (
    DISCARDED,
    EMITTED,
    PIXEL,
    STREAM,
    Launch,
    Shape,
    Units,
    input_key,
    key_of,
    output_key,
)
from glslc.ir.ssa.memory import Memory
from glslc.ir.ssa.rewrite import copy
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Function, Module
from glslc.ir.varyings import Varying
from glslc.lowering.to_llvm.width import MOST
from glslc.runtime.executable import Executable
from glslc.runtime.primitives import addressed_outputs, max_vertices
from glslc.runtime.runnable import Runnable
from glslc.tools.verifier.boundaries import CHOICE, HELPER, Boundary
from glslc.tools.verifier.runners import MakeRunner, Runner
from glslc.tools.verifier.trials import BY_ROW, Trials


class Subject(NamedTuple):
    """One stage, the stages of a program, or one function of a library."""

    modules: tuple[Module, ...]
    options: Options
    function: Function | None = None

    @property
    def name(self) -> str:
        return " + ".join({module.file: None for module in self.modules})

    @property
    def shape(self) -> Shape:
        has_groups = self.modules[0].stage in (Stage.COMPUTE, Stage.TESS_CONTROL)
        is_alone = len(self.modules) == 1 and not self.function
        return Shape.GROUPS if has_groups and is_alone else Shape.ROWS

    @property
    def unoptimised(self) -> Options:
        passes = tuple(each for each in PASSES if each.phase is Phase.BIND and each.required)
        size, off = self.options.subgroup_size, frozenset(BUILDER_PARTS)
        aliased = self.options.aliased
        return Options(opt=0, disable=off, subgroup_size=size, passes=passes, aliased=aliased)

    def for_overlap(self, trials: Trials) -> "Subject":
        """The subject as the runtime compiles it for the blocks that overlap in these trials."""
        blocks = frozenset(name for (_, name), _ in trials.overlap)
        return self._replace(options=self.options._replace(aliased=blocks))

    def build(self, options: Options) -> "Build":
        stages = [Compilation(module, options) for module in self.modules]
        if self.function:
            return Build([Caller(stages[0], self.function).compilation], [])
        if len(stages) == 1:
            check_layout(stages[0].module, report := Diagnostics())
            if report.error_count:
                raise UsageError(report.messages[0].message)
            return Build(stages, [])
        packed = pack_stages(link_stages(match_stages(stages)))
        return Build(packed.compilations, packed.varyings)


class Build:
    def __init__(self, stages: Sequence[Compilation], varyings: Sequence[list[Varying]]) -> None:
        self.stages = [Runnable(stage) for stage in stages]
        self.boundaries = [
            Boundary(*pair, each)
            for pair, each in zip(pairwise(self.stages), varyings, strict=True)
        ]
        self.codes = [stage.code for stage in stages]
        self.kernels: dict[tuple[MakeRunner, Runnable, Launch, bool], Runner] = {}

    @cached_property
    def routes(self) -> list[list[Varying]]:
        """For each boundary, where every scalar of the later stage's inputs comes from."""
        return [list(boundary.routes()) for boundary in self.boundaries]

    @cached_property
    def inputs(self) -> list[Memory]:
        """The inputs to invent: those that neither the launch nor the previous stage provides."""
        given = _not_launched(self.stages[0])
        for each in self.boundaries:
            later = _left_to_the_draw(each.consumer)
            given += [memory for memory in later if memory.name not in each.provides]
        stages = [stage.module.stage for stage in self.stages]
        is_chosen = len(stages) > 1 and any(each and each.reads_primitives for each in stages)
        return given + [CHOICE] * is_chosen

    def launched(self, stage: Runnable, trials: Trials) -> Trials:
        """The trials with the launch and the input keys that the runtime would use."""
        given = frozenset(name for storage, name in trials.units if storage is Storage.INPUT)
        launch = trials.launch._replace(
            per_lane=given, lanes=stage.compilation.options.subgroup_size
        )
        if stage.module.stage and stage.module.stage.reads_primitives:
            return _with_primitives(stage.module, trials._replace(launch=launch))
        if launch.shape is Shape.IMAGE:
            # A really large image is too slow to interpret. One that fills a stripe stands for it.
            launch = launch._replace(colour=stage.colour(), is_large=trials.extent[0] > MOST)
        elif stage.executable.needs_quads and trials.rows % 4 and len(self.stages) == 1:
            launch = launch._replace(ragged=True)
        else:
            return trials._replace(launch=launch)
        units = {
            input_key(key[1]) if key[0] is Storage.INPUT else key: arrays
            for key, arrays in trials.units.items()
        }
        return trials._replace(launch=launch, units=units)

    def kernel(self, engine: MakeRunner, stage: Runnable, trials: Trials) -> Runner:
        launch = trials.launch
        if (key := (engine, stage, launch, trials.alone)) not in self.kernels:
            executable = stage.executable
            if trials.alone:
                executable = Executable(copy(executable.code), executable.pipeline)
                executable.code.local_size = 1, 1, 1
            self.kernels[key] = engine(executable, launch)
        return self.kernels[key]

    def run(self, trials: Trials, engine: MakeRunner) -> tuple[Trials, list[Runner]]:
        """Run the trials. Return their outputs and buffers, and the kernel of each stage."""
        units = {key: arrays for key, arrays in trials.units.items() if key[0] not in BY_ROW}
        results = {
            key: [words.copy() for words in arrays]
            for key, arrays in units.items()
            if key[0] is Storage.BUFFER
        }
        inputs = {key: arrays for key, arrays in trials.units.items() if key[0] in BY_ROW}
        kernels = []
        for stage, boundary in zip(self.stages, [*self.boundaries, None], strict=True):
            sizes = {name: memory.size or 0 for name, memory in stage.executable.outputs.items()}
            sizes = {PIXEL[1]: 4} if trials.launch.shape is Shape.IMAGE else sizes | {DISCARDED: 1}
            if stage.module.stage in (Stage.TESS_CONTROL, Stage.GEOMETRY):
                sizes = addressed_outputs(stage.executable, stage.module)
            outputs = {
                (Storage.OUTPUT, name): [np.zeros((trials.total, trials.rows, size), np.uint32)]
                for name, size in sizes.items()
            }
            now = self.launched(stage, trials._replace(units=units | results | inputs | outputs))
            kernels.append(self.kernel(engine, stage, now))
            kernels[-1].run_trials(now)
            for is_absent in inputs.get((Storage.INPUT, HELPER), ()):
                outputs = {key: [words * (is_absent == 0)] for key, (words,) in outputs.items()}
            if boundary:
                inputs = _handed_over(boundary, outputs, trials)
                outputs = {key: x for key, x in outputs.items() if _is_seen(key[1], boundary)}
            results |= outputs
        return trials._replace(units=results), kernels


def _not_launched(stage: Runnable) -> list[Memory]:
    """The inputs that a launch does not compute."""
    numbered = "gl_InvocationID" if stage.module.stage is Stage.TESS_CONTROL else None
    inputs = stage.executable.inputs.values()
    return [m for m in inputs if not builtin(m.name).describes_launch and m.name != numbered]


def _left_to_the_draw(stage: Runnable) -> list[Memory]:
    """The inputs of a later stage that may come from a draw, and not from another shader."""
    inputs = [m for m in _not_launched(stage) if not (m.variable and m.variable.per_vertex)]
    if stage.module.stage is Stage.FRAGMENT:
        return [memory for memory in inputs if builtin(memory.name).rasterised]
    return [memory for memory in inputs if is_reserved(memory.name)]


def _handed_over(boundary: Boundary, outputs: Units, trials: Trials) -> Units:
    """All the inputs of the stage after a boundary."""
    keys = map(key_of, _left_to_the_draw(boundary.consumer))
    invented = {key: trials.units[key] for key in keys if key in trials.units}
    (choices,) = trials.units.get(key_of(CHOICE), [np.zeros((trials.total, trials.rows, 1), "u4")])
    sent = {name: words for (_, name), (words,) in outputs.items()}
    received = boundary.inputs(sent, choices[..., 0])
    return invented | {(Storage.INPUT, name): [words] for name, words in received.items()}


def _is_seen(output: str, boundary: Boundary) -> bool:
    """Whether the tessellator or the rasteriser reads this output of the earlier stage."""
    if boundary.consumer.module.stage is not Stage.FRAGMENT:
        return builtin(output).patch
    return builtin(output).fixed_function or output in (EMITTED, STREAM)


def _with_primitives(module: Module, trials: Trials) -> Trials:
    """The trials as a stage that reads primitives takes them. Each row is one primitive."""
    units = {}
    for (storage, name), arrays in trials.units.items():
        if storage is Storage.INPUT and not builtin(name).per_invocation:
            units[input_key(name)] = arrays
        elif storage is Storage.INPUT and module.stage is Stage.TESS_CONTROL:
            continue  # It is for a later stage.
        elif storage is Storage.OUTPUT and module.stage is not Stage.TESS_EVALUATION:
            units[output_key(name)] = arrays
        else:
            units[storage, name] = arrays
    vertices = module.vertex_count(Storage.INPUT) or 0
    shape = Shape.GROUPS if module.stage is Stage.TESS_CONTROL else trials.launch.shape
    launch = trials.launch._replace(
        shape=shape, vertices=vertices, max_vertices=max_vertices(module)
    )
    return trials._replace(launch=launch, units=units)
