"""Whole random shaders: the interface of each stage around a random body."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from random import Random

from glslc.ir.stage import INPUT_PRIMITIVES
from tests.generator.expressions import condition, expand, expression, literal, part_of
from tests.generator.pieces import Piece, indented, sequence, statement
from tests.generator.scope import (
    FLOAT,
    HALF,
    INT,
    IVEC2,
    IVEC4,
    MAT2,
    MAT3X2,
    RECORD_DECLARATION,
    SIZED,
    UINT,
    VEC2,
    VEC3,
    VEC4,
    Scope,
    Type,
    Variable,
    array,
)
from tests.generator.statements import ADVANCE, block, call, declaration, function, observe

SIZE = 9  # Simple statements in `main`.
GROUP = 8  # Invocations in a portable shader's work group.
GROUPS = [1, 8, 13, 40, 72]  # In the others: less than a batch, one, and several.
EXTENSIONS = [
    "GL_EXT_control_flow_attributes",
    *[f"GL_KHR_shader_subgroup_{name}" for name in ("arithmetic", "ballot", "shuffle", "vote")],
]
SIZED_EXTENSIONS = [
    "GL_EXT_shader_explicit_arithmetic_types",
    *[f"GL_EXT_shader_{width}bit_storage" for width in (8, 16)],
    *[f"GL_EXT_shader_subgroup_extended_types_{x}" for x in ("int8", "int16", "int64", "float16")],
]
BUFFERS = """layout(local_size_x = %d) in;
layout(std430, binding = 0) readonly buffer In { ivec4 settings; int entries[4]; ivec4 rows[]; };
layout(std430, binding = 1) buffer Out { ivec4 results[]; };
"""
SPARE = "layout(std430, binding = 2) %sbuffer Spare { ivec4 spare[]; };"
NEIGHBOURS = "layout(std430, binding = 3) buffer Neighbours { %s first; %s own[]; };"
EXCHANGE = """board[gl_LocalInvocationIndex] = $T;
barrier();
results[gl_GlobalInvocationID.x].x += int(board[$u % gl_WorkGroupSize.x]);
barrier();"""
HEADS = ["", "if (u.x > 0) ", *[f"for (int k = 0; k < {n}; k++) " for n in (2, "(u.y & 3)")]]
INTERPOLATIONS = ["", "", "flat ", "noperspective ", "centroid ", "sample "]
SAMPLES = ["interpolateAtCentroid({})", "interpolateAtOffset({}, vec2(0.25))"]
VARYING_TYPES = [FLOAT, FLOAT, VEC2, VEC2, INT, IVEC2, array(FLOAT, 2), MAT2]
PIPELINES = ["geom", "geom", "tese", "tesc tese", "tesc tese", "tesc tese geom"]
PATCHES = [1, 3, 4, 13]  # The vertices that a control shader writes.

NewScope = Callable[[str], Scope]  # Of a stage.


def generate(seed: int, size: int = SIZE) -> Piece:
    """One stage or a linked program. Each part is a source, whose `kind` is its stage."""
    random = Random(seed)
    [make] = random.choices([_fragment, _vertex, _pair, _compute, _pipeline], [4, 2, 2, 2, 2])
    sized = tuple(random.sample(list(SIZED), random.choice([0, 0, 0, 1, 2, 3])))
    stages = make(partial(Scope, random, sized=sized), size)
    return Piece("@" * len(stages), tuple(stages))


def generate_portable(seed: int, size: int = 3 * SIZE) -> Piece:
    """A compute shader to which GLSL gives one meaning. Its buffers are those of `_buffers`."""
    scope = Scope(Random(seed), "comp", portable=True)
    head = _buffers(scope, GROUP)
    return Piece("@", (_source(scope, head, size, jumps=("return;",)),))


def sources(shader: Piece) -> dict[str, str]:
    return {part.kind: indented(part) for part in shader.parts}


def _fragment(new_scope: NewScope, size: int) -> list[Piece]:
    scope = new_scope("frag")
    head = [_global(scope, "flat in", "a", IVEC2), _global(scope, "in", "x", VEC2)]
    head += _sometimes(scope, "flat in", "ins", [array(INT, 3), array(VEC2, 2)])
    head += _sometimes(scope, "flat in", "sized_in", scope.sized_types)
    if scope.chance(0.3):  # The verifier also renders it, at sizes that leave tiles unfilled.
        scope.variables.append(Variable("gl_FragCoord", VEC4, writable=False))
    return [_fragment_stage(scope, head, size)]


def _fragment_stage(scope: Scope, head: list[Piece], size: int) -> Piece:
    inputs = scope.variables[:]
    head += [*_results(scope), *_uniforms(scope), statement("uniform sampler2D image;")]
    head += _sometimes(scope, "layout(location = 2) out", "outs", [array(INT, 3), array(FLOAT, 4)])
    jumps = ("return;", "discard;") if scope.chance(0.4) else ("return;",)
    seen = [
        observe(scope, each) for each in inputs if each.name.startswith("t") and scope.chance(0.8)
    ]
    smooth = [each.name for each in inputs if each.type == FLOAT]
    if smooth and scope.chance(0.3):
        seen.append(statement(f"z.x += {scope.random.choice(SAMPLES)};".format(smooth[-1])))
    return _source(scope, head, size, jumps, first=seen)


def _vertex(new_scope: NewScope, size: int) -> list[Piece]:
    scope = new_scope("vert")
    head = [_global(scope, "in", "a", IVEC2), _global(scope, "in", "x", VEC2)]
    head += _sometimes(scope, "in", "ins", [array(INT, 4), MAT3X2])
    head += _sometimes(scope, "in", "sized_in", scope.sized_types)
    head += _sometimes(scope, "layout(location = 8) out", "sized_out", scope.sized_types)
    head += _results(scope) + _uniforms(scope)
    head += _sometimes(scope, "layout(location = 2) out", "outs", [array(INT, 4), MAT3X2])
    return [_source(scope, head, size, ("return;",))]


def _pair(new_scope: NewScope, size: int) -> list[Piece]:
    return _program([new_scope("vert"), new_scope("frag")], size // 3)


def _pipeline(new_scope: NewScope, size: int) -> list[Piece]:
    """A program with geometry or tessellation, and at times no fragment shader."""
    vertex = new_scope("vert")
    later = vertex.random.choice(PIPELINES).split() + ["frag"] * vertex.chance(0.8)
    return _program([vertex, *map(new_scope, later)], size // 3)


def _program(scopes: list[Scope], size: int) -> list[Piece]:
    """Few types, so that varyings often have the same one and may be merged."""
    first, stages = scopes[0], []
    random, types = first.random, first.random.sample(VARYING_TYPES + first.sized_types, 2)
    head = [_global(first, "in", "position", VEC4), _global(first, "in", "a", IVEC2)]
    for scope, consumer in zip(scopes, [*scopes[1:], None], strict=True):
        if scope.stage == "frag":
            return [*stages, _fragment_stage(scope, head, size)]
        head += [_global(scope, "uniform", "u", IVEC2), _global(scope, "uniform", "y", VEC2)]
        head += _sometimes(scope, "uniform", f"list_{scope.stage}", [array(INT, 3), array(VEC2, 3)])
        inputs, varyings = [], []
        for number, type in enumerate([INT, FLOAT, *random.choices(types, k=4)]):
            name = f"{'rstttt'[number]}{number}_{scope.stage}"
            how = random.choice(INTERPOLATIONS) if type.scalar in (FLOAT, HALF) else "flat "
            if scope.stage == "tesc" and number == 5:
                how = "patch "
            head.append(_port(scope, how + "out", name, type))
            varyings.append(scope.variables[-1])
            if consumer and (number < 2 or random.random() < 0.85):
                inputs.append(_port(consumer, how + "in", name, type))
        stages.append(_PRODUCERS[scope.stage](scope, head, varyings, size))
        head = inputs
    return stages


def _port(scope: Scope, qualifiers: str, name: str, type: Type) -> Piece:
    """An input or an output. Of an array over vertices, the body is given some elements."""
    is_output = qualifiers.endswith("out")
    has_arrays = scope.stage == "tesc" or (scope.stage in ("tese", "geom") and not is_output)
    if not has_arrays or "patch" in qualifiers:
        return _global(scope, qualifiers, name, type)
    vertices = ["gl_InvocationID"] if is_output else ["0", scope.random.choice(["u.x", "u.y & 3"])]
    scope.variables += [Variable(f"{name}[{each}]", type, is_output) for each in vertices]
    return statement(f"{qualifiers} {type.name} {name}[];")


def _stores(scope: Scope, varyings: list[Variable]) -> tuple[list[Piece], list[Piece]]:
    """Statements for before a stage's body and for after it. The first two varyings are sums."""
    scope.results = varyings[:2]
    stores = [_store(scope, each, varyings[:i]) for i, each in enumerate(varyings) if i > 1]
    stores.append(_store(scope, scope.random.choice(varyings), varyings))
    cut = scope.random.choice([0, 0, 2, len(stores)])
    return stores[:cut], stores[cut:]


