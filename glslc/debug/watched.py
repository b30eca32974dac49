"""Stands in for a shader's executable while something checks, prints or observes."""

import sys
import time
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from math import prod

import numpy as np

from glslc.compiler.compilation import Compilation, Stages
from glslc.compiler.pipeline import LIBRARY
from glslc.debug.checker import Checker
from glslc.debug.findings import VISIBLE, CheckError, Fault, faults_named
from glslc.debug.ghosts import bind_ghosts, is_ghost
from glslc.debug.inquiry import Inquiry, buffers_fit, items_interact
from glslc.debug.instrument import instrument
from glslc.debug.observers import OBSERVERS
from glslc.debug.probes import Consumed
from glslc.debug.recording import Recording
from glslc.debug.screen import Wanted, can_check
from glslc.debug.screened import Screened
from glslc.debug.sites import Sites
from glslc.debug.unset import UnsetUniforms
from glslc.debug.visibility import Followed, Unfollowed, follow
from glslc.debug.watcher import Watcher
from glslc.ir.errors import Timeout
from glslc.ir.qualifiers import Storage
from glslc.ir.recursion import deep_recursion
from glslc.ir.ssa.launch import PIXEL, Launch, Triple
from glslc.ir.ssa.nodes import Code
from glslc.ir.ssa.passes.bind_launch import bind_launch
from glslc.ir.ssa.passes.link_varyings import words_reached
from glslc.ir.ssa.rewrite import PLAIN, copy
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Module
from glslc.ir.varyings import Varying
from glslc.runtime.binding.bound import Bound
from glslc.runtime.executable import MAX_KERNELS, Executable, Settings, jit
from glslc.runtime.region import Region
from glslc.runtime.runnable import Runnable

CONTEXT = replace(PLAIN, library=LIBRARY)
# This many invocations are interpreted in less time than a screen takes to compile.
MOST_UNSCREENED = 4096


class Watched(Executable):
    """Instrumented code. It needs the same bindings as the `ordinary` code, and gives its bits."""

    def __init__(self, module: Module, ordinary: Executable, consumed: Consumed) -> None:
        self.sites = Sites(module)
        with deep_recursion():
            super().__init__(instrument(module, self.sites, CONTEXT), ordinary.pipeline)
        self.required, self.written = ordinary.required, ordinary.written
        self.discards = ordinary.discards
        self.ordinary, self.consumed = ordinary, consumed
        self.can_check = cache(lambda: can_check(self.code))
        self.followed = Followed()  # The bad values that `check="visible"` has met so far.
        self.screened = lru_cache(MAX_KERNELS)(self._screened)
        self.bound_code = lru_cache(MAX_KERNELS)(self._bind)
        self.unset = UnsetUniforms(ordinary.code)
        self.ghosts = [memory for memory in self.code.memories() if is_ghost(memory)]

    def _following(self, followed: Followed | None) -> Code:
        """A copy of the probed code, with taints for these faults."""
        follow(code := copy(self.code), followed or Followed(), self.consumed)
        return code

    def _screened(self, wanted: Wanted) -> Screened:
        return Screened(self._following(wanted.followed), self.ordinary, wanted, self.consumed)

    def _bind(self, launch: Launch, followed: Followed | None) -> Code:
        bind_launch(code := self._following(followed), replace(CONTEXT, launch=launch))
        return code

    def launch(self, launch: Launch, extent: Triple, bound: Bound, settings: Settings) -> None:
        """Run the launch. Under `check="visible"`, start again whenever a new fault is met."""
        if settings.check:
            self.unset.warn(bound)
        while True:
            bind_ghosts(self.ghosts if settings.check else [], bound)
            followed = self.followed if VISIBLE in settings.faults else None
            try:
                return self._inquire(launch, extent, bound, settings, followed)
            except Unfollowed as more:
                self.followed = Followed([*(followed or ()), *more.sources])
                settings = settings._replace(deadline=settings.deadline + more.compile_seconds)

    def _inquire(
        self,
        launch: Launch,
        extent: Triple,
        bound: Bound,
        settings: Settings,
        followed: Followed | None,
    ) -> None:
        """Launch once, with an `Inquiry` as the engine. Then print, tell observers, and raise."""
        observers, made = OBSERVERS[:], list[Inquiry]()
        traced = [each._traces for each in observers if each._traces]
        faults = faults_named(settings.faults)
        races = settings.check and Fault.RACE in faults
        wanted = Wanted(settings.check, races, any(each._counts for each in observers), followed)
        alone = bool(observers) and all(each._is_alone for each in observers)
        alone = alone and not items_interact(self.code)
        compile_seconds = 0.0

        def engine(_: Executable, launch: Launch) -> Inquiry:
            nonlocal compile_seconds
            started = time.monotonic()
            launch = launch._replace(lanes=self.pipeline.options.subgroup_size)
            kind, code = Checker if settings.check else Watcher, self.bound_code(launch, followed)
            watcher = kind(
                code, launch, self.sites, settings.naming, traced, self.consumed, faults, followed
            )
            screens = not alone and self._screens(extent, bound, settings)
            screened = self.screened(wanted) if screens else None
            made.append(Inquiry(watcher, screened, bound, settings, alone))
            compile_seconds = time.monotonic() - started
            return made[0]

        timed_out = False
        try:
            super().launch(launch, extent, bound, settings._replace(engine=engine))
        except Unfollowed as more:
            more.compile_seconds = compile_seconds
            made.clear()  # The next run prints and records.
            raise
        except Timeout:
            timed_out = True
            if not made[0].watcher.wanted_findings():  # One may well be why the shader never ended.
                raise
        finally:
            self.kernels.clear()  # An inquiry serves one launch.
            for watcher in [inquiry.watcher for inquiry in made]:
                sys.stdout.writelines(watcher.printed())
                for observer in observers:
                    observer._collect(Recording(watcher.sites, watcher.hits, watcher.events))
        if made and (findings := made[0].watcher.wanted_findings()):
            error, pixels = CheckError(findings, timed_out), made[0].watcher.at_fault
            if pixels is not None and PIXEL in bound.units and not (timed_out or alone):
                image = bound.units[PIXEL][0].view(np.float32).reshape(*pixels.shape, 4)
                error.image, error.pixels = map(Region.bound_in(bound.units).crop, (image, pixels))
            raise error from None

    def _screens(self, extent: Triple, bound: Bound, settings: Settings) -> bool:
        """Whether to screen a launch on the JIT, rather than interpret all of it."""
        if (
            settings.engine is not jit
            or prod(extent) * prod(self.code.local_size) <= MOST_UNSCREENED
        ):
            return False
        if self.code.stage is Stage.TESS_CONTROL:  # The screen does not follow a patch's outputs.
            return False
        if bound.aliased or any(memory.is_referenced for memory in self.code.memories()):
            return False
        return not settings.check or (self.can_check() and buffers_fit(self.code, bound.units))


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
    """Which words of a stage's outputs the next stage, or the rasteriser, reads."""
    loads = [value for value in consumer.code.instructions() if value.memory]
    loads = [load for load in loads if load.access.memory.storage is Storage.INPUT]
    read = {word for load in loads for word in words_reached(load)}
    used = {(v.output, v.output_word) for v in varyings if (v.input, v.input_word) in read}
    is_rasterised = consumer.code.stage is Stage.FRAGMENT
    return lambda output, word: (
        (output.builtin and is_rasterised) or (output.interface_name, word) in used
    )
