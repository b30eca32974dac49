"""The GLSL is valid in its version, whatever names the author chose and whatever passes did."""

import re
import shutil
import subprocess

import pytest

import glslc
from glslc.compiler.emit_glsl import _Dialect
from glslc.ir.ssa.rules.algebra import rules
from glslc.ir.ssa.rules.language import Apply
from glslc.ir.versions import Language, Profile
from glslc.lowering.to_glsl import can_write
from tests.lowering.to_glsl.recompiling import compare, sources_of

CORE = "#version 450\nin vec4 p; flat in int i; out vec4 o;\n"
ES = "#version 100\nprecision mediump float; varying vec4 p;\n"
COMPUTE = "#version 450\nlayout(local_size_x = 1) in;\n"
SUBGROUP = "#extension GL_KHR_shader_subgroup_{} : require\n".format

FRAGMENT_SHADERS = {
    "uniform": CORE
    + """float edge(float x) { return step(0.5, x); }
    uniform float step; void main() { o = vec4(edge(p.x) * step, edge(p.y), edge(step), 1); }""",
    "output": """#version 330\nin vec4 p; vec4 f(vec4 x) { return abs(x); }
    out vec4 abs; void main() { abs = f(p); }""",
    "block member": CORE
    + """vec4 f(vec4 x) { return mix(x, x.wzyx, x.x); }
    uniform B { float mix; }; void main() { o = f(p) * mix; }""",
    "block and instance": CORE
    + """vec4 f(vec4 x) { return sin(cos(x)); }
    uniform sin { float k; } cos; void main() { o = f(p) * cos.k; }""",
    "struct": CORE
    + """float f(vec4 x) { return length(x); }
    struct length { float k; }; uniform length u; void main() { o = vec4(f(p) * u.k); }""",
    "sampler": CORE
    + """vec4 f(sampler2D s) { return texture(s, p.xy) + textureOffset(s, p.zw, ivec2(1)); }
    uniform sampler2D texture, textureOffset[2];
    void main() { o = f(texture) + f(textureOffset[1]); }""",
    "out parameter": CORE
    + """vec4 f(vec2 x) { vec2 whole; vec2 part = modf(x, whole); return vec4(part, whole); }
    uniform float modf; void main() { o = f(p.xy) * modf; }""",
    "interpolant": CORE
    + """in vec4 v[2]; vec4 f() { return interpolateAtOffset(v[i], p.xy) + v[i]; }
    uniform float interpolateAtOffset; void main() { o = f() * interpolateAtOffset; }""",
    "wrapper's own name": CORE
    + """float f(float x) { return sin(x); } uniform float sin, sin_1, arg1;
    void main() { float sin_2 = p.x * sin_1; o = vec4(sin_2 * sin_2);
    o.x += f(o.y) * sin + arg1; }""",
    "precision": ES
    + """highp float f(highp float x) { return fract(x); } uniform highp float fract;
    vec4 g(sampler2D s) { return texture2D(s, p.xy); } uniform sampler2D texture2D;
    void main() { gl_FragColor = g(texture2D) * f(fract); }""",
    "introduced comparison": """#version 110\nuniform float lessThan; varying vec2 a, b;
    void main() { gl_FragColor = vec4(vec2(a.x < b.x, a.y < b.y) * lessThan, 0, 1); }""",
    "introduced isnan": CORE + "uniform float isnan; void main() { o = vec4(p.x != p.x) * isnan; }",
    "introduced bit cast": CORE
    + """uniform float uintBitsToFloat; const float k[2] = float[](1.0 / 0.0, 2.0);
    void main() { o = vec4(k[i], uintBitsToFloat, -1.0 / 0.0, 0); }""",
    "constant NaNs": CORE
    + """uniform float far = 1.0 / 0.0; void main() {
    float k[2] = float[](uintBitsToFloat(0x7FC00001u), 0.0 / 0.0); o = vec4(k[i], far, 0, 0); }""",
    "local table": """#version 300 es\nprecision highp float; flat in int i; out float o;
    void main() { const float step[2] = float[](1.0, 2.0); o = step[i]; }""",
    "nameless struct": CORE
    + """void main() { struct { float x; } s[2]; s[0].x = 1.0; s[1].x = 2.0; o = vec4(s[i].x); }""",
    "gl": CORE
    + """float f(float x) { float gl = sin(x), a_ = gl * gl; return a_ * a_ + gl; }
    void main() { o = vec4(f(p.x) * f(p.y)); }""",
    "joined names": """#version 130\nin vec4 p; out vec4 o;
    struct S { float major, core_profile, t, _x; };
    S f(vec4 x) { return S(sin(x.x), sin(x.y), sin(x.z), sin(x.w)); }
    float g(S row) { return row.major * row.major; }
    void main() {
        float gl[2]; gl[0] = cos(p.x); gl[1] = cos(p.y);
        S row, GL, float16, a_;
        row.major = sin(p.x); GL.core_profile = sin(p.y); float16.t = sin(p.z); a_._x = sin(p.w);
        o = vec4(row.major * row.major, GL.core_profile * GL.core_profile,
            float16.t * float16.t, a_._x * a_._x) + gl[0] * gl[0] + gl[1] * gl[1];
    }""",
}
COMPUTE_SHADERS = {
    "atomic and barrier": COMPUTE
    + """struct S { int n; }; buffer B { int step; S s[4]; };
    int f(int at) { barrier(); return atomicAdd(s[at].n, at); }
    uniform int atomicAdd, barrier; void main() { step = f(atomicAdd) + barrier; }""",
    "image": COMPUTE
    + """ivec2 f(writeonly image2D m) { imageStore(m, ivec2(0), vec4(1)); return imageSize(m); }
    buffer B { ivec2 imageSize, imageStore; }; layout(rgba8) uniform image2D picture;
    void main() { imageSize = f(picture); }""",
    "uniform sum": "#version 320 es\n"
    + SUBGROUP("arithmetic")
    + """layout(local_size_x = 8) in; layout(binding = 0) buffer B { int total; };
    void main() { total = subgroupAdd(3); }""",
    "shuffle in a macro": COMPUTE.replace("\n", "\n" + SUBGROUP("ballot") + SUBGROUP("shuffle"), 1)
    + """#define SWAP(x, n) subgroupShuffle(x, n)
    layout(binding = 0) buffer B { uint x, n; }; void main() { x = SWAP(x, n); }""",
}
CASES = [
    pytest.param(stage, source, id=name)
    for stage, sources in [("frag", FRAGMENT_SHADERS), ("comp", COMPUTE_SHADERS)]
    for name, source in sources.items()
]


