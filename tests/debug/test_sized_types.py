"""Checks, printing and traces on types of other widths than 32 bits."""

import numpy as np
import pytest

import glslc

HEAD = """#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_debug_printf : enable
#extension GL_GLSLC_assert : enable
"""
SIZED = ["uint8_t", "int16_t", "float16_t", "uint64_t", "double"]


def library(type, body):
    return glslc.compile(f"{HEAD}{type} f({type} x) {{\n{body}\n}}")


def kernel(declarations, body):
    main = f"void main() {{ uint i = gl_LocalInvocationIndex; {body} }}"
    return glslc.compile(f"{HEAD}layout(local_size_x = 4) in; {declarations} {main}", "comp")


@pytest.mark.parametrize(
    ("type", "value", "good", "bad", "message"),
    [
        ("int64_t", "x << x", 63, 64, "64 << 64 is undefined: .* from 0 to 63"),
        ("uint8_t", "x >> x", 7, 8, "from 0 to 7"),
        ("int16_t", "x >> x", 15, -1, "-1 >> -1 is undefined: .* from 0 to 15"),
        ("uint64_t", "0x10000000000ul / x", 1 << 32, 0, "1099511627776u / 0u is undefined"),
        ("int8_t", "clamp(x, x, int8_t(3))", -5, 4, r"clamp\(4, 4, 3\)"),
        ("double", "sqrt(x)", 1e-300, -1e-300, r"sqrt\(-1e-300\) is undefined"),
        ("double", "x * x", 1e100, 1e200, r"1e\+200 \* 1e\+200 gives an infinity"),
        ("double", "ldexp(0.5lf, int(x))", 1024, 1025, "exp <= 1024"),
        ("double", "float(x)", 1e38, 1e39, r"float\(1e\+39\) gives an infinity"),
        ("float16_t", "x + x", 30000, 65504, r"65504.0 \+ 65504.0 gives an infinity"),
        ("float16_t", "log(x)", 0.5, -0.1, r"log\(-0.1\) is undefined"),
        ("float", "float16_t(x)", 65504, 70000, r"float16_t\(70000.0\) gives an infinity"),
        ("int64_t", "ivec2(1)[x]", 1, 1 << 32, "out of range"),
    ],
)
def test_a_domain_has_the_limits_of_its_width(type, value, good, bad, message):
    shader = library(type, f"return {value};")
    assert shader.call("f", good, check=True).tobytes() == shader.call("f", good).tobytes()
    with pytest.raises(glslc.CheckError, match=message):
        shader.call("f", bad, check=True)


@pytest.mark.parametrize(
    ("format", "values", "text"),
    [
        ("%lu %ul %lx", "~0ul, 1ul << 40, 0xABC00000000ul", f"{2**64 - 1} {2**40} abc00000000"),
        ("%ld %v2ld %ul", "-5000000000l, i64vec2(-1, 2), 7u", "-5000000000 -1, 2 7l"),
        ("%d %d %u %x", "int8_t(-3), uint8_t(200), 65535us, -1s", "-3 200 65535 ffffffff"),
        ("%v2f %a", "f16vec2(0.1, -2), 1.5hf", "0.099976, -2.000000 0x1.8p+0"),
        ("%.17g %lf %a", "0.1lf, -0.0lf, 0.1lf", f"{0.1:.17g} -0.000000 {(0.1).hex()}"),
    ],
)
def test_printf_prints_every_width(format, values, text, capsys):
    library("int", f'debugPrintfEXT("{format}", {values}); return x;').call("f", 1)
    assert capsys.readouterr().out == text + "\n"


def test_an_assertion_shows_a_64_bit_value():
    with pytest.raises(glslc.CheckError, match="x is -5000000000 "):
        library("int64_t", 'assert(x > 0, "x is %ld", x); return x;').call("f", -5_000_000_000)


def test_a_trace_has_values_of_their_own_types():
    body = "dvec2 d = dvec2(x, 0.1lf); i8vec2 b = i8vec2(-1, 2); float16_t h = 0.1hf; return x;"
    with glslc.Trace(0) as trace:
        library("int64_t", body).call("f", [-(2**40)])
    assert "d = dvec2(-1099511627776.0, 0.1), b = i8vec2(-1, 2), h = 0.1" in str(trace)
    values = trace.steps[1].values
    assert values["d"].tolist() == [-(2**40), 0.1]
    assert (values["b"].dtype, values["h"]) == (np.int8, np.float16(0.1))


@pytest.mark.parametrize("type", SIZED)
def test_each_element_is_initialised_by_itself(type):
    shader = library(type, f"{type} a[4]; a[int(x) & 2] = x; return a[int(x)];")
    assert shader.call("f", 2, check=True) == 2
    with pytest.raises(glslc.CheckError, match="uninitialised"):
        shader.call("f", 3, check=True)


def test_an_unwritten_component_of_a_64_bit_output_is_named():
    shader = glslc.compile(f"{HEAD}out dvec3 o; void main() {{ o.xy = dvec2(1); }}", "vert")
    with pytest.raises(glslc.CheckError, match=r"output 'o\.z' is uninitialised"):
        shader.run({}, count=1, check=True)


@pytest.mark.parametrize("type", SIZED)
def test_neighbouring_scalars_do_not_race(type):
    declarations = f"shared {type} s[4]; buffer B {{ {type} o[]; }};"
    store, buffers = f"s[i] = {type}(i);", {"B": np.zeros(32, np.uint8)}
    kernel(declarations, f"{store} o[i] = s[i];").dispatch(1, buffers=buffers, check=True)
    with pytest.raises(glslc.CheckError, match=r"race on shared 's\[3\]'"):
        kernel(declarations, f"{store} o[i] = s[3 - i];").dispatch(1, buffers=buffers, check=True)


def test_stores_race_if_only_their_high_words_differ():
    kernel("shared uint64_t s;", "s = 1ul << 40;").dispatch(1, check=True)
    with pytest.raises(glslc.CheckError, match="race on shared 's'"):
        kernel("shared uint64_t s;", "s = uint64_t(i) << 40;").dispatch(1, check=True)


@pytest.mark.parametrize(("type", "size"), [("uint8_t", 1), ("float16_t", 2), ("double", 8)])
@pytest.mark.parametrize("length", ["", "3"])
def test_a_buffer_is_checked_to_its_last_byte(type, size, length):
    shader = kernel(f"buffer B {{ {type} o[{length}]; }};", f"if (i < 3) o[i] = {type}(1);")
    shader.dispatch(1, buffers={"B": np.zeros(3 * size, np.uint8)}, check=True)
    with pytest.raises(glslc.CheckError, match="out of range"):
        shader.dispatch(1, buffers={"B": np.zeros(3 * size - 1, np.uint8)}, check=True)
