"""What a pickled shader holds: its sources, with the text of their includes, and its options.

Unpickling compiles them again, which gives the same bits. The IR itself would not do: a deep tree
overflows pickle's stack, and machine code belongs to one process.
"""

from typing import NamedTuple

from glslc.compiler import shadertoy
from glslc.compiler.compilation import Compilation, Stages
from glslc.compiler.front_end import check_source
from glslc.compiler.linking import match_stages
from glslc.compiler.options import Options
from glslc.frontend import driver
from glslc.frontend.link.merging import merge
from glslc.frontend.query import Query
from glslc.ir.errors import Diagnostic
from glslc.ir.tree.nodes import Module, SourceFile


class Recipe(NamedTuple):
    """All that it takes to compile one stage again."""

    sources: list[SourceFile]
    is_shadertoy: bool
    options: Options
    warnings: list[Diagnostic]


def recipes_of(compilation: Compilation) -> list[Recipe]:
    """A recipe for each stage of its program, or just its own if it is not linked."""
    stages = compilation.linked_from.compilations if compilation.linked_from else [compilation]
    return [
        Recipe(s.module.sources, shadertoy.is_completed(s.module), s.options, s.warnings)
        for s in stages
    ]


def rebuild(recipes: list[Recipe]) -> Stages:
    """The stages, checked and matched with one another, but not yet optimised."""
    stages = match_stages([Compilation(_module(recipe), recipe.options) for recipe in recipes])
    for stage, recipe in zip(stages.compilations, recipes, strict=True):
        stage.warnings = list(recipe.warnings)
    return stages


def with_query(compilation: Compilation, query: Query) -> Compilation:
    """The stage compiled again, with an expression in the scope of its last source."""
    recipe = recipes_of(compilation)[compilation.position]
    *others, last = recipe.sources
    sources = [*others, last._replace(options=last.options._replace(query=query))]
    return Compilation(_module(recipe._replace(sources=sources)), recipe.options.without_dumps())


def _module(recipe: Recipe) -> Module:
    check = check_source if recipe.is_shadertoy else driver.compile_module
    modules = [check(*source)[0] for source in recipe.sources]
    return merge(modules) if len(modules) > 1 else modules[0]
