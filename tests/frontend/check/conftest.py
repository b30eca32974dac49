import pytest

from glslc.frontend.driver import compile_module
from glslc.frontend.preprocessor import SourceOptions
from glslc.ir.errors import CompileError
from glslc.ir.versions import TargetEnv


def _compile(source, dialect="450 frag", **options):
    """`dialect` is a version, a stage, then any of: a profile, a target, extensions."""
    version, stage, *rest = dialect.split()
    profile = "".join(word for word in rest if word in ("es", "compatibility"))
    target = next((TargetEnv(word) for word in rest if word in tuple(TargetEnv)), None)
    extensions = [f"#extension GL_{word} : enable\n" for word in rest if "_" in word]
    text = f"#version {version} {profile}\n{''.join(extensions)}{source}\n"
    return compile_module(text, f"test.{stage}", SourceOptions(target_env=target, **options))[0]


@pytest.fixture
def checked():
    return _compile


@pytest.fixture
def errors():
    def collect(source, dialect="450 frag"):
        with pytest.raises(CompileError) as raised:
            _compile(source, dialect)
        return [found for found in raised.value.diagnostics if found.severity == "error"]

    return collect