def _given(scope: Scope, **variables: Type) -> None:
    scope.variables += [Variable(name, type, False) for name, type in variables.items()]


def _vertex_stage(scope: Scope, head: list[Piece], varyings: list[Variable], size: int) -> Piece:
    first, last = _stores(scope, varyings)
    first.insert(0, statement("gl_Position = position;"))
    return _source(scope, head, size, ("return;",) * scope.chance(0.4), first, last)


def _control_stage(scope: Scope, head: list[Piece], varyings: list[Variable], size: int) -> Piece:
    """Free of races: after a barrier, one invocation reads any vertex and writes the patch's."""
    *own, patch = varyings
    scope.variables.remove(patch)
    _given(scope, gl_InvocationID=INT, gl_PatchVerticesIn=INT, gl_PrimitiveID=INT)
    head.append(statement(f"layout(vertices = {scope.random.choice(PATCHES)}) out;"))
    first, last = _stores(scope, own)
    first.append(statement("gl_out[gl_InvocationID].gl_Position = gl_in[u.x].gl_Position;"))
    after = scope.nested()
    after.variables = [each for each in scope.variables if not each.writable]
    _given(after, **{each.name.replace("gl_InvocationID", "u.y & 3"): each.type for each in own})
    level = statement("gl_TessLevelOuter[u.x] = @;", expression(after, FLOAT, 1))
    shared = sequence([_store(after, patch, []), level])
    last.append(Piece("barrier();\nif (gl_InvocationID == 0) {\n@}\n", (shared,)))
    return _source(scope, head, size, (), first, last)


