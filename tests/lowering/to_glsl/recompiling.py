"""Compares shaders with what their GLSL compiles to, on the inputs that the verifier invents."""

from functools import cache

import numpy as np

from glslc.api.compiling import build, source_options
from glslc.api.program import link_by_stage
from glslc.api.shader import compilation_of
from glslc.ir.recursion import deep_recursion
from glslc.tools.verifier.builds import Subject
from glslc.tools.verifier.runners import interpreted
from glslc.tools.verifier.search import Search

EFFORTS = (0.25, 1.0)  # The second is for shaders that run too long for the first.


def sources_of(shaders):
    """The GLSL of one shader, or of the stages of a program once linked."""
    return [shader.emit("glsl") for shader in linked(shaders)]


def linked(shaders):
    if len(shaders) == 1:
        return shaders
    return link_by_stage({shader.stage: [shader] for shader in shaders}).stages


class _Comparison(Search):
    """The verifier's search, with other sources in place of the optimised code."""

    def __init__(self, subject, other, effort):
        super().__init__(subject._replace(options=subject.unoptimised), seed=0, effort=effort)
        self.other, self.build_other = other, cache(other.build)

    def compare(self, case):
        other = self.build_other(self.other.for_overlap(case.trials).options)
        if mismatch := case.mismatch(other, interpreted):
            self.result.findings.append(mismatch)

    def long_round(self, trials):
        """Code that has had no pass cannot go to the JIT, so such trials stay uncounted."""
        return np.empty(0, np.intp)


def compare(shaders, texts):
    """How many invocations were compared, and the first mismatch or None."""
    options = compilation_of(shaders[0]).options
    again = [
        build(text, "<output>", source_options(shader.stage.value), options, optimise=False)
        for shader, text in zip(shaders, texts, strict=True)
    ]
    subjects = [
        Subject(tuple(compilation_of(s).module for s in each), options) for each in (shaders, again)
    ]
    for effort in EFFORTS:
        with deep_recursion():
            result = _Comparison(*subjects, effort).run()
        if result.invocations:
            break
    return result.invocations, next(iter(result.findings), None)
