"""Wrong variants of our passes. The verifier must catch each, and blame the right one.

A variant is the real pass with one function replaced, and only while that pass runs: the built-in
library is optimised by the same code, and is cached.
"""

from contextlib import contextmanager
from typing import NamedTuple
from unittest import mock

import pytest

import glslc
from glslc.api import compiling as api
from glslc.compiler.options import Options
from glslc.compiler.passes import Phase
from glslc.compiler.pipeline import LIBRARY
from glslc.ir import ops
from glslc.ir.ops import OPS, Divergence
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa import builder
from glslc.ir.ssa.nodes import If, Loop, Value, delete, walk
from glslc.ir.ssa.passes import divergence, if_condition, link_varyings, multiply_recipes
from glslc.ir.ssa.rewrite import rewrite
from glslc.ir.ssa.rules import algebra
from glslc.ir.ssa.rules.language import parse
from glslc.ir.ssa.rules.matcher import Rules
from glslc.ir.tree import nodes as tree
from glslc.ir.tree.passes import inline, lower_indirect, propagate_constants, unroll
from glslc.plugin import rewrite_tree

HEADER = """#version 450 compatibility
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_KHR_shader_subgroup_shuffle : enable
uniform int m; uniform float u, table[4];
"""
PORTS = "in float x, y; flat in int n, k; out vec4 c; out int r;"


class Variant(NamedTuple):
    culprit: str
    body: str  # Of a fragment shader's main, or after `vertex` a whole fragment shader.
    patch: tuple = ()  # An owner, one of its attributes, and a function from that to a wrong one.
    also: object = None  # Or a further step of the pass.
    globals: str = ""
    vertex: str = ""
    target: str = "cpu"


def shaders(variant, options):
    def one(text, stage):
        return api.build(HEADER + text, f"a.{stage}", api.source_options(stage), options, False)

    if variant.vertex:
        return one(variant.vertex, "vert"), one(variant.body, "frag")
    return [one(f"{PORTS} {variant.globals} void main() {{ {variant.body} }}", "frag")]


@contextmanager
def patched(patch):
    if not patch:
        yield
        return
    owner, name, spoil = patch
    with mock.patch.object(owner, name, spoil(getattr(owner, name))):
        yield


def spoilt(variant):
    def spoil(each):
        def run(ir, context):
            with patched(variant.patch):
                changed = variant.also and variant.also(ir, context)
                return bool(each.run(ir, context) or changed)

        return each._replace(run=run) if each.name == variant.culprit else each

    options = Options.of(target=variant.target)
    return options._replace(passes=tuple(map(spoil, options.passes)))


# Unrolling. The real pass ends a loop by its own test, so the wrong ones trust a formula.


def by_formula(trips):
    def step(module, context):
        def visit(node):
            if isinstance(node, tree.Loop):
                inside = [each for each in node.body if not is_test(each, node)]
                return tree.Block(node.label, tuple(inside) * trips, node.location)
            return None

        return rewrite_tree(module, visit)

    def is_test(statement, loop):
        arms = (*statement.then, *statement.otherwise) if isinstance(statement, tree.If) else ()
        return any(isinstance(each, tree.Exit) and each.label is loop.label for each in arms)

    return step


def clamping(real):
    def place(self, node):
        new = real(self, node)
        if isinstance(new, tree.Index) and isinstance(new.index, tree.Constant):
            last = min(new.index.bits[0], new.base.type.length - 1)
            return tree.Index(new.type, new.base, tree.Constant(new.index.type, (last,)))
        return new

    return place


def last_is_default(real):
    def choices(self, place):
        found = real(self, place)
        if found[-1][0]:
            test = found[-1][0][0]
            found[-1] = [tree.Operation(test.type, OPS["uge"], test.arguments)], found[-1][1]
        return found

    return choices


# Conditions.


def learning(extra):
    def spoil(real):
        def learn(self, value, truth, where, *rest):
            real(self, value, truth, where, *rest)
            extra(self, value, truth, where)

        return learn

    return if_condition._Propagate, "learn", spoil


def floats_substitute(self, value, truth, where):
    if value.op.name == "feq" and truth:
        self.facts[value.operands[0]] = value.operands[1], where


def both_are_false(self, value, truth, where):
    if value.op.name == "iand" and not truth:
        for operand in value.operands:
            self.facts[operand] = self.builder.constant(False), where


