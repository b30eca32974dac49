"""`glslc run --frames`: run once for each frame, and write the frames to one file or to many."""

import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glslc.api import clock
from glslc.api.pictures import as_image
from glslc.api.shader import compilation_of
from glslc.cli.messages import complain
from glslc.cli.output import write
from glslc.cli.results import encode, only_result
from glslc.compiler.shadertoy import is_completed
from glslc.debug.findings import CheckError
from glslc.ir.errors import Timeout, UsageError
from glslc.runtime.pictures import png
from glslc.runtime.runnable import allocate
from glslc.runtime.viewing import (
    ANIMATED,
    FASTEST_GIF,
    MAX_HELD_BYTES,
    animation,
    as_rgba,
    made_opaque,
)
from glslc.tools.running import Arrays, ShaderRun

PICTURES = (".png", *ANIMATED)
_NUMBER = re.compile(r"%(0[1-9])?d")  # Where a file's name takes its frame's number.


class Look(NamedTuple):
    """How a frame's results are to be shown."""

    is_image: bool  # Otherwise they are rows or buffers.
    opaque: bool  # Whether alpha is ignored, as Shadertoy does.
    top_first: bool = False  # Whether row 0 is the top, as under Vulkan's conventions.
    corner: tuple[int, ...] = (0, 0)  # Where `--region` starts.


def add_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("animation").add_argument
    add("--frames", type=int, metavar="N", help="write this many frames, as time advances")
    add("--fps", type=float, metavar="F", help="frames a second: 60, or 50 for a GIF")
    add("--skip", type=int, default=0, metavar="N", help="run this many frames first, unwritten")


def is_wanted(flags: Namespace) -> bool:
    has_flag = flags.frames is not None or flags.fps is not None or flags.skip
    return bool(has_flag) or suffix_of(flags) in ANIMATED


def fps_of(flags: Namespace) -> float:
    """The frame rate, once all the flags of an animation have been checked."""
    if flags.frames is not None:
        clock.check_frames(flags.frames, "--frames", 1)
        if not suffix_of(flags):
            raise UsageError("--frames needs -o with a .gif, .webp, .png, .npy or .npz file")
    if flags.output and not (folder := Path(flags.output).parent).is_dir():  # Fail before the wait.
        raise UsageError(f"cannot write {flags.output}: there is no folder {folder}")
    clock.check_frames(flags.skip, "--skip", 0)
    is_gif = suffix_of(flags) == ".gif"
    if flags.fps is None:
        return FASTEST_GIF if is_gif else clock.DEFAULT_FPS
    clock.check_fps(flags.fps, "--fps")
    if is_gif and flags.fps > FASTEST_GIF and not flags.quiet:
        complain(
            f"glslc: warning: a GIF shows at most {FASTEST_GIF} frames a second, "
            "so it will play slowly; use .webp"
        )
    return float(flags.fps)


def animate(run: ShaderRun, flags: Namespace, execute: Callable[[bool, bool], Arrays]) -> None:
    """`execute` is told whether an image is wanted, and whether every output is."""
    if flags.trace or flags.mark:
        raise UsageError("--trace and --mark look at one frame, so set its time with -u")
    fps, given, suffix = fps_of(flags), run.uniforms, suffix_of(flags)
    module, has_state = compilation_of(run.last).module, run.has_state()
    is_still = not (has_state or clock.at_frame(run.first, {}, 0, fps))
    if is_still and (flags.frames or 1) > 1 and not flags.quiet:
        names = ", ".join([*clock.TIMES, *clock.FRAMES])
        complain(f"glslc: warning: no uniform advances, since none is named one of: {names}")

    def frames(numbers: Iterable[int]) -> Iterator[Arrays]:
        for frame in numbers:
            if frame >= flags.skip or has_state:
                run.uniforms = clock.at_frame(run.first, given, frame, fps)
                results = execute(suffix in PICTURES, suffix in (None, ".npz"))
                if frame >= flags.skip:
                    yield run.named_buffers | results if suffix == ".npz" else results

    with frame_numbers(flags) as numbers:
        first = next(series := frames(numbers))  # Only a run shows whether its results are images.
        corner = (run.region or (0, 0))[:2]
        look = Look(run.is_image, is_completed(module), module.follows_vulkan, corner)
        write_frames(chain([first], series), flags, fps, look)


