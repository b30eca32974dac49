"""What the GLSL looks like."""

import re
import textwrap

import pytest

import glslc
from glslc.cli import main

ES = "#version 100\nprecision highp float;\n"


def body(declarations, code, head="#version 450\n", stage="frag", **options):
    source = f"{head}{declarations}\nvoid main() {{\n{code}\n}}\n"
    text = glslc.compile(source, stage, **options).emit("glsl")
    return textwrap.dedent(text.partition("void main() {\n")[2].removesuffix("}\n"))


def lines(text):
    return textwrap.dedent(text).lstrip("\n")


VECTORS = "in vec4 a, b; in float k; flat in int i, j; flat in uint u; out vec4 o;"


@pytest.mark.parametrize(
    "expression",
    [
        "a * b + k",
        "a * (b + k)",
        "a - (b - a)",
        "-(a + b) / -k",
        "(a + b).wzyx",
        "vec4(normalize(a.xyz), 1.0)",
        "mix(a, sin(b), k)",
        "clamp(a, 0.0, 1.0)",
        "max(b, a)",
        "round(a) + roundEven(b * k)",
        "k > 0.5 ? a : b",
        "vec4(lessThan(a, b))",
        "a.xyz != b.zyx && !(k < 0.0) ? a : b",
        "i == 0 || (k < 1.0 && (i < j) == (k > 0.0)) ? a : b",
        "isnan(k) ? a : b",
        "vec4(float((i & 3) << j))",
        "vec4(float(u / 3u + uint(i / j)))",
        "vec4(0.1, 1e-45, 3.4028235e+38, -0.0)",
        "a * uintBitsToFloat(0x7F800000u)",
    ],
)
def test_an_expression_with_nothing_to_optimise_comes_back_as_it_was(expression):
    assert body(VECTORS, f"o = {expression};") == f"o = {expression};\n"


def test_values_used_once_are_folded_and_others_keep_their_names():
    code = "vec4 sum = a + b; vec4 once = sum * k; o = once * sum;"
    assert body(VECTORS, code) == "vec4 sum = a + b;\no = sum * k * sum;\n"


def test_scalar_code_that_lines_up_becomes_vectors():
    code = "o.x = a.x * b.y + 1.0; o.y = a.y * b.x + 2.0; o.z = k; o.w = 0.0;"
    assert body(VECTORS, code) == "o = vec4(a.xy * b.yx + vec2(1.0, 2.0), k, 0.0);\n"


def test_matrices_stay_whole():
    declarations = "uniform mat3 m[2], n; flat in int i; in vec3 v; out vec3 o;"
    code = "o = (m[i] * 0.5 + matrixCompMult(n, n) * n) * v;"
    assert body(declarations, code) == code + "\n"


def test_a_counted_loop_has_the_shape_that_webgl_demands():
    declarations = "uniform float w[101]; varying float x;"
    code = """float total = 0.0; int last = -1;
        for (int i = 0; i < 100; ++i) {
            total = total + w[i + 1] * w[i + 1];
            if (total > x) { last = i + 1; break; }
        }
        gl_FragColor = vec4(total, last, 0.0, 1.0);"""
    text = body(declarations, code, ES)
    assert "for (int i = 0; i < 100; i++) {\n" in text
    assert set(re.findall(r"w\[(.*?)\]", text)) == {"i + 1"}
    assert "    total += " in text


@pytest.mark.parametrize(
    "head",
    [
        "for (int n = 1; n < i; n *= 2) {",
        "for (uint n = u; n > 0u; n >>= 1u) {",
        "for (int n = 0; n < i; n += j) {",
        "for (float f = k; f > 1.0; f /= 3.0) {",
    ],
)
def test_a_counter_may_move_by_any_operator(head):
    assert head in body(VECTORS, f"o = a; {head} o *= b; }}")


