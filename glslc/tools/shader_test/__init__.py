"""Tests in piglit's `.shader_test` format: reading them, building their shaders, running them."""

from glslc.tools.shader_test.building import compile_script, link_script
from glslc.tools.shader_test.parser import Script, parse, parse_supported, read
from glslc.tools.shader_test.runner import ScriptResult, Verdict, run_file

__all__ = [
    "Script", "ScriptResult", "Verdict", "compile_script", "link_script", "parse",
    "parse_supported", "read", "run_file",
]  # fmt: skip
