"""Declarations of variables, global and local (sections 4.1 and 4.3)."""

from glslc.frontend.check import features, opaque, per_vertex, places, specialisation
from glslc.frontend.check.context import Analysis, Rejected, recovering
from glslc.frontend.check.conversions import coerce
from glslc.frontend.check.declarations import (
    feedback,
    ports,
    primitives,
    qualifiers,
    redeclarations,
    sites,
    specifiers,
)
from glslc.frontend.check.declarations.qualifiers import Category, QualifierSet
from glslc.frontend.check.declarations.sites import Site
from glslc.frontend.check.expressions import check_null_initializer, initializer
from glslc.frontend.check.expressions.constructors import sized_like
from glslc.frontend.check.scopes import Marker
from glslc.frontend.check.storage_only import require_arithmetic
from glslc.frontend.syntax import nodes as syntax
from glslc.ir.builtin_variables import is_reserved
from glslc.ir.qualifiers import Storage
from glslc.ir.source import Location
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Body, Constant, Declare, Expression, Statement, Variable
from glslc.ir.types import Array, Member, Reference, Resource, Type


def declare_variables(cx: Analysis, node: syntax.Variables) -> Body:
    """Declare variables, and return a Declare for each local or plain global."""
    body: list[Statement] = []
    pending = {declarator.name for declarator in node.declarators}
    with recovering():
        written = qualifiers.read(cx, node.qualifiers)
        base, site = specifiers.specified(cx, node.type), _site(cx, written)
        if not node.declarators:
            _declare_nothing(cx, node, written, site, base)
            return ()
        said = qualifiers.resolve(cx, written, site, base, node.type.location)
        for declarator in node.declarators:
            with recovering():
                type = specifiers.declared(cx, base, declarator)
                variable = Variable(declarator.name, type, site.storage, declarator.location, said)
                body += _declare(cx, variable, declarator, site, Category.CONST in written.words)
                if written.word(Category.STORAGE) == "inout":
                    cx.fetched.append(variable)
                pending.discard(declarator.name)
    for name in pending:
        if cx.symbols.find_innermost(name) is None and not is_reserved(name):
            cx.symbols.bind(name, Marker.BROKEN)
    return tuple(body)


def _site(cx: Analysis, written: QualifierSet) -> Site:
    if not cx.symbols.is_global:
        return sites.LOCAL
    if Category.STORAGE not in written.words:
        return sites.CONSTANT if Category.CONST in written.words else sites.GLOBAL
    word, at = written.word(Category.STORAGE), written.words[Category.STORAGE].location
    if word == "inout" and cx.language.stage is Stage.FRAGMENT and cx.has(features.INOUT_OUTPUTS):
        word = "out"
    if word in ("buffer", "inout"):
        cx.reject(at, f"'{word}' is only for {'blocks' if word == 'buffer' else 'parameters'}")
    if word in ("in", "out"):
        cx.require(features.IN_AND_OUT, at, "the older words are 'attribute' and 'varying'")
    elif word in ("attribute", "varying"):
        cx.require(features.ATTRIBUTE_AND_VARYING, at, "the newer words are 'in' and 'out'")
        how = "" if cx.has(features.INTERPOLATED_VARYING) else written.word(Category.INTERPOLATION)
        if modern := how or written.word(Category.LAYOUT):
            cx.error(at, f"'{modern}' goes with 'in' and 'out', not with '{word}'")
    site = sites.of_global(word, cx.language.stage)
    return site or cx.reject(at, f"this stage cannot have '{word}' variables")


def _declare_nothing(
    cx: Analysis, node: syntax.Variables, written: QualifierSet, site: Site, type: Type
) -> None:
    """A struct's definition, the next offset of a counter binding, or a bare type."""
    is_counter = site is sites.UNIFORM and opaque.resource_of(type) is Resource.COUNTER
    if written.words:
        said = qualifiers.resolve(cx, written, site, type, node.location)
        if is_counter:
            opaque.place_counters(cx, said, 0, node.location)
    if places.is_unsized(type):
        cx.require(features.IMPLICIT_SIZES, node.location)
    if node.type.members is None and not is_counter:
        cx.diagnostics.warning(node.location, "this declaration declares nothing")


