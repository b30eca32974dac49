"""Lowers a module to SSA, adding the probes that checks, traces and coverage need.

Nothing is folded or merged, so each value is computed where the source computes it. Built-ins stay
whole, so that what happens inside them is never blamed on the shader.
"""

from functools import cache, partial

from glslc.debug import probes
from glslc.debug.domains import DOMAINS, OPERATORS
from glslc.debug.ghosts import is_image_access, touch_ghost
from glslc.debug.overflow import RESULTS
from glslc.debug.probes import BLANK, PROBE
from glslc.debug.sites import Sites
from glslc.frontend.check import BUILTIN_FUNCTIONS
from glslc.frontend.library.descriptor import StateField
from glslc.ir import ops
from glslc.ir.layout import reference_align
from glslc.ir.ops import DERIVATIVES, KINDS, VOID, bits_signed
from glslc.ir.ops.mediump import ROUNDINGS
from glslc.ir.qualifiers import Direction, Storage
from glslc.ir.source import NOWHERE, Location
from glslc.ir.ssa.builder import Builder
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.memory import Access, Memory
from glslc.ir.ssa.nodes import Code, Note, Value
from glslc.ir.stage import Stage
from glslc.ir.tree import nodes as tree
from glslc.ir.tree.evaluate import constant
from glslc.ir.tree.nodes import Body, Expression, Function, Label, Module, Statement, Variable
from glslc.ir.tree.reports import Report
from glslc.ir.tree.traits import Trait
from glslc.ir.tree.walk import reachable, root, walk
from glslc.ir.types import (
    HANDLE_STATES,
    INT,
    Array,
    Base,
    Numeric,
    Opaque,
    Reference,
    Struct,
    component_name,
)
from glslc.lowering.to_ssa.lowerer import Lowerer, Pending, lower
from glslc.lowering.to_ssa.places import Place, Places
from glslc.lowering.to_ssa.registers import Scalars

MAX_RECOMPUTED = 200  # Constants that are defined by each other can double in size at each step.
_EMITTED = Variable("emitted", INT)  # It is kept in memory, as no loop knows to carry it.
_PATCH_SIZE = Access(Memory("gl_PatchVerticesIn", Storage.INPUT, 1, readonly=True))


def instrument(module: Module, sites: Sites, context: Context) -> Code:
    """The SSA of a module, with probes at these sites and wherever a fault may happen."""
    return lower(module, context, partial(_ProbingLowerer, module, sites))


def _probe(builder: Builder, about: object, operands: Scalars, at: Location = NOWHERE) -> None:
    location = builder.location if at is NOWHERE else at
    builder.block.append(Value(PROBE, VOID, operands, Note(about), location))


class _ProbingPlaces(Places):
    """Starts a variable that has no initialiser as blanks, and probes each store to an output."""

    def declare(self, variable: Variable, scalars: Scalars | None) -> None:
        if scalars is None and self.variable(variable).root is variable:
            scalars = [
                self.builder.make(BLANK, KINDS[b], (), Note(variable)) for b in variable.type.bases
            ]
        super().declare(variable, scalars)

    def write(self, place: Place, scalars: Scalars) -> None:
        memory = place.root
        if isinstance(memory, Memory) and memory.storage is Storage.OUTPUT:
            variable = memory.variable
            if variable and not variable.is_in_patch_memory:
                _probe(self.builder, probes.Output(variable), scalars)
        super().write(place, scalars)


