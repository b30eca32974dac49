"""Odd files and odd arguments give the right result, or a message that names the cause."""

import numpy as np
import pytest

import glslc
from glslc.api.shader import runnable_of
from glslc.cli import main

SHADER = '#version 450\n#include "k.glsl"\nout float y; // Café\nvoid main() { y = K; }\n'
FILES = {
    "a.frag": SHADER,
    "k.glsl": "// Café\n#define K \\\n  2.5\n",
    "t.toml": '# Café\nbase = "i965"\n',
    "s.shader_test": "# Café\n[fragment shader]\nvoid main() {}\n[test]\nlink success\n",
}
COMPILE = ["a.frag", "--target", "t.toml", "--emit", "ssa", "-o", "-"]


@pytest.fixture
def saved(tmp_path, monkeypatch, capsys):
    """Saves one of the files in another way and uses it. Gives the status and all that is said."""
    monkeypatch.chdir(tmp_path)

    def use(name, **how):
        for each, text in FILES.items():
            (tmp_path / each).write_text(text, **how if each == name else {"encoding": "utf-8"})
        status = main(["test", name] if name == "s.shader_test" else COMPILE)
        return status, "".join(capsys.readouterr())

    return use


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_a_utf16_file_is_called_that(saved, name, encoding):
    status, said = saved(name, encoding=encoding)
    assert status != 0
    assert name in said
    assert "UTF-16" in said


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_a_file_from_windows_reads_the_same(saved, name, encoding):
    status, said = saved(name, encoding=encoding, newline="\r\n")
    assert status == 0
    assert ("PASS" if name == "s.shader_test" else "2.5") in said


SPECIALISED = """#version 450
    layout(local_size_x_id = 7) in;
    layout(constant_id = 3) const int count = 1;
    buffer B { int o; };
    void main() { atomicAdd(o, count); }"""


def test_constants_are_given_by_name_or_id():
    for key in "count", 3:
        total, shader = (
            np.zeros(1, "i"),
            glslc.compile(SPECIALISED, "comp", constants={key: 5, 7: 2}),
        )
        shader.dispatch(buffers={"B": total})
        assert total == 10


@pytest.mark.parametrize(
    ("constants", "message"),
    [
        ({"cuont": 2}, "Did you mean 'count'"),
        ({4: 2}, "no specialisation constant 4. It has: 3, 7, count"),
        ({3: "2"}, "must be a number"),
        ({3: 2.5}, "is int, so it cannot be 2.5"),
        ({3: np.nan}, "is int, so it cannot be nan"),
        ({3: 2**32}, "is int, so it cannot be"),
    ],
)
def test_a_wrong_constant_is_refused(constants, message):
    with pytest.raises(glslc.UsageError, match=message):
        glslc.compile(SPECIALISED, "comp", constants=constants)


def test_on_the_command_line_a_constant_must_belong_to_one_of_the_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.comp").write_text(SPECIALISED)
    (tmp_path / "b.frag").write_text("void main() {}")
    assert main(["a.comp", "b.frag", "--constant", "count=2"]) == 0
    assert main(["b.frag", "--constant", "count=2"]) == 2


def test_lack_of_memory_for_a_thread_is_an_error(monkeypatch):
    source = """#version 450
        layout(local_size_x = 64) in; shared int s[99]; buffer B { int o; };
        void main() { while (s[o]++ < 9) barrier(); o = s[0]; }"""
    shader, buffers = glslc.compile(source, "comp"), {"B": np.zeros(1, "i")}
    shader.dispatch(buffers=buffers)
    [kernel] = runnable_of(shader).executable.kernels.values()
    monkeypatch.setattr(kernel, "scratch_bytes", 1 << 60)
    with pytest.raises(glslc.UsageError, match="not enough memory"):
        shader.dispatch(9, buffers=buffers)
