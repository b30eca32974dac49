"""Optimises the stages of a program together, across each boundary between two of them."""

from collections.abc import Sequence
from itertools import pairwise

from glslc.compiler.compilation import Compilation, Optimised, Stages
from glslc.compiler.passes import Phase
from glslc.compiler.pipeline import MAX_ROUNDS, Pipeline
from glslc.frontend.link.stages import match
from glslc.ir.recursion import deep_recursion
from glslc.ir.ssa.linked import Linked
from glslc.ir.ssa.rewrite import copy


def match_stages(stages: Sequence[Compilation]) -> Stages:
    """Pair each stage's outputs with the next one's inputs. Raises `CompileError`."""
    modules = [stage.module for stage in stages]
    varyings = [
        match(producer.module, consumer.module, earlier=modules[:n], warnings=consumer.warnings)
        for n, (producer, consumer) in enumerate(pairwise(stages))
    ]
    return Stages(stages, varyings)


def link_stages(matched: Stages) -> Stages:
    """New compilations of the stages, optimised together, and the varyings that remain."""
    results = []
    with deep_recursion():
        for stage in matched.compilations:
            pipeline = Pipeline(stage.options)
            results.append(Optimised(pipeline.optimised(stage.module), pipeline))
        boundaries = _boundaries(results, matched)
        for _ in range(MAX_ROUNDS):
            progress = [
                producer.pipeline.link(boundary, consumer.pipeline)
                for boundary, (producer, consumer) in zip(
                    boundaries, pairwise(results), strict=True
                )
            ]
            if not any(progress):
                break
        for code, pipeline in results:
            pipeline.phase(Phase.TARGET, code)
    return _finished(matched, results, boundaries, matched)


def pack_stages(linked: Stages) -> Stages:
    """Copies of linked stages whose varyings lie in numbered slots, for drawing with."""
    with deep_recursion():
        results = [Optimised(copy(stage.code), stage.pipeline) for stage in linked.compilations]
        boundaries = _boundaries(results, linked)
        for producer, boundary in zip(results, boundaries, strict=False):
            producer.pipeline.phase(Phase.PACK, boundary)
    return _finished(linked, results, boundaries, linked.compilations[0].linked_from)


def with_aliasing(stage: Compilation, blocks: frozenset[str]) -> Compilation:
    """The stage compiled again, for a call in which other names may write these blocks."""
    if stage.linked_from:
        return link_with_aliasing(stage.linked_from, blocks).compilations[stage.position]
    options = stage.options.without_dumps()._replace(aliased=blocks)
    return Compilation(stage.module, options)


def link_with_aliasing(matched: Stages, blocks: frozenset[str]) -> Stages:
    """`link_stages`, for a call in which other names may write these blocks."""
    stages = [with_aliasing(stage, blocks) for stage in matched.compilations]
    return link_stages(Stages(stages, matched.varyings))


def _boundaries(results: Sequence[Optimised], stages: Stages) -> list[Linked]:
    return [
        Linked(producer.code, consumer.code, list(varyings))
        for (producer, consumer), varyings in zip(pairwise(results), stages.varyings, strict=True)
    ]


def _finished(
    before: Stages, results: list[Optimised], boundaries: list[Linked], linked_from: Stages | None
) -> Stages:
    compilations = [
        Compilation(stage.module, stage.options, stage.warnings, result, linked_from)
        for stage, result in zip(before.compilations, results, strict=True)
    ]
    return Stages(compilations, [boundary.varyings for boundary in boundaries])
