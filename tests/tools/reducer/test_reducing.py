"""`glslc reduce`, from a reproducer to a smaller one."""

import pytest

import glslc
from glslc.cli import main
from glslc.frontend.preprocessor import SourceOptions
from glslc.ir.tree.nodes import SourceFile
from glslc.tools.reducer.outline import text_of, tokens_of

RULE = "(imin a b) -> (umin a b)"
SHADER = """#version 450
#define SCALE 3
uniform int limit, spare;
in vec2 uv;
out vec4 color;
int lowest(int a, int b) { int c = a * SCALE; if (b == 7) return 0; return min(c, b); }
float shade(vec2 p) {
    float sum = 0.0;
    for (int i = 0; i < 2; i++) sum += float(lowest(int(p.x) + i, limit));
    return sum;
}
void main() { float glow = uv.y * 2.0; color = vec4(shade(uv), glow, spare, 1.0); }
"""


@pytest.fixture(scope="module")
def reproducer(tmp_path_factory):
    shader = glslc.compile(SHADER, "frag", rewrites=[RULE])
    return str(glslc.verify(shader, save=tmp_path_factory.mktemp("found")).findings[0].reproducer)


def test_the_source_shrinks_and_the_culprit_stays(reproducer, tmp_path, capsys):
    small = str(tmp_path / "small.repro.json")
    assert main(["reduce", reproducer, "-o", small, "--seconds", "inf"]) == 0
    source = capsys.readouterr().out
    assert len(source.splitlines()) <= 7
    assert "min(" in source
    for subject in small, glslc.compile(source, "frag", rewrites=[RULE]):
        (finding,) = glslc.verify(subject, save=None).findings
        assert finding.rule == RULE


def test_out_of_time_it_gives_what_it_has(reproducer, capsys):
    assert main(["reduce", reproducer, "--seconds", "1e-9"]) == 0
    printed = capsys.readouterr()
    assert "float shade" in printed.out
    assert "the time ran out" in printed.err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(["--disable", "algebraic"], "shows no difference"), (["--seconds", "0"], "positive")],
)
def test_what_cannot_be_reduced_is_refused_with_the_cause(reproducer, capsys, flags, cause):
    assert main(["reduce", reproducer, *flags]) == 2
    assert cause in capsys.readouterr().err


def test_the_layout_keeps_every_token():
    text = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : enable
struct S { int a[2]; };
int f(int x) { do { x = - -x + +x++ - --x; } while (x < 0); return x > 0 ? -1 : ~x; }
#pragma optimize(on)
int g(int x) { switch (x) { case 1: break; default: if (x > 2) { x--; } else x++; } return x; }
"""
    tokens = tokens_of(SourceFile(text, "a.frag", SourceOptions()))
    assert tokens_of(SourceFile(text_of(tokens), "a.frag", SourceOptions())) == tokens


def reduced(tmp_path, capsys, texts, rule=RULE, **options):
    """Reduce a failure of the rule in these sources, of which the files are gone by then."""
    paths = [tmp_path / name for name in texts]
    for path in paths:
        path.write_text(f"#version 450\n{texts[path.name]}\n")
    (finding,) = glslc.verify(*paths, save=tmp_path, rewrites=[rule], **options).findings
    for path in [*paths, *options.get("prelude", ())]:
        path.unlink()
    assert main(["reduce", str(finding.reproducer), "-o", str(tmp_path / "small.json")]) == 0
    assert glslc.verify(tmp_path / "small.json").findings[0].rule == rule
    return capsys.readouterr().out


def test_a_prelude_becomes_a_part_of_the_source(tmp_path, capsys):
    prelude = tmp_path / "common.h"
    prelude.write_text("#define LIMIT 3\nint low(int a) { return min(a, LIMIT); }\nint spare;\n")
    texts = {"a.vert": "in int n; out int r; void main() { r = low(n); }"}
    source = reduced(tmp_path, capsys, texts, prelude=[prelude])
    assert "spare" not in source
    assert not glslc.verify(glslc.compile(source, "vert", rewrites=[RULE]), save=None)


def test_a_fault_that_needs_both_stages_keeps_both(tmp_path, capsys):
    texts = {
        "a.vert": """in float x; flat out int k; out float spare;
            void main() { k = 3; spare = x; gl_Position = vec4(x); }""",
        "a.frag": """flat in int k; in float spare; uniform int n; out vec2 r;
            void main() { r = vec2(min(n, k), spare); }""",
    }
    source = reduced(tmp_path, capsys, texts, "(imin a 3) -> 3")
    assert source.count("#version") == 2
    assert "spare" not in source


def test_a_compute_shader_loses_its_barrier_and_shared_memory(tmp_path, capsys):
    text = """layout(local_size_x = 4) in; shared int board[4]; buffer Data { int limit, data[]; };
        void main() {
            board[gl_LocalInvocationIndex] = data[gl_GlobalInvocationID.x];
            barrier();
            data[gl_GlobalInvocationID.x] = min(board[3 - gl_LocalInvocationIndex], limit);
        }"""
    source = reduced(tmp_path, capsys, {"a.comp": text})
    assert "barrier" not in source
    assert "shared" not in source
