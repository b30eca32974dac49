"""The shader under verification (a `Subject`), and its compilations (each a `Build`).

A linked pair has interpolation in between. Its own gl_Position would seldom land on the screen, so
that is only compared as an output. Instead each group of four vertex rows makes the one triangle of
`quads.py`. The four fragments of its quad then depend on those rows alone.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from glslc.compiler.caller import Caller
from glslc.compiler.compilation import Compilation
from glslc.compiler.linking import link_stages, match_stages, pack_stages
from glslc.compiler.options import Options
from glslc.compiler.passes import PASSES, Phase
from glslc.ir.builtin_variables import builtin
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.builder import BUILDER_PARTS
from glslc.ir.ssa.launch import (
    DISCARDED,
    PIXEL,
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
from glslc.runtime.executable import Executable
from glslc.runtime.primitives import addressed_outputs, max_vertices
from glslc.runtime.runnable import Runnable
from glslc.tools.verifier.quads import interpolate
from glslc.tools.verifier.runners import MakeRunner, Runner
from glslc.tools.verifier.trials import BY_ROW, Trials


class Subject(NamedTuple):
    """One stage, a vertex and a fragment stage, or one function of a library."""

    modules: tuple[Module, ...]
    options: Options
    function: Function | None = None

    @property
    def name(self) -> str:
        return " + ".join({module.file: None for module in self.modules})

    @property
    def shape(self) -> Shape:
        has_groups = self.modules[0].stage in (Stage.COMPUTE, Stage.TESS_CONTROL)
        return Shape.GROUPS if has_groups and not self.function else Shape.ROWS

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
            return Build(stages, [])
        packed = pack_stages(link_stages(match_stages(stages)))
        return Build(packed.compilations, packed.varyings[-1])


class Build:
    def __init__(self, stages: Sequence[Compilation], varyings: list[Varying]) -> None:
        self.stages, self.varyings = [Runnable(stage) for stage in stages], varyings
        self.codes = [stage.code for stage in stages]
        self.kernels: dict[tuple[MakeRunner, Runnable, Launch, bool], Runner] = {}

    @cached_property
    def inputs(self) -> list[Memory]:
        """The inputs to invent: those that neither the launch nor the previous stage provides."""
        first, *others = [stage.executable.inputs.values() for stage in self.stages]
        given = [m for m in first if not builtin(m.name).describes_launch]
        return given + [m for each in others for m in each if builtin(m.name).rasterised]

    def launched(self, stage: Runnable, trials: Trials) -> Trials:
        """The trials with the launch and the input keys that the runtime would use."""
        given = frozenset(name for storage, name in trials.units if storage is Storage.INPUT)
        launch = trials.launch._replace(
            per_lane=given, lanes=stage.compilation.options.subgroup_size
        )
        if stage.module.stage and stage.module.stage.reads_primitives:
            return _with_primitives(stage.module, trials._replace(launch=launch))
        if launch.shape is Shape.IMAGE:
            launch = launch._replace(colour=stage.colour())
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
        for stage in self.stages:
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
            if stage is not self.stages[-1]:
                inputs = {k: each for k, each in inputs.items() if builtin(k[1]).rasterised}
                inputs |= self.interpolate(outputs, trials)
                outputs = {k: each for k, each in outputs.items() if builtin(k[1]).fixed_function}
            results |= outputs
        return trials._replace(units=results), kernels

    def interpolate(self, outputs: Units, trials: Trials) -> Units:
        """The inputs of the last stage, given the outputs of the one before it."""
        reads, count = self.stages[-1].executable.inputs, trials.total * trials.rows
        vertices = {name: words.reshape(count, -1) for (_, name), (words,) in outputs.items()}
        firsts = np.arange(0, count, min(trials.rows, 4))
        triangles = firsts[:, None] + np.arange(3) % trials.rows  # A lone row serves as all three.
        inputs = interpolate(self.varyings, reads, vertices, triangles)
        return {
            key_of(reads[name]): [
                words.reshape(trials.total, -1, words.shape[1])[:, : trials.rows].copy()
            ]
            for name, words in inputs.items()
        }


def _with_primitives(module: Module, trials: Trials) -> Trials:
    """The trials as a stage that reads primitives takes them. Each row is one primitive."""
    units = {}
    for (storage, name), arrays in trials.units.items():
        if storage is Storage.INPUT and not builtin(name).per_invocation:
            units[input_key(name)] = arrays
        elif storage is Storage.OUTPUT and module.stage is not Stage.TESS_EVALUATION:
            units[output_key(name)] = arrays
        else:
            units[storage, name] = arrays
    vertices = module.vertex_count(Storage.INPUT) or 0
    launch = trials.launch._replace(vertices=vertices, max_vertices=max_vertices(module))
    return trials._replace(launch=launch, units=units)
