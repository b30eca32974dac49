"""The module has the source's interface, and asks of a device only what its code needs."""

import json
import re
from pathlib import Path

import pytest

import glslc
from glslc.lowering.to_spirv import grammar
from tests.lowering.to_spirv.modules import instructions, version

HEADERS = Path("/usr/include/spirv/unified1")
FRAGMENT = "#version 450\n{}\nlayout(location = 0) in vec4 p; layout(location = 0) out vec4 o;\n"


def extensions(*names):
    return "".join(f"#extension GL_{name} : require\n" for name in names)


def assembly(text, stage="comp", **options):
    """The text of a module, with each named id as its name alone."""
    text = text if text.startswith("#version") else f"#version 450\n{text}"
    shader = glslc.compile(text, stage, **{"target_env": "vulkan", **options})
    return re.sub(r"(%\w*)_\d+\b", r"\1", shader.emit("spirv-asm"))


def capabilities(text):
    return set(re.findall(r"OpCapability (\w+)", text)) - {"Shader"}


def test_blocks_keep_their_places_offsets_and_qualifiers():
    text = assembly("""
        layout(set = 2, binding = 5) uniform Scene { float a[2]; layout(row_major) mat3x2 m; }
            scene;
        layout(binding = 1) restrict writeonly buffer Out { vec3 v; coherent float f[]; } result;
        layout(push_constant) uniform Push { layout(offset = 16) bool on; } push;
        void main() { if (push.on) result.f[1] = scene.m[2].y; }""")
    for line in [
        "OpDecorate %scene DescriptorSet 2", "OpDecorate %scene Binding 5", "ArrayStride 16",
        "%Scene 1 Offset 32", "%Scene 1 RowMajor", "%Scene 1 MatrixStride 16", "%Out 1 Offset 12",
        "%result DescriptorSet 0", "%Out 0 NonReadable", "%Out 1 Coherent", "%result Restrict",
        "%Push 0 Offset 16", 'OpMemberName %Push 0 "on"', "%Out BufferBlock",
    ]:  # fmt: skip
        assert line + "\n" in text


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"target_env": "vulkan"}, (1, 0)),
        ({"target_env": "vulkan1.1"}, (1, 3)),
        ({"target_env": "vulkan1.2"}, (1, 5)),
        ({"target_env": "vulkan1.3"}, (1, 6)),
        ({"target_env": "vulkan1.1", "target_spv": "spv1.4"}, (1, 4)),
        ({"target_env": "opengl4.5"}, (1, 0)),
    ],
)
def test_the_environment_chooses_the_version(options, expected):
    module = glslc.compile("#version 450\nvoid main() {}", "vert", **options).emit("spirv")
    assert module[:4] == bytes([0x03, 0x02, 0x23, 0x07])
    assert version(module) == expected
    assert instructions(module)[-1] == (56, ())  # OpFunctionEnd


def test_subgroups_raise_the_version_unless_one_was_chosen():
    text = extensions("KHR_shader_subgroup_arithmetic", "KHR_shader_subgroup_quad")
    text += "layout(binding = 0) buffer B { float x; };\nvoid main() { x = subgroupMin(x); }"
    assert "; Version: 1.3" in assembly(text)
    assert capabilities(assembly(text)) == {"GroupNonUniform", "GroupNonUniformArithmetic"}
    with pytest.raises(glslc.CompileError, match=r":5:19: .* needs SPIR-V 1\.3, not 1\.0"):
        assembly(text, target_env="vulkan1.0")


def test_a_narrow_type_that_is_only_stored_needs_no_arithmetic():
    text = extensions("EXT_shader_explicit_arithmetic_types")
    text += "layout(binding = 0) buffer B { f16vec4 h[]; }; void main() { h[1] = %s; }"
    moved = assembly(text % "f16vec4(vec4(h[0]).wzyx * vec4(2, 3, float(h[0].x), 5))")
    assert capabilities(moved) == {"StorageBuffer16BitAccess"}
    assert capabilities(assembly(text % "h[0] * h[2]")) == {"StorageBuffer16BitAccess", "Float16"}


def test_following_references_needs_no_64_bit_integers():
    text = assembly(
        extensions("EXT_buffer_reference")
        + """layout(buffer_reference) buffer Node;
        layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; int n; };
        layout(push_constant) uniform P { Node head; int steps; };
        void main() { Node at = head; for (int i = 0; i < steps; i++) at = at.next; at.n = 1; }"""
    )
    assert capabilities(text) == {"PhysicalStorageBufferAddresses"}
    assert re.search(r"OpStore .* Aligned 8\n", text)


def test_specialisation_constants_stay_open_unless_they_are_given():
    source = """layout(local_size_x_id = 3) in; layout(constant_id = 7) const int N = 4;
        layout(binding = 0) buffer B { float x; }; shared float tile[N * 2];
        void main() { tile[N] = x; barrier(); x = tile[gl_WorkGroupSize.x]; }"""
    text = assembly(source)
    length = re.search(r"(%\d+) = OpSpecConstantOp %\d+ IMul %N ", text)[1]
    assert re.search(rf"OpTypeArray %\d+ {length}\n", text)
    assert all(each in text for each in ("%N SpecId 7", "SpecId 3", "BuiltIn WorkgroupSize"))
    assert "SpecId 7" not in assembly(source, constants={"N": 5})


def test_precision_and_precise_decorate_only_their_own_operations():
    text = assembly(
        """#version 310 es
        layout(location = 0) in mediump float m; layout(location = 1) in highp float h;
        layout(location = 0) out highp vec2 o;
        void main() { o = vec2(m * m, h + h * 3.0); }""",
        "frag",
    )
    relaxed = re.findall(r"OpDecorate (%\w+) RelaxedPrecision", text)
    assert relaxed == ["%m", re.search(r"(%\d+) = OpFMul %\d+ (%\d+) \2\n", text)[1]]
    main = "void main() { precise float a = p.x * p.y + p.z; o = vec4(a, p.w * p.z, 0, 0); }"
    assert assembly(FRAGMENT.format("") + main, "frag").count("NoContraction") == 2


