"""What `glslc run` says and draws about the pixels that went wrong."""

import shlex
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.cli.messages import complain
from glslc.cli.output import write
from glslc.debug.findings import CheckError
from glslc.runtime.pictures import png

MAGENTA = (1.0, 0.0, 1.0)


def mention_not_finite(
    image: NDArray[Any], corner: Sequence[int], arguments: Sequence[str], file: str, can_trace: bool
) -> None:
    """A PNG file hides NaN as black and an infinity as a full or empty channel, so say so."""
    if image.dtype.kind != "f" or np.isfinite(image).all():
        return
    bad = ~np.isfinite(image).all(axis=2)
    y, x = map(int, np.unravel_index(bad.argmax(), bad.shape))
    count, value = int(bad.sum()), " ".join(map(str, image[y, x]))
    x, y = x + corner[0], y + corner[1]
    pixels = "1 pixel that is" if count == 1 else f"{count:,} pixels that are"
    problem = f"{file} has {pixels} NaN or infinite; the first is ({x}, {y}): {value}"
    words = [*_without_output(arguments, file), "--checks", "visible"]
    words += ["--trace", f"{x},{y}", "--until-finding"] * can_trace
    complain(f"glslc: warning: {problem}\nnote: to see why, run: glslc run {shlex.join(words)}")


def _without_output(arguments: Sequence[str], file: str) -> list[str]:
    words = [word for word in arguments if word not in (f"-o{file}", f"-o={file}")]
    while "-o" in words:
        del words[words.index("-o") : words.index("-o") + 2]
    return words


@contextmanager
def marking(file: str | None, top_first: bool) -> Iterator[None]:
    """If the checks fail, draw the pixels at fault in magenta over a grey copy of the image."""
    try:
        yield
    except CheckError as error:
        if file and error.image is not None and error.pixels is not None:
            grey = np.nan_to_num(error.image[..., :3]).clip(0, 1).mean(axis=2, keepdims=True) / 2
            marked = np.where(error.pixels[..., None], MAGENTA, grey)
            write(file, png(marked, top_first=top_first))
        raise


@contextmanager
def plain_warnings() -> Iterator[None]:
    """Show a run's warnings in the way that a compiler does."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, category, filename, lineno, file=None, line=None: (
            complain(f"{filename}:{lineno}: warning: {message}")
        )
        yield
