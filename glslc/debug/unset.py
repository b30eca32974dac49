"""Warns of a uniform that a checked shader reads, but that the caller has not given."""

import sys
import warnings
from typing import Any

from glslc.compiler import shadertoy
from glslc.ir.qualifiers import Storage
from glslc.ir.source import NOWHERE
from glslc.ir.ssa.launch import key_of
from glslc.ir.ssa.nodes import Code
from glslc.ir.types import Opaque, innermost
from glslc.runtime.binding.bound import Bound


class UnsetUniforms:
    """It is given optimised code, so a uniform that affects nothing is not mentioned."""

    def __init__(self, code: Code) -> None:
        self._shown: dict[Any, Any] = {}  # Where `warnings` notes what it has already said.
        self._uniforms = {
            key_of(memory): variable
            for memory in code.memories()
            if memory.storage is Storage.UNIFORM
            and (variable := memory.variable)
            and not (variable.builtin or variable.value)
            and not isinstance(innermost(variable.type), Opaque)  # Leaving one out is an error.
            and variable.location.file not in (NOWHERE.file, shadertoy.FILE)
        }

    def warn(self, bound: Bound) -> None:
        for key, variable in self._uniforms.items():
            if key not in bound.given:
                text, at = (
                    f"uniform '{key[1]}' is read but was never given, so it is zero",
                    variable.location,
                )
                try:
                    warnings.warn_explicit(
                        text, UserWarning, at.file, at.line, registry=self._shown
                    )
                except UserWarning:  # The host makes errors of warnings, but this run is valid.
                    print(f"{at}: warning: {text}", file=sys.stderr)
