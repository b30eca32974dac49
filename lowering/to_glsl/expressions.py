"""Write values as expressions, once each has been folded or given a variable."""

from collections.abc import Sequence

from glslc.ir.errors import CompileError
from glslc.ir.ops import CONST, LOAD
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.memory import ADDRESS
from glslc.ir.ssa.nodes import Value
from glslc.ir.types import BOOL, Array, Base, Numeric, Opaque, Reference, Type, numeric, reference
from glslc.lowering.for_gpu.paths import Leaf
from glslc.lowering.for_gpu.plan import (
    Form,
    Local,
    LocalSlot,
    Pack,
    Plan,
    Scalars,
    ScalarSource,
    interpolates,
    is_splat,
)
from glslc.lowering.for_gpu.source import NONUNIFORM
from glslc.lowering.to_glsl import syntax
from glslc.lowering.to_glsl.interface import Declarations
from glslc.lowering.to_glsl.literals import literal, literals
from glslc.lowering.to_glsl.operations import CONVERSIONS, base_of, symbol
from glslc.lowering.to_glsl.swizzles import Run, runs
from glslc.lowering.to_glsl.syntax import Text

_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}


def declared_type(local: Local) -> Type:
    """The type to declare for a local. A vector or matrix shrinks to the part that is used."""
    type, used = local.type, len(local.used)
    if isinstance(type, Numeric) and used < type.size and used <= 4:
        return numeric(type.base, used)
    return type


def source_of(slot: LocalSlot) -> ScalarSource:
    local, component = slot
    type = declared_type(local)
    assert isinstance(type, Numeric)
    index = component if type is local.type else sorted(local.used).index(component)
    return ScalarSource(local, type, index)


