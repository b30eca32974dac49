"""Compiles the tabs of a Shadertoy project, and runs them frame by frame."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.api import clock
from glslc.api.compiling import Defines, build, source_options
from glslc.api.shader import Shader, compilation_of, extent_of
from glslc.api.toy import media
from glslc.api.toy.export import read_export
from glslc.api.toy.folder import read_folder
from glslc.api.toy.tabs import BUFFERS, COMMON, IMAGE, PASSES, Feed, Project, one_of, tab_named
from glslc.compiler.options import Options
from glslc.compiler.shadertoy import AS_LIBRARY, CHANNELS, is_completed
from glslc.frontend.includes import Included, Request
from glslc.frontend.preprocessor import SourceOptions
from glslc.ir.errors import CompileError, Diagnostic, Severity, UsageError
from glslc.ir.qualifiers import Storage
from glslc.ir.source import Location
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Name
from glslc.ir.tree.walk import walk
from glslc.runtime.runnable import allocate

Picture = NDArray[np.float32]
_SAMPLER_TYPES = {Feed.CUBEMAP: "samplerCube", Feed.VOLUME: "sampler3D"}


class Shadertoy:
    """A project with several tabs. Make one with `glslc.load_shadertoy`.

    tabs      A `Shader` for "Image" and for each buffer, such as "Buffer A", with Common in it.
    warnings  The warnings of all the tabs.

    `frames` and `render` start from frame 0 with empty buffers each time. They share:

    uniforms  Values such as `iMouse`. Each goes to the tabs that have it.
    fps       The frames in a second of `iTime`.
    tab       The tab whose picture is wanted.
    settings  `engine`, `threads`, `timeout` and `check`, as for each `Shader.render`.
    """

    def __init__(
        self, path: Path, textures: Mapping[str, object], source: SourceOptions, options: Options
    ) -> None:
        """For glslc's own use: call `glslc.load_shadertoy` instead."""
        project = self._project = read_folder(path) if path.is_dir() else read_export(path)
        if source.prelude and project.is_export:
            raise UsageError("an export takes no prelude; put that code in its Common tab")
        given = media.by_slot(project, textures)
        self.tabs = _compile_tabs(project, source, options)
        used = [(name, each) for name, tab in self.tabs.items() for each in _used_channels(tab)]
        self._textures = media.load(project, given, used)
        self.warnings = list(dict.fromkeys(w for tab in self.tabs.values() for w in tab.warnings))
        for name, uniform in used:
            tab = project.tabs[name]
            is_sound = uniform in tab.channels and tab.channels[uniform].feed in media.SOUNDS
            if is_sound and (name, uniform) not in given:
                message = f"{uniform} is a sound, which is taken to be silent"
                at = Location(str(tab.file), 1, 1)
                self.warnings.append(Diagnostic(at, message, Severity.WARNING))

    def __repr__(self) -> str:
        return f"<glslc.Shadertoy {self._project.path}: {', '.join(self.tabs)}>"

    def frames(
        self,
        size: Sequence[int],
        count: int,
        uniforms: Mapping[str, object] | None = None,
        *,
        fps: float = clock.DEFAULT_FPS,
        tab: str = IMAGE,
        **settings: Any,
    ) -> Iterator[Picture]:
        """The first `count` frames, each as `Shader.render` gives it, made as they are taken."""
        clock.check_frames(count, "count", 0)
        return self._pictures(size, range(count), uniforms, fps, tab, settings)

    def render(
        self,
        size: Sequence[int],
        uniforms: Mapping[str, object] | None = None,
        *,
        frame: int = 0,
        fps: float = clock.DEFAULT_FPS,
        tab: str = IMAGE,
        **settings: Any,
    ) -> Picture:
        """One frame. The buffers run for all those before it too, since they remember them."""
        clock.check_frames(frame, "frame", 0)
        return next(self._pictures(size, range(frame, frame + 1), uniforms, fps, tab, settings))

    def _pictures(
        self,
        size: Sequence[int],
        wanted: range,
        uniforms: Mapping[str, object] | None,
        fps: float,
        tab: str,
        settings: Mapping[str, Any],
    ) -> Iterator[Picture]:
        clock.check_fps(fps)
        name = one_of(tab_named(str(tab)) or tab, self.tabs, "tab")
        played = play(self, size, range(wanted.stop), wanted.start, uniforms or {}, fps, settings)
        return (pictures[name].copy() for pictures in played)  # The next frame reads the original.


def load_shadertoy(
    path: str | PathLike[str],
    textures: Mapping[str, object] | None = None,
    *,
    defines: Defines | None = None,
    include_dirs: Iterable[str | Path] = (),
    opt: int = 2,
    mediump: int = 32,
    fast_math: bool = False,
) -> Shadertoy:
    """Compile a project, from the site's JSON export or from a folder with a file for each tab.

    `textures` has a file, an array or a `Texture` for "iChannel0", or for "buffer_a.iChannel0" to
    mean one tab's. The other options are those of `compile`.
    """
    if not isinstance(path, str | PathLike) or not isinstance(textures, Mapping | None):
        raise UsageError("load_shadertoy takes a path, and a dict of textures")
    source = source_options(defines=defines, include_dirs=include_dirs, mediump=mediump)
    return Shadertoy(Path(path), textures or {}, source, Options.of(opt, fast_math=fast_math))


