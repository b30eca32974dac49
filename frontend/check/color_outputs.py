"""The rule that a fragment stage writes its colors in only one way (section 7.1.5).

The three ways are `gl_FragColor`, `gl_FragData` and outputs that the shader declares. The checker
applies the rule to each source, and the linker to all the sources of a stage together.
"""

from collections.abc import Iterable

from glslc.frontend.check.context import Analysis
from glslc.ir.qualifiers import Qualifiers, Storage
from glslc.ir.tree.fragment_variables import LAST_COLORS, is_color_output, last_color_of
from glslc.ir.tree.nodes import Assign, Module, Name, Variable


def clashes(written: Iterable[Variable]) -> list[tuple[Variable, Variable]]:
    """Pair the first color output with each later one that is written in another way."""
    colors = list(filter(is_color_output, written))
    return [(colors[0], other) for other in colors[1:] if other.builtin or colors[0].builtin]


def start_from_framebuffer(module: Module, outputs: Iterable[Variable]) -> None:
    """Have `main` begin by setting each `inout` output to the colour that is there already."""
    for output in outputs:
        name, at = last_color_of(output.name), output.location
        said = Qualifiers(precision=output.qualifiers.precision)
        last = Variable(name, output.type, Storage.INPUT, at, said, builtin=True)
        module.variables.append(last)
        if main := module.main:
            main.body = (Assign(Name(output, at), Name(last, at), at), *(main.body or ()))


def check_coherence(cx: Analysis) -> None:
    """With only the non-coherent extension, whatever reads the framebuffer must be marked so."""
    if "EXT_shader_framebuffer_fetch" not in cx.language.extensions:
        for variable in filter(None, [cx.builtins.get(LAST_COLORS), *cx.fetched]):
            if "noncoherent" not in variable.qualifiers.layout:
                cx.error(variable.location, f"'{variable.name}' needs layout(noncoherent)")