class Expressions:
    def __init__(self, plan: Plan, interface: Declarations) -> None:
        self.plan = plan
        self.interface = interface
        self.dialect = interface.dialect

    def source(self, value: Value) -> ScalarSource:
        pack = self.plan.pack(value)
        if pack and pack.form is Form.STATEMENT:
            return source_of(pack.slots[self.plan.places[value][1]])
        return self.plan.source(value)

    def gather(self, values: Scalars, type: Type) -> Text:
        """These scalars as one value. If the type is a scalar, they are all the same."""
        if isinstance(type, Opaque):
            return self.handle(values, type)
        if not isinstance(type, Numeric):  # Only `textureGatherOffsets` takes an array.
            return self.interface.constant(type, [value.constant_bits for value in values])
        values = values[: type.size]
        if all(value.op is CONST for value in values):
            return literals(type, [value.constant_bits for value in values], self.dialect)
        found = runs(values, self.source)
        if isinstance(pack := found[0].holder, Pack) and pack.values == values and _resizes(pack):
            return syntax.call(type, self.arguments(pack))
        if isinstance(pack, Pack) and len(found) > 1 and self.is_one_interpolant(values):
            return self.element(pack, [self.plan.paths.accessed(v).component for v in values])
        pieces = [piece for run in found for piece in self.pieces(run, type.base)]
        if len(found) > 1:
            return syntax.call(type, pieces)
        own = found[0].type
        shape = (
            own if found[0].components == list(range(own.size)) else numeric(own.base, type.size)
        )
        return pieces[0] if shape is type else syntax.call(type, pieces)

    def is_one_interpolant(self, values: Scalars) -> bool:
        """Whether an `interpolateAt` takes these loads, some of which an earlier use shares."""
        return all(value.op is LOAD for value in values) and any(
            user.operands[: user.callee.function.parameters[0].type.size] == values
            for user in values[0].users
            if isinstance(user, Value) and interpolates(user)
        )

    def pieces(self, run: Run, base: Base) -> list[Text]:
        match run.holder:
            case Local(name):
                whole = Text(name)
            case Leaf():
                whole = self.place(run.holder, None)
            case Pack(head=head) if head.op is LOAD and not run.holder.type.is_matrix:
                paths = [self.plan.paths.accessed(value) for value in run.values]
                whole = self.element(run.holder, [path.component for path in paths])
                return [_converted(whole, run.holder.result, run.type, len(paths))]
            case Pack(picks=picks) if picks:
                result, components = run.holder.result, [picks[n] for n in run.components]
                whole = syntax.part(self.operation(run.holder), result, components)
                return [_converted(whole, result, run.type, len(components))]
            case Pack():
                whole = self.value(run.holder, run.type)
            case _:
                return [literal(base, value.constant_bits, self.dialect) for value in run.values]
        return [syntax.part(whole, run.type, run.components)]

    def value(self, pack: Pack, type: Numeric) -> Text:
        """What a pack computes, as this type."""
        if _resizes(pack):
            return syntax.call(type, self.arguments(pack))
        text = self.operation(pack)
        if pack.picks:
            text = syntax.part(text, pack.result, pack.picks)
        return text if pack.result.base is type.base else syntax.call(type, [text])

    def operation(self, pack: Pack) -> Text:
        head, name = pack.head, pack.head.op.name
        if name == "load":
            return self.element(pack)
        if name == "array_length":
            leaf = self.plan.paths.accessed(head).leaf
            member = next(n for n, each in enumerate(leaf.selectors) if isinstance(each, str))
            array = self.place(leaf._replace(selectors=leaf.selectors[: member + 1]), pack)
            return Text(f"{array.text}.length()")
        if head.memory:
            return self.call(pack)
        is_nan_test = name == "fneu" and is_splat(head.operands) and len(pack.values) == 1
        has_isnan = self.dialect.is_modern and not self.dialect.hides("isnan")
        if is_nan_test and has_isnan:  # A driver may take `x != x` to be false.
            type = numeric(base_of(head.operands[0].type, None))
            return syntax.call("isnan", [self.gather(head.operands[:1], type)])
        if name == "inot" and pack.result is BOOL:
            return self.condition(head.operands[0], negated=True)
        if pack.interpolates:
            self.check_interpolant(pack)
        if pack.function.isidentifier():
            return self.call(pack)
        arguments = self.arguments(pack)
        if pack.function:  # `*` between matrices, or `==` between vectors.
            return syntax.binary(arguments[0], pack.function, arguments[1])
        if name == "mov":
            return arguments[0]
        if name == "bcsel":
            return syntax.select(*arguments)
        if name in CONVERSIONS:
            return syntax.call(pack.result, arguments)
        if len(arguments) == 1:
            return syntax.unary(symbol(head) or "", arguments[0])
        return syntax.binary(arguments[0], symbol(head) or "", arguments[1])

    def call(self, pack: Pack) -> Text:
        """The call of the built-in function that spells a pack."""
        if pack.head.memory:
            return syntax.call(pack.function, [self.element(pack), *self.data(pack)])
        if pack.function == "subpassLoad":  # Its last argument, gl_FragCoord, is implied.
            return syntax.call(pack.function, self.arguments(pack, slice(-1)))
        return syntax.call(pack.function, [*self.arguments(pack), *map(self.output, pack.outputs)])

    def output(self, pack: Pack) -> Text:
        """The argument for an `out` parameter."""
        return Text(pack.slots[0].local.name)

    def arguments(self, pack: Pack, which: slice = slice(None)) -> list[Text]:
        pairs = zip(pack.arguments[which], pack.parameters[which], strict=True)
        return [self.gather(values, type) for values, type in pairs]

    def condition(self, value: Value, negated: bool = False) -> Text:
        """A condition or its negation. With a NaN, the opposite of `a < b` is not `a >= b`."""
        pack = self.plan.pack(value)
        if negated and pack and pack.form is Form.FOLDED and pack.values == [value]:
            operator = pack.function or symbol(value) or ""
            is_ordering = value.op.mirror and not value.op.inverse
            if operator in _OPPOSITES and not is_ordering and not is_splat(value.operands):
                left, right = self.arguments(pack)
                return syntax.binary(left, _OPPOSITES[operator], right)
        text = self.gather([value], BOOL)
        return syntax.unary("!", text) if negated else text

    def check_interpolant(self, pack: Pack) -> None:
        for value in pack.arguments[0]:
            variable = value.memory.variable if value.memory else None
            if variable is None or variable.storage is not Storage.INPUT:
                message = f"not supported: writing {pack.function} of this choice between inputs"
                raise CompileError.at(pack.head.location, message, "use a constant index")

    # Memory.

    def data(self, pack: Pack) -> list[Text]:
        """What a store or an atomic writes."""
        texts = self.arguments(pack, slice(len(pack.head.access.subscripts), None))
        type = self.plan.paths.accessed(pack.head).leaf.reference
        return [self.as_reference(type, pack.arguments[-1], *texts)] if type else texts

    def as_reference(self, type: Reference, address: Scalars, text: Text) -> Text:
        """An address as a reference. One that is read from such a reference needs no casts."""
        source = self.plan.paths.accessed(address[0]).leaf if address[0].op is LOAD else None
        if source and source.reference is type and text.text.startswith(cast := f"{source.type}("):
            return Text(text.text[len(cast) : -1])
        return syntax.call(type, [text])

    def element(self, pack: Pack, components: Sequence[int] | None = None) -> Text:
        """The scalars that a pack loads or stores, or some other ones of the same leaf."""
        paths = [self.plan.paths.accessed(value) for value in pack.values]
        leaf = paths[0].leaf
        if not isinstance(leaf.type, Numeric):
            raise _opaque_error(pack.head, leaf.type)
        components = components or [path.component for path in paths]
        return syntax.part(self.place(leaf, pack), leaf.type, components)

    def place(self, leaf: Leaf, pack: Pack | None) -> Text:
        """The text that names a leaf. `pack` gives the dynamic indices, if there are any."""
        variable, steps = leaf.variable, pack.head.access.subscripts if pack else ()
        indices = [each.text for each in self.arguments(pack, slice(len(steps)))] if pack else []
        if NONUNIFORM in self.interface.module.extensions:
            is_resource = isinstance(leaf.type, Opaque) and isinstance(variable.type, Array)
            indices = [
                f"nonuniformEXT({index})"
                if is_resource or (step.units and step != ADDRESS)
                else index
                for index, step in zip(indices, steps, strict=True)
            ]
        array = self.plan.arrays.get(pack) if pack else None
        name = array.name if array else self.interface.name_of(variable)
        if pack and variable.is_referent:
            type, address = reference(variable.name), Text(indices.pop(0))
            name = self.as_reference(type, pack.arguments[0], address).text
            leaf = leaf._replace(selectors=leaf.selectors[1:])
        text = Text(leaf.spell(name, iter(indices)))
        is_read = pack is None or pack.head.op is LOAD
        return syntax.call(leaf.type, [text]) if leaf.reference and is_read else text

    def handle(self, words: Scalars, type: Type) -> Text:
        """A sampler or an image. The first word names the texture, and the last its sampler."""
        halves: dict[Leaf, Pack | None] = {}
        for word in words[0], words[-1]:
            if word.op is not LOAD or word.access.memory.storage is not Storage.UNIFORM:
                raise _opaque_error(word, type)
            leaf = self.plan.paths.accessed(word).leaf
            halves.setdefault(leaf, self.plan.pack(word))
        texts = [self.place(leaf, pack) for leaf, pack in halves.items()]
        return texts[0] if len(texts) == 1 else syntax.call(type, texts)


def _resizes(pack: Pack) -> bool:
    """Whether it changes the width of integers. One constructor can give the result either sign."""
    return pack.head.op.name in ("i2i", "u2u")


def _converted(text: Text, have: Numeric, want: Numeric, size: int) -> Text:
    return text if have.base is want.base else syntax.call(numeric(want.base, size), [text])


def _opaque_error(value: Value, type: Type) -> CompileError:
    message = f"not supported: writing GLSL for a {type} that is not read from a uniform"
    return CompileError.at(value.location, message)
