"""Random statements and functions. `size` is how many simple statements one may hold."""

import re
from dataclasses import replace

from tests.generator.expressions import (
    condition,
    expand,
    expression,
    fill,
    part_of,
    place,
    templates,
)
from tests.generator.pieces import STATEMENT, Piece, sequence, statement
from tests.generator.scope import (
    BOOL,
    DOUBLE,
    FLOAT,
    HALF,
    INT,
    UINT,
    VOID,
    Function,
    Scope,
    Type,
    Variable,
    width,
)

# N is the counter and {n} a small count. No header lets a loop run long, whatever its body does.
LOOPS = [
    "for (int N = 0; N < {n}; N++) {{ BODY }}",
    "for (int N = 0; N <= {n}; ++N) {{ BODY }}",
    "for (int N = -1; N < {n}; N++) {{ BODY }}",
    "for (int N = {n}; N >= 0; N -= 2) {{ BODY }}",
    "for (int N = 1; N != 1 << {n}; N *= 2) {{ BODY }}",
    "for (int N = 0; N < ($v & 3); N++) {{ BODY }}",
    "for (int N = 0; N < ($v & 3); N++) {{ BODY }}",
    "for (int N = $v & 3; N < {n}; N++) {{ BODY }}",
    "for (int N = 0; N < {n} && $c; N++) {{ BODY }}",
    "for (int N = 0; N < {n}; N++) {{ BODY N += $v & 1;\n}}",
    "for (int N = 0; N < {n}; advance(N)) {{ advance(N); BODY }}",
    "for (int N = 0x7ffffffe; N > 0; N++) {{ BODY }}",
    "[[unroll]] for (int N = 0; N < {n}; N++) {{ BODY }}",
    "[[dont_unroll]] for (int N = 0; N < {n}; N++) {{ BODY }}",
    "int N = 0;\nwhile (N++ < {n}) {{ BODY }}",
    "int N = 0;\nwhile (true) {{\nif (++N > ($v & 3)) break; BODY }}",
    "int N = 0;\ndo {{ BODY }} while (++N < {n});",
    "int N = 0;\ndo {{ BODY }} while (++N < 4 && $c);",
]
FLOAT_LOOP = "for (float N_ = 0.0; N_ < 0.{n} * 3.0; N_ += 0.3) {{\nint N = int(N_ * 4.0); BODY }}"
LONG_LOOP = "for (int N = 0; N < 33; N++) {{ BODY }}"  # One trip more than a target unrolls.
ADVANCE = "void advance(inout int counter) { counter++; }"

UPDATES = {
    INT: templates("= $T; = $T; += $T; -= $S; ^= $T; *= $K; |= $S; >>= 1; ++; --"),
    FLOAT: templates("= $T; = $T; += $T; *= $S; -= $T"),
}
# Side effects in an order that GLSL fixes.
EFFECTS = [
    "($c && ($P += $i) > 2)",
    "($c || ++$P == 1)",
    "($c ? ($P = $i) < 3 : $P-- > 0)",
    "(($P ^= $i), $c)",
]


def block(scope: Scope, size: int) -> Piece:
    """Statements, and then a use of what they declared, so that little of it is dead."""
    known, statements = len(scope.variables), []
    while size > 0:
        share = scope.random.randint(1, size)
        statements.append(any_statement(scope, share))
        size -= share
    return sequence(statements + [observe(scope, each) for each in scope.variables[known:]])


def any_statement(scope: Scope, size: int) -> Piece:
    if size > 1:
        return scope.random.choice([_branch, _branch, _loop, _loop, _loop, _switch])(scope, size)
    makers = [_assignment] * 5 + [declaration, _effect] + [_jump] * len(scope.jumps)
    return scope.random.choice(makers + [call] * 2 * bool(scope.functions))(scope)


def observe(scope: Scope, variable: Variable) -> Piece:
    """Add some of a variable's scalars to the results."""
    scalars, statements = variable.type.scalars(variable.name), []
    for text, type in scope.random.sample(scalars, min(len(scalars), 3)):
        total = _total(scope, FLOAT if type.family == FLOAT else INT)
        statements.append(statement(f"{total} += {_narrowed(text, type)};"))
    return sequence(statements)