def _evaluation_stage(
    scope: Scope, head: list[Piece], varyings: list[Variable], size: int
) -> Piece:
    _given(scope, gl_TessCoord=VEC3, gl_TessLevelOuter=array(FLOAT, 4), gl_PatchVerticesIn=INT)
    head.append(statement("layout(triangles) in;"))
    first, last = _stores(scope, varyings)
    first.append(statement("gl_Position = gl_in[0].gl_Position * gl_TessCoord.x;"))
    return _source(scope, head, size, ("return;",) * scope.chance(0.4), first, last)


def _geometry_stage(scope: Scope, head: list[Piece], varyings: list[Variable], size: int) -> Piece:
    """It may emit wherever it might jump, and so at times more than it has room for."""
    _given(scope, gl_PrimitiveIDIn=INT, gl_InvocationID=INT)
    choice = scope.random.choice
    head.insert(0, statement(f"layout({choice(list(INPUT_PRIMITIVES))}) in;"))
    head.append(statement(f"layout(triangle_strip, max_vertices = {choice([1, 3, 8])}) out;"))
    first, last = _stores(scope, varyings)
    first.append(statement("gl_Position = gl_in[u.x & 1].gl_Position;"))
    emit = statement("EmitVertex();")
    jumps = ("EmitVertex();", "EmitVertex();", "EndPrimitive();", "return;")
    return _source(scope, head, size, jumps, first + [emit] * scope.chance(0.4), [*last, emit])


_PRODUCERS = {
    "vert": _vertex_stage,
    "tesc": _control_stage,
    "tese": _evaluation_stage,
    "geom": _geometry_stage,
}


def _store(scope: Scope, varying: Variable, varyings: list[Variable]) -> Piece:
    """A constant, a duplicate, a uniform, an input or anything; at times under a condition."""
    type = varying.type
    given = [each for each in scope.variables if not each.writable and each.type.holds(type)]
    values = [Piece(literal(scope, type)), expression(scope, type, 1)]
    values += [Piece(each.name) for each in varyings if each.type == type and each != varying]
    for each in given:
        values += [part_of(scope, each, type, 0, False)] * (
            3 if each.name in ("position", "a") else 1
        )
    store = statement(f"{varying.name} = @;", scope.random.choice(values))
    return statement("if (@) {\n@}", condition(scope, 0), store) if scope.chance(0.15) else store


def _compute(new_scope: NewScope, size: int) -> list[Piece]:
    """Free of races: a barrier stands between each write to shared memory and its reads."""
    scope = new_scope("comp")
    random = scope.random
    group, exchanged = random.choice(GROUPS), random.choice([INT, *scope.sized])
    head = [*_buffers(scope, group), statement(f"shared {exchanged.name} board[{group}];")]
    head += _overlapping(scope) + _neighbours(scope)
    head += [_global(scope, "", "total", FLOAT, "0.0"), *_uniforms(scope, has_integers=True)]
    scope.results.append(Variable("total", FLOAT))
    for name in "gl_LocalInvocationIndex", "gl_WorkGroupID.x":
        scope.variables.append(Variable(name, UINT, writable=False))
    last = [statement(f"if (!isnan(total)) {scope.results[0].name}.w ^= floatBitsToInt(total);")]
    if scope.chance(0.4):
        return [_source(scope, head, size, ("return;",), last=last)]
    exchange = statement("@", expand(scope, EXCHANGE, exchanged, depth=1))
    phase = statement(random.choice(HEADS) + "{\n@@}", block(scope.nested(), 2), exchange)
    first, last = ([phase], last) if scope.chance(0.5) else ([], [phase, *last])
    return [_source(scope, head, size - 3, (), first, last)]


