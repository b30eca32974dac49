"""What a checked module tells the later stages."""

from glslc.ir.qualifiers import Interpolation, Precision, Storage
from glslc.ir.tree.nodes import Assign, Block, Constant, Hint, If, Index, Loop, Name
from glslc.ir.tree.walk import root, walk


def by_name(module):
    return {variable.interface_name: variable for variable in module.variables}


def test_only_the_builtins_in_use_are_listed(checked):
    module = checked("void main() { gl_Position = ftransform() * gl_MaxLights; }", "120 vert")
    assert {name: variable.storage for name, variable in by_name(module).items()} == {
        "gl_Position": Storage.OUTPUT,
        "gl_ModelViewProjectionMatrix": Storage.UNIFORM,
        "gl_Vertex": Storage.INPUT,
    }


def test_arrays_with_no_size_take_it_from_their_indices(checked):
    module = checked(
        """float a[], sized[]; float sized[7]; out B { vec2 v[]; } b[2];
        void main() { b[1].v[2].x = a[4]; gl_ClipDistance[1] = a.length(); }""",
        "450 vert",
    )
    variables = by_name(module)
    assert (str(variables["a"].type), variables["a"].implicit_size) == ("float[5]", True)
    assert (str(variables["sized"].type), variables["sized"].implicit_size) == ("float[7]", False)
    assert str(variables["gl_ClipDistance"].type) == "float[2]"
    first, second = module.main.body
    assert str(first.target.base.base.type) == "vec2[3]"
    assert second.value.arguments[0].variable.value.bits == (5,)


def test_counters_follow_each_other_in_their_binding(checked):
    module = checked(
        """layout(binding = 0, offset = 8) uniform atomic_uint a[2];
        layout(binding = 1) uniform atomic_uint b; layout(binding = 0) uniform atomic_uint c, d;"""
    )
    assert [variable.qualifiers.layout["offset"] for variable in module.variables] == [8, 0, 16, 20]


def test_defaults_in_force_are_written_into_the_qualifiers(checked):
    variables = by_name(
        checked(
            """precision lowp float; float a; precision highp float; vec2 b;
            layout(std140, row_major) uniform; layout(column_major) uniform U { mat2 m; };
            flat in V { int i; } v; out vec4 c; invariant c;""",
            "320 frag es",
        )
    )
    assert variables["a"].qualifiers.precision is Precision.LOW
    assert variables["b"].qualifiers.precision is Precision.HIGH
    assert variables["U"].qualifiers.layout == {"std140": None, "column_major": None}
    assert variables["V"].block.members[0].qualifiers.interpolation is Interpolation.FLAT
    assert variables["c"].qualifiers.invariant


def test_a_buffer_is_std430_unless_the_target_is_opengl(checked):
    source = "buffer B { float x[]; };"
    assert "std430" in checked(source).variables[0].qualifiers.layout
    assert "std430" not in checked(source, "450 frag opengl").variables[0].qualifiers.layout


def test_specialisation_by_id_or_name(checked):
    source = """layout(local_size_x_id = 0, local_size_y = 2) in;
        layout(constant_id = 1) const int n = 1; layout(constant_id = 2) const bool on = false;
        float a[on ? n * gl_WorkGroupSize.x : 1];"""
    module = checked(source, "450 comp", constants={0: 4, 1: 3, "on": True})
    assert (module.local_size, by_name(module)["a"].type.length) == ((4, 2, 1), 12)
    assert module.vulkan
    assert checked(source, "450 comp").local_size == (1, 2, 1)


def test_a_table_keeps_its_name_under_a_variable_index(checked):
    module = checked(
        """const int t[2][2] = {{1, 2}, {3, 4}}; uniform int i; int x;
        void main() { x = t[1][i]; x = t[1][0]; }"""
    )
    dynamic, folded = (statement.value for statement in module.main.body)
    assert isinstance(dynamic, Index) and root(dynamic).name == "t"
    assert isinstance(folded, Constant) and folded.bits == (3,)


def test_plain_statements_need_no_temporaries(checked):
    module = checked("int i, a[4]; void main() { i++; a[i] += 2; --i, i *= 3; }")
    assert [type(statement) for statement in module.main.body] == [Assign] * 4


def test_a_loop_has_a_block_only_for_continue(checked):
    module = checked(
        "void main() { [[unroll]] for (;;) break; for (;;) continue; }",
        "450 frag EXT_control_flow_attributes",
    )
    plain, continued = module.main.body
    assert isinstance(plain, Loop) and plain.hint is Hint.UNROLL
    assert [type(loop.body[0]) is Block for loop in (plain, continued)] == [False, True]


def test_a_switch_that_never_falls_through_has_no_flag(checked):
    module = checked("void f(int x) { switch (x) { case 1: case 2: break; case 3: return; } }")
    [block] = module.functions[0].body
    assert [type(statement) for statement in block.body] == [If, If]
    assert block.body[0].condition.op.name == "ior"
    assert {node.variable.name for node in walk([block]) if isinstance(node, Name)} == {"x"}
