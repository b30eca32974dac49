"""Buffer references reach the arrays that the host gave addresses, and nothing else."""

import numpy as np
import pytest

import glslc
from glslc.ir.ssa.parser import parse_stages

HEAD = """#version 460
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_atomic_int64 : require
layout(local_size_x = 8) in;
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node { int value; Node next; };
layout(buffer_reference, buffer_reference_align = 4) buffer Ints { int data[]; };
layout(buffer_reference, buffer_reference_align = 4) buffer Int { int x; };
layout(buffer_reference, buffer_reference_align = 1) buffer Bytes { uint8_t data[]; };
layout(buffer_reference) buffer Wide { uint64_t total; ivec4 rows[2]; };
#define i gl_GlobalInvocationID.x
"""
WAYS = [(0, "interpreter"), (2, "jit"), (2, "emitted")]


def shader(uniforms, body, extra="", **options):
    text = f"layout(push_constant) uniform P {{ {uniforms} }};\n{extra}\nvoid main() {{ {body} }}"
    return glslc.compile(HEAD + text, "comp", **options)


@pytest.fixture(params=WAYS, ids=str)
def run(request):
    opt, engine = request.param

    def run(declarations, body, extra="", buffers=None, **uniforms):
        compiled = shader(declarations, body, extra, opt=opt)
        if engine == "emitted":
            compiled = glslc.compile(compiled.emit("glsl"), "comp")
        way = "interpreter" if engine == "emitted" else engine
        compiled.dispatch((1, 1, 1), uniforms=uniforms, buffers=buffers, engine=way)

    return run


def test_a_list_is_followed_through_separate_arrays(run):
    nodes = [np.zeros(2, np.uint64) for _ in range(20)]
    others = [np.zeros(1, np.int32) for _ in range(200)]  # More than a kernel first has room for.
    assert len(set(map(glslc.address, others))) == len(others)
    for n, node in enumerate(nodes):
        node[:] = n, glslc.address(nodes[n - 1]) if n else 0
    sums = np.zeros(8, np.int32)
    body = """Node n = head;
        for (uint k = 0; k < i; k++) n = n.next;
        for (; uint64_t(n) != 0; n = n.next) sums.data[i] += n.value;"""
    run("Node head; Ints sums;", body, head=nodes[-1], sums=sums)
    assert sums.tolist() == [sum(range(20 - k)) for k in range(8)]


def test_arithmetic_steps_by_whole_blocks(run):
    a, out = np.arange(16, dtype=np.int32), np.zeros(12, np.int32)
    body = """Int p = a + 9; p -= 1;
        o[i].x = (p - int(i)).x + 100 * (2 + a)[i].x;
        o[8].x = int(a - p); o[9].x = int(uint64_t(Wide(0ul) + 1));
        o[10].x = Int(uvec2(a) + uvec2(12, 0)).x; o[11].x = Ints(a).data[5];"""
    run("Int a; Int o;", body, a=a, o=out)
    assert out.tolist() == [8 - k + 100 * (2 + k) for k in range(8)] + [-8, 48, 3, 5]


def test_references_live_in_structs_arrays_and_parameters(run):
    x, y = np.zeros(8, np.int32), np.zeros(8, np.int32)
    node, table = np.zeros(2, np.uint64), np.array([glslc.address(y)], np.uint64)
    extra = """struct Pair { Ints both[2]; }; layout(binding = 0) readonly buffer T { Ints t[]; };
        Ints pick(Pair p, uint k) { return p.both[k & 1]; }
        void put(restrict Ints to, out Node n) { to.data[i] = int(i) + 1; n = Node(to); }"""
    body = "Node n; put(pick(Pair(Ints[](r[0], t[0])), i), n); if (i == 1) node.next = n;"
    run("Ints r[2]; Node node;", body, extra, {0: table}, r=[x, y], node=node)
    assert (x.tolist(), y.tolist()) == ([1, 0, 3, 0, 5, 0, 7, 0], [0, 2, 0, 4, 0, 6, 0, 8])
    assert node[1] == glslc.address(y)


