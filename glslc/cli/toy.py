"""`glslc run` for a Shadertoy project, which is a JSON export or a folder."""

from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from glslc.cli import animation
from glslc.cli.faults import plain_warnings
from glslc.cli.flags import assignments, options_of, remark, source_of, warn
from glslc.ir.errors import UsageError


def is_project(files: Sequence[str]) -> bool:
    projects = [file for file in files if file.lower().endswith(".json") or Path(file).is_dir()]
    if projects and len(files) > 1:
        raise UsageError(f"{projects[0]} is taken as a Shadertoy project, which runs by itself")
    return bool(projects)


def run(
    flags: Namespace,
    size: tuple[int, int],
    uniforms: Mapping[str, object],
    settings: dict[str, Any],
) -> None:
    """A .npz file gets the picture of every tab, and any other output that of the Image tab."""
    from glslc.api.toy.player import Shadertoy, play  # Most runs do not need these.
    from glslc.api.toy.tabs import IMAGE

    for name in ("input", "buffer", "count", "trace", "region", "mark", "target_env"):
        if getattr(flags, name):
            raise UsageError(f"--{name.replace('_', '-')} does not apply to a Shadertoy project")
    if flags.prelude and not Path(flags.files[0]).is_dir():
        raise UsageError("-include does not apply to a Shadertoy export, which reads no files")
    fps, textures = animation.fps_of(flags), dict(assignments(flags.texture, "--texture"))
    toy = Shadertoy(Path(flags.files[0]), textures, source_of(flags), options_of(flags))
    warn(toy.warnings, flags)
    remark(toy.tabs.values(), flags)
    wanted = list(toy.tabs) if animation.suffix_of(flags) == ".npz" else [IMAGE]
    with animation.frame_numbers(flags) as numbers, plain_warnings():
        played = play(toy, size, numbers, flags.skip, uniforms, fps, settings)
        frames = ({name: pictures[name] for name in wanted} for pictures in played)
        animation.write_frames(frames, flags, fps, animation.Look(is_image=True, opaque=True))