def test_a_step_of_the_other_sign_keeps_its_conversion():
    code = "o = a; for (uint n = u; n > 0u && o.x < 9.0; n = uint(int(n) >> 1)) o *= b;"
    assert "int(n) >> 1" in body(VECTORS, code)


def test_an_unrolled_loop_leaves_constant_indices():
    code = "o = vec4(0.0); for (int n = 0; n < 2; n++) o = o.yzwx * w[n] + a;"
    text = body(VECTORS + "uniform float w[2];", code, target="gles2")
    assert "for" not in text and re.findall(r"w\[.*?\]", text) == ["w[0]", "w[1]"]


def test_branches_assign_the_authors_variable():
    code = """vec4 c = a * k;
        if (i == 0) c.xy = sin(c.yx); else if (i == 1) c *= cos(b); else discard;
        o = c + b;"""
    assert body(VECTORS, code) == lines(
        """
        vec4 c = a * k;
        if (i == 0) {
            c.xy = sin(c.yx);
        } else if (i == 1) {
            c *= cos(b);
        } else {
            discard;
        }
        o = c + b;
        """
    )


def test_a_derivative_moves_neither_under_a_condition_nor_past_a_discard():
    assert "d = dFdx(k);\n" in body(VECTORS, "float d = dFdx(k); o.x = i > 0 ? d : 0.0;")
    text = body(VECTORS, "float d = dFdx(k); if (i > 0) discard; o.x = d + k;")
    assert text.index("dFdx") < text.index("discard")


def test_a_load_does_not_move_past_a_store():
    declarations = "layout(local_size_x = 1) in; buffer B { int x, y; };"
    code = "int old = x; x = y + 1; memoryBarrierBuffer(); y = old;"
    assert body(declarations, code, stage="comp") == code.replace("; ", ";\n") + "\n"


@pytest.mark.parametrize(
    ("source", "target", "moves"),
    [
        ("buffer A { int x; };", "buffer B { int y, z; };", False),
        ("readonly buffer A { int x; };", "writeonly buffer B { int y, z; };", False),
        ("buffer A { readonly int x; };", "buffer B { int y, z; };", False),
        ("restrict readonly buffer A { int x; };", "buffer B { int y, z; };", True),
        ("readonly buffer A { int x; };", "restrict buffer B { int y, z; };", True),
        ("shared int x;", "buffer B { int y, z; };", True),
    ],
)
def test_a_load_moves_past_a_store_only_if_they_cannot_overlap(source, target, moves):
    declarations = f"layout(local_size_x = 1) in; {source} {target}"
    text = body(declarations, "int old = x; y = 1; z = old;", stage="comp")
    assert text == ("y = 1;\nz = x;\n" if moves else "int old = x;\ny = 1;\nz = old;\n")


STORE_TEXEL, LOAD_TEXEL = "imageStore(b, ivec2(0), ivec4(1));", "imageLoad(a, ivec2(0)).x"


@pytest.mark.parametrize(
    ("load", "store"),
    [
        (LOAD_TEXEL, STORE_TEXEL),
        (LOAD_TEXEL, "y = 1;"),
        ("x", STORE_TEXEL),
        ("x", "atomicAdd(y, 1);"),
    ],
)
def test_a_readonly_load_is_neither_moved_nor_merged_across_a_write(load, store):
    declarations = """layout(local_size_x = 1) in;
        layout(r32i) readonly uniform iimage2D a; layout(r32i) writeonly uniform iimage2D b;
        readonly buffer A { int x; }; buffer B { int y, z; };"""
    code = f"int old = {load}; {store} z = old - {load};"
    before, after = body(declarations, code, stage="comp").split(store)
    assert load in before and load in after


def test_precision_and_precise_stay_on_local_variables():
    code = "highp float wide = x; lowp float narrow = wide * wide; gl_FragColor = vec4(narrow + x);"
    text = body("varying float x;", code, "#version 100\nprecision mediump float;\n")
    assert "highp float wide = x;\nlowp float narrow = wide * wide;\n" in text
    code = "float t = k * a.x + a.y; precise float exact = t; o.x = exact * 2.0;"
    assert "precise float exact = k * a.x + a.y;" in body(VECTORS, code)


