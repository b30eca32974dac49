import pytest

import glslc
from glslc.pytest_plugin.loading import ShaderLoader

FILES = {
    "a.vert": "void main() { gl_Position = vec4(0); }",
    "a.frag": "float red(); out vec4 c; void main() { c = vec4(red()); }",
    "red.frag": "float red() { return 0.25; }",
    "a.comp": "layout(local_size_x = 1) in; void main() {}",
}


@pytest.fixture
def load(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(f"#version 450\n{text}")
    return ShaderLoader(tmp_path, None)


def test_files_of_one_stage_become_a_shader(load):
    assert load(["a.frag", "red.frag"]).render((1, 1)).tolist() == [[[0.25] * 4]]
    assert load(["red.frag"], include_dirs=None).call("red") == 0.25


def test_files_of_two_stages_become_a_program(load):
    assert load(("a.frag", "a.vert", "red.frag")).locations == {"c": 0}


@pytest.mark.parametrize("path", [[], None, 3, b"a.vert", [["a.vert"]], ["a.vert", "a.comp"]])
def test_a_wrong_path_is_an_error(load, path):
    with pytest.raises(glslc.UsageError, match="list of"):
        load(path)


@pytest.mark.parametrize("value", [5, [["x"]]])
@pytest.mark.parametrize(
    "option",
    [
        "stage",
        "opt",
        "target",
        "target_env",
        "defines",
        "include_dirs",
        "std",
        "constants",
        "disable",
        "rewrites",
        "plugins",
    ],
)
def test_an_option_of_the_wrong_type_is_an_error(load, option, value):
    with pytest.raises(glslc.Error):
        load("a.vert", **{option: value})