class _ProbingLowerer(Lowerer):
    """Each override lowers its node as usual, and adds the probes that describe it."""

    def __init__(
        self,
        module: Module,
        sites: Sites,
        code: Code,
        context: Context,
        body: Body,
        whole_builtins: bool,
    ) -> None:
        super().__init__(code, context, body, whole_builtins)
        self.survey.indexed.add(_EMITTED)
        self.places = _ProbingPlaces(self.builder, self.survey.indexed)
        self.module = module
        if code.stage is Stage.GEOMETRY:
            self.places.declare(_EMITTED, [self.builder.constant(0)])
        self.registers = self.places.registers
        self.probe = partial(_probe, self.builder)
        self.sites = sites
        self.ghosts: dict[Memory, Memory] = {}
        self.recomputed = 0  # How many parts of the current constant have been computed again.
        self.functions = {function.label: function for function in sites.entrances}
        self.results = {function.result for function in sites.entrances}
        self.names: dict[Value, str] = {}  # The source name under which each value was last read.
        self.latest: Scalars = []  # The value of the expression that was lowered last.
        self.target = ""  # What the current statement assigns.
        self.swizzled: Expression | None = None  # The base of a swizzle, which is not read whole.
        self.copied: Expression | None = None  # What the front end saves in a temporary.

    def statement(self, node: Statement, rest: list[Statement]) -> Pending | None:
        if line := self.sites.lines.get(node):
            self.probe(line, [])
        if not isinstance(node, tree.Assign | tree.Declare) or node.value is None:
            return super().statement(node, rest)
        target = node.target if isinstance(node, tree.Assign) else tree.Name(node.variable)
        name, outer = _spell(target), self.target
        returns = root(target) in self.results
        self.target = name if name or returns else outer
        self.copied = None if name or returns else node.value
        super().statement(node, rest)
        self.target = outer
        if line and (name or returns):
            self.probe(probes.Assigned(name or "return", target.type), self.latest, node.location)
        return None

    def block(self, label: Label, body: Body) -> Pending:
        outer = self.target
        if function := self.functions.get(label):
            self.target = ""
            self.probe(self.sites.entrances[function], [], function.location)
            for parameter in function.parameters:
                if parameter.direction is not Direction.OUT:
                    scalars = self.places.read(self.places.variable(parameter))
                    written = probes.Assigned(parameter.name, parameter.type)
                    self.probe(written, scalars, function.location)
        pending = super().block(label, body)
        self.target = outer
        return pending

    def value(self, node: Expression) -> Scalars:
        strict = node is not self.copied and isinstance(node.type, Numeric)
        is_read = node is not self.swizzled and node.location is not NOWHERE
        self.swizzled = node.base if isinstance(node, tree.Swizzle) else None
        source = known.doubtful if (known := constant(node)) else None
        scalars = self.latest = self.recompute(node, source) if source else super().value(node)
        self.swizzled = None
        if isinstance(node, tree.Constant):
            self.names.update(dict.fromkeys(scalars, ""))
        elif isinstance(node.type, Report) and isinstance(node, tree.Construct):
            self.probe(node.type, scalars, node.location)
        elif is_read and (name := _spell(node)):
            components = _components(node, name)
            self.names.update(zip(scalars, components, strict=True))
            if any(map(_may_be_blank, scalars)):
                self.probe(probes.Read(name, components, strict), scalars, node.location)
        if outcomes := self.sites.outcomes.get(node):
            self.probe(probes.Decision(outcomes), scalars, node.location)
        return scalars

    def recompute(self, node: Expression, source: Expression) -> Scalars:
        """Compute again what the front end folded, so that its faults are found like any other."""
        folded, is_outermost = super().value(node), not self.recomputed
        if self.recomputed >= MAX_RECOMPUTED:
            return folded
        self.recomputed += 1
        computed = self.value(source)
        self.recomputed *= not is_outermost
        if not is_outermost or all(value.type.is_float for value in computed):
            return computed
        self.probe(probes.Escapes(), computed)  # An integer may have to stay a constant.
        return folded

    def place(self, node: Expression) -> Place:
        if not isinstance(node, tree.Index):
            return super().place(node)
        whole, (index,) = self.place(node.base), self.value(node.index)
        type = node.base.type
        assert isinstance(type, Array | Numeric)
        if (variable := root(node)) and variable.is_referent and not type.length:
            if isinstance(node.index.type, Reference):  # Only the access shows an array's end.
                self.at(node)
                align = reference_align(variable.qualifiers)
                self.probe(probes.Dereference(variable.name, align), [index])
        elif self.is_patch(node.base):
            self.at(node)
            message = "index {index} is out of range for {what}: the patch has {length} vertices"
            bounds = probes.Bounds(_spell(node.base), node.index.type.bases[0], message)
            self.probe(bounds, [index, self.builder.load(_PATCH_SIZE, ops.I32)])
        elif type.length or (isinstance(whole.type, Array) and not _is_block(type.element)):
            self.at(node)
            length = self.builder.constant(type.length) if type.length else None
            bounds = probes.Bounds(_spell(node.base), node.index.type.bases[0])
            if index.bits is None or index.bits >= (type.length or 0):
                self.probe(bounds, [index, length or self.places.array_length(whole)])
        return self.places.element(whole, index)

    def is_patch(self, node: Expression) -> bool:
        """Whether this is a tessellation shader's input array, which may outrun the patch."""
        is_input = isinstance(node, tree.Name) and node.variable.storage is Storage.INPUT
        variable = root(node) if self.module.stage is not Stage.GEOMETRY else None
        return bool(is_input and variable and variable.per_vertex)

    def operation(self, node: tree.Operation) -> Scalars:
        results, name = super().operation(node), node.op.name
        if node.op in DERIVATIVES:
            self.probe(probes.Derivative("a derivative"), [self.builder.constant(True), *results])
        elif node.op is ops.EMIT_VERTEX:
            self.emitted(node)
        elif node.op is ops.SHUFFLE:  # A built-in whose whole body is this op.
            is_active = self.builder.emit("shuffle", True, results[0].operands[1])
            is_inactive = self.builder.emit("inot", is_active)
            self.probe(probes.LaneRead("this subgroup operation"), [is_inactive, *results])
        elif node.op in ROUNDINGS.values():
            for result in results:
                self.rounded(result, node.arguments[0])
        elif name in OPERATORS or _may_overflow(node):
            bases = [argument.type.bases[0] for argument in node.arguments]
            name = name if name in OPERATORS else node.type.bases[0]
            for result in results:
                self.computed(name, result.operands, bases, [result])
        return results

    def emitted(self, node: tree.Operation) -> None:
        """Count a vertex of a geometry shader, and compare the count with its maximum."""
        self.at(node)
        counter, builder = self.places.variable(_EMITTED), self.builder
        (count,) = self.places.read(counter)
        self.places.write(counter, [builder.emit("iadd", count, 1)])
        message = "this vertex is dropped: max_vertices is {length}, and {index} have been emitted"
        most = builder.constant(self.module.output_layout.get("max_vertices") or 0)
        self.probe(probes.Bounds("", Base.INT, message), [count, most])

    def rounded(self, result: Value, source: Expression) -> None:
        (value,) = result.operands
        name = self.names[result] = self.names.get(value, "")
        what = f"'{name}'" if name else "the value"
        if isinstance(source, tree.Call):
            what = f"the result of '{source.function.name}'"
        elif isinstance(source, tree.Operation) and source.op.name in RESULTS:
            what = f"the {RESULTS[source.op.name]}"
        self.probe(probes.Rounded(result.op, what, self.target), [value])

    def invoke(self, function: Function, operands: Scalars) -> Scalars:
        if not function.builtin:
            self.probe(probes.Calling(function.name), [])
            results = super().invoke(function, operands)
            self.probe(probes.Calling(), [])
            return results
        results = super().invoke(function, operands)
        if _takes_derivatives(function):
            note = probes.Derivative(f"{function.name}, which takes derivatives,")
            self.probe(note, [self.needs_derivatives(function, operands), *results])
        given = [p.type for p in function.inputs]
        if Trait.FETCHES_TEXEL in function.traits:
            self.texel(function, operands)
        elif Trait.READS_LANE in function.traits:
            self.lane_read(function, operands, results)
        elif given and self.builder.code.stage is Stage.COMPUTE and is_image_access(function):
            touch_ghost(self.builder, self.ghosts, function, operands, super().invoke)
        elif given and not any(isinstance(type, Opaque) for type in given):
            # A NaN that comes from another lane, or is unpacked from bits, is not this call's.
            assert self.library
            foreign = self.library.callee(function).convergent or Trait.UNPACKS in function.traits
            floats = [result for result in results if result.type.is_float and not foreign]
            if floats or function.name in DOMAINS:
                bases = [base for type in given for base in type.bases]
                self.computed(function.name, operands, bases, floats or results)
        return results

    def needs_derivatives(self, function: Function, operands: Scalars) -> Value:
        """Whether the result of this call depends on derivatives.

        That of a texture lookup does not, if there is one level and one filter to read it with.
        """
        emit, sampler = self.builder.emit, function.parameters[0].type
        if not isinstance(sampler, Opaque) or function.result.type.size == 2:  # It gives the LOD.
            return self.builder.constant(True)
        of_texture, of_sampler = [operands[word] for word in HANDLE_STATES]

        def field(state: Value, field: StateField) -> Value:
            return emit("iand", emit("ushr", state, field.shift), field.mask)

        filters = [field(of_sampler, f) for f in (StateField.MIN_FILTER, StateField.MAG_FILTER)]
        has_levels = emit("ine", field(of_texture, StateField.HAS_LEVELS), 0)
        return emit("ior", has_levels, emit("ine", *filters))

    def computed(self, name: str, operands: Scalars, bases: list[Base], results: Scalars) -> None:
        pairs = zip(operands, bases, strict=True)
        described = [probes.Operand(self.names.get(value, ""), base) for value, base in pairs]
        self.probe(probes.Computed(name, described, self.target), [*operands, *results])

    def lane_read(self, function: Function, operands: Scalars, results: Scalars) -> None:
        """Probe whether a built-in reads an inactive lane.

        It is called again with 1 as every lane's value. An inactive lane answers 0 instead.
        """
        builder, emit, size = self.builder, self.builder.emit, function.parameters[0].type.size
        if Trait.READS_QUAD in function.traits and builder.code.stage is Stage.FRAGMENT:
            return  # On a GPU the helper invocations of a quad answer too.
        ones = [builder.constant(1, value.type) for value in operands[:size]]
        answer = super().invoke(function, ones + operands[size:])[0]
        is_inactive = emit(
            "feq" if answer.type.is_float else "ieq", answer, builder.constant(0, answer.type)
        )
        if Trait.READS_BELOW in function.traits or Trait.READS_ABOVE in function.traits:
            # Every scan shifts past the end of the subgroup, and ignores what it finds there.
            step = "isub" if Trait.READS_BELOW in function.traits else "iadd"
            lane = emit(step, emit("subgroup_invocation"), operands[-1])
            is_inactive = emit("iand", is_inactive, emit("ult", lane, emit("subgroup_size")))
        self.probe(probes.LaneRead(function.name), [is_inactive, *results])

    def texel(self, fetch: Function, operands: Scalars) -> None:
        """Each coordinate of a `texelFetch` is an index, below the size of its level."""
        sampler, point, *rest = (parameter.type for parameter in fetch.parameters)
        assert isinstance(sampler, Opaque)
        has_levels = bool(rest) and sampler.dimension != "2DMS"
        size = BUILTIN_FUNCTIONS.function(f"textureSize({sampler}{', int' * has_levels})")
        handle, coordinates = operands[: sampler.size], operands[sampler.size :][: point.size]
        lengths = super().invoke(size, handle + operands[-1:] * has_levels)
        for axis, index, length in zip("xyz", coordinates, lengths, strict=False):
            name = f"{self.names.get(handle[0], 'texelFetch')} along {axis}"
            self.probe(probes.Bounds(name, Base.INT), [index, length])


