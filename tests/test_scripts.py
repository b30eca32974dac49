"""Most scripts need a peer that the tests lack. At least what they take from glslc must exist."""

import ast
from pathlib import Path
from pkgutil import resolve_name

import pytest

ROOT = Path(__file__).parent.parent
FOLDERS = "benchmarks", "conformance", "fuzz"
SCRIPTS = sorted(str(p.relative_to(ROOT)) for f in FOLDERS for p in (ROOT / f).rglob("*.py"))


def exists(name):
    try:
        resolve_name(name)
    except (AttributeError, ImportError):
        return False
    return True


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_script_imports_only_names_that_exist(script):
    names = [
        f"{node.module}.{alias.name}"
        for node in ast.walk(ast.parse((ROOT / script).read_bytes()))
        if isinstance(node, ast.ImportFrom) and f"{node.module}.".startswith("glslc.")
        for alias in node.names
    ]
    assert [name for name in names if not exists(name)] == []
