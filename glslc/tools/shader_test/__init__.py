"""Tests in piglit's `.shader_test` format: reading them, building their shaders, running them."""

from glslc.tools.shader_test.building import compile_script, link_script
from glslc.tools.shader_test.parser import Script, parse, read
from glslc.tools.shader_test.runner import Result, Verdict, run_file

__all__ = [
    "Result", "Script", "Verdict", "compile_script", "link_script", "parse", "read", "run_file",
]  # fmt: skip
