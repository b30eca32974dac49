"""`--emit glsl`: the part of the pipeline that suits a GPU, and then the writer."""

from collections.abc import Collection, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from glslc.compiler.compilation import Compilation, Stages
from glslc.compiler.linking import link_stages
from glslc.compiler.passes import Pass, Phase
from glslc.compiler.recipes import rebuild, recipes_of
from glslc.frontend import library
from glslc.frontend.check import builtins
from glslc.frontend.check.features import ARRAY_VALUES, INTEGER_OPERATORS
from glslc.frontend.syntax.keywords import Terminal, classify
from glslc.ir import versions
from glslc.ir.builtin_variables import builtin
from glslc.ir.errors import CompileError
from glslc.ir.ops import Op
from glslc.ir.qualifiers import Storage
from glslc.ir.source import Location
from glslc.ir.ssa.passes.expand_builtins import expand_generated_builtins
from glslc.ir.tree.nodes import Module, Variable
from glslc.ir.tree.passes.open_arrays import expand_open_arrays
from glslc.ir.types import Base, Struct, parts
from glslc.ir.varyings import Varying
from glslc.ir.versions import Language
from glslc.lowering.to_glsl import can_write, global_names, write

# The others expand built-ins, or choose instructions and slots, which is the GPU driver's work.
_PHASES = (Phase.TREE, Phase.OPTIMISE, Phase.LINK)
_OPEN_ARRAYS = Pass("open-arrays", Phase.TREE, 0, expand_open_arrays, required=True)
_PRIVATE = (Storage.TEMPORARY, Storage.CONSTANT)
# Buffer references bring 64-bit arithmetic into a shader that may not have asked for it.
_ADDRESSES = versions.Availability(
    extensions=f"{versions.explicit_types('int64')} ARB_gpu_shader_int64"
)
_STORABLE = {
    Base.UINT64: _ADDRESSES,  # The types that an extension can bring without their arithmetic.
    Base.FLOAT16: versions.FLOAT16,
    Base.INT16: versions.INT16,
    Base.UINT16: versions.INT16,
    Base.INT8: versions.INT8,
    Base.UINT8: versions.INT8,
}


class _Dialect(NamedTuple):
    language: Language
    interface_names: frozenset[str] = frozenset()

    def __str__(self) -> str:
        return str(self.language)

    @property
    def is_modern(self) -> bool:
        return self.language.has(INTEGER_OPERATORS.availability)

    @property
    def has_array_values(self) -> bool:
        return self.language.has(ARRAY_VALUES.availability)

    def missing_extension(self, base: Base) -> str | None:
        arithmetic = _STORABLE.get(base, versions.ALWAYS)
        return None if self.language.has(arithmetic) else f"GL_{arithmetic.extensions.split()[0]}"

    def is_keyword(self, name: str) -> bool:
        return classify(name, self.language) != Terminal.NAME

    def hides(self, name: str) -> bool:
        return name in self.interface_names

    def overloads(self, name: str) -> Sequence[library.Overload]:
        return library.overloads(name, self.language)

    def spellings(self, op: Op) -> Sequence[library.Overload]:
        return library.spellings(op, self.language)

    def builtin_name(self, name: str) -> str:
        if alias := builtin(name).alias:
            for each in name, alias:
                if any(self.language.has(row.availability) for row in builtins.rows()[each]):
                    return each
        return name


def glsl(shader: Compilation) -> str:
    shader = _checked_for_gpu(shader)
    module = shader.module
    if module.main is None:
        message = "cannot write GLSL for a file without main()"
        note = "compile the shader that includes it, or name both files with --link"
        raise CompileError.at(Location(module.file, 1, 1), message, note)
    if shader.linked_from is None:
        return write(module, _for_gpu(shader).code, _dialect(module))
    stages, varyings = shader.linked_from
    producers = [
        _for_gpu(stage, *() if _can_forward(stage.module, after.module) else ["forward-uniforms"])
        for stage, after in pairwise(stages)
    ]
    linked, kept = link_stages(Stages([*producers, _for_gpu(stages[-1])], varyings))
    removed: set[Variable] = set()
    for (producer, consumer), before, left in zip(pairwise(linked), varyings, kept, strict=True):
        removed |= _removed(producer, consumer, before, left)
    return write(module, linked[shader.position].code, _dialect(module, removed), removed)