@pytest.mark.parametrize(("index", "marks"), [("nonuniformEXT(int(p.z))", 2), ("chosen", 0)])
def test_an_index_of_resources_is_nonuniform_if_it_may_vary(index, marks):
    text = FRAGMENT.format(extensions("EXT_nonuniform_qualifier"))
    text += "layout(binding = 0) uniform sampler2D all[];"
    text += "layout(push_constant) uniform P { int chosen; };"
    text = assembly(text + f"void main() {{ o = texture(all[{index}], p.xy); }}", "frag")
    assert text.count(" NonUniform\n") == marks
    assert "OpTypeRuntimeArray" in text


def test_an_indexed_load_stays_under_its_guard():
    text = assembly("""layout(binding = 0) uniform U { int n, i; vec4 table[4]; };
        layout(binding = 1) buffer B { float x; };
        void main() { float y = 0.0; if (i < n) y = table[i].x; x = y; }""")
    assert "OpPhi" in text
    assert "OpSelect " not in text


def test_a_part_of_a_shared_vector_is_stored_without_the_rest():
    text = assembly("shared vec4 v; void main() { v.zx = vec2(gl_LocalInvocationID); }")
    assert text.count("OpStore") == 2


def test_linked_stages_agree_on_the_locations_that_remain():
    vertex = """#version 330
        in vec4 p; uniform float k, shared_one; out vec4 unused, b, a;
        void main() { unused = p; a = p * k; b = p + shared_one; gl_Position = p; }"""
    fragment = """#version 330
        in vec4 a, b; uniform float shared_one; out vec4 o;
        void main() { o = a * b * shared_one; }"""
    stages = [
        glslc.compile(*x, target_env="opengl") for x in ((vertex, "vert"), (fragment, "frag"))
    ]
    program = glslc.link(*stages)
    first, second = (
        dict(re.findall(r"%(\w+)_\d+ Location (\d+)", stage.emit("spirv-asm")))
        for stage in (program.vertex, program.fragment)
    )
    assert "unused" not in first
    assert [first[x] for x in ("a", "b", "shared_one")] == ["2", "1", "1"]
    assert [second[x] for x in ("a", "b", "shared_one")] == ["2", "1", "1"]


def test_only_a_shader_that_writes_depth_replaces_it():
    text = FRAGMENT.format("layout(depth_less) out float gl_FragDepth;") + "void main() { %s; }"
    assert "Depth" not in assembly(text % "o = p", "frag")
    modes = re.findall(
        r"OpExecutionMode %main (\w+)", assembly(text % "gl_FragDepth = p.z", "frag")
    )
    assert sorted(modes) == ["DepthLess", "DepthReplacing", "OriginUpperLeft"]


def test_lines_are_recorded_on_request():
    source = FRAGMENT.format("") + "void main() {\no = sin(p);\n}"
    assert "OpLine" not in assembly(source, "frag")
    text = assembly(source, "frag", debug_info=True, file='é "x".frag')
    assert r'OpString "é \"x\".frag"' in text
    assert re.search(r"OpLine %\d+ 5 5\n(.*OpLoad.*\n)?.* Sin ", text)


@pytest.mark.parametrize(
    ("declaration", "message"),
    [
        ("uniform float k;", "outside a block, such as 'k', is only for OpenGL"),
        ("layout(binding = 0) uniform atomic_uint k;", "an atomic counter is only for OpenGL"),
        ("uniform sampler2DRect k;", "sampler2DRect is only for OpenGL"),
    ],
)
def test_what_vulkan_lacks_is_refused_at_its_declaration(declaration, message):
    shader = glslc.compile(f"#version 450\n{declaration}\nvoid main() {{}}", "frag")
    with pytest.raises(glslc.CompileError, match=f":2:.*{message}"):
        shader.emit("spirv")


def test_cooperative_matrices_warn_of_the_subgroup_size_that_they_need():
    text = "#version 450\n" + extensions("KHR_cooperative_matrix", "KHR_memory_scope_semantics")
    text += """layout(local_size_x = 16) in; layout(binding = 0) buffer B { float x[]; };
        void main() {
            coopmat<float, gl_ScopeSubgroup, 4, 4, gl_MatrixUseA> m;
            coopMatLoad(m, x, 0, 4, 1); coopMatStore(m, x, 0, 4, 0);
        }"""
    shader = glslc.compile(text, "comp", target_env="vulkan", subgroup_size=16)
    shader.emit("spirv")
    assert ["subgroups of 16 or more" in each.message for each in shader.warnings] == [True]


@pytest.mark.skipif(not HEADERS.exists(), reason="spirv-headers is not installed")
def test_the_numbers_are_those_of_khronos():
    core, extended = (
        json.loads((HEADERS / f"{name}.grammar.json").read_text())
        for name in ("spirv.core", "extinst.glsl.std.450")
    )
    theirs = {
        kind["kind"]: {x["enumerant"]: int(str(x["value"]), 0) for x in kind.get("enumerants", ())}
        for kind in core["operand_kinds"]
    }
    theirs["Op"] = {each["opname"][2:]: each["opcode"] for each in core["instructions"]}
    theirs["GLSL.std.450"] = {each["opname"]: each["opcode"] for each in extended["instructions"]}
    for kind in grammar._NUMBERS:
        assert grammar.numbers(kind).items() <= theirs[kind].items()
