"""Picture files, which are flipped on the way in and out: row 0 of an array is the bottom.
Under Vulkan's conventions it is the top, which is what `top_first` says.

Pillow reads pictures with 8 bits in a channel. It would cut deeper ones down to 8 bits, so
OpenImageIO reads those. Both are slow to import, and are imported only when a file needs them.
"""

import io
import re
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from glslc.ir.errors import UsageError

if TYPE_CHECKING:
    from OpenImageIO import ImageSpec
    from PIL.ImageFile import ImageFile

_MAX_PIXELS = 1 << 26  # As many as a texture may have.
_DEEP_FORMATS = {"dds", "hdr", "jpeg2000", "openexr", "png", "pnm", "sgi", "tiff"}
# Tags of TIFF and EXIF.
_BITS_PER_SAMPLE, _ORIENTATION, _EXTRA_SAMPLES, _SAMPLE_FORMAT = 258, 274, 338, 339
_GREY, _RGB, _CMYK = 1, 2, 5  # Values of TIFF's PhotometricInterpretation.
# For each EXIF orientation: whether to mirror the picture, then the quarter turns anticlockwise.
_TURNS = {
    2: (True, 0),
    3: (False, 2),
    4: (True, 2),
    5: (True, 1),
    6: (False, 3),
    7: (True, 3),
    8: (False, 1),
}


def read_picture(path: str, top_first: bool = False) -> NDArray[Any]:
    """Read a picture upright, as (height, width, 4).

    Channels of up to 8 bits give `uint8`, and 32-bit integers keep their type. Any other gives
    `float32`, in which the greatest integer is 1.
    """
    try:
        pixels, orientation = _decode(path)
    except Exception as error:  # On a damaged file, Pillow's readers raise errors of any type.
        reason = getattr(error, "strerror", None) or str(error) or "it is damaged"
        raise UsageError(f"cannot read {path}: {reason}") from None
    mirrored, turns = _TURNS.get(orientation, (False, 0))
    return np.rot90(pixels[:, ::-1] if mirrored else pixels, turns)[
        :: 1 if top_first else -1
    ].copy()


def _decode(path: str) -> tuple[NDArray[Any], int]:
    """The pixels as RGBA in the file's order, and their EXIF orientation."""
    from PIL import Image, UnidentifiedImageError

    content = Path(path).read_bytes()
    try:
        Image.open(io.BytesIO(content)).verify()  # Decoding alone ignores a PNG's checksums.
    except UnidentifiedImageError:
        if content.startswith(b"\x89PNG"):  # Pillow can open every PNG that is sound.
            raise ValueError("it is a damaged PNG file") from None
        return _decode_deep(content)
    picture = Image.open(io.BytesIO(content))
    if not _suits_pillow(picture, content):
        is_premultiplied = getattr(picture, "tag_v2", {}).get(_EXTRA_SAMPLES) == (1,)
        return _decode_deep(content, is_premultiplied)
    pixels = np.asarray(picture.convert("RGBA"))
    # Pillow turns a TIFF as it loads it, and then removes the tag.
    return pixels, picture.getexif().get(_ORIENTATION, 1)


def _suits_pillow(picture: "ImageFile", content: bytes) -> bool:
    """Whether Pillow keeps all that is in the picture. Its mode does not tell the file's depth."""
    if picture.mode.startswith(("I", "F")):
        return False
    match picture.format:
        case "PNG":  # Pillow also misses the transparent colour of grey with under 8 bits.
            return not re.search(r";16|L;[24]|^1$", str(picture.tile[0][3]))
        case "TIFF":
            tags = vars(picture)["tag_v2"]
            is_unsigned = set(tags.get(_SAMPLE_FORMAT, [1])) == {1}
            return is_unsigned and max(tags.get(_BITS_PER_SAMPLE, [1])) <= 8
        case "PPM":  # The decoder is given the greatest value, unless that is 255.
            greatest = (picture.tile[0][3] or "")[-1]
            return not (isinstance(greatest, int) and greatest > 255)
        case "DDS":
            return not str(getattr(picture, "pixel_format", "")).startswith("BC6")
        case "AVIF":  # The third byte of the codec's configuration has a flag for over 8 bits.
            return not content[content.index(b"av1C") + 6] & 0x40
    return picture.format not in ("JPEG2000", "SGI")