def test_atomics_and_swizzles(run):
    wide = np.zeros(6, np.uint64)
    body = """atomicAdd(w.total, 1ul << 32 | i); atomicMax(w.rows[i & 1].x, int(i));
        if (i == 0) w.rows[1].wz = ivec2(1, 2);"""
    run("Wide w;", body, w=wide)
    assert wide[0] == (8 << 32) + 28
    assert wide.view(np.int32)[4:].tolist() == [6, 0, 0, 0, 7, 0, 2, 1]


def test_bytes_at_any_address(run):
    data = np.arange(23, dtype=np.uint8)
    body = "Bytes(a + 13).data[i + 3] = Bytes(a + i).data[1] + Bytes(a + 3).data[i - 3];"
    run("uint64_t a;", body, a=glslc.address(data))
    assert data.tolist() == [*range(16), 1, 2, 3, 7, 9, 11, 13]


def test_nothing_outside_the_array_is_reached(run):
    whole, frozen, seen = np.full(12, 7, np.int32), np.ones(8, np.int32), np.ones(8, np.int32)
    frozen.flags.writeable = False
    start = glslc.address(whole[4:8])
    wild = [
        0,
        start - 4,
        start + 16,
        start + 2**31,
        start + 2**32 - 4,
        2**64 - 1,
        2**63,
        start + 12,
    ]
    body = "s.data[i] = Int(a[i]).x + 10 * f.data[i]; Int(a[i]).x = 9; f.data[i] = 1;"
    run(
        "uint64_t a[8]; Ints s; Ints f;",
        body + "Ints(a[7]).data[i + 1] = 3;",
        a=wild,
        s=seen,
        f=frozen,
    )
    assert seen.tolist() == [10] * 7 + [17]
    assert whole.tolist() == [7] * 7 + [9] + [7] * 4


def test_a_readonly_buffer_sees_writes_through_a_reference(run):
    data = np.arange(8, dtype=np.int32)
    extra = "layout(binding = 0) readonly buffer B { int b[]; };"
    run("Ints r;", "r.data[i] = b[i] + 1; r.data[i] = b[i] * 2;", extra, {0: data}, r=data)
    assert data.tolist() == [2 * k + 2 for k in range(8)]


def test_an_instance_name_also_declares_a_bound_block():
    extra = """layout(buffer_reference, binding = 0) buffer Both { int v[]; } bound;"""
    a, b = np.arange(8, dtype=np.int32), np.zeros(8, np.int32)
    compiled = shader("Ints r;", "bound.v[i] = Both(r).v[i];", extra)
    for each in compiled, glslc.compile(compiled.emit("glsl"), "comp"):
        b[:] = 0
        each.dispatch((1, 1, 1), uniforms={"r": a}, buffers={0: b}, engine="interpreter")
        assert b.tolist() == a.tolist()


def test_call_takes_an_array_for_a_reference():
    compiled = shader("Int a;", "", "int third(Ints r) { return r.data[2]; }")
    assert compiled.call("third", np.array([4, 5, 6], np.int32)) == 6


def test_an_address_lasts_as_long_as_its_array():
    data = np.zeros(8, np.int32)
    assert glslc.address(data) == glslc.address(data[:]) != glslc.address(data[2:])
    for bad in [1, 2], data[::2], data.view(np.uint8)[1:]:
        with pytest.raises(glslc.UsageError):
            glslc.address(bad)


@pytest.mark.parametrize(
    ("move", "message"),
    [
        (lambda a: 0, "reference to 'Ints' is null"),
        (lambda a: glslc.address(np.zeros(8, np.int32)), "address of no live array"),
        (lambda a: a + 2, "2 bytes into its array, but its buffer_reference_align is 4"),
        (lambda a: a + 4, "access through 'Ints' is outside the array"),
    ],
)
def test_checks_report_a_bad_address(move, message):
    data, compiled = np.zeros(8, np.int32), shader("Ints r;", "r.data[i] = 1;")
    compiled.dispatch((1, 1, 1), uniforms={"r": data}, check=True)
    with pytest.raises(glslc.CheckError, match=message):
        compiled.dispatch((1, 1, 1), uniforms={"r": move(glslc.address(data))}, check=True)