def play(
    toy: Shadertoy,
    size: Sequence[int],
    numbers: Iterable[int],
    first: int,
    uniforms: Mapping[str, object],
    fps: float,
    settings: Mapping[str, Any],
) -> Iterator[dict[str, Picture]]:
    """Every tab's picture, for each frame from `first` on. `numbers` counts from 0.

    A channel reads the newest picture of its buffer. That is this frame's if the buffer runs
    earlier, and otherwise the previous frame's, which is how feedback works.
    """
    width, height, _ = extent_of(size, "size must be (width, height)", 2, 2)
    shares = _shared_out(uniforms, toy.tabs, settings.get("ignore_unknown", False))
    newest = dict.fromkeys(BUFFERS, allocate((height, width, 4), np.float32, np.zeros))
    used = {name: _used_channels(shader) for name, shader in toy.tabs.items()}
    for frame in numbers:
        for name, shader in toy.tabs.items():
            if name == IMAGE and frame < first:
                continue  # No channel can read it.
            inputs: dict[str, object] = {}
            for uniform in CHANNELS:
                channel = toy._project.tabs[name].channels.get(uniform)
                if (name, uniform) in toy._textures:
                    inputs[uniform] = toy._textures[name, uniform]
                elif channel and channel.feed is Feed.BUFFER and uniform in used[name]:
                    inputs[uniform] = media.sampled(newest[channel.source], channel)
            values = clock.at_frame(shader, inputs | shares[name], frame, fps)
            newest[name] = shader.render(size, values, **settings)
        if frame >= first:
            yield {name: newest[name] for name in toy.tabs}


def _shared_out(
    uniforms: Mapping[str, object], tabs: Mapping[str, Shader], ignore_unknown: bool
) -> dict[str, dict[str, object]]:
    """For each tab, the uniforms that it declares. Each must belong to at least one."""
    if not isinstance(uniforms, Mapping):
        raise UsageError(f"uniforms must be a dict, not {type(uniforms).__name__}")
    declared = {name: compilation_of(tab).declared(Storage.UNIFORM) for name, tab in tabs.items()}
    shares: dict[str, dict[str, object]] = {name: {} for name in tabs}
    for path, value in uniforms.items():
        variable = re.split(r"[.\[]", str(path))[0]
        owners = [name for name in tabs if variable in declared[name]]
        if not (owners or ignore_unknown):
            raise UsageError.unknown("uniform", path, set().union(*declared.values()))
        for name in owners:
            shares[name][path] = value
    return shares


def _compile_tabs(project: Project, source: SourceOptions, options: Options) -> dict[str, Shader]:
    """Compile every tab, and raise the errors of them all at once, those in Common only once."""
    shaders, errors = {}, list[Diagnostic]()
    for name in filter(project.tabs.__contains__, PASSES):
        try:
            shaders[name] = _compile_tab(project, name, source, options)
        except CompileError as error:
            errors += error.diagnostics
    if errors:
        raise CompileError(dict.fromkeys(errors))
    return shaders


def _compile_tab(project: Project, name: str, source: SourceOptions, options: Options) -> Shader:
    """Common and the tab are included from a made-up file, so each keeps its name and lines."""
    tab = project.tabs[name]
    lines = ["// These tabs define mainImage."]
    for uniform, channel in tab.channels.items():
        if channel.feed in _SAMPLER_TYPES:
            lines.append(f"uniform highp {_SAMPLER_TYPES[channel.feed]} {uniform};")
    stored = {}
    for title in filter(project.tabs.__contains__, (COMMON, name)):
        part = project.tabs[title]
        written = f'"{part.file.name if part.code is None else title}"'
        lines.append(f"#include {written}")
        if part.code is not None:
            stored[Request(tab.file, written)] = Included(part.file, part.code)
    source = source._replace(stage=Stage.FRAGMENT, stored_includes=stored or None)
    shader = build("\n".join(lines), str(tab.file), source, options)
    if not is_completed(compilation_of(shader).module):
        # A lone file with errors in a mainImage macro may be a library, but a tab may not.
        errors = [
            Diagnostic(w.location, w.message) for w in shader.warnings if w.note == AS_LIBRARY
        ]
        message = f"the {name} tab must define mainImage, and not main"
        raise CompileError(errors or [Diagnostic(Location(str(tab.file), 1, 1), message)])
    return shader


def _used_channels(shader: Shader) -> list[str]:
    """The channels that a tab's code names. One that is only attached needs no texture."""
    functions = compilation_of(shader).module.functions
    nodes = walk(statement for function in functions for statement in function.body or ())
    names = {node.variable.name for node in nodes if type(node) is Name}
    return [each for each in CHANNELS if each in names or "iChannelResolution" in names]
