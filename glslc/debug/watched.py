"""Stands in for a shader's executable while something checks, prints or observes."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from glslc.compiler.compilation import Compilation, Stages
from glslc.compiler.pipeline import LIBRARY
from glslc.debug.checker import Checker
from glslc.debug.findings import CheckError
from glslc.debug.instrument import instrument
from glslc.debug.observers import OBSERVERS
from glslc.debug.recording import Recording
from glslc.debug.sites import Sites
from glslc.debug.watcher import Watcher
from glslc.ir.errors import Timeout
from glslc.ir.qualifiers import Storage
from glslc.ir.recursion import deep_recursion
from glslc.ir.ssa.launch import Launch, Triple
from glslc.ir.ssa.passes.bind_launch import bind_launch
from glslc.ir.ssa.rewrite import PLAIN, copy
from glslc.ir.tree.nodes import Module, Variable
from glslc.ir.varyings import Varying
from glslc.runtime.binding.bound import Bound
from glslc.runtime.executable import Executable, Settings
from glslc.runtime.runnable import Runnable

CONTEXT = replace(PLAIN, library=LIBRARY)
Consumed = Callable[[Variable, int], bool]  # Whether anything reads this word of an output.


class Watched(Executable):
    """Instrumented code. It needs the same bindings as the `ordinary` code, and gives its bits."""

    def __init__(self, module: Module, ordinary: Executable, consumed: Consumed) -> None:
        self.sites = Sites(module)
        with deep_recursion():
            super().__init__(instrument(module, self.sites, CONTEXT), ordinary.pipeline)
        self.required, self.written = ordinary.required, ordinary.written
        self.discards = ordinary.discards
        self.consumed = consumed

    def launch(self, launch: Launch, extent: Triple, bound: Bound, settings: Settings) -> None:
        observers, made = OBSERVERS[:], list[Watcher]()

        def engine(_: Executable, launch: Launch) -> Watcher:
            launch = launch._replace(lanes=self.pipeline.options.subgroup_size)
            bind_launch(code := copy(self.code), replace(CONTEXT, launch=launch))
            followed = [each._follows for each in observers if each._follows]
            kind = Checker if settings.check else Watcher
            made.append(kind(code, launch, self.sites, settings.naming, followed, self.consumed))
            return made[0]

        try:
            super().launch(launch, extent, bound, settings._replace(engine=engine))
        except Timeout:
            if not made[0].findings:  # One may well be why the shader never ended.
                raise
        finally:
            self.kernels.clear()  # A watcher serves one launch.
            for watcher in made:
                sys.stdout.writelines(watcher.printed())
                for observer in observers:
                    observer._collect(Recording(watcher.sites, watcher.hits, watcher.events))
        if made and made[0].findings:
            raise CheckError(made[0].findings.values()) from None


class WatchedStage(Runnable):
    """A linked stage that always runs instrumented, with all the varyings that its source has."""

    def __init__(self, compilation: Compilation, consumed: Consumed) -> None:
        super().__init__(compilation)
        self._consumed = consumed

    @cached_property
    def executable(self) -> Executable:
        ordinary = Executable(self.compilation.code, self.compilation.pipeline)
        return Watched(self.module, ordinary, self._consumed)

    def executable_for(self, bound: Bound, settings: Settings) -> Executable:
        return self.executable


def watched_stages(matched: Stages, linked: Stages, consumed: Consumed) -> list[Runnable]:
    """The stages of a program, instrumented. `consumed` is for the outputs of the last one."""
    *producers, last = linked.compilations
    stages: list[Runnable] = [WatchedStage(last, consumed)]
    for producer, varyings in zip(producers[::-1], matched.varyings[::-1], strict=True):
        stages.insert(0, WatchedStage(producer, _consumed_by(stages[0].executable, varyings)))
    return stages


def _consumed_by(consumer: Executable, varyings: list[Varying]) -> Consumed:
    accesses = [value.access for value in consumer.code.instructions() if value.memory]
    read = {(a.memory.name, a.word) for a in accesses if a.memory.storage is Storage.INPUT}
    used = {(v.output, v.output_word) for v in varyings if (v.input, v.input_word) in read}
    return lambda output, word: output.builtin or (output.interface_name, word) in used
