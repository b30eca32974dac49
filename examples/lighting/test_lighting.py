"""Run with `pytest examples/lighting --glsl-cov`."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import glslc

UP = (0, 0, 1)
CHALK = {"color": (1, 1, 1), "roughness": 1, "metal": False}


@pytest.fixture(scope="module")
def library(load_shader):
    return load_shader("lighting.glsl")


# Functions, over arrays.


def test_fresnel_rises_to_one_at_a_grazing_angle(library):
    assert library.call("fresnel", [1.0, 0.5, 0.0], 0.04) == pytest.approx([0.04, 0.07, 1])


def test_fresnel_is_defined_when_rounding_takes_a_cosine_past_one(library):
    gold = (1.0, 0.77, 0.34)
    assert library.call("fresnel(float, vec3)", 1.000001, gold, check=True) == pytest.approx(gold)


def test_the_facets_cover_the_surface_exactly_once(library):
    angles, roughnesses = np.linspace(0, np.pi / 2, 2000), np.array([[0.3], [0.6], [1.0]])
    density = library.call("facets", np.cos(angles), roughnesses)  # Broadcasts to (3, 2000).
    area = np.trapezoid(density * np.pi * np.sin(2 * angles), angles)
    assert area == pytest.approx([1, 1, 1], abs=1e-3)


def test_a_ray_hits_only_what_is_ahead(library):
    hits, along = library.call("hitSphere", [(0, 0, -3), (0, 0, 3), (2, 0, -3)], UP, check=True)
    assert hits.tolist() == [True, False, False]
    assert along[0] == 2


def test_chalk_is_lit_from_above_and_not_from_below(library):
    lights = {"position": [(0, 0, 1), (0, 0, -1), (0, 0, 0)], "range": 100, "color": (1, 1, 1)}
    lit = library.call("shade", CHALK, lights, (0, 0, 0), UP, UP, check=True)
    assert lit[:, 0] == pytest.approx([(0.96 + 0.04 / 4) / np.pi, 0, 0], rel=1e-5)


def test_a_perfect_mirror_fails_the_assertion(library):
    with pytest.raises(glslc.CheckError, match=r"lighting\.glsl:36:.*assertion"):
        library.call("facets", 1.0, 0.0, check=True)


# A whole shader.


def scene(metal=False, count=2):
    return {
        "lightCount": count,
        "eye": (0, 0, 5),
        "material": {"color": (0.9, 0.35, 0.1), "roughness": 0.45, "metal": metal},
        "lights[0]": {"position": (-3, 3, 4), "range": 20, "color": (90, 85, 80)},
        "lights[1]": {"position": (3, -1, 0), "range": 4, "color": (10, 40, 120)},
    }


@pytest.mark.parametrize("finish", ["plastic", "metal"])
def test_the_ball_looks_as_it_did(load_shader, assert_image, finish):
    image = load_shader("ball.frag").render((64, 64), scene(finish == "metal"), check=True)
    assert_image(image, f"images/{finish}.png")


def test_too_many_lights_are_caught(load_shader):
    with pytest.raises(glslc.CheckError, match=r"ball\.frag:28:.*lights"):
        load_shader("ball.frag").render((1, 1), scene(count=5), check=True)


def test_a_debug_build_prints_where_it_hit(load_shader, capsys):
    load_shader("ball.frag", defines={"DEBUG": 1}).render((1, 1), scene())
    assert "hit 0.0, 0.0, 1.0" in capsys.readouterr().out


def test_a_corner_pixel_is_never_shaded(load_shader):
    with glslc.Trace(0, 0) as trace:
        load_shader("ball.frag").render((8, 8), scene())
    print(trace)  # pytest shows it if the test fails.
    assert not any("shade(" in step.source for step in trace.steps)
    assert trace.steps[-1].values["color"] == pytest.approx([0.0995, 0.0995, 0.0995, 1], abs=1e-4)


def test_the_host_lays_out_the_block_as_the_shader_does():
    command = [sys.executable, "-m", "glslc", "layout", "ball.frag", "--against", "host.h"]
    subprocess.run(command, cwd=Path(__file__).parent, check=True)
