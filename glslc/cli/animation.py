"""`glslc run --frames`: run once for each frame, and write the frames to one file or to many."""

import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from glslc.api import clock
from glslc.api.pictures import as_image
from glslc.api.shader import compilation_of
from glslc.cli.messages import complain
from glslc.cli.output import write
from glslc.cli.results import encode, only_result
from glslc.compiler.shadertoy import is_completed
from glslc.ir.errors import UsageError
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
    module = compilation_of(run.last).module

    def frames() -> Iterator[Arrays]:
        for frame in range(flags.skip + (flags.frames or 1)):
            run.uniforms = clock.at_frame(run.first, given, frame, fps)
            yield execute(suffix in PICTURES, suffix in (None, ".npz"))

    is_still = not clock.at_frame(run.first, {}, 0, fps) and not run.buffers
    if is_still and (flags.frames or 1) > 1 and not flags.quiet:
        names = ", ".join([*clock.TIMES, *clock.FRAMES])
        complain(f"glslc: warning: no uniform advances, since none is named one of: {names}")
    first = next(series := frames())  # Only a run shows whether the results are images.
    looks = run.is_image, is_completed(module), module.follows_vulkan
    write_frames(chain([first], series), flags, fps, *looks)


def write_frames(
    frames: Iterable[Arrays],
    flags: Namespace,
    fps: float,
    are_images: bool,
    opaque: bool,
    top_first: bool,
) -> None:
    """Take `--skip` and `--frames` frames, and write the latter where `-o` says."""
    suffix, count = suffix_of(flags), flags.frames or 1
    wanted = islice(_with_progress(frames, flags.skip + count), flags.skip, None)
    if suffix not in PICTURES:
        results = _stacked(wanted, count) if flags.frames else list(wanted)[-1]
        write(flags.output or "-", encode(results, suffix, are_images))
        return

    def pictures() -> Iterator[NDArray[np.uint8]]:
        for results in wanted:
            picture = as_rgba(as_image(only_result(results, suffix), top_first))
            if suffix in ANIMATED:
                _check_memory(count, picture.nbytes)
            yield made_opaque(picture) if opaque else picture

    if suffix in ANIMATED:
        write(flags.output, animation(pictures(), suffix, fps))
        return
    for number, picture in enumerate(pictures(), flags.skip):
        write(_numbered(flags.output, number) if flags.frames else flags.output, png(picture))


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


def _with_progress(frames: Iterable[Arrays], count: int) -> Iterable[Arrays]:
    if count == 1 or not sys.stderr.isatty():
        return frames
    from tqdm import tqdm

    return tqdm(frames, total=count, unit="frame", leave=False)
