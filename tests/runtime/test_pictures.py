"""Files are built here from the formats' specifications, so no reader is checked by its writer."""

import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

import glslc
from glslc.runtime.pictures import read_picture

RANDOM = np.random.default_rng(0).random((2, 3, 4))
DEEP = (RANDOM * 65535).astype(np.uint16)
PHOTOMETRIC, ORIENTATION, EXTRA_SAMPLES = 262, 274, 338


def png(samples, depth=16, colour_type=None, **chunks):
    height, width, channels = samples.shape
    colour_type = colour_type or [0, 4, 2, 6][channels - 1]
    bits = samples[..., None] >> np.arange(depth)[::-1] & 1
    rows = b"".join(b"\0" + np.packbits(row).tobytes() for row in bits)
    header = struct.pack(">2I5B", width, height, depth, colour_type, 0, 0, 0)
    content = b"\x89PNG\r\n\x1a\n"
    for name, data in {"IHDR": header, **chunks, "IDAT": zlib.compress(rows), "IEND": b""}.items():
        named = name.encode() + data
        content += struct.pack(">I", len(data)) + named + struct.pack(">I", zlib.crc32(named))
    return content


def tiff(samples, more_tags=()):
    height, width, channels = samples.shape
    tags = {256: width, 257: height, 258: samples.itemsize * 8, 259: 1, 277: channels, 278: height}
    tags |= {PHOTOMETRIC: 1 + (channels > 2), 339: "uif".index(samples.dtype.kind) + 1}
    tags |= {279: samples.nbytes} | ({} if channels % 2 else {EXTRA_SAMPLES: 2}) | dict(more_tags)
    tags = {tag: value for tag, value in tags.items() if value is not None}
    tags[273] = 14 + 12 * (len(tags) + 1)  # Where the samples start.
    entries = b"".join(struct.pack("<HHII", tag, 3, 1, tags[tag]) for tag in sorted(tags))
    return b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4) + samples.tobytes()


def rgba(samples):
    """Grey fills three channels, and a missing alpha is 1."""
    order = [[0, 0, 0, -1], [0, 0, 0, 1], [0, 1, 2, -1], [0, 1, 2, 3]][samples.shape[2] - 1]
    return np.dstack([samples, np.ones(samples.shape[:2])])[..., order].astype(np.float32).tolist()


@pytest.fixture
def read(tmp_path):
    """Read these bytes as a file, and give its top row first."""

    def top_down(content):
        (path := tmp_path / "picture.img").write_bytes(content)
        return read_picture(str(path))[::-1]

    return top_down


@pytest.mark.parametrize("encode", [png, tiff])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_keeps_all_16_bits(read, encode, channels):
    samples = DEEP[..., :channels]
    assert read(encode(samples)).tolist() == rgba(samples / 65535)