@contextmanager
def frame_numbers(flags: Namespace) -> Iterator[Iterator[int]]:
    """Count through the skipped and the written frames, and say in which one a shader fails."""
    count, current = flags.skip + (flags.frames or 1), 0

    def numbers(progress: Iterable[int]) -> Iterator[int]:
        nonlocal current
        for number in progress:
            yield (current := number)

    try:
        with _progress(count) as progress:
            yield numbers(progress)
    except (CheckError, Timeout):
        if count > 1:
            complain(f"In frame {current}:")
        raise


def _progress(count: int) -> AbstractContextManager[Iterable[int]]:
    if count == 1 or not sys.stderr.isatty():
        return nullcontext(range(count))
    from tqdm import tqdm

    return tqdm(range(count), unit="frame", leave=False)


def write_frames(frames: Iterator[Arrays], flags: Namespace, fps: float, look: Look) -> None:
    """Write the frames where `-o` says."""
    suffix, count = suffix_of(flags), flags.frames or 1
    if suffix is None or suffix not in PICTURES:
        results = _stacked(frames, count) if flags.frames else next(frames)
        write(flags.output or "-", encode(results, suffix, look.is_image, corner=look.corner))
        return
    pictures = _pictures((only_result(results, suffix) for results in frames), flags, look)
    if suffix in ANIMATED:
        write(flags.output, animation(pictures, suffix, fps))
        return
    for number, picture in enumerate(pictures, flags.skip):
        write(_numbered(flags.output, number) if flags.frames else flags.output, png(picture))


def _pictures(
    images: Iterable[NDArray[Any]], flags: Namespace, look: Look
) -> Iterator[NDArray[np.uint8]]:
    """Each image as bytes. Those hide NaN and infinity, so the first frame with any is named."""
    has_warned = flags.quiet
    for number, image in enumerate(images, flags.skip):
        picture = as_rgba(as_image(image, look.top_first))
        if suffix_of(flags) in ANIMATED:
            _check_memory(flags.frames or 1, picture.nbytes)
        if not has_warned and not np.isfinite(image[..., :3] if look.opaque else image).all():
            complain(f"glslc: warning: frame {number} has pixels that are NaN or infinite")
            complain("note: to see why, add --checks visible")
            has_warned = True
        yield made_opaque(picture) if look.opaque else picture


def suffix_of(flags: Namespace) -> str | None:
    return Path(flags.output).suffix.lower() if flags.output not in (None, "-") else None


def _numbered(output: str, number: int) -> str:
    """out.png gives out-0007.png, and out%02d.png gives out07.png."""
    path = Path(output)
    stem, found = _NUMBER.subn(lambda place: place[0] % number, path.stem)
    return str(path.with_stem(stem if found else f"{stem}-{number:04}"))


def _stacked(frames: Iterable[Arrays], count: int) -> Arrays:
    """Each result, with an axis of frames in front."""
    stacks: Arrays = {}
    for index, results in enumerate(frames):
        _check_memory(count, sum(array.nbytes for array in results.values()))
        for name, array in results.items():
            if name not in stacks:
                stacks[name] = allocate((count, *array.shape), array.dtype)
            stacks[name][index] = array
    return stacks


def _check_memory(count: int, frame_bytes: int) -> None:
    if count * frame_bytes > MAX_HELD_BYTES:
        raise UsageError(
            f"{count} frames of this size are past the limit of {MAX_HELD_BYTES >> 30} GB for one "
            "file; numbered .png files have no limit"
        )
