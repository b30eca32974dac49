"""Khronos's validator accepts the modules. `conformance/spirv` does this for many more."""

import shutil
import subprocess
from pathlib import Path

import pytest

import glslc
from tests.generator.shaders import generate, sources
from tests.lowering.to_spirv import every_builtin
from tests.lowering.to_spirv.modules import complaint, instructions

pytestmark = pytest.mark.skipif(not shutil.which("spirv-val"), reason="needs spirv-tools")

HERE = Path(__file__).parent
BORROWED = HERE.parent / "to_glsl" / "shaders"
BUILTINS = [
    "textureProjGradOffset", "textureGatherOffsets", "imageAtomicCompSwap", "findMSB", "frexp",
    "atomicCounterDecrement", "subgroupClusteredMin", "subgroupQuadSwapVertical", "dotAccSatEXT",
    "mix",
]  # fmt: skip


@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize(
    ("path", "environment"),
    [
        *[(BORROWED / name, "opengl4.5") for name in ("flow.vert", "legacy.vert", "webgl.frag")],
        (BORROWED / "vulkan.frag", "vulkan1.2"),
        (HERE / "corners.comp", "vulkan1.2"),
        (HERE / "corners.frag", "vulkan1.0"),
        (HERE / "corners.frag", "vulkan1.3"),
    ],
    ids=lambda each: getattr(each, "name", each),
)
def test_written_shaders(path, environment, opt):
    shader = glslc.load(path, target_env=environment, opt=opt, debug_info=not opt)
    assert complaint(shader.emit("spirv"), environment) == ""


@pytest.mark.parametrize("seed", range(4))
def test_generated_shaders(seed):
    for stage, text in sources(generate(seed)).items():
        module = glslc.compile(text, stage, target_env="opengl", opt=seed % 3).emit("spirv")
        assert complaint(module, "opengl4.5") == ""


@pytest.mark.parametrize("name", BUILTINS)
def test_built_in_functions(name):
    text, environment = every_builtin.shader_calling(name, "frag", step=7)
    module = glslc.compile(text, "frag", target_env=environment, opt=0).emit("spirv")
    assert complaint(module, environment) == ""


def test_the_text_assembles_to_the_same_constants_and_instructions():
    shader = glslc.load(HERE / "corners.comp", target_env="vulkan1.2")
    command = ["spirv-as", "--target-env", "vulkan1.2", "-o", "-", "-"]
    text = shader.emit("spirv-asm").encode()
    assembled = subprocess.run(command, input=text, capture_output=True, check=True).stdout

    def without_ids(module):  # 43 is OpConstant.
        return [
            (code, words[2:] if code == 43 else len(words)) for code, words in instructions(module)
        ]

    assert without_ids(assembled) == without_ids(shader.emit("spirv"))


def test_a_vertex_shader_that_chooses_its_layer_and_viewport():
    text = """#version 450
    #extension GL_ARB_shader_viewport_layer_array : require
    void main() { gl_Layer = gl_ViewportIndex = gl_InstanceIndex; }"""
    assert complaint(glslc.compile(text, "vert").emit("spirv"), "vulkan1.0") == ""
