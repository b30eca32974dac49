"""Overlapping buffers and odd sizes show faults that nothing else can, with no false alarm."""

import json

import pytest

import glslc
from glslc.api import compiling as api
from glslc.api.shader import compilation_of
from glslc.compiler.compilation import Compilation
from glslc.compiler.options import Options
from glslc.compiler.passes import Pass, Phase
from glslc.ir.ssa.passes import bind_launch
from glslc.tools.verifier.builds import Subject

READ_AND_WRITE = "readonly buffer A { int a[]; }; buffer B { int b[]; };"
RUNNING_SUM = "for (int k = 1; k < 8; k++) b[k] = a[k - 1] + a[k];"
SHIFTED = "int before = a[3]; b[0] = before + 1; b[1] = a[3];"  # Only if b[0] is a[3].


def compute(declarations, body, size=1):
    head = f"#version 450\nlayout(local_size_x = {size}) in;\n{declarations}\n"
    body = body.replace("[i", "[gl_GlobalInvocationID.x")
    return glslc.compile(f"{head}void main() {{ {body} }}", "comp")


def verify(*shaders, save=None):
    return glslc.verify(*shaders, save=save, effort=0.25)


@pytest.fixture
def overlap_ignored(monkeypatch):
    """An optimiser that takes a `readonly` block for one that never changes."""

    def build(subject, options):
        return real(subject, options._replace(aliased=frozenset()) if options.opt else options)

    real = Subject.build
    monkeypatch.setattr(Subject, "build", build)


@pytest.mark.parametrize("size", [1, 64])
@pytest.mark.parametrize("body", [RUNNING_SUM, SHIFTED], ids=["in place", "shifted"])
def test_a_load_that_is_reused_across_a_store_is_found(overlap_ignored, body, size):
    (finding,) = verify(compute(READ_AND_WRITE, body, size)).findings
    assert finding.problem.startswith("`b[") and finding.location.line == 4
    assert {"the memory of A", "the memory of B"} <= finding.inputs.keys()


def test_two_writable_blocks_overlap_too():
    shader = compute("buffer A { int a[]; }; buffer B { int b[]; };", "a[0] = 1; b[0] = 2;")
    assert verify(shader).overlapping

    def swap_stores(code, context):
        code.body.sort(key=lambda store: store.access.memory.name, reverse=True)
        return False

    passes = (*compilation_of(shader).options.passes, Pass("swap", Phase.OPTIMISE, 1, swap_stores))
    wrong = glslc.Shader(
        Compilation(
            compilation_of(shader).module, compilation_of(shader).options._replace(passes=passes)
        )
    )
    assert verify(wrong).findings[0].culprit == "swap"


def test_a_reproducer_keeps_the_overlap(overlap_ignored, tmp_path):
    (finding,) = verify(compute(READ_AND_WRITE, SHIFTED), save=tmp_path).findings
    (again,) = verify(finding.reproducer).findings
    assert (again.problem, again.inputs) == (finding.problem, finding.inputs)
    content = json.loads(finding.reproducer.read_text())
    finding.reproducer.write_text(json.dumps(content | {"overlap": []}))
    assert verify(finding.reproducer)
    finding.reproducer.write_text(json.dumps(content | {"overlap": [["A", 0, 1 << 40]]}))
    with pytest.raises(glslc.UsageError, match="overlapping buffers do not fit"):
        verify(finding.reproducer)


@pytest.mark.parametrize(
    ("declarations", "body"),
    [
        (READ_AND_WRITE, "b[i] = a[i] + a[i + 1u];"),
        (READ_AND_WRITE, "atomicAdd(b[a[i] & 3], 1);"),
        ("buffer A { int a[]; } all[2];", "all[0].a[i] = 1; all[1].a[i] += all[0].a[i];"),
        (
            "buffer A { float a[]; }; buffer B { int b[]; };",
            "a[i] = a[i] * -1.0; b[i] = b[i] >> 4;",  # This may look at the bits of a NaN.
        ),
    ],
)
def test_what_only_overlap_makes_uncertain_raises_no_alarm(declarations, body):
    result = verify(compute(declarations, body, 16))
    assert result.ok and result.overlapping and not result.set_aside and not result.alone
    assert "had overlapping buffers" in str(result)


