"""A shader lists what it declares, and one dict can serve several shaders."""

import numpy as np
import pytest

import glslc

SOURCE = """#version 450
struct Light { vec3 color; float power; };
layout(set = 1, binding = 2) uniform Params { float gain; Light lights[2]; } params;
layout(binding = 0) uniform Globals { mat4 mvp; };
layout(binding = 3) uniform sampler2D sky;
layout(location = 4) uniform vec3 tint[2];
layout(constant_id = 7) const int TAPS = -3;
layout(location = 1) in vec2 uv;
in Extra { layout(location = 2) float depth; } extra;
layout(location = 0) out vec4 color;
void main() { color = vec4(params.gain, params.lights[1].power, tint[0].x, gl_FragCoord.x); }
"""


@pytest.fixture(scope="module")
def shader():
    return glslc.compile(SOURCE, "frag")


def test_uniforms_have_their_types_and_places(shader):
    assert {n: (u.type, u.location, u.set, u.binding) for n, u in shader.uniforms.items()} == {
        "Params.gain": ("float", None, 1, 2),
        "Params.lights": ("Light[2]", None, 1, 2),
        "mvp": ("mat4", None, None, 0),
        "sky": ("sampler2D", None, None, 3),
        "tint": ("vec3[2]", 4, None, None),
    }
    lights = shader.uniforms["Params.lights"]
    assert (lights.block, lights.offset, lights.members["power"].offset) == ("Params", 16, 12)
    assert list(shader.samplers) == ["sky"]
    assert shader.uniforms["tint"].used and not shader.uniforms["sky"].used


def test_ports_and_constants_are_listed_without_built_ins(shader):
    assert list(shader.inputs) == ["uv", "Extra"]
    assert shader.inputs["Extra"].members["depth"].location == 2
    assert (shader.outputs["color"].type, shader.outputs["color"].location) == ("vec4", 0)
    assert (shader.constants["TAPS"].constant_id, shader.constants["TAPS"].value) == (7, -3)
    assert shader.workgroup_size is None


def test_an_unknown_name_gets_a_suggestion(shader):
    with pytest.raises(KeyError, match="Did you mean 'sky'"):
        shader.uniforms["skye"]


def test_unknown_names_are_skipped_only_on_request(shader):
    lights = [{"power": 1}, {"power": 5, "range": 9}]
    uniforms = {"params": {"lights": lights, "bias": 1}, "params.gain": 2, "params.size": 3}
    uniforms |= {"time": 1, "tint[0]": (4, 0, 0)}
    buffers = {"Other": np.zeros(4, np.float32), 9: np.zeros(4, np.float32)}
    image = shader.render((1, 1), uniforms, buffers, ignore_unknown=True)
    assert image.tolist() == [[[2, 5, 4, 0.5]]]
    with pytest.raises(glslc.UsageError, match="no uniform 'time'"):
        shader.render((1, 1), {"time": 1})
    with pytest.raises(glslc.UsageError, match="expects shape"):
        shader.render((1, 1), {"tint[0]": (1, 2)}, ignore_unknown=True)
