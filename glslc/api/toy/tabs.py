"""What a Shadertoy project holds, whichever way it was stored."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, TypeVar

from glslc.ir.errors import UsageError

T = TypeVar("T")
COMMON, IMAGE = "Common", "Image"
BUFFERS = tuple(f"Buffer {letter}" for letter in "ABCD")
PASSES = (*BUFFERS, IMAGE)  # In the order in which a frame runs them.
_JSON_TYPES: dict[type, str] = {dict: "an object", list: "a list", str: "a string"}


class Feed(StrEnum):
    """What a channel can show, under the site's own names."""

    BUFFER = "buffer"
    TEXTURE = "texture"
    CUBEMAP = "cubemap"
    VOLUME = "volume"
    VIDEO = "video"
    WEBCAM = "webcam"
    KEYBOARD = "keyboard"
    MUSIC = "music"
    MUSIC_STREAM = "musicstream"
    MICROPHONE = "mic"


@dataclass(frozen=True, slots=True)
class Channel:
    """One `iChannel` of one tab, with its sampler state."""

    feed: Feed
    source: str  # The name of a buffer's tab, or of a texture's file.
    filter: str
    wrap: str
    vflip: bool
    srgb: bool

    @classmethod
    def of(cls, feed: Feed, source: str, state: Mapping[str, Any], place: str) -> "Channel":
        """Check the sampler state, and fill it in with what the site would start from."""
        is_still = feed in (Feed.TEXTURE, Feed.CUBEMAP, Feed.VOLUME)

        def option(name: str, default: str, *others: str) -> str:
            value = state.get(name, default)
            text = str(value).lower() if isinstance(value, bool) else value
            return one_of(text, sorted({default, *others}), f"{place}: {name}")

        filter = "nearest" if feed is Feed.KEYBOARD else "mipmap" if is_still else "linear"
        return cls(
            feed,
            source,
            option("filter", filter, "nearest", "linear", "mipmap"),
            option("wrap", "repeat" if is_still else "clamp", "clamp", "repeat"),
            option("vflip", "false" if feed is Feed.CUBEMAP else "true", "true", "false") == "true",
            option("srgb", "false", "true") == "true",
        )


@dataclass(frozen=True, slots=True)
class Tab:
    file: Path  # Its name in messages.
    code: str | None  # None if `file` is a real file, which holds it.
    channels: Mapping[str, Channel]  # By the name of the uniform.


@dataclass(frozen=True, slots=True)
class Project:
    path: Path
    tabs: Mapping[str, Tab]  # By the names above.
    folder: Path  # Where its textures are.
    is_export: bool


def tab_named(text: str) -> str | None:
    """The tab that a name such as "Buffer A", "buffer_a", "Buf A" or "BufA" means."""
    letters = re.sub(r"[\s_-]", "", text).lower()
    if buffer := re.fullmatch(r"buf(?:fer)?([a-d])", letters):
        return f"Buffer {buffer[1].upper()}"
    return letters.title() if letters.title() in (COMMON, IMAGE) else None


def of_type(value: object, type: type[T], place: str) -> T:
    if not isinstance(value, type):
        raise UsageError(f"{place} must be {_JSON_TYPES[type]}, {_but(value)}")
    return value


def one_of(value: object, choices: Collection[str], place: str) -> str:
    if not (isinstance(value, str) and value in choices):
        raise UsageError(f"{place} must be one of {', '.join(choices)}, {_but(value)}")
    return value


def _but(value: object) -> str:
    import reprlib

    return "but it is missing" if value is None else f"not {reprlib.repr(value)}"
