"""The layouts of the geometry and tessellation stages: `layout(triangles) in;` and its like.

GLSL 4.60, sections 4.4.1.1, 4.4.1.2, 4.4.2.2 and 4.4.2.3.
"""

from collections.abc import Iterator, Mapping, Sequence

from glslc.frontend.check import builtins, per_vertex
from glslc.frontend.check.context import Analysis
from glslc.ir import stage
from glslc.ir.qualifiers import FEEDBACK_LAYOUTS, Qualifiers, Storage
from glslc.ir.source import Location
from glslc.ir.stage import MAX_STREAMS, Stage
from glslc.ir.types import Member

MAX_INVOCATIONS = 32
_CHOICES = (
    {*stage.INPUT_PRIMITIVES, *stage.OUTPUT_PRIMITIVES, *stage.DOMAINS},
    stage.SPACINGS,
    stage.WINDINGS,
)


def contradictions(known: Mapping[str, int | None], new: Mapping[str, int | None]) -> Iterator[str]:
    """Each way in which a declaration of the stage's layout goes against the others."""
    for choices in _CHOICES:
        if len(chosen := [name for name in {**known, **new} if name in choices]) > 1:
            yield f"the layout cannot be both '{chosen[0]}' and '{chosen[1]}'"
    for name in ("invocations", "max_vertices", "vertices"):
        if name in known and name in new and known[name] != new[name]:
            yield f"'{name}' is {new[name]} here but {known[name]} elsewhere"


def set_layout(
    cx: Analysis, storage: Storage, layout: Mapping[str, int | None], at: Location
) -> None:
    """Apply `layout(...) in;` or `layout(...) out;`."""
    cx.stream = _stream(cx, layout, at)
    own = {name: layout[name] for name in layout if name not in {*FEEDBACK_LAYOUTS, "stream"}}
    known = cx.module.layout if storage is Storage.INPUT else cx.module.output_layout
    for problem in contradictions(known, own):
        cx.reject(at, problem)
    for name, value in own.items():
        if value is not None and value not in (allowed := _range(name)):
            cx.reject(at, f"'{name}' must be from {allowed[0]} to {allowed[-1]}, not {value}")
    known |= own
    per_vertex.apply_layout(cx, storage, at)


def _range(name: str) -> range:
    if name == "max_vertices":
        return range(builtins.limit("gl_MaxGeometryOutputVertices") + 1)
    return range(1, (MAX_INVOCATIONS if name == "invocations" else stage.MAX_PATCH_VERTICES) + 1)


def with_stream(
    cx: Analysis, storage: Storage, said: Qualifiers, at: Location, members: Sequence[Member] = ()
) -> Qualifiers:
    """Write the default stream into a geometry output's qualifiers. A block has only one."""
    is_emitted = storage is Storage.OUTPUT and cx.language.stage is Stage.GEOMETRY
    stream = _stream(cx, said.layout, at)
    for layout, where in [(said.layout, at), *[(m.qualifiers.layout, m.location) for m in members]]:
        if "stream" in layout and not is_emitted:
            cx.error(where, "the layout qualifier 'stream' is only for geometry outputs")
        elif layout.get("stream", stream) != stream:
            cx.error(where, f"a member must be in its block's stream, {stream}")
    return (
        said._replace(layout={**said.layout, "stream": stream}) if is_emitted and stream else said
    )


def _stream(cx: Analysis, layout: Mapping[str, int | None], at: Location) -> int:
    stream = layout.get("stream", cx.stream) or 0
    if stream >= MAX_STREAMS:
        cx.error(at, f"a stream must be less than {MAX_STREAMS}")
    return stream