def _may_overflow(node: tree.Operation) -> bool:
    """Whether this converts to a type that some values of its operand are too large for."""
    if not node.op.converts:
        return False
    if not (to := node.type.bases[0]).is_float:
        return node.arguments[0].type.bases[0].is_float
    return to is Base.FLOAT16 or (
        to is Base.FLOAT and node.arguments[0].type.bases[0] is Base.DOUBLE
    )


def _is_block(type: object) -> bool:
    return isinstance(type, Struct) and type.is_block


def _may_be_blank(value: Value) -> bool:
    if value.memory:
        return value.memory.storage in (Storage.TEMPORARY, Storage.SHARED)
    return value.op in (BLANK, ops.PHI, ops.BCSEL, *ROUNDINGS.values())


@cache
def _takes_derivatives(builtin: Function) -> bool:
    functions = [builtin, *reachable(builtin.body or (), builtins=True)]
    nodes = [node for function in functions for node in walk(function.body or ())]
    return any(isinstance(node, tree.Operation) and node.op in DERIVATIVES for node in nodes)


def _spell(node: Expression) -> str:
    """Source text such as `a.b[i]`, or nothing if this is not part of a named variable."""
    match node:
        case tree.Name(variable):
            return variable.name
        case tree.Field(base=tree.Name(Variable(name="", type=Struct(is_block=True) as block))):
            return block.members[node.member].name
        case tree.Field() | tree.Index() | tree.Swizzle() if base := _spell(node.base):
            return base + _selector(node)
    return ""


def _selector(node: tree.Field | tree.Index | tree.Swizzle) -> str:
    whole = node.base.type
    if isinstance(node, tree.Field):
        assert isinstance(whole, Struct)
        return f".{whole.members[node.member].name}"
    if isinstance(node, tree.Swizzle):
        is_vector = isinstance(whole, Numeric) and whole.is_vector and len(node.components) < 5
        return "." + "".join("xyzw"[i] for i in node.components) if is_vector else ""
    if isinstance(node.index, tree.Constant):
        return f"[{bits_signed(node.index.bits[0])}]"
    return f"[{_spell(node.index) or '...'}]"


def _components(node: Expression, name: str) -> list[str]:
    if isinstance(node, tree.Swizzle):
        return [component_name(node.base.type, _spell(node.base), i) for i in node.components]
    return [component_name(node.type, name, i) for i in range(node.type.size)]