MEDIUM = "#version 100\nprecision mediump float;\n"


@pytest.mark.parametrize(
    ("declaration", "code"),
    [
        ("", "highp float k = 43758.5; gl_FragColor = vec4(fract(x * k));"),
        ("const highp float k = 43758.5;", "gl_FragColor = vec4(fract(x * k));"),
        (
            "",
            "const highp float k = 43758.5; highp float y = x * k; gl_FragColor = vec4(fract(y));",
        ),
    ],
)
def test_an_operation_keeps_the_precision_that_a_folded_constant_gave_it(declaration, code):
    assert body(f"varying float x; {declaration}", code, MEDIUM) == lines(
        """
        highp float t1 = x;
        gl_FragColor = vec4(fract(t1 * 43758.5));
        """
    )


def test_a_literal_does_not_raise_a_precision():
    code = "gl_FragColor = vec4(fract(x * 43758.5));"
    assert body("varying float x;", code, MEDIUM) == code + "\n"


def test_equal_values_of_two_precisions_are_kept_in_the_higher():
    code = "float a = h * h; highp float b = h * h; gl_FragColor = vec4(a, fract(b), 0.0, 1.0);"
    assert body("varying highp float h;", code, MEDIUM).startswith("highp float a = h * h;")
    declarations = "attribute float p; varying lowp float a; varying float b;"
    assert body(declarations, "a = p * p; b = p * p;", ES, "vert") == "b = p * p;\na = b;\n"


def test_of_duplicate_varyings_the_most_precise_survives():
    varyings = f"{MEDIUM}varying lowp float a; varying highp float b; varying float c;"
    vertex = f"{varyings} attribute float p; void main() {{ a = b = c = p; }}"
    fragment = f"{varyings} void main() {{ gl_FragColor = vec4(a, b, c, 1.0); }}"
    assert re.findall("varying.*", linked(vertex, fragment)[1]) == ["varying highp float b;"]


def test_a_loop_that_stays_keeps_its_attribute():
    head = "#version 450\n#extension GL_EXT_control_flow_attributes : require\n"
    code = "o = a; [[dont_unroll]] for (int n = 0; n < 2; n++) o *= b;"
    assert "[[dont_unroll]]\nfor (int n = 0; n < 2; n++) {" in body(VECTORS, code, head)


def test_outside_es_a_temporary_does_not_inherit_a_low_precision():
    text = body(VECTORS + "in mediump float m;", "o.x = (m * k) * (m * k);")
    assert text.startswith("float t1 = m * k;")


def test_a_name_that_would_hide_another_is_changed():
    declarations = "float f(float x) { float k = x * x, sin = k * k; return sin * sin + k; }"
    assert body(VECTORS + declarations, "o = vec4(sin(f(a.x)) + k);") == lines(
        """
        float k_1 = a.x * a.x;
        float sin_1 = k_1 * k_1;
        o = vec4(sin(sin_1 * sin_1 + k_1) + k);
        """
    )


def test_an_output_that_the_author_never_writes_is_not_written():
    code = "gl_FragData[1] = vec4(0.0);"
    assert body("", code, "#version 110\n") == code + "\n"


@pytest.mark.parametrize("opt", [0, 2])
def test_samplers_are_named_where_they_are_used(opt):
    declarations = "uniform sampler2D s[2]; vec4 f(sampler2D t[2]) { return texture(t[i], a.xy); }"
    assert body(VECTORS + declarations, "o = f(s);", opt=opt) == "o = texture(s[i], a.xy);\n"


def test_a_sampler_that_unrolling_takes_out_of_range_reads_zero():
    code = "o = b; for (int n = 0; n < 2; n++) o *= texture(s[n], a.xy);"
    text = body(VECTORS + "uniform sampler2D s[1];", code)
    assert text == "o = b * texture(s[0], a.xy) * 0.0;\n"