@pytest.mark.parametrize(("stage", "source"), CASES)
def test_it_compiles_again_to_the_same_bits(stage, source):
    shaders = [glslc.compile(source, stage)]
    texts = sources_of(shaders)
    invocations, mismatch = compare(shaders, texts)
    assert invocations and not mismatch
    assert not re.search(r"__|\b(GL_core|gl_\d|float16_t|row_major)", texts[0])


@pytest.mark.skipif(not shutil.which("glslangValidator"), reason="needs glslang")
@pytest.mark.parametrize(("stage", "source"), CASES)
def test_glslang_accepts_it(stage, source, tmp_path):
    (tmp_path / f"a.{stage}").write_text(text := glslc.compile(source, stage).emit("glsl"))
    flags = ["--target-env", "vulkan1.1"] if "subgroup" in source else []
    command = ["glslangValidator", *flags, f"a.{stage}"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + text


def test_a_wrapper_is_as_precise_as_its_operands():
    text = glslc.compile(FRAGMENT_SHADERS["precision"], "frag").emit("glsl")
    assert "highp float fract_1(highp float arg1) {" in text


def test_an_image_that_hides_the_function_that_takes_it_is_refused():
    source = f"""{COMPUTE}ivec2 f(image2D m) {{ return imageSize(m); }}
        layout(rgba8) uniform image2D imageSize;
        buffer B {{ ivec2 size; }}; void main() {{ size = f(imageSize); }}"""
    with pytest.raises(glslc.CompileError, match=r":4:\d+: error: not supported: .*'imageSize'"):
        glslc.compile(source, "comp").emit("glsl")


def test_an_output_for_transform_feedback_keeps_its_offset():
    source = "#version 450\nlayout(xfb_offset = 4) out float v; void main() { v = 1; }"
    assert "xfb_offset = 4" in glslc.compile(source, "vert").emit("glsl")


def test_a_uniform_sum_is_folded_only_for_machine_code():
    shader = glslc.compile(COMPUTE_SHADERS["uniform sum"], "comp")
    assert "total = subgroupAdd(3);" in shader.emit("glsl")
    assert "reduce_iadd" not in shader.emit("ssa")


def ops_in(term):
    return {term.op}.union(*map(ops_in, term.terms)) if isinstance(term, Apply) else set()


def test_no_rule_introduces_an_op_that_the_oldest_version_lacks():
    oldest = _Dialect(Language(100, Profile.ES))
    matching = [
        rule for rule in rules() if all(can_write(op, oldest) for op in ops_in(rule.pattern))
    ]
    introduced = {op for rule in matching for op in ops_in(rule.replacement) - ops_in(rule.pattern)}
    assert introduced
    assert [op for op in introduced if not can_write(op, oldest)] == []


@pytest.mark.parametrize(
    ("declaration", "value"),
    [
        ("uniform vec4 flat;", "flat"),
        ("struct S { vec4 smooth; }; uniform S s;", "s.smooth"),
        ("", "gl_Fog.color"),
    ],
)
def test_a_uniform_is_not_forwarded_to_a_version_that_cannot_name_it(declaration, value):
    vertex = (
        f"#version 110\n{declaration} varying vec4 v; void main() {{ gl_Position = v = {value}; }}"
    )
    fragment = "#version 150\nin vec4 v; out vec4 o; void main() { o = v; }"
    program = glslc.link(glslc.compile(vertex, "vert"), glslc.compile(fragment, "frag"))
    assert "o = v;" in program.fragment.emit("glsl")
