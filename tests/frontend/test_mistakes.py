"""Each mistake in mistakes.txt gets the messages that are listed under it."""

import re
from pathlib import Path

import pytest

from glslc.frontend.driver import compile_module
from glslc.frontend.preprocessor import SourceOptions
from glslc.ir.errors import CompileError
from glslc.ir.stage import Stage


def cases():
    text = Path(__file__).with_name("mistakes.txt").read_text("utf-8")
    for version, section in re.findall(r"^\[(.*)\]\n((?:.+\n)+)", text, re.MULTILINE):
        for source, expected in re.findall(r"(.+)\n((?:    .*\n)+)", section):
            yield pytest.param(version, source, expected, id=source[:60])


def messages(text):
    try:
        return compile_module(text, "a", SourceOptions(Stage.FRAGMENT))[1]
    except CompileError as error:
        return error.diagnostics


@pytest.mark.parametrize(("version", "source", "expected"), list(cases()))
def test_mistake_is_placed_and_explained(version, source, expected):
    found = messages(f"#version {version}\n" + source.replace("\\n", "\n"))
    lines = [f"{m.line - 1}:{m.column}: {m.message}  // {m.note}" for m in found]
    assert [line.removesuffix("  // ") for line in lines] == re.findall("    (.*)", expected)


def test_a_syntax_error_in_one_function_hides_no_mistake_in_another():
    found = messages("""#version 330
        float f() { return 1 2 3 4; }
        void main() { vec2 v = f(); }""")
    assert [(m.line, m.message) for m in found] == [
        (2, "expected ';' before '2'"),
        (3, "cannot assign float to vec2"),
    ]


def test_printing_without_its_extension_names_that():
    (found,) = messages('#version 450\nvoid main() { debugPrintfEXT("%d", 1); }')
    assert "GL_EXT_debug_printf" in str(found)


def test_a_missing_version_is_named_as_the_cause():
    [error] = messages("void main() { uint u; }")
    assert error.message.endswith("requires GLSL 1.30 (a file with no #version is GLSL 1.10)")