def _narrowed(text: str, type: Type) -> str:
    """A scalar as a float or an int that all of its bits affect."""
    if type == DOUBLE:
        return f"float({text}) + float({text} - double(float({text}))) * 1e8"
    if width(type) == 64:
        return f"int({text} + ({text} >> 32))"
    return text if type == FLOAT else f"{'float' if type == HALF else 'int'}({text})"


def declaration(scope: Scope) -> Piece:
    variable = Variable(scope.name("v"), scope.random.choice(scope.types))
    is_mediump = (
        variable.type.scalar in (INT, UINT, FLOAT) and not scope.portable and scope.chance(0.3)
    )
    head = f"{'mediump ' * is_mediump}{variable.type.name} {variable.name}"
    if not scope.portable and scope.chance(0.1):
        piece = statement(f"{head};")
    else:
        piece = statement(f"{head} = @;", expression(scope, variable.type, 1))
    return _declare(scope, variable, piece)


def function(scope: Scope, size: int) -> Piece:
    name = scope.name("f")
    result = scope.random.choice([INT, INT, BOOL, VOID, scope.random.choice(scope.types)])
    leave = "return;" if result == VOID else "return $T;"
    inner = replace(scope.nested(), jumps=(leave,), result=result)
    parameters, heads, starts = [], [], []
    for _ in range(scope.random.randint(1, 3)):
        direction = scope.random.choice(["in", "in", "inout", "inout", "out"])
        variable = Variable(scope.name("p"), scope.random.choice([INT] * 8 + scope.types))
        if direction == "out":
            starts.append(Piece(f"{variable.name} = @;\n", (expression(inner, variable.type, 0),)))
        parameters.append((direction, variable.type))
        heads.append(f"{direction} {variable.type.name} {variable.name}")
        inner.variables.append(variable)
    body, last = block(inner, size), _leave(inner)
    scope.functions.append(Function(name, result, parameters))
    text = f"{result.name} {name}({', '.join(heads)}) {{\n{'@' * len(starts)}@@\n}}\n"
    return Piece(text, (*starts, body, last), "function", "")


def call(scope: Scope) -> Piece:
    callee, arguments, declared, statements = scope.random.choice(scope.functions), [], [], []
    for direction, type in callee.parameters:
        if direction == "in":
            arguments.append(expression(scope, type, 0))
        # The order in which results are copied back is undefined, so portable ones never overlap.
        elif not scope.portable and (target := place(scope, type, writing=True)):
            arguments.append(target)
        else:
            declared.append(own := Variable(scope.name("v"), type))
            statements.append(statement(f"{type.name} {own.name} = @;", expression(scope, type, 0)))
            arguments.append(Piece(own.name))
    text = f"{callee.name}({', '.join('@' * len(arguments))});"
    if callee.result != VOID:
        declared.append(result := Variable(scope.name("v"), callee.result))
        text = f"{result.type.name} {result.name} = {text}"
    scope.variables += declared
    return sequence([*statements, statement(text, *arguments)])


def _declare(scope: Scope, variable: Variable, piece: Piece) -> Piece:
    scope.variables.append(variable)
    if variable.type == BOOL:
        scope.conditions.append(Piece(variable.name, (), BOOL.name, "true"))
    return piece


def _assignment(scope: Scope) -> Piece:
    variable = scope.random.choice([each for each in scope.variables if each.writable])
    type = variable.type
    while type.inner and scope.chance(0.85):
        type = scope.random.choice(type.inner)[1]
    if type.is_vector or not type.inner:
        updates = UPDATES.get(INT if type.family == UINT else type.family, ["= $T"])
    else:
        updates = ["= $T"]
    update = expand(scope, scope.random.choice(updates), type, scope.random.choice([1, 1, 2]))
    return statement("@ @;", part_of(scope, variable, type, 0, True), update)


def _effect(scope: Scope) -> Piece:
    value = expand(scope, scope.random.choice(EFFECTS))._replace(kind=BOOL.name, simplest="true")
    variable = Variable(scope.name("v"), BOOL)
    piece = statement(f"bool {variable.name} = @;", value)
    return _declare(scope, variable, piece)


def _jump(scope: Scope) -> Piece:
    return statement("if (@) @", _test(scope), _leave(scope))


def _leave(scope: Scope) -> Piece:
    return expand(scope, scope.random.choice(scope.jumps), scope.result, 1)


