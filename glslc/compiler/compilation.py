"""The compiler's unit of work: one checked stage or library, with its options and its SSA."""

from collections.abc import Sequence
from typing import Any

from glslc.compiler.front_end import check_source
from glslc.compiler.options import Options
from glslc.compiler.pipeline import LIBRARY, Pipeline
from glslc.frontend import library
from glslc.frontend.preprocessor import SourceOptions
from glslc.ir.errors import Diagnostic
from glslc.ir.qualifiers import Storage
from glslc.ir.recursion import deep_recursion
from glslc.ir.ssa.nodes import Code
from glslc.ir.ssa.passes.divergence import remark_on_branches
from glslc.ir.tree.nodes import Module, Variable
from glslc.ir.tree.walk import reachable
from glslc.ir.tuples import NamedTuple
from glslc.ir.varyings import Varying


class Stages(NamedTuple):
    """The stages of a program in the order that they run, and what passes between them."""

    compilations: Sequence["Compilation"]
    varyings: Sequence[list[Varying]]  # Item n goes from stage n to stage n + 1.


class Optimised(NamedTuple):
    """Finished SSA, and the pipeline that holds the remarks and figures of its passes."""

    code: Code
    pipeline: Pipeline


def with_fast_math(module: Module, options: Options) -> Module:
    """The module after fast math, if the options ask for it and it has not been applied."""
    if not options.fast_math or module.exact:
        return module
    from glslc.lowering.fast_math import relax  # Few need it, and it is slow to import.

    with deep_recursion():
        has_fma = bool(library.overloads("fma", module.language, (32,)))
        return relax(module, options.rewrites, LIBRARY, has_fma)


class Compilation:
    """A module and the options to optimise it with. The passes run when `code` is first read.

    The linker optimises stages together, so it passes in the result, as `optimised`, along with
    the stages that it started from.
    """

    def __init__(
        self,
        module: Module,
        options: Options,
        warnings: Sequence[Diagnostic] = (),
        optimised: Optimised | None = None,
        linked_from: Stages | None = None,
    ) -> None:
        self.module = with_fast_math(module, options)  # No pass changes it.
        self.options = options
        self.warnings = list(warnings)
        self.linked_from = linked_from
        self.pipeline = optimised.pipeline if optimised else Pipeline(options)
        self._code = optimised.code if optimised else None

    @property
    def code(self) -> Code:
        """The SSA after every pass that does not depend on how the shader is launched."""
        if self._code is None:
            with deep_recursion():
                self._code = self.pipeline.compile(self.module)
        return self._code

    @property
    def program_modules(self) -> list[Module]:
        """The modules of all the stages of its program, or just its own if it is not linked."""
        stages = self.linked_from.compilations if self.linked_from else [self]
        return [stage.module for stage in stages]

    @property
    def position(self) -> int:
        """Its index among the stages of its program."""
        return [module is self.module for module in self.program_modules].index(True)

    def declared(self, storage: Storage) -> dict[str, Variable]:
        """The global variables with this storage, by the names that the host uses."""
        return {v.interface_name: v for v in self.module.variables if v.storage is storage}

    def remarks(self) -> list[Diagnostic]:
        """What the passes have told the shader's author, in source order."""
        code, context = self.code, self.pipeline.context
        if context.enabled("divergence"):
            remark_on_branches(code, context)
        return sorted(context.remarks, key=lambda remark: remark.location[:3])

    def stats(self) -> dict[str, Any]:
        from glslc.ir.ssa.statistics import statistics

        with deep_recursion():
            return statistics(self.code, self.pipeline.context)


def compile_source(
    text: str, file: str, source: SourceOptions, options: Options, optimise: bool = True
) -> Compilation:
    """Check the text, and optimise it now unless it is to be linked first."""
    source = source._replace(subgroup_size=options.subgroup_size)
    module, warnings = check_source(text, file, source)
    compilation = Compilation(module, options, warnings)
    if optimise and _is_whole(module):
        _ = compilation.code
    return compilation


def _is_whole(module: Module) -> bool:
    """Whether a module defines every function that it calls, or leaves some to be linked."""
    if all(function.body is not None for function in module.functions):
        return True
    called = reachable(module.entry)
    return all(function.body is not None for function in called)