def test_gather_offsets_stay_a_constant_array():
    offsets = "ivec2[4](ivec2(0), ivec2(1, 0), ivec2(2), ivec2(-1))"
    code = f"o = textureGatherOffsets(s, a.xy, {offsets}, 1);"
    assert body(VECTORS + "uniform sampler2D s;", code) == code + "\n"


def test_an_old_version_gets_a_constant_array_as_a_variable():
    code = "float w[2]; w[0] = 0.5; w[1] = 2.0; gl_FragColor = vec4(w[n]);"
    assert body("uniform int n;", code, ES) == code.replace("; ", ";\n") + "\n"


def test_old_versions_get_only_what_they_have():
    declarations = "uniform int n; uniform vec4 a;"
    code = "gl_FragColor = a * float(n * 4) + vec4(1.0 / 0.0, -1.0 / 0.0, 0.0 / 0.0, 0.0);"
    assert body(declarations, code, ES, rewrites=["(imul a 4) -> (ishl a 2)"]) == code + "\n"
    with pytest.raises(glslc.CompileError, match="not supported: writing 'iand' in GLSL ES"):
        body(declarations, code, ES, rewrites=["(imul a 4) -> (iand a 4)"])


def test_the_interface_is_unchanged():
    source = lines(
        """
        #version 310 es
        #extension GL_EXT_shader_io_blocks : enable

        precision mediump float;

        struct Light {
            highp vec3 position;
        };

        invariant gl_Position;

        layout(std140, binding = 2) uniform Scene {
            layout(row_major) mat4 view;
            Light lights[2];
        } scene;
        layout(location = 3) uniform lowp vec2 unused;
        layout(binding = 1, r32f) readonly uniform highp image2D heights;
        layout(location = 1) in highp vec4 position;
        out Surface {
            flat uint material;
            centroid vec2 uv;
        };

        void main() {
            gl_Position = position;
        }
        """
    )
    assert glslc.compile(source, "vert").emit("glsl") == source


VERTEX = f"""{ES}attribute vec4 p; uniform vec2 size; varying vec2 uv, same, sized, one, unread;
void main() {{ uv = p.xy * 0.5; same = uv; sized = size; one = vec2(1.0); unread = p.zw; }}"""
FRAGMENT = f"""{ES}varying vec2 uv, same, sized, one;
void main() {{ gl_FragColor = vec4(uv + one, same * sized); }}"""