def _test(scope: Scope) -> Piece:
    scope.conditions.append(piece := condition(scope, scope.random.choice([0, 0, 1])))
    return piece


def _arm(scope: Scope, size: int, jumping: float) -> Piece:
    inner = scope.nested()
    body = block(inner, size)
    if scope.jumps and scope.chance(jumping):
        return sequence([body, statement("@", _leave(inner))])
    return body


def _branch(scope: Scope, size: int) -> Piece:
    test = _test(scope)
    if scope.chance(0.5):
        arm = _echo(scope, test), _arm(scope, size - 1, 0.3)
        return statement("if (@) {\n@@}", test, *arm)
    arms = [sequence([_echo(scope, test), _arm(scope, size // 2, 0.2)]) for _ in range(2)]
    return statement("if (@) {\n@} else {\n@}", test, *arms)


def _echo(scope: Scope, test: Piece) -> Piece:
    """Perhaps use an operand of the test, where a pass may think that it knows its value."""
    part = scope.random.choice(test.parts or [test])
    if part.kind == FLOAT.name:  # The reciprocal tells -0.0 from 0.0.
        return statement(f"{_total(scope, FLOAT)} += @ >= 1.0 ? 1.0 : 1.0 / @;", part, part)
    if part.kind in (INT.name, BOOL.name) and scope.chance(0.5):
        return statement(f"{_total(scope, INT)} += int(@);", part)
    return sequence([])


def _loop(scope: Scope, size: int) -> Piece:
    if len(scope.counters) == 3:
        return _branch(scope, size)
    forms = [form for form in LOOPS if not (scope.portable and "[[" in form)]
    forms += [FLOAT_LOOP] * (not scope.portable) + [LONG_LOOP] * (size <= 2 and not scope.counters)
    counts = [0, 1, 2, 2, 3, 3, 4] + [6, 9, 9] * (not scope.counters)
    form = scope.random.choice(forms).format(n=scope.random.choice(counts))
    counter = Variable(scope.name("i"), INT, writable=False)
    before, after = (
        expand(scope, re.sub(r"\bN", counter.name, half)) for half in form.split(" BODY ")
    )
    inner = replace(scope.nested("break;", "continue;"), in_switch=False)
    inner.variables.append(counter)
    inner.counters.append(counter.name)
    if form.startswith("int"):
        scope.variables.append(counter)
    body = [_lookup(inner)] * scope.chance(0.5) + [block(inner, size - 1)]
    parts = (*before.parts, sequence(scope.random.sample(body, len(body))), *after.parts)
    return Piece(f"{before.text}\n@{after.text}\n", parts, STATEMENT, "")


def _lookup(scope: Scope) -> Piece:
    """Read an array or a matrix, most likely by a counter, which may force its loop to unroll."""
    tables = [v for v in scope.variables if v.type.element and not v.type.is_vector]
    table = scope.random.choice(tables or scope.variables)
    type = scope.random.choice(table.type.scalars(""))[1]
    value = part_of(scope, table, type, 0, False)
    if type == FLOAT:
        return statement(f"{_total(scope, FLOAT)} += @;", value)
    update = expand(scope, "$K + $i")
    return statement(f"{_total(scope, INT)} += int(@) * @;", value, update)


def _total(scope: Scope, type: Type) -> str:
    result = scope.random.choice([each for each in scope.results if each.type.holds(type)])
    return scope.random.choice(result.type.scalars(result.name))[0]


def _switch(scope: Scope, size: int) -> Piece:
    labels = [f"case {value}:" for value in range(-1, 4)] + ["default:"]
    labels = scope.random.sample(labels, min(size, scope.random.randint(2, 4)))
    inner, cases = replace(scope.nested("break;"), in_switch=True), []
    if scope.portable and scope.in_switch:  # Mesa 22.3 would run the outer switch again.
        inner.jumps = tuple(jump for jump in inner.jumps if jump != "continue;")
    for label in labels:
        body = _arm(inner, size // len(labels), 0.15)
        end = "break;\n" if scope.chance(0.5) else ""
        cases.append(Piece(f"{label} {{\n@{end}}}\n", (body,), "case", ""))
    selector = fill(scope, scope.random.choice(["$v", "($v & 3)", "(($v + $i) & 3)"]), INT)
    return statement(f"switch (@) {{\n{'@' * len(cases)}}}", selector, *cases)
