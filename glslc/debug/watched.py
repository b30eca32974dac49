"""Stands in for a shader's executable while something checks, prints or observes."""

import sys
from dataclasses import replace

from glslc.api.shader import Shader
from glslc.compiler.pipeline import LIBRARY
from glslc.debug import OBSERVERS
from glslc.debug.checker import Checker
from glslc.debug.findings import CheckError
from glslc.debug.instrument import instrument
from glslc.debug.sites import Sites
from glslc.debug.watcher import Watcher
from glslc.frontend.link import match
from glslc.ir.errors import Timeout
from glslc.ir.qualifiers import Storage
from glslc.ir.recursion import deep_recursion
from glslc.ir.ssa.launch import Launch, Triple
from glslc.ir.ssa.passes.bind_launch import bind_launch
from glslc.ir.ssa.rewrite import PLAIN, copy
from glslc.ir.varyings import Varying
from glslc.runtime.binding.bound import Bound
from glslc.runtime.executable import Executable, Settings

CONTEXT = replace(PLAIN, library=LIBRARY)


class Watched(Executable):
    """It asks for no more than the optimised shader does, and gives the same results."""

    def __init__(self, shader: Shader) -> None:
        ordinary, self.sites = shader.executable, Sites(shader.module)
        with deep_recursion():
            super().__init__(instrument(shader.module, self.sites, CONTEXT), shader.pipeline)
        self.required, self.written = ordinary.required, ordinary.written
        self.discards = ordinary.discards
        self.consumed = shader.consumes

    def launch(self, launch: Launch, extent: Triple, bound: Bound, settings: Settings) -> None:
        observers, made = OBSERVERS[:], list[Watcher]()

        def engine(_: Executable, launch: Launch) -> Watcher:
            launch = launch._replace(lanes=self.pipeline.options.subgroup_size)
            bind_launch(code := copy(self.code), replace(CONTEXT, launch=launch))
            followed = [each.follows for each in observers if each.follows]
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
                    observer.collect(watcher)
        if made and made[0].findings:
            raise CheckError(made[0].findings.values()) from None


def watched_stages(vertex: Shader, fragment: Shader) -> tuple[Shader, Shader, list[Varying]]:
    """Linked stages as they were written, with every varying between them."""
    stages = [Shader(each.module, each.options) for each in (vertex, fragment)]
    for stage, linked in zip(stages, (vertex, fragment), strict=True):
        stage.executable, stage.bindings = linked.executable, linked.bindings
        stage.executable = stage.watched
    producer, consumer = stages
    varyings = match(vertex.module, fragment.module)
    accesses = [value.access for value in consumer.executable.code.instructions() if value.memory]
    read = {(a.memory.name, a.word) for a in accesses if a.memory.storage is Storage.INPUT}
    used = {(v.output, v.output_word) for v in varyings if (v.input, v.input_word) in read}
    producer.watched.consumed = lambda output, word: (
        output.builtin or (output.interface_name, word) in used
    )
    return producer, consumer, varyings