@pytest.mark.parametrize("declared", ["Ints r;", "uint64_t r;", "uvec2 r;"])
def test_verify_invents_memory_to_point_to(declared):
    body = "Ints(r).data[i] = Ints(r).data[i] ^ 5;"
    assert glslc.verify(shader(declared, body), effort=0.1, save=None).ok
    broken = shader(declared, body, rewrites=["(ixor a 5) -> a"])
    (finding, *_) = glslc.verify(broken, effort=0.1, save=None).findings
    assert "the memory behind" in finding.problem


def test_a_reference_block_has_a_layout():
    assert shader("Int a;", "").blocks["Node"].dtype.fields["next"] == (np.uint64, 8)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("a == a;", "cannot apply '=='"),
        ("a * 2;", r"cannot apply '\*'"),
        ("Int b; b++;", "cannot apply"),
        ("-a;", "cannot apply"),
        ("1 - a;", "cannot apply"),
        ("Ints(a) + 1;", "no size to step by"),
        ("Ints(a).data.length();", "a reference has no size"),
        ("uint64_t n = a;", "cannot assign Int to uint64_t"),
        ("double n = a;", "cannot assign"),
        ("Node n = a;", "cannot assign Int to Node"),
        ("Int(4);", "cannot construct Int from int"),
        ("float(a);", "cannot construct float from Int"),
        ("min(a, a);", "min"),
        ("const Int n = a;", "cannot be const"),
        ("a = a;", "is a uniform"),
        ("Later(a).x;", "not defined yet"),
        ("Fixed(a).x = 1;", "readonly"),
        ("Wide(a).rows[0].xx = ivec2(1);", "repeats a component"),
    ],
)
def test_misuse_is_refused(body, message):
    extra = """layout(buffer_reference) buffer Later;
        layout(buffer_reference) readonly buffer Fixed { int x; };"""
    with pytest.raises(glslc.CompileError, match=message):
        shader("Int a;", body, extra)


def test_addresses_survive_the_text_form():
    text = shader("Node n;", "n.next.value = Int(16ul).x;").emit("ssa")
    (code,) = parse_stages(text, builtins=None)
    assert [m.name for m in code.memories() if m.is_referenced] == ["Node", "Int"]


def test_both_stages_of_a_draw_read_through_references():
    head = """#version 460
        #extension GL_EXT_buffer_reference : require
        layout(buffer_reference) readonly buffer Rows { vec4 row[]; };
        layout(push_constant) uniform P { Rows corners; Rows colors; };
        layout(location = 0) """
    vertex = (
        "flat out Rows c; void main() { gl_Position = corners.row[gl_VertexIndex]; c = colors; }"
    )
    fragment = """flat in Rows c; layout(location = 0) out vec4 o;
        void main() { o = c.row[0] + colors.row[1]; }"""
    program = glslc.link(
        glslc.compile(head + vertex, "vert"), glslc.compile(head + fragment, "frag")
    )
    corners = np.float32([[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]])
    colors = np.float32([[0, 0, 0.25, 0], [1, 0.5, 0, 1]])
    image = program.draw((2, 2), uniforms={"corners": corners, "colors": colors}, indices=[0, 1, 2])
    assert image.reshape(4, 4).tolist() == [[1, 0.5, 0.25, 1]] * 4


def test_a_type_that_is_never_defined_can_be_held_and_written():
    extra = "layout(buffer_reference) buffer Later; layout(binding = 0) buffer B { Later held; };"
    text = shader("Int a;", "held = Later(a);", extra).emit("glsl")
    held = np.zeros(1, np.uint64)
    glslc.compile(text, "comp").dispatch((1, 1, 1), uniforms={"a": 48}, buffers={0: held})
    assert held[0] == 48


def test_checks_report_a_write_to_a_read_only_array():
    frozen = np.frombuffer(bytes(32), np.int32)
    with pytest.raises(glslc.CheckError, match="read-only"):
        shader("Ints r;", "r.data[i] = 1;").dispatch((1, 1, 1), uniforms={"r": frozen}, check=True)
