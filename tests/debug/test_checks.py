import pickle

import numpy as np
import pytest

import glslc

ROWS = {"x": [1.0, 2.0, 0.0, 3.0, 1.0], "n": [1, 2, 0, 3, 1]}  # Row 2 is the odd one out.
HELPERS = """
struct S { float a; vec2 b; };
void maybe(float x, out float y) { if (x > 0.0) y = x; }
float partial(float x) { if (x > 0.0) return x; }
void fill(inout float y) { y = 1.0; }
float global;
""".replace("\n", " ")


def vertex(body):
    """The body starts on line 3."""
    head = f"#version 450\nin float x; in int n; out float o; {HELPERS} void main() {{\n"
    return glslc.compile(head + body + "\n}", "vert", file="t.vert")


def findings(run, *arguments, **options):
    with pytest.raises(glslc.CheckError) as caught:
        run(*arguments, check=True, **options)
    return caught.value.findings


def found(run, *arguments, **options):
    (finding,) = findings(run, *arguments, **options)
    return finding


@pytest.mark.parametrize(
    ("body", "fault", "words"),
    [
        ("float v; if (x > 0.0) v = x;\no = v;", "uninitialised", "'v' is read"),
        ("vec2 v; v.x = 1.0; if (x > 0.0) v.y = x;\no = length(v);", "uninitialised", "'v.y'"),
        ("S s; s.a = 1.; if (x > 0.) s.b.y = x; S t = s;\no = t.b.y;", "uninitialised", "'t.b.y'"),
        ("float v; maybe(x, v);\no = v;", "uninitialised", "out parameter 'y'"),
        ("\no = partial(x) * 2.0;", "uninitialised", "'partial' ends without returning"),
        ("if (x > 0.0) global = x;\no = global;", "uninitialised", "'global'"),
        ("float v; for (int i = 0; i < n; i++) v = x;\no = v;", "uninitialised", "'v'"),
        ("float a[4]; for (int i = 1; i < 4; i++) a[i] = x;\no = a[n];", "uninitialised", "'a[n]'"),
        ("vec4 v; v.yzw = vec3(x);\no = v[n];", "uninitialised", "'v[n]'"),
        ("bool b; if (x > 0.0) b = true; o = 0.0;\nif (b) o = 1.0;", "uninitialised", "'b'"),
        ("float a[3] = float[](1., 2., 3.);\no = a[n - 1];", "index", "index -1 is out of range"),
        ("vec3 v = vec3(o = x);\nv[3 - n] = 1.0;", "index", "for 'v', whose length is 3"),
        ("\no = 6 / n;", "division", "6 / 0 is undefined: integer division by zero; 'n' is 0"),
        ("\no = 6u % uint(n);", "division", "6u % 0u"),
        ("\no = 1 << (32 - n);", "shift", "1 << 32"),
        ("\no = 8 >> (n - 1);", "shift", "8 >> -1"),
        ("\no = sqrt(x - 1.0);", "domain", "sqrt(-1.0)"),
        ("\no = log(x);", "domain", "log(0.0)"),
        ("\no = pow(x - 1.0, 2.0);", "domain", "pow(-1.0, 2.0)"),
        ("\no = acos(1.5 - x / 2.0);", "domain", "acos(1.5)"),
        ("\no = atan(x, x);", "domain", "atan(0.0, 0.0)"),
        ("\no = normalize(vec2(x)).x;", "domain", "normalize(0.0, 0.0)"),
        ("\no = clamp(1, 1, n);", "domain", "clamp(1, 1, 0)"),
        ("\no = smoothstep(0.0, x, 0.5);", "domain", "edge0 < edge1"),
        ("\no = bitfieldExtract(5, 30 - n, 3);", "domain", "bitfieldExtract(5, 30, 3)"),
        ("\nfloat q = x / x;\no = sin(q) + 1.0;", "not-finite", "0.0 / 0.0 gives NaN; 'x' is 0.0"),
        (
            "\nfloat q = 1.0 / x;\no = q * 2.0;",
            "not-finite",
            "an infinity; 'x' is 0.0, computing 'q'",
        ),
        ("\no = exp(100.0 - 50.0 * x);", "not-finite", "exp(100.0)"),
    ],
)
def test_a_fault_has_its_line_cause_and_row(body, fault, words):
    finding = found(vertex(body).run, ROWS)
    assert (finding.fault, finding.location.line, finding.invocation) == (fault, 4, (2,))
    assert words in finding.message and finding.message.endswith("(in row 2)")


