"""A shader in each of the forms that `--emit` offers."""

import json
from collections.abc import Callable, Sequence

from glslc.compiler.compilation import Compilation
from glslc.compiler.pipeline import Pipeline, show
from glslc.ir.builtin_variables import builtin
from glslc.ir.errors import UsageError
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import BoundHandle, Launch, Shape, uses_subgroups
from glslc.ir.stage import Stage
from glslc.ir.types import Array, Numeric, Opaque, innermost, leaves
from glslc.lowering.to_llvm import ENTRY, generate
from glslc.runtime.texel_formats import default_state

PORTABLE_LANES = 8  # For IR that is not meant for this CPU in particular.


def llvm(shader: Compilation, lanes: int = PORTABLE_LANES, has_masks: bool = True) -> str:
    """The kernel behind `run`, or `dispatch`, with every texture in its default state."""
    code = shader.code
    memories = code.memories()
    given = [m.name for m in memories if m.storage is Storage.INPUT]
    launch = Launch(
        Shape.GROUPS if shader.module.stage is Stage.COMPUTE else Shape.ROWS,
        per_lane=frozenset(
            name
            for name in given
            if shader.module.stage is not Stage.COMPUTE and not builtin(name).describes_subgroup
        ),
        handles=_default_handles(shader),
        lanes=shader.options.subgroup_size if uses_subgroups(code) else lanes,
    )
    return generate(shader.pipeline.kernel(code, launch), launch, has_masks).text


def _default_handles(shader: Compilation) -> tuple[BoundHandle, ...]:
    handles: list[BoundHandle] = []
    for variable in shader.declared(Storage.UNIFORM).values():
        if variable.block or isinstance(innermost(variable.type), Numeric):
            continue
        type, offset = variable.type, 0
        if isinstance(type, Array) and type.length is None:
            type = type.element
        for _, leaf in leaves(type):
            if isinstance(leaf, Opaque):
                handle = 2 * len(handles) + 2, default_state(leaf, variable.qualifiers)
                handles.append(BoundHandle(variable.name, offset, handle * 2))
            offset += leaf.size
    return tuple(handles)


def _for_host(shader: Compilation) -> str:
    from glslc.runtime.machine_code import host

    return llvm(shader, host().lanes, host().has_masks)


def assembly(shader: Compilation) -> str:
    from glslc.runtime import machine_code

    return machine_code.assembly(_for_host(shader), shader.options.opt)


def object_code(shader: Compilation) -> bytes:
    from glslc.runtime import machine_code

    return machine_code.object_code(_for_host(shader), shader.options.opt)


def glsl(shader: Compilation) -> str:
    from glslc.compiler import emit_glsl

    return emit_glsl.glsl(shader)


def spirv(shader: Compilation, as_text: bool = False) -> str | bytes:
    from glslc.compiler import emit_spirv

    module = emit_spirv.spirv(shader)
    return module.text() if as_text else module.binary()


EMITTERS: dict[str, Callable[[Compilation], str | bytes]] = {
    "llvm": llvm,
    "tree": lambda shader: show(Pipeline(shader.options).tree(shader.module)),
    "ssa": lambda shader: show(shader.code),
    "asm": assembly,
    "obj": object_code,
    "glsl": glsl,
    "spirv": spirv,
    "spirv-asm": lambda shader: spirv(shader, as_text=True),
    "stats": lambda shader: json.dumps(shader.stats(), indent=2) + "\n",
}


def joined(stages: Sequence[Compilation], kind: str) -> str:
    """Linked stages as one text. A JSON key, or an LLVM function, is named for each stage."""
    named = {each.name.lower(): stage for stage in stages if (each := stage.module.stage)}
    if kind == "stats":
        return json.dumps({name: stage.stats() for name, stage in named.items()}, indent=2) + "\n"
    if kind != "llvm":
        return "".join(str(emit(stage, kind)) for stage in stages)
    from llvmlite.binding import parse_assembly

    whole = parse_assembly("")
    for name, stage in named.items():
        module = parse_assembly(str(emit(stage, kind)))
        module.get_function(ENTRY).name = name
        whole.link_in(module)
    return str(whole)


def emit(shader: Compilation, kind: str) -> str | bytes:
    if not isinstance(kind, str) or kind not in EMITTERS:
        raise UsageError(f"cannot emit {kind!r}; the kinds are {', '.join(EMITTERS)}")
    return EMITTERS[kind](shader)
