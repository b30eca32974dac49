"""Turns the samples of a multisampled attachment into its image, with `resolve.glsl`."""

from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.draw.attachments import attachment_glsl
from glslc.draw.formats import Format
from glslc.draw.kernels import Launcher, compiled, integers, source
from glslc.runtime.executable import Settings

PER_GROUP = 4096  # The pixels that one workgroup takes.


def resolve(samples: NDArray[Any], image: NDArray[Any], format: Format, settings: Settings) -> None:
    """Each pixel gets the mean of its samples, or the first of them if they are integers.

    This has no deadline, so that the image shows what a draw has done even if it timed out.
    """
    if format.dtype.kind != "f" and not format.largest:
        image[:] = samples[..., 0, :]
        return
    color = "f64vec4" if format.dtype == np.float64 else "vec4"
    macros = {"PER_GROUP": PER_GROUP, "COUNT": samples.shape[-2], "MEAN": color}
    text = source("resolve.glsl", {**macros, "IN_TURNS": "", "FETCHES": True, "COLOR_MASK": 15})
    text += "".join(attachment_glsl(name, format, color) for name in ("_samples", "_image"))
    launcher = Launcher(settings._replace(deadline=inf))
    # One layer at a time, since a kernel cannot address all of them together.
    layers = samples.reshape(-1, *samples.shape[-4:]), image.reshape(-1, *image.shape[-3:])
    for given, resolved in zip(*layers, strict=True):
        pixels = resolved.size // format.channels
        arrays = {"Attachment_samples": given, "Attachment_image": resolved}
        launcher.run(
            compiled(text), -(-pixels // PER_GROUP), {**arrays, "pixels": integers(pixels)}
        )