def test_linking_writes_both_stages_without_the_varyings_that_went(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.vert").write_text(VERTEX)
    (tmp_path / "a.frag").write_text(FRAGMENT)
    assert main(["a.vert", "a.frag", "--link", "--emit", "glsl"]) == 0
    vertex, fragment = [(tmp_path / f"a.{end}.glsl").read_text() for end in ("vert", "frag")]
    assert re.findall("varying.*", vertex + fragment) == ["varying vec2 uv;"] * 2
    assert "uniform vec2 size;" in fragment
    assert "gl_FragColor = vec4(uv + 1.0, uv * size);" in fragment


def test_a_uniform_is_not_forwarded_to_a_stage_that_uses_its_name():
    fragment = FRAGMENT.replace("sized", "size_").replace("uv + one", "step(uv, one)")
    vertex = VERTEX.replace("sized", "size_").replace("size;", "step;")
    program = glslc.link(glslc.compile(vertex, "vert"), glslc.compile(fragment, "frag"))
    assert "uniform" not in program.fragment.emit("glsl")
    assert "size_ = step;" in program.vertex.emit("glsl")


def linked(vertex, fragment):
    """The GLSL of both stages, which must link again."""
    program = glslc.link(glslc.compile(vertex, "vert"), glslc.compile(fragment, "frag"))
    vertex, fragment = program.vertex.emit("glsl"), program.fragment.emit("glsl")
    glslc.link(glslc.compile(vertex, "vert"), glslc.compile(fragment, "frag"))
    return vertex, fragment


def test_push_constants_stay_in_their_stage():
    head = "#version 450\nlayout(push_constant) uniform "
    vertex = f"{head}V {{ float a; }}; layout(location = 0) out float v; void main() {{ v = a; }}"
    fragment = f"""{head}F {{ layout(offset = 4) float b; }};
        layout(location = 0) in float v; layout(location = 0) out float o;
        void main() {{ o = v * b; }}"""
    assert "o = v * b;" in linked(vertex, fragment)[1]


def test_the_pragma_for_invariance_stays_a_pragma():
    vertex, _ = linked(VERTEX.replace("\n", "\n#pragma STDGL invariant(all)\n", 1), FRAGMENT)
    assert re.findall(".*invariant.*", vertex) == ["#pragma STDGL invariant(all)"]


def test_an_interpolated_array_stays_an_input():
    vertex = "#version 450\nin float p; out float v[2]; void main() { v[0] = 1.0; v[1] = p; }"
    fragment = """#version 450
        in float v[2]; uniform int n; out float o;
        void main() { o = interpolateAtCentroid(v[n]); }"""
    assert "o = interpolateAtCentroid(v[n]);" in linked(vertex, fragment)[1]


def test_extensions_for_including_and_printing_are_dropped():
    names = "GL_GOOGLE_include_directive", "GL_EXT_debug_printf"
    head = "".join(f"#extension {name} : require\n" for name in names)
    assert "#extension" not in glslc.compile(f"#version 450\n{head}void main() {{}}", "vert").emit(
        "glsl"
    )


def test_an_indexed_block_that_linking_makes_constant_is_a_local_struct():
    block = "Block { flat vec4 colors[2]; };"
    vertex = f"#version 450\nout {block} void main() {{ colors[1] = vec4(1.0); }}"
    fragment = (
        f"#version 450\nin {block} uniform int n; out vec4 o; void main() {{ o = colors[n]; }}"
    )
    program = glslc.link(glslc.compile(vertex, "vert"), glslc.compile(fragment, "frag"))
    again = glslc.compile(program.fragment.emit("glsl"), "frag")
    assert again.run(uniforms={"n": 1}, engine="interpreter")["o"].tolist() == [[1.0] * 4]


def test_an_interpolated_input_stays_whole_when_a_part_of_it_was_read_before():
    source = """#version 450
        in vec4 v[2]; flat in int n; out vec4 o;
        void main() { if (v[n].y < 0.0) discard; o = interpolateAtSample(v[n], 1); }"""
    assert "o = interpolateAtSample(v[n], 1);" in glslc.compile(source, "frag").emit("glsl")


def test_interpolating_a_selected_component_is_refused():
    with pytest.raises(glslc.CompileError, match="not supported: writing interpolateAtCentroid"):
        body(VECTORS, "o.x = interpolateAtCentroid(a[i]);")


def test_a_file_without_main_is_refused():
    with pytest.raises(glslc.CompileError, match=r"1:1: error: .* without main"):
        glslc.compile("float twice(float x) { return x + x; }").emit("glsl")


@pytest.mark.parametrize(
    ("body", "needs_arithmetic"),
    [
        ("h[1] = float16_t(float(h[0]) * 2.0);", False),
        ("float x = float(h[0]); h[1] = float16_t(x * x); h[2] = float16_t(x * x);", True),
    ],
)
def test_half_arithmetic_is_required_only_for_a_half_variable(body, needs_arithmetic):
    head = "#version 450\n#extension GL_EXT_shader_16bit_storage : require\n"
    source = f"{head}buffer B {{ float16_t h[3]; }}; void main() {{ {body} }}"
    text = glslc.compile(source, "comp").emit("glsl")
    assert ("    float16_t t1 = " in text) == needs_arithmetic
    assert ("arithmetic_types_float16 : require" in text) == needs_arithmetic
    glslc.compile(text, "comp")
