"""Each pass of the scene gives the picture that is stored."""

import runpy
from pathlib import Path

scene = runpy.run_path(str(Path(__file__).with_name("scene.py")))


def test_scene(assert_image):
    depths = scene["shadow_map"](128)
    assert_image(depths, "images/shadow_map.png")
    assert_image(scene["render"]((128, 72), depths), "images/scene.png")
