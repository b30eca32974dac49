"""The GLSL preprocessor (GLSL 4.60, section 3.3), with `#include`."""

from glslc.frontend.preprocessor.dialect import SourceOptions
from glslc.frontend.preprocessor.directives import find_main, preprocess
from glslc.frontend.preprocessor.output import Preprocessed

__all__ = ["Preprocessed", "SourceOptions", "find_main", "preprocess"]