def test_the_stages_of_a_linked_pair_may_overlap():
    vertex = f"#version 450\n{READ_AND_WRITE} void main() {{ {SHIFTED} }}"
    fragment = f"#version 450\n{READ_AND_WRITE} out int r; void main() {{ r = a[0]; }}"
    result = verify(glslc.compile(vertex, "vert"), glslc.compile(fragment, "frag"))
    assert result.ok and result.overlapping


@pytest.mark.parametrize(
    ("declarations", "body"),
    [
        (f"restrict {READ_AND_WRITE}", RUNNING_SUM),
        ("buffer A { int a[]; }; buffer B { restrict int b[]; };", RUNNING_SUM),
        ("uniform A { int a[8]; }; buffer B { int b[]; };", RUNNING_SUM),
    ],
)
def test_a_restrict_or_uniform_block_never_overlaps(declarations, body):
    result = verify(compute(declarations, body))
    assert result.ok and not result.overlapping


def made_even(binder, real):
    return binder.emit("iand", binder.emit("iadd", real, 1), ~1)


def with_wrong_extent(text, axis, spoil=made_even):
    """A shader whose launch is bound with a wrong extent along this axis."""

    class Rounded(bind_launch._Bind):
        def extent(self, which):
            real = super().extent(which)
            return spoil(self, real) if which == axis else real

    def bind(code, context):
        Rounded(code, context, context.launch).run()
        return True

    passes = [p._replace(run=bind) if p.name == "bind-launch" else p for p in Options().passes]
    return api.build(text, "a.frag", api.source_options(), Options(passes=tuple(passes)))


COUNTING = "#version 450\nbuffer B { int n; }; void main() { atomicAdd(n, 1); }"
SLOPE = "#version 450\nin float x; out vec4 c; void main() { c = vec4(dFdy(x)); }"


@pytest.mark.parametrize(
    ("text", "axis", "shown"),
    [
        (COUNTING, 0, "the number of rows"),
        (COUNTING, 1, "the image's size"),
        (SLOPE, 1, "the image's size"),
    ],
    ids=["effect of a row", "effect of a pixel", "derivative"],
)
def test_a_fault_in_the_lanes_past_the_end_is_found_and_kept(tmp_path, text, axis, shown):
    (finding,) = verify(with_wrong_extent(text, axis), save=tmp_path).findings
    assert shown in finding.inputs
    result = verify(finding.reproducer)  # With the right pass.
    assert result.ok and result.invocations % 2 == 1


def test_a_fault_past_the_first_row_of_tiles_is_found():
    shader = with_wrong_extent(COUNTING, 1, lambda binder, real: binder.emit("umin", real, 8))
    assert "the image's size" in verify(shader, save=None).findings[0].inputs


def test_a_fault_that_only_a_large_image_would_show_is_found(tmp_path):
    def narrow(binder, real):
        return binder.emit("umin", real, 1) if binder.launch.is_striped else real

    (finding,) = verify(with_wrong_extent(COUNTING, 0, narrow), save=tmp_path).findings
    assert finding.headline.startswith("code generation") and verify(finding.reproducer)


def test_a_loop_that_would_be_endless_on_a_zero_input_passes():
    text = """#version 450
        in float stride; out float o; uniform sampler2D t;
        void main() {
            float c = texture(t, vec2(stride)).x, x = 0.0;
            while (x < 5.0) x += stride;
            o = c * x + gl_FragCoord.y;
        }"""
    assert verify(glslc.compile(text, "frag"))
