"""Each line of accepted.txt compiles, of rejected.txt gives one message, of values.txt holds."""

from pathlib import Path

import pytest

import glslc


def cases(name):
    for line in Path(__file__).with_name(name).read_text("utf-8").splitlines():
        if line.startswith("["):
            dialect = line.strip("[]")
        elif line and not line.startswith("# "):
            yield dialect, *line.replace("\\n", "\n").split("  => ")


@pytest.mark.parametrize(("dialect", "source"), list(cases("accepted.txt")))
def test_valid_shader_is_accepted(checked, dialect, source):
    assert checked(source, dialect).version == int(dialect.split()[0])


@pytest.mark.parametrize(("dialect", "source", "expected"), list(cases("rejected.txt")))
def test_one_mistake_gives_one_message(errors, dialect, source, expected):
    [error] = errors(source, dialect)
    assert expected in f"{error.message}\n{error.note}"


def test_every_mistake_is_reported_in_one_run(errors):
    found = errors("void main() {\n  if (1) a = 2;\n  vec3 v = 1.0;\n  v.x = b;\n}")
    assert [(error.line, error.column) for error in found] == [(3, 7), (3, 10), (4, 12), (5, 9)]


@pytest.mark.parametrize(
    "source",
    [
        "Nothing x; void main() { x = x + 1; }",
        "const int n = oops; float a[n]; void main() { a[0] = n; }",
        "struct S { Nothing m; }; S s; void main() { s.m = S(1).m; }",
        "uniform U { Nothing m; float k; }; void main() { m + k; }",
        "float f(Nothing n) { return n; } void main() { f(1); }",
        "void main() { switch (oops) { case 1: break; default: break; } }",
    ],
)
def test_a_broken_declaration_causes_no_further_errors(errors, source):
    assert len(errors(source)) == 1


@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize(("version", "source", "condition"), list(cases("values.txt")))
def test_tricky_shader_computes_what_the_specification_says(version, source, condition, opt):
    declarations, _, body = source.rpartition("  ::")
    text = f"""#version {version}
        uniform int zero, one; out highp vec4 color;\n{declarations}
        void main() {{ {body} color = vec4({condition}); }}"""
    shader = glslc.compile(text, "frag", opt=opt)
    assert shader.render((1, 1), uniforms={"zero": 0, "one": 1}, engine="interpreter").all()
