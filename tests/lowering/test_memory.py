"""Every shape of address: uniform, consecutive, scattered, and out of range."""

import numpy as np
import pytest

INDICES = [0, 2, 1, 3, -1, 2**31 - 1, -(2**31), 2**30, 1]


def dispatch(everywhere, source, groups=1, **arrays):
    def action(shader, engine):
        buffers = {name: array.copy() for name, array in arrays.items()}
        shader.dispatch(groups, buffers=buffers, engine=engine)
        return buffers

    return everywhere(source, action, "comp")


@pytest.mark.parametrize(
    "declaration",
    [
        "uniform vec3 v[3] = vec3[](vec3(1, 2, 3), vec3(4, 5, 6), vec3(7, 8, 9));",
        "const vec3 v[3] = vec3[](vec3(1, 2, 3), vec3(4, 5, 6), vec3(7, 8, 9));",
        "mat3 v = mat3(1, 2, 3, 4, 5, 6, 7, 8, 9) + float(gl_VertexID < 0);",
    ],
)
def test_a_read_out_of_range_gives_zero(everywhere, declaration):
    source = f"in int i; out vec3 r; {declaration} void main() {{ r = v[i]; }}"
    table = np.arange(1, 10).reshape(3, 3).tolist()
    found = everywhere(source, lambda s, e: s.run({"i": INDICES}, engine=e)["r"].tolist())
    assert found == [table[i] if 0 <= i < 3 else [0, 0, 0] for i in INDICES]


def test_a_write_out_of_range_does_not_reach_the_next_member(everywhere):
    source = """struct S { int a[3]; int next; ivec2 v; }; in int i; out ivec4 r;
        void main() { S s; s.a[i] = 5; s.v[i] = 6; r = ivec4(s.a[2], s.next, s.v); }"""
    found = everywhere(source, lambda s, e: s.run({"i": INDICES}, engine=e)["r"].tolist())
    assert found == [[5 * (i == 2), 0, 6 * (i == 0), 6 * (i == 1)] for i in INDICES]


def test_a_local_array_starts_at_zero_on_every_trip(everywhere):
    source = """in int i; out int r; uniform int n = 3;
        void main() { for (int k = 0; k < n; k++) { int a[200]; a[i + k] += 1; r += a[i]; } }"""
    assert everywhere(source, lambda s, e: s.run({"i": [0, 9]}, engine=e)["r"].tolist()) == [1, 1]


def test_consecutive_accesses_that_hang_over_both_ends(everywhere):
    source = """layout(local_size_x = 32) in; buffer A { int a[]; }; buffer B { int b[]; };
        void main() { int i = int(gl_GlobalInvocationID.x); b[i - 1] = a[i - 3] + a.length(); }"""
    found = dispatch(everywhere, source, A=np.arange(1, 21, dtype="i4"), B=np.zeros(25, "i4"))
    assert found["B"].tolist() == [20, 20, *range(21, 41), 20, 20, 20]


def test_a_buffer_that_ends_inside_a_vector(everywhere):
    source = """layout(local_size_x = 8) in; buffer A { ivec4 a[]; }; buffer B { ivec4 b[]; };
        void main() { uint i = gl_GlobalInvocationID.x; b[i] = a[i] + 10; }"""
    found = dispatch(everywhere, source, A=np.arange(6, dtype="i4"), B=np.zeros(11, "i4"))
    assert found["B"].tolist() == [10, 11, 12, 13, 14, 15, 10, 10, 10, 10, 10]


def test_a_uniform_store_needs_an_active_lane(everywhere):
    source = """layout(local_size_x = 5) in; buffer A { int none, some; };
        void main() {
            uint i = gl_LocalInvocationIndex; if (i > 4) none = 1; if (i == 3) some = 1; }"""
    assert dispatch(everywhere, source, A=np.zeros(2, "i4"))["A"].tolist() == [0, 1]


def test_atomics_from_many_groups(everywhere):
    source = """layout(local_size_x = 50) in; buffer A { uint bins[3]; int low; uint first; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            atomicAdd(bins[i % 4], 2u); atomicMin(low, 7 - int(i));
            if (i == 9 && atomicCompSwap(first, 0u, 6u) == 0u) atomicCompSwap(first, 0u, 8u); }"""
    assert dispatch(everywhere, source, 8, A=np.zeros(5, "i4"))["A"].tolist() == [200] * 3 + [
        -392,
        6,
    ]


