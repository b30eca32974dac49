"""Reads a project from a folder with a file for each tab, such as image.glsl and buffer_a.glsl.

channels.toml says what each tab's channels show. Without it, they show Buffer A to D in order.

    [image]
    iChannel0 = "Buffer A"
    iChannel1 = { source = "noise.png", filter = "nearest" }
"""

from pathlib import Path

from glslc.api.toy.tabs import (
    BUFFERS,
    IMAGE,
    PASSES,
    Channel,
    Feed,
    Project,
    Tab,
    of_type,
    one_of,
    tab_named,
)
from glslc.compiler.shadertoy import CHANNELS
from glslc.ir.documents import read_toml
from glslc.ir.errors import UsageError

_SUFFIXES = (".glsl", ".frag", ".fs", ".txt")
_KEYS = ("source", "type", "filter", "wrap", "vflip", "srgb")


def read_folder(folder: Path) -> Project:
    files = _files(folder)
    if IMAGE not in files:
        raise UsageError(f"{folder} is not a Shadertoy project: it has no image.glsl")
    if (wiring := folder / "channels.toml").exists():
        channels = _read_wiring(wiring, [name for name in PASSES if name in files])
    else:
        in_order = {
            uniform: Channel.of(Feed.BUFFER, buffer, {}, "")
            for uniform, buffer in zip(CHANNELS, BUFFERS, strict=True)
            if buffer in files
        }
        channels = dict.fromkeys(PASSES, in_order)
    tabs = {name: Tab(file, None, channels.get(name, {})) for name, file in files.items()}
    return Project(folder, tabs, folder, is_export=False)


def _files(folder: Path) -> dict[str, Path]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise UsageError(f"cannot read {folder}: {error.strerror}") from None
    files: dict[str, Path] = {}
    for path in paths:
        name = tab_named(path.stem) if path.suffix.lower() in _SUFFIXES else None
        if name and files.setdefault(name, path) != path:
            raise UsageError(f"both {files[name]} and {path} are the {name} tab")
    return files


def _read_wiring(path: Path, tabs: list[str]) -> dict[str, dict[str, Channel]]:
    wiring: dict[str, dict[str, Channel]] = {}
    for title, table in read_toml(path).items():
        name = one_of(tab_named(title) or title, tabs, f"{path}: each table's name")
        for uniform, entry in of_type(table, dict, f"{path}: {title}").items():
            one_of(uniform, CHANNELS, f"{path}: each key of [{title}]")
            place = f"{path}: {title}.{uniform}"
            wiring.setdefault(name, {})[uniform] = _channel(entry, tabs, place)
    return wiring


def _channel(entry: object, tabs: list[str], place: str) -> Channel:
    state = entry if isinstance(entry, dict) else {"source": entry}
    for key in state:
        one_of(key, _KEYS, f"{place}: each key")
    source = of_type(state.get("source"), str, f"{place}: source")
    if tab := tab_named(source):
        if tab not in tabs or tab not in BUFFERS:
            raise UsageError(f"{place} reads {tab}, which is not one of the folder's buffers")
        return Channel.of(Feed.BUFFER, tab, state, place)
    feeds = [feed for feed in Feed if feed is not Feed.BUFFER]
    usual = Feed.KEYBOARD if source == Feed.KEYBOARD else Feed.TEXTURE
    feed = Feed(one_of(state.get("type", usual), feeds, f"{place}: type"))
    return Channel.of(feed, source, state, place)