def floats_invert(self, value, truth, where):
    if value.op.name == "flt" and not truth:
        for user in value.operands[0].users:
            if isinstance(user, Value) and user.op.name == "fge":
                self.facts[user] = self.builder.constant(True), where


def clone_derivatives(code, context):
    for node in list(walk(code.body)):
        for user in list(node.then) if isinstance(node, If) else ():
            old = user.operands[0]
            if old.op in ops.DERIVATIVES and old not in node.then:
                node.then.insert(0, Value(old.op, old.type, old.operands, None, old.location))
                user.set_operands([node.then[0], *user.operands[1:]])
                return True
    return False


# Varyings.


def with_stores(choose):
    """Lowering has merged the assignments, so a wrong choice among them is one of its operands."""

    def step(linked, context):
        outputs = {m.name: m for m in linked.producer.memories() if m.storage is Storage.OUTPUT}
        for store in linked.producer.instructions() if "a" in outputs else ():
            if store.op.name == "store" and store.access[:2] == (outputs["a"], 0):
                store.set_operands([choose(store.operands[0], linked.producer)])

    return step


def the_constant(value, code):
    return next((x for x in value.operands if x.bits is not None), value)


def the_first_assigned(value, code):
    return next(v for v in code.instructions() if v.memory and v.memory.name == "x")


def merge_unlike(linked, context):
    kinds = [each.interpolation for each in linked.varyings]
    linked.varyings = [each._replace(interpolation=kinds[0]) for each in linked.varyings]


def match_by_name_alone(linked, context):
    linked.varyings = [each._replace(output_word=0) for each in linked.varyings]


def drop_unread_builtins(linked, context):
    dead = [v for v in linked.producer.body if v.memory and v.memory.name == "gl_PointSize"]
    linked.producer.body[:] = [v for v in linked.producer.body if v not in dead]
    delete(linked.producer, dead)


def vertex(outputs, body):
    return f"in float x, y; in int n; {outputs} void main() {{ gl_Position = vec4(x); {body} }}"


def fragment(inputs, value):
    return f"{inputs} out vec4 c; void main() {{ c = vec4({value}); }}"


# Divergence.


def without(method):
    return divergence._Analysis, method, lambda real: lambda *arguments: None


def only_direct_breaks(real):
    def branch(self, node):
        self.split |= {inner for inner in walk(node.then + node.otherwise) if type(inner) is If}
        real(self, node)

    return branch


def phis_follow_sources(real):
    def branch(self, node):
        phis, node.phis = node.phis, []
        real(self, node)
        node.phis = phis

    return branch


def first_operand_only(real):
    def spread(self, value):
        hidden = [u for u in value.users if isinstance(u, Value) and u.op.name == "call"]
        hidden = {u: value.users.pop(u) for u in hidden if u.operands[-1] is value}
        real(self, value)
        value.users |= hidden

    return spread


def not_a_source(prefix):
    def spoil(real):
        return lambda value, size: real(value, size) and not value.op.name.startswith(prefix)

    return divergence, "_is_source", spoil


def shuffles_are_uniform(real):
    def mark(self, value):
        if value.op.divergence is not Divergence.LAST_OPERAND:
            real(self, value)

    return mark


def fold_float_sums(code, context):
    def visit(builder, value):
        if value.op.name == "reduce_fadd":
            count = builder.emit("bit_count", builder.emit("ballot", True, 0))
            return builder.emit("fmul", value.operands[0], builder.emit("u2f", count))
        return None

    return rewrite(code, context, visit)


# Multiplies.


def recipes(change):
    return multiply_recipes, "cheapest", lambda real: lambda k, *rest: real(*change(k, *rest))


def magnitude(k, *rest):
    return abs(ops.bits_signed(k)) % (1 << 31), *rest


def without_flag(flag):
    def spoil(real):
        return lambda a, b, c, flags=0: real(a, b, c, flags & ~int(flag))

    return multiply_recipes, "_xmad", spoil


# The ordinary passes.


def drop_discards(code, context):
    for node in [node for node in walk(code.body) if isinstance(node, If)]:
        dead = [v for v in node.then if isinstance(v, Value) and v.op.name == "discard_if"]
        node.then[:] = [v for v in node.then if v not in dead]
        delete(code, dead)


