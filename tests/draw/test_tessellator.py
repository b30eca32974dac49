"""The tessellator against section 11.2.2 and appendix A.4 of OpenGL 4.6."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from glslc.draw.kernels import Launcher
from glslc.draw.tessellator import Domain, Spacing, Tessellator
from glslc.runtime.executable import Settings

EQUAL, EVEN, ODD = Spacing
# For each outer level, the coordinate that is fixed on its edge and the value of that.
EDGES = {
    Domain.TRIANGLES: [(0, 0), (1, 0), (2, 0)],
    Domain.QUADS: [(0, 0), (1, 0), (0, 1), (1, 1)],
}


def divide(tessellator, levels, engine="jit"):
    levels = np.float32(levels).reshape(-1, 6)
    launcher = Launcher(Settings.of(engine, None, None))
    identities = np.arange(len(levels), dtype=np.int32)
    return list(tessellator.run(levels[:, :4].copy(), levels[:, 4:].copy(), identities, launcher))


def segments(level, spacing):
    count = int(np.ceil(np.clip(level, 1, 63 if spacing is ODD else 64)))
    return count + (spacing is not EQUAL and count % 2 != (spacing is ODD))


def areas(part):
    a, b, c = part.coordinates[part.primitives].astype(np.float64).transpose(1, 2, 0)
    return ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])) / 2


@pytest.mark.parametrize(
    "domain, spacing", [(Domain.TRIANGLES, ODD), (Domain.QUADS, EVEN), (Domain.QUADS, EQUAL)]
)
def test_patches_are_covered_once_and_their_edges_depend_on_one_level(domain, spacing):
    choices = [0.3, 1, 1, 1.5, 2, 3, 3.01, 4.7, 9, 17.2]
    levels = np.random.default_rng(1).choice(choices, (60, 6))
    levels[:3] = [[1] * 6, [100] * 6, [1, 1, 1, 1, np.nan, -4]]
    (part,) = divide(Tessellator(domain, spacing), levels)
    assert areas(part).min() >= -1e-7
    np.testing.assert_allclose(np.bincount(part.sources, areas(part)), len(EDGES[domain]) / 2 - 1)
    if domain is Domain.TRIANGLES:
        assert (part.coordinates.astype(np.float64).sum(axis=1) == 1).all()
    seen = {}
    for patch, row in enumerate(levels):
        triangles = part.primitives[part.sources == patch].tolist()
        sides = Counter((t[i], t[i - 1]) for t in triangles for i in range(3))
        assert set(sides.values()) == {1}
        assert {a for a, _ in sides} == set(np.flatnonzero(part.owners == patch))
        border = part.coordinates[[a for a, b in sides if (b, a) not in sides]]
        assert len(border) == sum(segments(f, spacing) for f in row[: len(EDGES[domain])])
        for level, (axis, value) in zip(row, EDGES[domain], strict=False):
            along = sorted(border[border[:, axis] == value, int(axis == 0)].tolist())
            assert len(along) == segments(level, spacing) + 1
            assert along == [1 - x for x in reversed(along)] == seen.setdefault(level, along)


@pytest.mark.parametrize(
    "spacing, level, lengths",
    [(EQUAL, 2.5, [1, 1, 1]), (EVEN, 3, [2, 1, 1, 2]), (ODD, 3.5, [4, 1, 4, 1, 4])],
)
def test_isolines_leave_out_the_last_line_and_have_two_short_segments(spacing, level, lengths):
    (part,) = divide(Tessellator(Domain.ISOLINES, spacing), [1.2, level, 0, 0, 0, 0])
    u = np.cumsum([0, *lengths]) / sum(lengths)
    lines = [[(a, v, 0), (b, v, 0)] for v in (0, 0.5) for a, b in pairwise(u)]
    np.testing.assert_allclose(part.coordinates[part.primitives], lines, atol=1e-7)


def test_the_inner_triangle_lies_where_the_perpendiculars_meet():
    (part,) = divide(Tessellator(Domain.TRIANGLES, point_mode=True), [1, 1, 1, 0, 3, 0])
    inside = sorted(part.coordinates[part.primitives[3:, 0]].round(5).tolist())
    np.testing.assert_allclose(inside, np.array([[2, 2, 5], [2, 5, 2], [5, 2, 2]]) / 9, atol=1e-5)


def test_a_patch_with_an_outer_level_of_zero_or_nan_is_discarded():
    levels = [[0, 1, 1, 1, 1, 1], [1, 1, 1, np.nan, 1, 1], [1] * 6, [1, -1, 1, 1, 1, 1]]
    (part,) = divide(Tessellator(Domain.QUADS), levels)
    assert part.sources.tolist() == [2, 2]


def test_both_engines_give_the_same_clockwise_triangles():
    tessellator = Tessellator(Domain.TRIANGLES, ODD, clockwise=True)
    levels = [2.2, 5.1, 1, 0, 6.3, 0]
    (one,), (other,) = divide(tessellator, levels), divide(tessellator, levels, "interpreter")
    assert (areas(one) < 0).all()
    assert [each.tobytes() for each in one] == [each.tobytes() for each in other]
