from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import glslc
from glslc.pytest_plugin.images import ImageCheck

TOY = "void mainImage(out vec4 c, vec2 p) { c = vec4(p / iResolution.xy, 0, 0); }"
STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture
def compare(request):
    return ImageCheck(request.node)


@pytest.fixture
def store(request, monkeypatch, tmp_path):
    """Compare as --glsl-update-images does, and give the file that it writes."""

    def stored(image, path=tmp_path / "stored.png"):
        check = ImageCheck(request.node)
        with monkeypatch.context() as patch:
            patch.setattr(request.config.option, "glsl_update_images", True)
            check(image, path)
        ((_, _, content),) = check.pictures
        (written := tmp_path / "written.png").write_bytes(bytes.fromhex(content))
        return written

    return stored


def test_a_transparent_image_is_stored_opaque_and_compared_whole(store, compare):
    image = glslc.compile(TOY, "frag").render((2, 2))
    path = store(image)
    assert np.array(Image.open(path))[1].tolist() == [[64, 64, 0, 255], [191, 64, 0, 255]]
    compare(image, path)
    for change in (0, 0, 1, 0), (0, 0, 0, 1):
        with pytest.raises(AssertionError, match="4 of 4 pixels differ"):
            compare(image + change, path)


def test_a_partly_transparent_image_keeps_its_alpha(store):
    pixels = [[[1, 2, 3, 0], [4, 5, 6, 7]]]
    assert np.array(Image.open(store(np.uint8(pixels)))).tolist() == pixels


@pytest.mark.parametrize("name", ["format-1.picture.png", "format-2.picture.png"])
def test_each_form_of_stored_picture_passes_only_with_its_colours(compare, name):
    image = np.array([[[1, 0, 0, 0], [0, 0.2, 0, 0]]])
    compare(image, STORED / name, tolerance=0)
    with pytest.raises(AssertionError, match="2 of 2 pixels differ"):
        compare(image[:, ::-1], STORED / name)


def test_updating_makes_a_blank_picture_visible(store):
    path = store([[[1, 0, 0, 0], [0, 0.2, 0, 0]]], STORED / "format-1.picture.png")
    assert np.array(Image.open(path)).tolist() == [[[255, 0, 0, 255], [0, 51, 0, 255]]]


def test_a_damaged_stored_picture_is_an_error(compare, tmp_path):
    (path := tmp_path / "cut.png").write_bytes((STORED / "format-1.picture.png").read_bytes()[:45])
    with pytest.raises(glslc.UsageError, match=r"cannot read .*cut\.png"):
        compare(np.zeros((1, 2, 4)), path)


@pytest.mark.parametrize(
    "wrong",
    [
        {"image": [[0], [0, 0]]},
        {"image": "a.png"},
        {"stored": ["a.png"]},
        {"tolerance": [0]},
        {"outliers": None},
    ],
)
def test_an_argument_of_the_wrong_type_is_an_error(compare, wrong):
    with pytest.raises(glslc.UsageError):
        compare(**{"image": [[0]], "stored": "a.png"} | wrong)


def test_a_npy_file_holds_unclamped_floats(store, compare, tmp_path):
    image = np.array([[(5, -3), (np.inf, 0)]], np.float32)
    path = store(image, tmp_path / "hdr.npy").rename(tmp_path / "hdr.npy")
    assert np.load(path).tolist() == image.tolist()
    compare(image, path, tolerance=0)
    compare(image * 2, path, tolerance=5)
    compare(image * 2, path, outliers=1)
    with pytest.raises(AssertionError, match=r"\(0, 0\), by 5: it is \[10.0, -6.0\], not \[5.0,"):
        compare(image * 2, path)
    kinds = [name.split(".", 1)[1] for name, _, _ in compare.pictures]
    assert kinds == ["actual.png", "actual.npy", "difference.png"]
    with pytest.raises(AssertionError, match="by inf"):
        compare(np.nan_to_num(image), path)
    with pytest.raises(AssertionError, match="has shape"):
        compare(image[..., 0], path)