@pytest.mark.parametrize(
    "body",
    [
        "S s; s.a = x; S t = s; o = t.a;",
        "vec4 v; v.xy = vec2(x); vec4 w = v; w.zw = w.xy; o = dot(w, w);",
        "float v; maybe(x, v); o = x > 0.0 ? v : 0.0;",
        "float v; fill(v); o = v;",
        "float a[300]; a[n] = x; o = a[n];",
        "vec4 v; v[n] = x; o = v[n];",
        "float v; for (int i = 0; ; i++) { if (i == n) { v = x; break; } } o = v;",
        "o = n != 0 && 6 / n > 2 ? 1.0 / x : 0.0;",
        "o = refract(vec2(1, 0), vec2(0, 1), 2.0 + x).x + tanh(100.0 * x) + pow(x, 2.0);",
        "o = min(x, uintBitsToFloat(0x7F800000u + uint(n - n)) * 2.0);",
    ],
)
def test_a_correct_shader_is_silent_and_gives_the_same_bits(body):
    shader = vertex(body)
    assert shader.run(ROWS, check=True)["o"].tobytes() == shader.run(ROWS)["o"].tobytes()


def test_a_finding_inside_a_function_names_its_callers():
    text = "float a(float x) { return log(x); }\nfloat b(float x) {\nreturn a(1.0) + a(x); }"
    assert found(glslc.compile(text, file="f").call, "b", 0).note == "in 'a', called at f:3:17"


def test_a_variable_starts_afresh_on_each_trip():
    body = "o = 0.0; for (int i = 0; i < 2; i++) { float v; if (i == 0) v = x;\no += v; }"
    assert found(vertex(body).run, ROWS).location.line == 4


def test_lanes_past_the_end_are_not_blamed():
    assert vertex("o = 6 / n + log(x);").run({"x": [1, 1], "n": [2, 3]}, check=True)["o"][1] == 2


def test_the_error_starts_with_the_place_and_carries_each_finding_once():
    shader = vertex("o = 0.0; for (int i = 0; i < 3; i++) o += 6 / n;\no += log(x);")
    with pytest.raises(glslc.CheckError, match=r"^t\.vert:3:\d+: ") as caught:
        shader.run(ROWS, check=True, engine="jit")
    error = pickle.loads(pickle.dumps(caught.value))
    assert [finding.fault for finding in error.findings] == ["division", "domain"]


def test_a_finding_outranks_the_timeout_that_it_causes():
    shader = vertex("float step; o = 0.0; while (o < 1.0) o += step;")
    assert found(shader.run, ROWS, timeout=0.05).fault == "uninitialised"


def test_a_call_names_the_element_and_checks_its_out_parameters():
    finding = found(vertex("o = x;").call, "maybe", [[1, 1], [0, 1]])
    assert finding.invocation == (1, 0) and "out parameter 'y'" in finding.message


def fragment(body):
    head = "#version 450\nuniform sampler2D image; in vec2 uv; out vec4 color; void main() {\n"
    return glslc.compile(head + body + "\n}", "frag")


IMAGE = {"image": np.ones((2, 2, 4), np.float32)}


@pytest.mark.parametrize(
    ("body", "words", "pixel"),
    [
        ("if (uv.x < 0.7) color = vec4(1);", "output 'color' is uninitialised", (3, 0)),
        ("color.rgb = vec3(1);", "output 'color.w'", (0, 0)),
        ("color.rgb = vec3(1); color.x = color.y;", "output 'color.w'", (0, 0)),
        ("vec4 c; c.rgb = vec3(1); color = c;", "'c.w' is read", (0, 0)),
        ("color = vec4(uv.x > 0.3 ? dFdx(uv.x) : 0.0);", "pixel (0, 0) does not get here", (1, 0)),
        ("color = uv.y > 0.5 ? texture(image, uv) : vec4(0);", "texture, which takes", (0, 1)),
        ("color = texelFetch(image, ivec2(gl_FragCoord), 0);", "'image along x'", (2, 0)),
    ],
)
def test_a_render_names_the_pixel(body, words, pixel):
    finding = found(fragment(body).render, (4, 3) if "texture(" not in body else (4, 2), IMAGE)
    assert words in finding.message and finding.invocation == pixel


@pytest.mark.parametrize(
    "body",
    [
        "color = uv.x > 0.3 ? textureLod(image, uv, 0.0) : vec4(0);",
        "color = gl_FragCoord.x < 2.0 ? texture(image, uv) : vec4(0);",  # Whole quads agree.
        "color = vec4(uv.x < 1.0 ? fwidth(uv.x) : 0.0) * sqrt(1.0 - uv.y);",  # But for the edge.
        "if (uv.x < 0.3) discard; color = texture(image, uv) * log(uv.x - 0.3);",
        "if (uv.x < 0.3) { discard; return; } color = texture(image, uv);",
    ],
)
def test_helpers_and_discarded_pixels_are_not_blamed(body):
    shader = fragment(body)
    checked = shader.render((3, 3), IMAGE, check=True)
    assert checked.tobytes() == shader.render((3, 3), IMAGE).tobytes()