def _checked_for_gpu(shader: Compilation) -> Compilation:
    """The shader with its specialisation constants open, and without `mediump=16`.

    The GPU's host sets the constants, and the output keeps its precisions for the GPU to apply.
    """
    recipes = recipes_of(shader)
    is_rounded = any(source.options.mediump != 32 for each in recipes for source in each.sources)
    if not is_rounded and not any(module.constant_ids for module in shader.program_modules):
        return shader
    for n, each in enumerate(recipes):
        sources = [
            source._replace(options=source.options._replace(mediump=32, open_constants=True))
            for source in each.sources
        ]
        recipes[n] = each._replace(sources=sources)
    stages = rebuild(recipes)
    module = stages.compilations[shader.position].module
    return Compilation(module, shader.options, linked_from=shader.linked_from and stages)


def _dialect(module: Module, removed: Collection[Variable] = ()) -> _Dialect:
    interface = [v for v in module.variables if v.storage not in _PRIVATE and v not in removed]
    language = module.language._replace(target_env=None)  # Avoid the keywords of both targets.
    return _Dialect(language, frozenset().union(*map(global_names, interface)))


def _for_gpu(shader: Compilation, *off: str) -> Compilation:
    options = shader.options
    passes = tuple(
        each._replace(level=0) if each.name == "inline" else each  # Or samplers would be copied.
        for each in options.passes
        if each.phase in _PHASES
    )
    disable = options.disable.union(off)
    if shader.module.has_open_constants:
        after = 1 + [each.name for each in passes].index("inline")
        passes = (*passes[:after], _OPEN_ARRAYS, *passes[after:])
        disable -= {"inline"}
    passes += (Pass("expand-generated", Phase.EXPAND, 0, expand_generated_builtins, required=True),)
    options = options._replace(passes=passes, disable=disable)
    writable = partial(can_write, dialect=_dialect(shader.module))
    options = options.without_dumps()._replace(can_write=writable)
    return Compilation(shader.module, options._replace(aliased=_may_be_aliased(shader.module)))


def _may_be_aliased(module: Module) -> frozenset[str]:
    """With no arrays to look at, any block may overlap a written one unless it is `restrict`."""
    open_to_overlap = [v for v in module.variables if not v.is_qualified("restrict")]
    if not any(v.is_writable_memory for v in open_to_overlap):
        return frozenset()
    return frozenset(v.interface_name for v in open_to_overlap if v.storage is Storage.BUFFER)


def _can_forward(producer: Module, consumer: Module) -> bool:
    """Whether the consumer could declare each uniform that only the producer has.

    Never in Vulkan, where the host has said which stages see each descriptor and push constant.
    """
    if producer.vulkan or consumer.vulkan:
        return False
    shared = {v.interface_name for v in consumer.variables if v.storage is Storage.UNIFORM}
    uniforms = [v for v in producer.variables if v.storage is Storage.UNIFORM and not v.builtin]
    names = {name for v in uniforms if v.interface_name not in shared for name in global_names(v)}
    dialect = _dialect(consumer)
    if producer.language.compatibility and not dialect.language.compatibility:
        state = {v.name for v in producer.variables if v.storage is Storage.UNIFORM and v.builtin}
        if state - {"gl_DepthRange"}:  # The rest of OpenGL's state is not in the core profile.
            return False
    types = [t for v in uniforms if v.interface_name not in shared for t in parts(v.type)]
    members = {member.name for each in types if isinstance(each, Struct) for member in each.members}
    is_as_new = (
        producer.version <= consumer.version
        and producer.language.extensions <= consumer.language.extensions
    )
    return not names or (
        is_as_new
        and not any(dialect.hides(name) or dialect.overloads(name) for name in names)
        and not any(map(dialect.is_keyword, names | members))
    )


def _removed(
    producer: Compilation,
    consumer: Compilation,
    before: Sequence[Varying],
    after: Sequence[Varying],
) -> set[Variable]:
    """The varyings that neither stage uses any more. Without `link-varyings` there are none."""
    if not producer.pipeline.context.enabled("link-varyings"):
        return set()
    outputs = {varying.output for varying in after}
    inputs = {m.name for m in consumer.code.memories() if m.storage is Storage.INPUT}
    inputs |= {varying.input for varying in before if varying.output in outputs}
    outputs |= inputs & producer.declared(Storage.OUTPUT).keys()
    return {
        variable
        for stage, storage, used in [
            (producer, Storage.OUTPUT, outputs),
            (consumer, Storage.INPUT, inputs),
        ]
        for name, variable in stage.declared(storage).items()
        if name not in used and not variable.builtin
    }
