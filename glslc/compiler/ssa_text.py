"""SSA text as the compiler's input: `glslc FILE.ssa`, and the tests of single passes."""

from collections.abc import Sequence

from glslc.compiler.passes import Pass, Phase
from glslc.compiler.pipeline import LIBRARY, Pipeline
from glslc.frontend.check import BUILTIN_FUNCTIONS
from glslc.ir.errors import UsageError
from glslc.ir.recursion import deep_recursion
from glslc.ir.ssa.nodes import Callee, Code
from glslc.ir.ssa.parser import parse_stages
from glslc.ir.tree.traits import Trait

# The other phases need what the text does not hold: the tree, the interpolation or the launch.
PHASES = (Phase.EXPAND, Phase.OPTIMISE, Phase.TARGET)


class _Builtins:
    """Gives the parser the library's functions."""

    def named(self, signature: str) -> Callee:
        return LIBRARY.callee(BUILTIN_FUNCTIONS.function(signature))

    def defined(self, source: str) -> Callee:
        traits = frozenset([Trait.GENERATED, Trait.LATE])
        return LIBRARY.callee(BUILTIN_FUNCTIONS.generated(source, traits))


def parse_ssa(text: str, file: str = "<ssa>") -> list[Code]:
    """The code of each stage in the text. Raises `CompileError`."""
    return parse_stages(text, _Builtins(), file)


def run_passes(code: Code, pipeline: Pipeline, names: Sequence[str] | None = None) -> bool:
    """Run these passes once each and in this order, or by default all that `pipeline` enables.

    Gives whether any changed the code. Raises `UsageError` for a name that is no such pass.
    """
    with deep_recursion():
        if names is None:
            pipeline.phase(Phase.EXPAND, code)
            pipeline.optimise(code)
            pipeline.phase(Phase.TARGET, code)
        else:
            chosen = [_named(name, pipeline.options.passes) for name in names]
            for each in chosen:
                if each.name not in pipeline.options.disable:
                    pipeline.run(each, code, pipeline.context)
    return any(pipeline.context.fired[each.name] for each in pipeline.options.passes)


def _named(name: str, passes: Sequence[Pass]) -> Pass:
    usable = {each.name: each for each in passes if each.phase in PHASES}
    if name not in usable:
        raise UsageError(f"no pass {name!r} runs on SSA text. These do: {', '.join(usable)}")
    return usable[name]
