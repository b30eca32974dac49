"""The built-in functions on textures, images and atomic counters.

The library names the parameters of these functions alike throughout: `P`, `lod`, `offset` and so
on. Those names, and a few words in the name of the function, decide the instruction.
"""

import re
from typing import TypeAlias

from glslc.ir.memory_model import Scope
from glslc.ir.ops import CONST, float_bits
from glslc.ir.stage import Stage
from glslc.ir.types import FLOAT, INT, UINT, Array, Base, Numeric, Opaque, Resource, numeric
from glslc.lowering.for_gpu.plan import Pack, Scalars
from glslc.lowering.to_spirv.body import Argument, Result
from glslc.lowering.to_spirv.encoding import enumerant
from glslc.lowering.to_spirv.grammar import numbers
from glslc.lowering.to_spirv.memory import Memories, Pointer

Options: TypeAlias = dict[str, list[Argument]]  # Each image operand, with what follows the mask.

_AXES = {"1D": 1, "2D": 2, "2DRect": 2, "3D": 3}  # Of the shapes that can be projected.
_QUERIES = {"Levels": "ImageQueryLevels", "Samples": "ImageQuerySamples"}


class ImageCall:
    """One call, whose first argument is a sampler, an image or a counter."""

    def __init__(self, memories: Memories, pack: Pack) -> None:
        function = pack.head.callee.function
        self.memories = memories
        self.body, self.builder, self.types = memories.body, memories.builder, memories.types
        self.name = function.name
        self.parameters = {each.name: each.type for each in function.parameters}
        self.given = dict(zip(self.parameters, pack.arguments, strict=True))
        self.words = pack.arguments[0]
        type, result = function.parameters[0].type, function.result.type
        assert isinstance(type, Opaque)
        self.type = type
        self.result = result if isinstance(result, Numeric) else UINT
        self.pointer, self.declared, self.format = memories.resource(self.words[0])

    def write(self) -> Result | None:
        name, compute = self.name, self.body.compute
        if self.type.resource is Resource.COUNTER:
            return self.counter()
        if name.startswith("imageAtomic"):
            return self.atomic(name.removeprefix("imageAtomic"))
        if found := re.search("Size|Levels|Samples|Query", name.replace("QueryLevels", "Levels")):
            self.builder.require("ImageQuery")
            if found[0] == "Query":
                return compute("ImageQueryLod", self.result, self.sampled(), self.argument("P"))
            level = [self.argument("lod")] if "lod" in self.given else []
            query = _QUERIES.get(found[0], "ImageQuerySize" + "Lod" * bool(level))
            return compute(query, self.result, self.image(), *level)
        if self.type.is_subpass_input:
            here = self.types.constant(numeric(Base.INT, 2), [0, 0])
            return compute("ImageRead", self.result, self.image(), here, *_listed(self.options()))
        if name.startswith(("texelFetch", "image")):
            return self.transfer()
        return self.gather() if "Gather" in name else self.sample()

    # Operands.

    def argument(self, name: str) -> Result:
        type = self.parameters[name]
        assert isinstance(type, Numeric)
        return self.body.gather(self.given[name], type)

    def _load(self, pointer: Pointer, type: int) -> int:
        def load() -> int:
            return self.memories.mark_nonuniform(
                self.body.define("Load", type, pointer.id), pointer.nonuniform
            )

        return self.body.once(("Load", self.body.label, pointer.id), load)

    def image(self) -> int:
        """The image or the texture, without any sampler."""
        whole = self.types.opaque(self.declared, self.format)
        loaded, type = self._load(self.pointer, whole), self.types.image(self.declared, self.format)
        if type == whole:
            return loaded
        return self.memories.mark_nonuniform(
            self.body.define("Image", type, loaded), self.pointer.nonuniform
        )

    def sampled(self) -> int:
        """The texture with its sampler. The last word of a handle says which sampler."""
        if self.declared.resource is Resource.COMBINED:
            return self._load(self.pointer, self.types.opaque(self.declared))
        pointer, type, _ = self.memories.resource(self.words[-1])
        halves = self.image(), self._load(pointer, self.types.opaque(type))
        both = self.builder.unique("TypeSampledImage", 0, self.types.image(self.declared))
        is_nonuniform = pointer.nonuniform or self.pointer.nonuniform
        return self.memories.mark_nonuniform(
            self.body.define("SampledImage", both, *halves), is_nonuniform
        )

    def options(self) -> Options:
        found: Options = {}
        plain = {"bias": "Bias", "lod": "Lod", "dPdx": "Grad", "dPdy": "Grad", "index": "Sample"}
        for name, values in self.given.items():
            if name in plain:
                found.setdefault(plain[name], []).append(self.argument(name))
            elif isinstance(type := self.parameters[name], Array):
                self.builder.require("ImageGatherExtended")
                bits = [value.constant_bits for value in values]
                found["ConstOffsets"] = [self.types.constant(type, bits)]
            elif name == "offset":
                is_constant = all(value.op is CONST for value in values)
                if not is_constant:
                    self.builder.require("ImageGatherExtended")
                found["ConstOffset" if is_constant else "Offset"] = [self.argument(name)]
        return found

    # Lookups.

    def sample(self) -> Result:
        body, options, point = self.body, self.options(), self.given["P"]
        is_projected = "Proj" in self.name
        reference: list[Scalars] = []
        if self.type.shadow:
            reference = [self.given.get("compare") or [point[2 if is_projected else -1]]]
        if is_projected:
            point = [*point[: _AXES[self.type.dimension]], point[-1]]
        is_explicit = bool(options.keys() & {"Lod", "Grad"})
        if not is_explicit and self.memories.module.stage is not Stage.FRAGMENT:
            is_explicit = True
            if self.type.dimension == "2DRect":  # It has one level, and cannot be told which.
                options["Grad"] = [body.constant(numeric(Base.FLOAT, 2), 0)] * 2
            else:
                options["Lod"] = [body.constant(FLOAT, 0)]
        level = "Explicit" if is_explicit else "Implicit"
        name = f"ImageSample{'Proj' * is_projected}{'Dref' * self.type.shadow}{level}Lod"
        operands = [body.gather(each) for each in (point, *reference)]
        type = FLOAT if self.type.shadow else self.result
        texel = body.compute(name, type, self.sampled(), *operands, *_listed(options))
        if type is self.result:
            return texel
        one = body.constant(FLOAT, float_bits(1.0))  # `shadow2D` gives its result as a luminance.
        return body.compute("CompositeConstruct", self.result, texel, texel, texel, one)

    def gather(self) -> Result:
        which = "refZ" if self.type.shadow else "comp"
        third = self.argument(which) if which in self.given else self.body.constant(INT, 0)
        name = "ImageDrefGather" if self.type.shadow else "ImageGather"
        operands = self.argument("P"), third, *_listed(self.options())
        return self.body.compute(name, self.result, self.sampled(), *operands)

    def transfer(self) -> Result | None:
        """Read or write one texel, without filtering."""
        operands, options = (self.image(), self.argument("P")), _listed(self.options())
        if self.type.resource is not Resource.IMAGE:
            return self.body.compute("ImageFetch", self.result, *operands, *options)
        direction = "Write" if "data" in self.given else "Read"
        if not self.format:
            self.builder.require(f"StorageImage{direction}WithoutFormat")
        if direction == "Read":
            return self.body.compute("ImageRead", self.result, *operands, *options)
        self.body.emit("ImageWrite", *operands, self.argument("data"), *options)
        return None

    # Atomics.

    def atomic(self, operation: str) -> Result | None:
        body, type = self.body, numeric(self.type.base)
        sample = self.argument("index") if "index" in self.given else body.constant(INT, 0)
        place = self.pointer.id, self.argument("P"), sample
        texel = body.define(
            "ImageTexelPointer", self.types.pointer("Image", self.types.of(type)), *place
        )
        pointer = Pointer(self.memories.mark_nonuniform(texel, self.pointer.nonuniform), "Image")
        if operation == "Store":
            ordering = self.types.uint(Scope.DEVICE), self.types.uint(0)
            body.emit("AtomicStore", pointer.id, *ordering, self.argument("data"))
            return None
        return self.memories.emit_atomic(_atomic(operation, type.base), type, pointer, *self.data())

    def counter(self) -> Result:
        operation = self.name.removeprefix("atomicCounter").removesuffix("ARB") or "Load"
        if "data" in self.given:
            self.builder.require("AtomicStorageOps")
        name = _atomic(operation, Base.UINT)
        old = self.memories.emit_atomic(name, UINT, self.pointer, *self.data())
        if operation == "Decrement":  # This one gives the new value.
            return self.body.compute("ISub", UINT, old, self.body.constant(UINT, 1))
        return old

    def data(self) -> list[Result]:
        return [self.argument(name) for name in ("compare", "data") if name in self.given]


def _atomic(operation: str, base: Base) -> str:
    """The instruction for the last word of a name such as `imageAtomicMin`."""
    operation = {"CompSwap": "CompareExchange", "Subtract": "Sub"}.get(operation, operation)
    if base.is_float and operation in ("Add", "Min", "Max"):
        return f"AtomicF{operation}EXT"
    if operation in ("Min", "Max"):
        return f"Atomic{'S' if base.is_signed else 'U'}{operation}"
    return f"Atomic{'I' * (operation in ('Add', 'Sub', 'Increment', 'Decrement'))}{operation}"


def _listed(options: Options) -> list[Argument]:
    """The mask of image operands, and then their values in the order of its bits."""
    names = sorted(options, key=numbers("ImageOperands").__getitem__)
    values = [value for name in names for value in options[name]]
    return [enumerant("ImageOperands", *names), *values] if names else []