def _buffers(scope: Scope, group: int) -> list[Piece]:
    """Each invocation reads one ivec4 and adds to another. All of them share `u` and `table`."""
    result = Variable("results[gl_GlobalInvocationID.x]", IVEC4)
    scope.results.append(result)
    scope.variables.append(result)
    head = [Piece(BUFFERS % group)]
    head.append(_global(scope, "", "a", IVEC4, "rows[gl_GlobalInvocationID.x]"))
    # Copies, because llvmpipe 22.3 can read zero at a uniform address when some lanes are inactive.
    scope.variables += [Variable("u", IVEC4, False), Variable("table", array(INT, 4), False)]
    return [*head, statement("ivec4 u = settings;"), statement("int table[4] = entries;")]


def _overlapping(scope: Scope) -> list[Piece]:
    """Loads and stores among those of `results`, whose order shows when the blocks overlap."""
    for name in "rows[gl_GlobalInvocationID.x]", "settings":
        scope.variables.append(Variable(name, IVEC4, writable=False))
    if scope.chance(0.5):
        return []
    spare = Variable("spare[gl_GlobalInvocationID.x]", IVEC4)
    scope.variables.append(spare)
    scope.results.append(spare)
    return [statement(SPARE % ("restrict " * scope.chance(0.2)))]


def _neighbours(scope: Scope) -> list[Piece]:
    """A buffer of a sized type, in which several invocations may write to one word."""
    if not scope.sized:
        return []
    first, each = scope.random.choices(scope.sized_types, k=2)
    scope.variables += [
        Variable("first", first, False),
        Variable("own[gl_GlobalInvocationID.x]", each),
    ]
    return [statement(NEIGHBOURS % (first.name, each.name))]


def _results(scope: Scope) -> list[Piece]:
    head = [_global(scope, "layout(location = 0) out", "n", IVEC2)]
    head.append(_global(scope, "layout(location = 1) out", "z", VEC2))
    scope.results = scope.variables[-2:]
    return head


def _uniforms(scope: Scope, has_integers: bool = False) -> list[Piece]:
    head = [] if has_integers else [_global(scope, "uniform", "u", IVEC2)]
    types = [array(INT, 4), array(FLOAT, 3), array(VEC2, 3), MAT2]
    head += _sometimes(scope, "uniform", "sized_uniform", scope.sized_types)
    return head + _sometimes(scope, "uniform", "uniforms", types)


def _sometimes(scope: Scope, qualifiers: str, name: str, types: list[Type]) -> list[Piece]:
    is_declared = types and scope.chance(0.7)
    return [_global(scope, qualifiers, name, scope.random.choice(types))] if is_declared else []


def _global(scope: Scope, qualifiers: str, name: str, type: Type, value: str = "") -> Piece:
    writable = not qualifiers or qualifiers.endswith("out")
    scope.variables.append(Variable(name, type, writable, qualifiers == "const"))
    return statement(f"{qualifiers} {type.name} {name}{value and ' = '}{value};".lstrip())


def _source(
    scope: Scope,
    head: list[Piece],
    size: int,
    jumps: tuple[str, ...],
    first: list[Piece] | None = None,
    last: list[Piece] | None = None,
) -> Piece:
    extensions = [] if scope.portable else EXTENSIONS + SIZED_EXTENSIONS * bool(scope.sized)
    preamble = [f"#extension {name} : require" for name in extensions] + [RECORD_DECLARATION]
    head = [*map(statement, preamble), *head, statement(ADVANCE)]
    if scope.chance(0.2):
        type = array(INT, scope.random.choice([3, 20]))
        head.append(_global(scope, "const", "constants", type, literal(scope, type)))
    while scope.chance(0.35) and size > 3:
        share = scope.random.randint(1, size // 2)
        head.append(function(scope, share))
        size -= share
    main = replace(scope.nested(), jumps=jumps)
    starts = [declaration(main) for _ in range(2)] + [call(main) for _ in scope.functions[-1:]]
    own = main.variables[len(scope.variables) :]
    body = [*(first or []), *starts, block(main, size), *[observe(main, each) for each in own]]
    parts = sequence(head), sequence(body + (last or []))
    return Piece("#version 450\n@void main() {\n@}\n", parts, scope.stage)