def _declare(
    cx: Analysis, variable: Variable, node: syntax.Declarator, site: Site, is_const: bool
) -> Body:
    name, at = variable.name, variable.location
    if site in sites.VARYING_OUTPUTS:
        variable.qualifiers = primitives.with_stream(cx, site.storage, variable.qualifiers, at)
        output = Member(name, variable.type, variable.qualifiers, at)
        variable.qualifiers = feedback.check_output(cx, output)
    if is_reserved(name) and not node.initializer and redeclarations.builtin(cx, variable):
        return ()
    value = _initial_value(cx, variable, node.initializer, site) if node.initializer else None
    if is_const and site in (sites.LOCAL, sites.CONSTANT):
        _make_constant(cx, variable, node, value)
    elif site is sites.UNIFORM and isinstance(value, Constant):
        variable.value = value
    per_vertex.declare(cx, variable)
    _check_type(cx, variable, site)
    if earlier := redeclarations.array(cx, variable):
        return redeclarations.initialize(earlier, variable, value)
    cx.declare(name, variable, at)
    if cx.symbols.is_global:
        cx.module.variables.append(variable)
    if isinstance(variable.type, Array) and variable.type.length is None:
        cx.extents[variable, None] = 1
    return (Declare(variable, value, at),) if variable.storage is Storage.TEMPORARY else ()


def _initial_value(
    cx: Analysis, variable: Variable, node: syntax.Expression, site: Site
) -> Expression | None:
    """Check an initialiser, and size an unsized array from it. Returns None if it is wrong."""
    try:
        if site is sites.SHARED and isinstance(node, syntax.InitializerList) and not node.items:
            check_null_initializer(cx, variable.type, node)
            variable.zeroed = True
            return None
        if site is sites.UNIFORM:
            cx.require(features.UNIFORM_INITIALIZERS, node.location)
        elif variable.storage is not Storage.TEMPORARY:
            cx.reject(node.location, f"{site} cannot have an initializer")
        if site is sites.UNIFORM and (found := places.opaque_in(variable.type)):
            cx.reject(node.location, f"{found} is an opaque type, so it cannot be initialized")
        value = initializer(cx, node, variable.type)
        variable.type = sized_like(variable.type, value.type)
        value = coerce(cx, value, variable.type, node.location, "cannot assign {0} to {1}")
    except Rejected:
        if places.is_unsized(variable.type):
            raise
        return None
    places.require_array_values(cx, variable.type, node.location)
    if not isinstance(value, Constant):
        if site is sites.GLOBAL:
            if not cx.has(features.COMPUTED_GLOBALS):
                is_webgl = cx.language.version == features.WEBGL_COMPUTED_GLOBALS
                report = cx.diagnostics.tolerate if is_webgl else cx.error
                note = "assign it in main() instead"
                report(node.location, cx.lacks(features.COMPUTED_GLOBALS), note)
        elif site is not sites.LOCAL:
            _reject_computed(cx, node.location, site.description)
    return value


def _reject_computed(cx: Analysis, at: Location, subject: str) -> None:
    note = "" if cx.has(features.CONSTANT_CALLS) else cx.lacks(features.CONSTANT_CALLS)
    if not note and not cx.symbols.is_global:
        note = cx.lacks(features.COMPUTED_CONSTANTS)
    cx.reject(at, f"the value of {subject} must be a constant expression", note)


def _make_constant(
    cx: Analysis, variable: Variable, node: syntax.Declarator, value: Expression | None
) -> None:
    if not node.initializer:
        cx.reject(node.location, f"the const variable '{node.name}' needs a value")
    if value is None:
        raise Rejected
    if isinstance(variable.type, Reference):
        cx.error(node.location, f"'{node.name}' is a reference, so it cannot be const")
    if isinstance(value, Constant):
        variable.storage = Storage.CONSTANT
        variable.value = specialisation.specialised(cx, variable, value)
    else:
        if not cx.has(features.COMPUTED_CONSTANTS):
            _reject_computed(cx, node.initializer.location, "a const variable")
        cx.read_only.add(variable)


def _check_type(cx: Analysis, variable: Variable, site: Site) -> None:
    type, at = variable.type, variable.location
    if isinstance(type, Array):
        check_sizes(cx, variable, type, at)
    if site is not sites.UNIFORM and site not in sites.PORTS:
        require_arithmetic(cx, f"{site} of type", type, at)
    found = places.opaque_in(type)
    if site in sites.PORTS:
        ports.check_port(
            cx, Member(variable.name, variable.vertex_type, variable.qualifiers, at), site
        )
    elif site is sites.UNIFORM:
        opaque.check_uniform(cx, variable)
        if not found:
            cx.require(features.PLAIN_UNIFORMS, at)
    elif found and not cx.private:
        cx.error(at, f"{site} cannot hold {found}", "opaque types are for uniforms and parameters")


def check_sizes(cx: Analysis, named: Variable | Member, type: Array, at: Location) -> None:
    """Only the outermost size may be left to the uses of an array."""
    if places.is_unsized(type.element):
        cx.reject(at, f"'{named.name}' may leave out only its first array size")
    if type.length is None and not (isinstance(named, Variable) and named.per_vertex):
        cx.require(features.IMPLICIT_SIZES, at)
