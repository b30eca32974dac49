"""Writes a shader that calls the overloads of a built-in function, whatever their parameters."""

import re

from glslc.frontend import library
from glslc.frontend.library import Demand
from glslc.ir.qualifiers import Direction
from glslc.ir.stage import Stage
from glslc.ir.types import Array, Base, Opaque, Resource
from glslc.ir.versions import EXTENSIONS, Language, Profile

FORMATS = {Base.FLOAT: "r32f", Base.INT: "r32i", Base.UINT: "r32ui"}
SAMPLING = dict.fromkeys(["texture", "textureOffset", "textureProj", "textureProjOffset"], "frag")
CONSTANTS = {Demand.SCOPE: "gl_ScopeWorkgroup", Demand.STORAGE: "gl_StorageSemanticsBuffer"}


def language_of(stage):
    plain = Language(460, Profile.COMPATIBILITY, Stage(stage))
    return plain._replace(extensions=frozenset(filter(plain.offers, EXTENSIONS)))


def names(stage):
    return library.names(language_of(stage))


def stages():
    """Each built-in function, with a stage that has it."""
    found = {name: stage for stage in ("frag", "comp") for name in names(stage)}
    return {name: stage for name, stage in found.items() if name.isidentifier()} | SAMPLING


def shader_calling(name, stage, step=1):
    """The source, and the API that it is for. It calls every `step`th overload."""
    language, globals, lines = language_of(stage), {}, []
    overloads = library.overloads(name, language)[::-step]
    # Only OpenGL has rectangles and counters, and only Vulkan has textures without samplers.
    is_old = name.startswith("atomicCounter") or re.search(r"\dD|Cube", name)
    for overload in [each for each in overloads if is_old or "Rect" not in each.signature]:
        arguments = [_argument(overload, each, globals, lines) for each in overload.parameters]
        call, type = f"{name}({', '.join(arguments)})", overload.result
        outputs = [
            (text, each.type)
            for text, each in zip(arguments, overload.parameters, strict=True)
            if each.direction is Direction.OUT
        ]
        lines.append(f"{_declared('buffer', type, globals)} = {call};" if type.size else f"{call};")
        lines += [f"{_declared('buffer', type, globals)} = {text};" for text, type in outputs]
    head = [f"#extension GL_{each} : enable" for each in sorted(language.extensions)]
    head += ["layout(local_size_x = 8) in;"] * (stage == "comp")
    text = "\n".join(["#version 460 compatibility", *head, *globals.values()])
    if not is_old:
        text = text.replace(" compatibility", "").replace(
            "GL_ARB_compatibility", "GL_ARB_gpu_shader5"
        )
    return text + "\nvoid main() {\n" + "\n".join(
        lines
    ) + "\n}\n", "opengl4.5" if is_old else "vulkan1.3"


def _argument(overload, parameter, globals, lines):
    type, demand = parameter.type, parameter.demand
    if isinstance(type, Opaque):
        return _declared("uniform", type, globals)
    if isinstance(type, Array):
        return f"{type}({', '.join([f'{type.element}(1)'] * type.length)})"
    if demand is Demand.SEMANTICS:
        return "gl_SemanticsRelease" if overload.name.endswith("Barrier") else "0"
    if demand is Demand.INTERPOLANT:
        return _declared("in", type, globals)
    if parameter.direction is Direction.OUT:
        lines.append(f"{type} out{len(lines)};")
        return f"out{len(lines) - 1}"
    if demand not in (None, Demand.MEMORY):
        return CONSTANTS.get(demand, f"{type}(2)")
    return _declared("buffer", type, globals)


def _declared(storage, type, globals):
    name, number = f"{storage}_{type}_x", len(globals)
    if storage == "buffer":
        text = f"layout(std430, binding = {number}) buffer B{number} {{ {type} {name}; }};"
    elif storage == "in":
        text = f"layout(location = {number}) in {type} {name};"
    else:
        format = f", {FORMATS[type.base]}" * (type.resource is Resource.IMAGE)
        text = f"layout(binding = {number}{format}) uniform {type} {name};"
    globals.setdefault(name, text)
    return name