def test_a_draw_names_vertices_and_pixels_and_ignores_varyings_that_nobody_reads():
    producer = """#version 450
        in vec2 p; out vec4 v; out float spare; uniform float k;
        void main() { v.xy = p; gl_Position = vec4(p, 0, 1.0 + 0.0 * sqrt(k - p.x)); }"""
    consumer = """#version 450
        in vec4 v; out vec4 color; uniform float m;
        void main() { color = vec4(v.xy, sqrt(m - gl_FragCoord.y), sqrt(v.x + 1.0)); }"""
    program = glslc.link(glslc.compile(producer, "vert"), glslc.compile(consumer, "frag"))
    scene = (4, 4), {"p": [[9, 9], [-1, -1], [-1, 3], [3, -1]]}

    def draw(k, m, **options):
        return program.draw(*scene, {"k": k, "m": m}, indices=[1, 2, 3], **options)

    assert draw(3, 4, check=True).tobytes() == draw(3, 4).tobytes()
    assert found(draw, 2, 4).message.endswith("(in vertex 3)")
    assert found(draw, 3, 3).message.endswith("(in pixel (0, 3))")


def dispatch(body, size=40, words=80, check=True):
    """Two work groups, each wider than a subgroup."""
    head = f"""#version 450\n#extension GL_KHR_shader_subgroup_basic : enable
        layout(local_size_x = {size}) in; buffer B {{ uint total, data[]; }}; shared uint s[40];
        void main() {{ uint i = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;\n"""
    data = np.zeros(words + 1, np.uint32)
    glslc.compile(head + body + "}", "comp", file="k").dispatch(2, None, {"B": data}, check=check)
    return data


@pytest.mark.parametrize(
    ("body", "fault", "words"),
    [
        ("s[i] = i;\ndata[g] = s[39u - i];", "race", "'s[39]': it is read here and written at k:5"),
        (
            "s[i] = i; barrier(); data[g] = s[0];\ns[i] = 1u;",
            "race",
            "written here and read at k:5",
        ),
        ("\ns[i / 2u] = i;", "race", "written here and written at k:6"),
        ("s[i] = 0u; barrier(); atomicAdd(s[0], 1u);\ndata[g] = s[0];", "race", "atomically"),
        ("s[i] = i; subgroupBarrier();\ndata[g] = s[39u - i];", "race", "by invocation (39, 0, 0)"),
        ("if (g > 70u) return;\nbarrier();", "barrier", "(71, 0, 0) of work group (1, 0, 0) does"),
        ("for (uint k = 0u; k < i; k++)\nbarrier();", "barrier", "(0, 0, 0) does not get here"),
        ("if (i > 0u) s[i] = i; barrier();\ndata[g] = s[i];", "uninitialised", "'s[i]'"),
        ("\natomicAdd(s[1], 1u);", "uninitialised", "shared 's'"),
        ("\ndata[g + 1u] = 1u;", "index", "80 is out of range for 'data', whose length is 80"),
    ],
)
def test_faults_of_a_work_group(body, fault, words):
    finding = found(dispatch, body)
    assert (finding.fault, finding.location.line) == (fault, 6) and words in finding.message


def test_a_buffer_that_is_too_short_for_its_block():
    assert "given for 'B' is too short" in found(dispatch, "total = 1u;", words=-1).message


@pytest.mark.parametrize(
    "body",
    [
        """s[i] = g; for (uint n = 32u; n > 0u; n /= 2u) {
            barrier(); if (i < n && i + n < 40u) s[i] += s[i + n];
        } if (i == 0u) atomicAdd(total, s[0]);""",
        "s[0] = 0u; barrier(); atomicMax(s[0], g); barrier(); data[g] = s[0];",
        "s[i] = i; subgroupBarrier(); data[g] = s[i ^ 1u];",
        "if (gl_WorkGroupID.x == 1u) { s[i] = i; barrier(); data[g] = s[39u - i]; }",
    ],
)
def test_a_synchronised_kernel_is_silent(body):
    assert dispatch(body).tolist() == dispatch(body, check=False).tolist()


def test_deep_input_is_checked():
    shader = vertex("o = " + " + ".join(["x"] * 3000) + " + log(x);")
    assert found(shader.run, ROWS).fault == "domain"
