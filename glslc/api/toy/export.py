"""Reads a project from the JSON that Shadertoy exports.

The site's export button and its API spell the same things differently:

                     Export                       API
    The whole        {"renderpass": […]}          {"Shader": {"renderpass": […]}}
    An input         "type", "filepath"           "ctype", "src"
    Buffer A's id    "4dXGR8"                     257
"""

import re
from pathlib import Path
from typing import Any

from glslc.api.toy.tabs import (
    BUFFERS,
    COMMON,
    IMAGE,
    Channel,
    Feed,
    Project,
    Tab,
    of_type,
    one_of,
    tab_named,
)
from glslc.compiler.shadertoy import CHANNELS
from glslc.ir.documents import read_json
from glslc.ir.errors import UsageError

Json = dict[str, Any]
_SITE_IDS = {
    **dict(zip(("4dXGR8", "XsXGR8", "4sXGR8", "XdfGR8"), BUFFERS, strict=True)),
    **dict(zip(("257", "258", "259", "260"), BUFFERS, strict=True)),
}
_TAB_TYPES = ("image", "buffer", "common", "sound", "cubemap")


def read_export(path: Path) -> Project:
    passes: dict[str, Json] = {}
    for number, each in enumerate(_passes(path)):
        place = f"{path}: renderpass[{number}]"
        if name := _name(of_type(each, dict, place), place):
            if name in passes:
                raise UsageError(f"{place} is a second {name} tab")
            passes[name] = each
    if IMAGE not in passes:
        raise UsageError(f"{path} has no Image tab")
    ids = _SITE_IDS | {
        id: name for name in BUFFERS for id in _output_ids(passes.get(name, {}), str(path))
    }
    tabs = {}
    for name, each in passes.items():
        place = f"{path}: {name}"
        code = of_type(each.get("code"), str, f"{place}: code")
        channels = {} if name == COMMON else _channels(each, ids, place)
        tabs[name] = Tab(Path(f"{path}#{name}"), code, channels)
    return Project(path, tabs, path.parent, is_export=True)


def _passes(path: Path) -> list[Any]:
    whole = read_json(path)
    if isinstance(whole, dict):
        if "Error" in whole:
            raise UsageError(f"{path} holds no shader, but the site's error {whole['Error']!r}")
        whole = whole.get("Shader", whole.get("shaders", whole))
    if isinstance(whole, list) and whole and all(map(_is_shader, whole)):
        if len(whole) > 1:
            raise UsageError(f"{path} holds {len(whole)} shaders; export the one to run by itself")
        whole = whole[0]
    if not _is_shader(whole):
        raise UsageError(f"{path} is not a Shadertoy export: it has no 'renderpass'")
    return of_type(whole["renderpass"], list, f"{path}: renderpass")


def _is_shader(value: object) -> bool:
    return isinstance(value, dict) and "renderpass" in value


def _name(tab: Json, place: str) -> str | None:
    """The tab's usual name, or None for the Sound tab, which never changes the picture."""
    named = tab_named(str(tab.get("name")))
    implied = named and named.split()[0].lower()
    match one_of(tab.get("type", implied), _TAB_TYPES, f"{place}: type"):
        case "cubemap":
            raise UsageError(f"{place}: not supported: the Cube A tab")
        case "sound":
            return None
        case "image":
            return IMAGE
        case "common":
            return COMMON
    for name in [named, *map(_SITE_IDS.get, _output_ids(tab, place))]:
        if name in BUFFERS:
            return name
    raise UsageError(f"{place} is a buffer, so its name must be one of {', '.join(BUFFERS)}")


def _output_ids(tab: Json, place: str) -> list[str]:
    outputs = of_type(tab.get("outputs") or [], list, f"{place}: outputs")
    return [str(each["id"]) for each in outputs if isinstance(each, dict) and "id" in each]


def _channels(tab: Json, ids: dict[str, str], place: str) -> dict[str, Channel]:
    channels = {}
    for number, each in enumerate(of_type(tab.get("inputs") or [], list, f"{place}: inputs")):
        at = f"{place}: inputs[{number}]"
        index = of_type(each, dict, at).get("channel")
        index = index if index is None else str(index).removesuffix(".0")
        uniform = CHANNELS[int(one_of(index, ("0", "1", "2", "3"), f"{at}: channel"))]
        if uniform in channels:
            raise UsageError(f"{at} is a second input for {uniform}")
        channels[uniform] = _channel(each, ids, f"{place}: {uniform}")
    return channels


def _channel(input: Json, ids: dict[str, str], place: str) -> Channel:
    feed = Feed(one_of(input.get("type", input.get("ctype")), list(Feed), f"{place}: type"))
    source = of_type(input.get("filepath") or input.get("src") or "", str, f"{place}: filepath")
    if feed is Feed.BUFFER:
        preview = re.search(r"buffer0([0-3])\.png", source)
        source = ids.get(str(input.get("id"))) or (BUFFERS[int(preview[1])] if preview else "")
        if not source:
            raise UsageError(f"{place} reads the buffer {input.get('id')!r}, which no tab writes")
    state = of_type(input.get("sampler") or {}, dict, f"{place}: sampler")
    return Channel.of(feed, source, state, place)