def _decode_deep(content: bytes, is_premultiplied: bool = False) -> tuple[NDArray[Any], int]:
    from tempfile import TemporaryDirectory

    # OpenImageIO opens files only by name, and cannot take a pipe or a name that is not UTF-8.
    with TemporaryDirectory() as folder:
        (copy := Path(folder, "picture")).write_bytes(content)
        samples, spec = _read_samples(copy)
    pixels = _as_rgba(_normalised(samples), spec.alpha_channel)
    if is_premultiplied and pixels.dtype == np.float32:
        np.divide(pixels[..., :3], pixels[..., 3:], out=pixels[..., :3], where=pixels[..., 3:] > 0)
    return pixels, spec.get_int_attribute("Orientation", 1)


def _read_samples(path: Path) -> tuple[NDArray[Any], "ImageSpec"]:
    """The file's own channels in its own type, and its description."""
    import OpenImageIO as oiio

    settings = oiio.ImageSpec()
    settings.attribute("oiio:UnassociatedAlpha", 1)  # Otherwise it multiplies colour by alpha.
    file = oiio.ImageInput.open(str(path), settings)
    oiio.geterror()  # An error that nobody fetches is printed when Python exits.
    if not file:
        raise ValueError("it is damaged, or not a kind of picture that is supported")
    with closing(file):
        spec = oiio.ImageSpec(file.spec())
        _check_supported(file.format_name(), spec)
        samples = file.read_image(oiio.UNKNOWN)
        if (problem := file.geterror()) or samples is None:
            raise ValueError("it may be damaged: " + problem.partition("\n")[0])
        return samples, spec


def _check_supported(format: str, spec: "ImageSpec") -> None:
    """Refuse what OpenImageIO would hand over with the wrong meaning."""
    channels = list(spec.channelnames)
    is_grey = len(channels) == 1 or (len(channels) == 2 and spec.alpha_channel == 1)
    colours = spec.get_int_attribute("tiff:PhotometricInterpretation", _RGB)
    if format not in _DEEP_FORMATS:
        raise ValueError(f"it is damaged, or a kind of {format} picture that is not supported")
    if spec.width * spec.height > _MAX_PIXELS:
        raise ValueError(f"{spec.width}x{spec.height} is more than {_MAX_PIXELS:,} pixels")
    if spec.depth > 1 or spec.deep or (format == "openexr" and spec.roi != spec.roi_full):
        raise ValueError("not supported: a volume, or a picture that is stored only in part")
    if colours not in (_GREY, _RGB, _CMYK):
        raise ValueError("not supported: a TIFF of this depth that is not grey, RGB or CMYK")
    if not (is_grey or channels[:3] == ["R", "G", "B"]):
        raise ValueError(f"not supported: a picture with the channels {', '.join(channels)}")


def _normalised(samples: NDArray[Any]) -> NDArray[Any]:
    if samples.dtype in (np.uint8, np.int32, np.uint32):
        return samples
    if samples.dtype.kind == "f":
        return samples.astype(np.float32)
    return np.maximum(samples.astype(np.float32) / np.iinfo(samples.dtype).max, -1)


def _as_rgba(samples: NDArray[Any], alpha_channel: int) -> NDArray[Any]:
    pixels = np.full(
        (*samples.shape[:2], 4), 255 if samples.dtype == np.uint8 else 1, samples.dtype
    )
    pixels[..., :3] = samples[..., : 3 if samples.shape[2] >= 3 else 1]
    if alpha_channel > 0:
        pixels[..., 3] = samples[..., alpha_channel]
    return pixels


def png(
    image: NDArray[Any], text: Mapping[str, str] | None = None, top_first: bool = False
) -> bytes:
    """Encode an image with 8 bits in a channel. `text` becomes the file's text chunks."""
    from PIL import Image, PngImagePlugin

    if image.ndim != 3 or image.shape[2] not in (3, 4):
        raise UsageError(f"a picture has shape (height, width, 3 or 4), not {image.shape}")
    chunks = PngImagePlugin.PngInfo()
    for key, value in (text or {}).items():
        chunks.add_text(key, value)
    rows = to_bytes(image if top_first else image[::-1])
    Image.fromarray(rows).save(file := io.BytesIO(), "png", pnginfo=chunks)
    return file.getvalue()


def to_bytes(image: NDArray[Any]) -> NDArray[np.uint8]:
    """Any other type is clamped to the range from 0 to 1."""
    if image.dtype == np.uint8:
        return image
    return np.asarray(np.rint(np.nan_to_num(image).clip(0, 1) * 255), np.uint8)
