"""Finds the texture for each channel that does not show a buffer. Nothing is ever downloaded."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.api.toy.tabs import COMMON, Channel, Feed, Project, tab_named
from glslc.compiler.shadertoy import CHANNELS
from glslc.ir.errors import UsageError
from glslc.runtime.arrays import read_array
from glslc.runtime.pictures import read_picture
from glslc.runtime.texture import Texture
from glslc.runtime.texture.objects import as_array

Slot = tuple[str, str]  # A tab, and one of its channels' uniforms.
SOUNDS = (Feed.MUSIC, Feed.MUSIC_STREAM, Feed.MICROPHONE)
_FACES = 6


def sampled(texels: NDArray[Any], channel: Channel) -> Texture:
    """The texels with the channel's sampler state. A buffer is never decoded from sRGB."""
    return Texture(
        texels,
        mipmaps=channel.filter == "mipmap",
        filter="nearest" if channel.filter == "nearest" else "linear",
        wrap=channel.wrap,
        srgb=channel.srgb and channel.feed is not Feed.BUFFER,
    )


def by_slot(project: Project, textures: Mapping[str, object]) -> dict[Slot, object]:
    """Spell out where each given texture goes.

    "buffer_a.iChannel0" is that one channel. "iChannel0" is that of every tab, except where it
    shows a buffer. A file's name is every channel that shows that file.
    """
    found: dict[Slot, object] = {}
    for key, value in sorted(textures.items(), key=lambda item: ".iChannel" in str(item[0])):
        tab, _, uniform = str(key).rpartition(".")
        slots = [slot for slot, each in _media(project) if _file_name(each) == key]
        if uniform in CHANNELS and (name := tab_named(tab)) in project.tabs:
            slots = [(str(name), uniform)]
        elif key in CHANNELS:
            slots = [
                (name, key)
                for name, each in project.tabs.items()
                if name != COMMON
                and (key not in each.channels or each.channels[key].feed is not Feed.BUFFER)
            ]
        if not slots:
            known = ", ".join(_short_name(project, slot) for slot, _ in _media(project))
            raise UsageError(
                f"{project.path} has no texture {key!r}; name a channel, as in "
                f"{known or 'image.iChannel0'}"
            )
        found |= dict.fromkeys(slots, value)
    return found


def load(
    project: Project, given: Mapping[Slot, object], used: Iterable[Slot]
) -> dict[Slot, object]:
    """A texture for each used channel that needs one. One error names all that are missing."""
    textures: dict[Slot, object] = {}
    missing: dict[str, str] = {}
    for slot in used:
        channel = project.tabs[slot[0]].channels.get(slot[1])
        if slot in given:
            textures[slot] = _texture(given[slot], channel or Channel.of(Feed.TEXTURE, "", {}, ""))
        elif channel and channel.feed is not Feed.BUFFER:
            if (found := _stand_in(channel, project)) is not None:
                textures[slot] = _texture(found, channel)
            else:
                name = _short_name(project, slot)
                what = f"{channel.feed} {channel.source!r}" if channel.source else channel.feed
                missing.setdefault(name, f"{slot[1]} of {slot[0]} needs the {what}")
    if missing:
        lines = [f"{need}: supply it with --texture {name}=FILE" for name, need in missing.items()]
        note = (
            f"note: nothing is downloaded. Files are also looked for in '{project.folder}', "
            "and Python takes them as `textures`"
        )
        raise UsageError("\n".join([f"{project.path} lacks textures", *lines, note]))
    return textures


def _media(project: Project) -> list[tuple[Slot, Channel]]:
    return [
        ((name, uniform), channel)
        for name, tab in project.tabs.items()
        for uniform, channel in tab.channels.items()
        if channel.feed is not Feed.BUFFER
    ]


def _file_name(channel: Channel) -> str:
    return PureWindowsPath(channel.source).name  # This splits at either kind of slash.


def _short_name(project: Project, slot: Slot) -> str:
    """The uniform alone, unless it shows different things in different tabs."""
    tab, uniform = slot
    shown = {(each.feed, each.source) for (_, name), each in _media(project) if name == uniform}
    return uniform if len(shown) == 1 else f"{tab.lower().replace(' ', '_')}.{uniform}"


def _stand_in(channel: Channel, project: Project) -> Path | NDArray[np.uint8] | None:
    """What a channel shows if the caller gives nothing for it."""
    if channel.feed is Feed.KEYBOARD:
        return np.zeros((3, 256, 1), np.uint8)  # No key is down.
    if channel.feed in SOUNDS:  # Silence is an empty spectrum under a level waveform.
        return np.array([[0], [128]], np.uint8).repeat(512, axis=1)[..., None]
    # An export's paths are the site's. They must not choose a file elsewhere on this machine.
    path = project.folder / (_file_name(channel) if project.is_export else channel.source)
    return path if os.path.isfile(path) else None  # noqa: PTH113 - It takes any name.


def _texture(value: object, channel: Channel) -> Texture:
    if isinstance(value, Texture):
        return value
    if not isinstance(value, str | os.PathLike):
        return sampled(as_array(value), channel)
    path = Path(value)
    if path.suffix.lower() == ".npy":
        return sampled(read_array(str(path)), channel)
    if channel.feed is Feed.VOLUME:
        raise UsageError(f"a volume is read from a .npy file of [z][y][x][channel], not {path}")
    if channel.feed is not Feed.CUBEMAP:
        return sampled(read_picture(str(path), top_first=not channel.vflip), channel)
    # The site names a cube map by its first face, and numbers the others after that.
    paths = [path, *[path.parent / f"{path.stem}_{n}{path.suffix}" for n in range(1, _FACES)]]
    faces = [read_picture(str(each), top_first=not channel.vflip) for each in paths]
    return sampled(as_array(faces), channel)