@pytest.mark.parametrize("size", [(1, 1, 1), (5, 3, 2), (8, 8, 1), (32, 2, 2), (4, 4, 4)])
def test_invocation_ids(everywhere, size):
    source = """layout(local_size_x = {}, local_size_y = {}, local_size_z = {}) in;
        buffer A {{ uvec4 a[]; }};
        void main() {{
            uvec3 g = gl_GlobalInvocationID, n = gl_NumWorkGroups * gl_WorkGroupSize;
            a[(g.z * n.y + g.y) * n.x + g.x] = uvec4(gl_WorkGroupID, gl_LocalInvocationIndex); }}"""
    z, y, x = np.indices(np.multiply(size, (2, 3, 2))[::-1]).reshape(3, -1)
    found = dispatch(everywhere, source.format(*size), (2, 3, 2), A=np.zeros((len(x), 4), "u4"))
    local = (z % size[2] * size[1] + y % size[1]) * size[0] + x % size[0]
    np.testing.assert_array_equal(found["A"].T, [x // size[0], y // size[1], z // size[2], local])


def test_values_and_private_arrays_survive_barriers_in_a_loop(everywhere):
    source = """layout(local_size_x = 100) in; buffer A { int a[]; }; shared int s[100];
        void main() {
            uint i = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
            int own[2]; own[i & 1] = a[g]; s[i] += a[g]; bool odd = (i & 1) == 1;
            for (uint step = 1; step < gl_WorkGroupSize.x * gl_NumWorkGroups.y; step *= 2) {
                barrier();
                int other = i >= step ? s[i - step] : 0;
                barrier();
                s[i] += other;
            }
            a[g] = s[i] - (odd ? own[1] : 0); }"""
    values = np.arange(300, dtype="i4").reshape(3, 100) % 17
    expected = values.cumsum(axis=1) - values * (np.arange(100) & 1)
    np.testing.assert_array_equal(dispatch(everywhere, source, 3, A=values)["A"], expected)


@pytest.mark.parametrize("size", [8, 16, 32, 64])
def test_a_subgroup_has_the_size_that_was_asked_for(everywhere, size):
    source = """#extension GL_KHR_shader_subgroup_arithmetic : require
        #extension GL_KHR_shader_subgroup_ballot : require
        in int x; out ivec4 r;
        void main() { if (x % 3 != 0) r = ivec4(subgroupAdd(x), subgroupExclusiveAdd(1),
            subgroupBroadcastFirst(x),
            subgroupBallotBitCount(subgroupBallot(true) & gl_SubgroupGtMask)); }"""
    found = everywhere(
        source, lambda s, e: s.run({"x": range(70)}, engine=e)["r"], subgroup_size=size
    )
    for x, row in enumerate(found.tolist()):
        active = [y for y in range(70) if y // size == x // size and y % 3]
        rank = sum(y < x for y in active)
        assert row == ([sum(active), rank, active[0], len(active) - rank - 1] if x % 3 else [0] * 4)


def test_the_work_group_is_known_on_both_sides_of_a_barrier(everywhere):
    source = """layout(local_size_x = 1) in; buffer A { uint a[]; };
        void main() { uint g = gl_WorkGroupID.x; a[g] = g; barrier(); a[g] += 10u * g; }"""
    assert dispatch(everywhere, source, 3, A=np.zeros(3, "u4"))["A"].tolist() == [0, 11, 22]


@pytest.mark.parametrize("words", [2, 3, 4])
@pytest.mark.parametrize("length", [1, 2, 9])
def test_neighbouring_elements_that_hang_over_either_end(everywhere, words, length):
    source = f"""buffer A {{ int a[]; }}; in int i; out ivec{words} r;
        void main() {{ ivec4 j = i + ivec4(0, 1, 2, 3);
            r = ivec{words}(ivec4(a[j.x], a[j.y], a[j.z], a[j.w])); }}"""
    buffers = {"A": np.arange(1, length + 1, dtype="i4")}
    for starts in [*range(-4, 12), 2**31 - 1], [0], [-1]:
        found = everywhere(
            source, lambda s, e, i=starts: s.run({"i": i}, buffers=buffers, engine=e)["r"].tolist()
        )
        assert found == [[(k + 1) * (0 <= k < length) for k in range(i, i + words)] for i in starts]
