"""Two stages optimised together: the part of the pipeline that sees both."""

from collections.abc import Sequence

from glslc.api.shader import Shader
from glslc.compiler.passes import Phase
from glslc.ir.recursion import deep_recursion
from glslc.ir.ssa.linked import Linked
from glslc.ir.ssa.rewrite import copy
from glslc.ir.varyings import Varying
from glslc.runtime.binding.bindings import Bindings


def link_stages(
    vertex: Shader, fragment: Shader, varyings: Sequence[Varying]
) -> tuple[Shader, Shader, list[Varying]]:
    """New shaders, optimised together and sharing their uniforms, and the varyings that remain."""
    stages = [Shader(each.module, each.options, each.warnings) for each in (vertex, fragment)]
    producer, consumer = stages
    with deep_recursion():
        codes = [each.pipeline.optimised(each.module) for each in stages]
        linked = Linked(codes[0], codes[1], list(varyings))
        producer.pipeline.link(linked, consumer.pipeline)
        bindings = Bindings([*vertex.module.variables, *fragment.module.variables])
        for stage, code in zip(stages, codes, strict=True):
            stage.pipeline.phase(Phase.TARGET, code)
            stage.code, stage.bindings = code, bindings
            stage.linked_from = vertex, fragment, varyings
    return producer, consumer, linked.varyings


def pack_stages(
    vertex: Shader, fragment: Shader, varyings: Sequence[Varying]
) -> tuple[Shader, Shader, list[Varying]]:
    """Copies of linked stages whose varyings lie in numbered slots, for the rasteriser alone."""
    producer, consumer = [Shader(each.module, each.options) for each in (vertex, fragment)]
    with deep_recursion():
        for packed, stage in (producer, vertex), (consumer, fragment):
            packed.code, packed.bindings = copy(stage.code), stage.bindings
            packed.pipeline = stage.pipeline
        linked = Linked(producer.code, consumer.code, list(varyings))
        vertex.pipeline.phase(Phase.PACK, linked)
    return producer, consumer, linked.varyings