def hoist_loads(code, context):
    for loop in [node for node in code.body if isinstance(node, Loop)]:
        for node in [v for v in loop.body if isinstance(v, Value) and v.op.name == "load"]:
            if node.access.memory.storage is Storage.TEMPORARY and not node.operands:
                loop.body.remove(node)
                code.body.insert(code.body.index(loop), node)


def drop_exit_tests(code, context):
    for loop in [node for node in code.body if isinstance(node, Loop)]:
        for phi in loop.phis:
            phi.set_operands([phi.operands[0]] * 2)


VARIANTS = {
    "a float step counted by formula": Variant(
        "unroll", "for (float t = 0.0; t < 3.0; t += 0.3) c.x += x;", also=by_formula(10)
    ),
    "a counter that wraps": Variant(
        "unroll", "for (uint i = 0xFFFFFFFEu; i > 1u; i++) c.x += x;", also=by_formula(0)
    ),
    "a test by != that is stepped over": Variant(
        "unroll", "for (int i = 0; i != 8; i += 0x40000002) c.x += x;", also=by_formula(1)
    ),
    "a do-while taken for a while": Variant(
        "unroll", "int i = 5; do { c.x += x; } while (i < 3);", also=by_formula(0)
    ),
    "a test that is false on entry": Variant(
        "unroll", "for (int i = 5; i < 3; i++) c.x += x;", also=by_formula(1)
    ),
    "a counter written in the body": Variant(
        "unroll", "for (int i = 0; i < 4; i++) { r++; i += int(n == 4099); }", also=by_formula(4)
    ),
    "a counter written through inout": Variant(
        "unroll",
        "for (int i = 0; i < 4; i++) { r++; skip(i); }",
        also=by_formula(4),
        globals="void skip(inout int i) { i += int(m == 777); }",
    ),
    "an index that unrolling puts out of range is clamped": Variant(
        "unroll",
        "for (int i = 0; i < 4; i++) c.x += table[i + 1];",
        (unroll._Unroller, "place", clamping),
    ),
    "an index past the end reads the last element": Variant(
        "lower-indirect",
        "c.x = table[n];",
        (lower_indirect._IndirectLowerer, "choices", last_is_default),
        target="gles2",
    ),
    "an argument is shared though the callee writes it": Variant(
        "inline",
        "g[0] = x; c.x = f(g);",
        (inline._Inliner, "can_share", lambda real: lambda *arguments: True),
        globals="float g[2]; float f(float a[2]) { g[0] = y; return a[0]; }",
    ),
    "constants are taken from one arm": Variant(
        "propagate-constants",
        "int i = 1; if (m == 31337) i = 2; c.x = table[i] + table[n];",
        (propagate_constants, "_same", lambda real: lambda one, other: one is not None),
    ),
    "x == 0.0 substitutes": Variant(
        "if-condition", "if (x == 0.0) { c.x = 1.0 / x + sin(y); }", learning(floats_substitute)
    ),
    "a && b fixes both in the else-arm": Variant(
        "if-condition",
        "bool a = x < y, b = n < k; if (a && b) c.x = sin(x); else c.y = a ? x : y;",
        learning(both_are_false),
    ),
    "not less means greater or equal": Variant(
        "if-condition", "if (x < y) c.x = sin(x); else r = int(x >= y);", learning(floats_invert)
    ),
    "a derivative is cloned into a branch": Variant(
        "if-condition", "float d = dFdx(x); if (y < 0.5) c.x = sin(d);", also=clone_derivatives
    ),
    "a = x; b = x; a = y": Variant(
        "link-varyings",
        fragment("in float a, b;", "a, b, 0, 0"),
        also=with_stores(the_first_assigned),
        vertex=vertex("out float a, b;", "a = x; b = x; a = y;"),
    ),
    "an early return is overlooked": Variant(
        "link-varyings",
        fragment("in float a;", "a"),
        also=with_stores(the_constant),
        vertex=vertex("out float a;", "a = x; if (m * 3 == 9003) return; a = 1.0;"),
    ),
    "a conditional store is taken as final": Variant(
        "link-varyings",
        fragment("in float a;", "a"),
        also=with_stores(the_constant),
        vertex=vertex("out float a;", "a = y; if (n != 123456) a = 2.0;"),
    ),
    "an indirect store is overlooked": Variant(
        "link-varyings",
        fragment("in float a[2];", "a[0], a[1], 0, 0"),
        also=with_stores(lambda value, code: code.constant(value.type, ops.float_bits(1.0))),
        vertex=vertex("out float a[2];", "a[0] = a[1] = 1.0; a[n - 900] = x;"),
    ),
    "a built-in varying is forwarded": Variant(
        "link-varyings",
        "void main() { gl_FragColor = gl_Color; }",
        (link_varyings, "_may_replace", lambda real: lambda *arguments: True),
        vertex="void main() { gl_Position = gl_Vertex; gl_FrontColor = vec4(u); }",
    ),
    "an unread built-in output is dropped": Variant(
        "link-varyings",
        fragment("", "1"),
        also=drop_unread_builtins,
        vertex=vertex("", "gl_PointSize = y;"),
    ),
    "smooth merges with noperspective": Variant(
        "link-varyings",
        fragment("in float a; noperspective in float b;", "a, b, 0, 0"),
        also=merge_unlike,
        vertex=vertex("out float a; noperspective out float b;", "a = b = x;"),
    ),
    "components are matched by name alone": Variant(
        "link-varyings",
        fragment("in vec2 a;", "a, 0, 0"),
        also=match_by_name_alone,
        vertex=vertex("out vec2 a;", "a = vec2(x, y);"),
    ),
    "flat is packed with smooth": Variant(
        "pack-varyings",
        fragment("in float a; flat in float b;", "a, b, 0, 0"),
        also=merge_unlike,
        vertex=vertex("out float a; flat out float b;", "a = x; b = y;"),
    ),
    "a phi ignores its condition": Variant(
        "divergence",
        "float v = u; if (x < y) v = sin(u); c.x = v;",
        (divergence._Analysis, "branch", phis_follow_sources),
    ),
    "a counter is uniform after lanes leave apart": Variant(
        "divergence", "int i = 0; while (i < (n & 7)) i++; r = i;", without("loop")
    ),
    "an early return is no break": Variant(
        "divergence",
        "r = f();",
        without("loop"),
        globals="int f() { for (int i = 0; i < (m & 7); i++) if (i == n) return i; return -1; }",
    ),
    "a uniform break after a divergent continue": Variant(
        "divergence",
        "int i = 0; for (; i < 40; i++) { if (i < n) continue; if (i > m) break; } r = i;",
        (divergence._Analysis, "branch", only_direct_breaks),
    ),
    "an array written under divergent control": Variant(
        "divergence", "float a[4]; if (x < y) a[m & 3] = 1.0; c.x = a[m & 3];", without("mask")
    ),
    "a built-in's last operand is overlooked": Variant(
        "divergence",
        "c.x = pow(u, x);",
        (divergence._Analysis, "spread", first_operand_only),
    ),
    "a scan is uniform": Variant(
        "divergence", "r = subgroupInclusiveAdd(m);", not_a_source("inclusive")
    ),
    "a shuffle by a divergent index is uniform": Variant(
        "divergence",
        "r = subgroupShuffle(k, uint(n));",
        (divergence._Analysis, "mark", shuffles_are_uniform),
    ),
    "a float sum is folded": Variant(
        "uniform-subgroups", "c.x = subgroupAdd(u);", also=fold_float_sums
    ),
    **{
        f"the sign of {k} is lost": Variant(
            "mul-immediate", f"r = n * {k} + k;", recipes(magnitude), target="maxwell"
        )
        for k in ("-7", "int(0x80000000)")
    },
    "the high half of k is dropped": Variant(
        "mul-immediate",
        "r = n * 0x12345;",
        recipes(lambda k, *rest: (k & 0xFFFF, *rest)),
        target="maxwell",
    ),
    "xmad lacks cbcc": Variant(
        "lower-multiply", "r = n * k;", without_flag(ops.arithmetic.Xmad.CBCC), target="maxwell"
    ),
    "a discard is dead code": Variant(
        "dead-code", "if (n * 2 + 1 == 77777) discard; c.x = x;", also=drop_discards
    ),
    "a load is hoisted past a store": Variant(
        "loop-invariants",
        "float a[2]; for (int i = 0; i < (m & 3); i++) { c.x += a[0]; a[n] = x; }",
        also=hoist_loads,
    ),
    "a loop no longer ends": Variant(
        "control-flow", "for (int i = 0; i < (m & 3); i++) c.x += x;", also=drop_exit_tests
    ),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_wrong_pass_is_caught_and_blamed(name):
    variant = VARIANTS[name]
    result = glslc.verify(*shaders(variant, spoilt(variant)), save=None)
    assert not result
    assert [finding.culprit for finding in result.findings] == [variant.culprit]


@pytest.mark.parametrize("name", VARIANTS)
def test_the_real_pass_is_right_on_the_same_shader(name):
    variant = VARIANTS[name]
    options = Options.of(target=variant.target)
    assert glslc.verify(*shaders(variant, options), save=None, effort=0.25)


RULES = {
    "(fadd a 0.0) -> a": "c.x = u * x + 0.0;",
    "(fmul a 0.0) -> 0.0": "c.x = abs(u) * 0.0;",
    "(feq a a) -> true": "r = int(u == u);",
    "(fmin a b) -> (fmin b a)": "c.x = min(u, x);",
    "(ilt (iabs a) 0) -> false": "r = int(abs(m) < 0);",
    "(ilt (iadd a 1) a) -> false": "if (m == 48611 && k > 70000) r = int(n + 1 < n);",
    "(bcsel (flt a b) a b) -> (fmin a b)": "if (x < y) c.x = x; else c.x = y;",
}


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("is_built_in", [False, True])
def test_a_rule_that_is_wrong_on_a_rare_value_is_blamed(rule, is_built_in):
    options = Options.of(rewrites=[] if is_built_in else [rule])
    variant, table = Variant("", RULES[rule]), Rules([parse(rule), *algebra.rules()])
    assert glslc.verify(*shaders(variant, Options()), save=None, effort=0.1)  # Fills the library.
    with patched((algebra, "rules", lambda real: lambda first=(): table) if is_built_in else ()):
        (finding,) = glslc.verify(*shaders(variant, options), save=None).findings
    assert (finding.culprit, finding.rule) == ("algebraic" if is_built_in else "--rewrite", rule)


def test_wrong_folding_is_not_blamed_on_the_pass_that_brought_the_constants():
    def floored(real):
        return lambda op, kind, *bits: 1 if op.name == "irem" else real(op, kind, *bits)

    variant = Variant("", "int a = -7; r = a % 2 + n;")
    with patched((builder.ops, "fold", floored)):
        (finding,) = glslc.verify(*shaders(variant, Options()), save=None).findings
    assert (finding.culprit, finding.step) == ("constant-fold", "lowering")


def test_numbering_that_commutes_too_much_is_blamed():
    def unordered(real):
        def key(self, op, type, operands, detail):
            return real(self, op, type, sorted(operands, key=id), detail)

        return key

    variant = Variant("", "c.x = x - y; c.y = y - x;")
    with patched((builder.Builder, "_key", unordered)):
        (finding,) = glslc.verify(*shaders(variant, Options()), save=None).findings
    assert finding.culprit == "value-numbering"


def test_a_pass_that_only_the_jit_runs_is_blamed():
    variant = VARIANTS["a load is hoisted past a store"]
    right, wrong = Options().passes, spoilt(variant).passes
    passes = [b if b.phase is Phase.KERNEL else a for a, b in zip(right, wrong, strict=True)]
    (finding,) = glslc.verify(*shaders(variant, Options(passes=tuple(passes))), save=None).findings
    assert finding.culprit == "loop-invariants"


def test_a_fault_in_optimising_a_built_in_is_caught():
    table = Rules([parse("(fsub a (ffloor a)) -> a"), *algebra.rules()])
    with (
        mock.patch.object(LIBRARY, "_bodies", {}),
        patched((algebra, "rules", lambda real: lambda first=(): table)),
    ):
        result = glslc.verify(*shaders(Variant("", "c.x = fract(x);"), Options()), save=None)
    assert [finding.culprit for finding in result.findings] == ["optimising the built-in functions"]


def test_code_generation_is_blamed():
    from glslc.runtime import jit

    def swapping(real):
        return lambda text, *rest: real(text.replace("fcmp olt", "fcmp ole"), *rest)

    with patched((jit, "Loaded", swapping)):
        result = glslc.verify(
            *shaders(Variant("", "r = int(x * 4.0 < 77.0);"), Options()), save=None
        )
    (finding,) = result.findings
    assert finding.culprit == "code generation"
    assert (finding.inputs, finding.problem) == ({"x": "19.25"}, "`r` should be 0, but is 1")
    assert "flt" in finding.before and "fcmp" in finding.after