@pytest.mark.parametrize("type", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_keeps_floats_unclamped(read, type, channels):
    samples = (RANDOM[..., :channels] * 8 - 4).astype(type)
    assert read(tiff(samples)).tolist() == rgba(samples)


@pytest.mark.parametrize(("magic", "channels"), [(b"Pf", 1), (b"PF", 3)])
@pytest.mark.parametrize(("scale", "type"), [(b"-1.0", "<f4"), (b"1.0", ">f4")])
def test_a_pfm_file_starts_at_the_bottom(read, magic, channels, scale, type):
    samples = RANDOM[..., :channels] * 4
    content = magic + b"\n3 2\n" + scale + b"\n" + samples[::-1].astype(type).tobytes()
    assert read(content).tolist() == rgba(samples)


def test_a_ppm_file_keeps_16_bits(read):
    content = b"P6\n3 2\n65535\n" + DEEP[..., :3].astype(">u2").tobytes()
    assert read(content).tolist() == rgba(DEEP[..., :3] / 65535)


@pytest.mark.parametrize("type", [np.int8, np.int16])
def test_signed_samples_run_from_minus_one(read, type):
    limits = np.iinfo(type)
    samples = np.array([[[limits.min], [0], [limits.max]]], type)
    assert read(tiff(samples))[0, :, 0].tolist() == [-1, 0, 1]


def test_32_bit_integers_are_for_integer_samplers(tmp_path):
    (path := tmp_path / "ids.tif").write_bytes(tiff(np.array([[[-123456789]]], np.int32)))
    library = glslc.compile("""
        int whole(isampler2D s) { return texelFetch(s, ivec2(0), 0).r; }
        float real(sampler2D s) { return texelFetch(s, ivec2(0), 0).r; }""")
    assert library.call("whole", path) == -123456789
    with pytest.raises(glslc.UsageError, match="int32"):
        library.call("real", path)


@pytest.mark.parametrize("depth", [1, 2, 4, 8, 16])
def test_a_transparent_grey_becomes_alpha(read, depth):
    pixels = read(png(np.array([[[0], [1]]]), depth, tRNS=b"\0\1"))
    assert pixels[0, :, 3].tolist() == [1 if depth == 16 else 255, 0]


def test_a_palette_keeps_its_alpha(read):
    content = png(np.array([[[1], [0]]]), 8, 3, PLTE=bytes(range(6)), tRNS=b"\x09")
    assert read(content).tolist() == [[[3, 4, 5, 255], [0, 1, 2, 9]]]


@pytest.mark.parametrize(("type", "ink", "one"), [(np.uint8, 255, 255), (np.uint16, 65535, 1)])
def test_cmyk_becomes_rgb(read, type, ink, one):
    samples = np.array([[[ink, 0, 0, 0], [0, 0, 0, ink]]], type)
    pixels = read(tiff(samples, {PHOTOMETRIC: 5, EXTRA_SAMPLES: None}))
    assert pixels.tolist() == [[[0, one, one, one], [0, 0, 0, one]]]


def test_premultiplied_integers_are_divided_by_alpha(read):
    pixels = read(tiff(np.uint16([[[1000, 2000, 0, 4000]]]), {EXTRA_SAMPLES: 1}))
    assert pixels[0, 0, :3].tolist() == [0.25, 0.5, 0]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_follows_the_exif_orientation(read, tmp_path, orientation):
    grey = np.arange(6, dtype=np.uint8).reshape(2, 3, 1) * 40
    picture = Image.fromarray(grey[..., 0])
    picture.getexif()[ORIENTATION] = orientation
    upright = np.array(ImageOps.exif_transpose(picture))
    exif, tags = picture.getexif().tobytes(), {ORIENTATION: orientation}
    picture.save(tmp_path / "photo.jpg", exif=exif, quality=100)
    for content in (
        png(grey, 8, eXIf=exif[6:]),
        tiff(grey, tags),
        (tmp_path / "photo.jpg").read_bytes(),
    ):
        assert read(content)[..., 0].astype(int) == pytest.approx(upright, abs=2)
    for content in png(np.uint16(grey), eXIf=exif[6:]), tiff(np.uint16(grey), tags):
        assert np.rint(read(content)[..., 0] * 65535).tolist() == upright.tolist()


@pytest.mark.parametrize("photometric", [0, 8])
def test_refuses_deep_colours_that_it_would_misread(read, photometric):
    with pytest.raises(glslc.UsageError, match="not supported"):
        read(tiff(DEEP[..., : 3 if photometric else 1], {PHOTOMETRIC: photometric}))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "content",
    [
        png(DEEP),
        png(DEEP >> 8, 8),
        tiff(DEEP),
        tiff(np.float32(RANDOM)),
        b"PF\n1 1\n-1\n" + bytes(12),
    ],
    ids=["deep png", "png", "deep tiff", "float tiff", "pfm"],
)
def test_a_file_that_is_cut_short_is_an_error(read, content):
    for length in range(0, len(content) - 4, 7):
        with pytest.raises(glslc.UsageError, match=r"cannot read .*picture\.img: \w"):
            read(content[:length])


@pytest.mark.parametrize("depth", [8, 16])
def test_a_changed_byte_in_a_png_file_is_an_error(read, depth):
    content = png(DEEP[..., :1] >> 8, depth, tRNS=b"\0\1")
    for at in range(len(content) - 12):  # The last chunk holds nothing.
        with pytest.raises(glslc.UsageError, match="cannot read"):
            read(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])


def test_the_command_reads_a_deep_picture_quietly(tmp_path):
    (picture := tmp_path / "a.tif").write_bytes(tiff(np.float32([[[0.75]]])))
    (shader := tmp_path / "a.frag").write_text(
        "#version 450\nuniform sampler2D t; out float c; void main() { c = texture(t, vec2(0)).r; }"
    )
    command = [sys.executable, "-m", "glslc", "run", shader, "--count=1", f"--texture=t={picture}"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (result.stdout.split()[-1], result.stderr) == ("0.75", "")
