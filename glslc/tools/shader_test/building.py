"""Compile and link the shaders of a script."""

from typing import TypeAlias

from glslc.api.program import Program, join, link_by_stage
from glslc.api.shader import Shader, compilation_of
from glslc.compiler.compilation import Compilation
from glslc.compiler.options import Options
from glslc.frontend import driver
from glslc.frontend.link.primitives import check_separable
from glslc.frontend.link.stages import check_stage
from glslc.frontend.preprocessor import SourceOptions
from glslc.ir.errors import CompileError
from glslc.ir.source import Location
from glslc.ir.stage import Stage
from glslc.tools.shader_test.parser import Script

StageShaders: TypeAlias = dict[Stage, list[Shader]]

# What OpenGL's fixed function does for a stage that a test leaves out.
_FIXED_FUNCTION = {
    Stage.VERTEX: """
        gl_Position = ftransform();
        gl_FrontColor = gl_Color;
        gl_TexCoord[0] = gl_MultiTexCoord0;""",
    Stage.FRAGMENT: "gl_FragColor = gl_Color;",
}


def compile_script(
    script: Script, options: Options, source: SourceOptions | None = None
) -> StageShaders:
    """Parse and check each shader section. Optimisation waits until the code is needed."""
    shaders: StageShaders = {}
    for stage, text, _ in script.sources:
        given = (source or SourceOptions())._replace(
            stage=stage, subgroup_size=options.subgroup_size
        )
        module, warnings = driver.compile_module(text, script.file, given)
        shaders.setdefault(stage, []).append(Shader(Compilation(module, options, warnings)))
    return shaders


def link_script(sources: StageShaders, separable: bool = False) -> Program | Shader:
    """A Program, or a Shader if there is only one stage. Raises `CompileError`."""
    for shaders in sources.values() if separable else ():
        check_separable(compilation_of(join(shaders)).module)
    if len(sources) == 1 and not next(iter(sources)).reads_primitives:
        shader = join(*sources.values())
        check_stage(compilation_of(shader).module)
        return shader
    if Stage.COMPUTE in sources:
        start = Location(compilation_of(sources[Stage.COMPUTE][0]).module.file, 1, 1)
        raise CompileError.at(start, "a compute shader cannot be linked with another stage")
    if Stage.VERTEX not in sources:
        module = compilation_of(next(iter(sources.values()))[0]).module
        raise CompileError.at(Location(module.file, 1, 1), "this program needs a vertex shader")
    return link_by_stage(sources)


def with_fixed_function(sources: StageShaders) -> Program:
    """A program from shaders that lack the vertex stage, the fragment stage, or both."""
    options, whole = compilation_of(next(iter(sources.values()))[0]).options, dict(sources)
    for stage in _FIXED_FUNCTION.keys() - sources.keys():
        text = f"#version 460 compatibility\nvoid main() {{ {_FIXED_FUNCTION[stage]} }}\n"
        module, _ = driver.compile_module(text, "<fixed function>", SourceOptions(stage))
        whole[stage] = [Shader(Compilation(module, options))]
    return link_by_stage(whole)
