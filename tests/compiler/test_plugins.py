"""Plugins and added rules take part in the pipeline as its own passes and rules do."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import glslc
from glslc.api.shader import compilation_of
from glslc.cli import main
from glslc.compiler import plugins as plugin_loader
from glslc.compiler.compilation import Compilation
from glslc.compiler.options import Options

EXAMPLE = Path(__file__).parents[2] / "examples" / "plugins" / "reciprocal.py"
DIVIDES = """#version 450
in vec2 x;
out vec2 y;
void main() { y = x / vec2(8.0, 3.0); }
"""
INTEGERS = """#version 450
in ivec2 a;
out int n;
void main() { n = a.x * 2 + a.y * a.y; }
"""
IDLE = "@{}\ndef idle(ir, context):\n    return False\n"


@pytest.fixture
def plugin(tmp_path):
    def write(text):
        path = tmp_path / "mine.py"
        path.write_text(f"from glslc.plugin import *\n{text}")
        return path

    return write


@pytest.fixture
def shader(tmp_path):
    (tmp_path / "a.vert").write_text(DIVIDES)
    return str(tmp_path / "a.vert")


def names(**options):
    return [each.name for each in Options.of(**options).passes]


@pytest.mark.parametrize("engine", ["jit", "interpreter"])
def test_the_example_replaces_only_the_exact_division(engine):
    compiled = glslc.compile(DIVIDES, "vert", plugins=[EXAMPLE], disable="algebraic")
    assert (compiled.stats["ops"]["fmul"], compiled.stats["ops"]["fdiv"]) == (1, 1)
    assert compiled.run({"x": [[2.0, 6.0]]}, engine=engine)["y"].tolist() == [[0.25, 2.0]]
    assert [each.message for each in compiled.remarks] == ["division by 8.0 became a multiply"]


@pytest.mark.parametrize("options", [{"disable": ["reciprocal", "algebraic"]}, {"opt": 0}])
def test_a_plugin_can_be_left_out(options):
    assert glslc.compile(DIVIDES, "vert", plugins=EXAMPLE, **options).stats["ops"]["fdiv"] == 2


def test_it_is_listed_and_dumped(shader, capsys):
    assert main(["--plugin", str(EXAMPLE), "--list-passes"]) == 0
    [line] = [line for line in capsys.readouterr().out.splitlines() if "reciprocal" in line]
    assert line.split()[:5] == ["reciprocal", "optimise", "-O1", "Turn", "division"]
    flags = ["--plugin", str(EXAMPLE), "--disable=algebraic", "--print-after=reciprocal"]
    assert main([shader, *flags, "-o", "-"]) == 0
    dump = capsys.readouterr().err
    assert dump.startswith("; after reciprocal\n")
    assert "0.125" in dump


@pytest.mark.parametrize(
    ("declaration", "following"),
    [
        ('ssa_pass("idle", before="simplify")', "simplify"),
        ('ssa_pass("idle", after="dead-code")', "control-flow"),
        ('ssa_pass("idle", before="algebraic")', "simplify"),
        ('ssa_pass("idle")', "link-varyings"),
        ('tree_pass("idle", before="unroll")', "unroll"),
        ('tree_pass("idle")', "expand-builtins"),
    ],
)
def test_a_pass_goes_where_it_asks(plugin, declaration, following):
    order = names(plugins=[plugin(IDLE.format(declaration))])
    assert order[order.index("idle") + 1] == following


def test_a_tree_pass_changes_the_code_but_not_the_checked_tree(plugin):
    path = plugin("""
@tree_pass("halve")
def halve(module, context):
    def visit(node):
        if isinstance(node, tree.Constant) and node.bits == (2,):
            return tree.Constant(node.type, (1,))
    return rewrite_tree(module, visit)
""")
    compiled = glslc.compile(INTEGERS, "vert", plugins=[path])
    assert compiled.run({"a": [[5, 3]]})["n"].tolist() == [14]
    assert glslc.Shader(Compilation(compilation_of(compiled).module, Options())).run(
        {"a": [[5, 3]]}
    )["n"].tolist() == [19]


def test_beside_a_linking_pass_it_sees_each_stage(plugin):
    path = plugin("""
@ssa_pass("look", after="link-varyings")
def look(code, context):
    context.counts[code.stage] += 1
""")
    vertex = glslc.compile("void main() { gl_Position = vec4(0.0); }", "vert", plugins=[path])
    program = glslc.link(vertex, glslc.compile("void main() {}", "frag", plugins=[path]))
    assert {"vert", "frag"} <= set(compilation_of(program.vertex).pipeline.context.counts)


@pytest.mark.parametrize(
    ("text", "status", "message"),
    [
        ("x = 1 / 0", 2, "cannot load plugin FILE: ZeroDivisionError at FILE:2: division by zero"),
        ("def (", 2, "cannot load plugin FILE: SyntaxError: invalid syntax (mine.py, line 2)"),
        ("raise SystemExit(3)", 2, "cannot load plugin FILE: SystemExit at FILE:2: 3"),
        ("", 2, "plugin FILE has no pass"),
        (IDLE.format("ssa_pass"), 2, "TypeError at FILE:2: a pass needs a name"),
        (IDLE.format('ssa_pass("unroll")'), 2, "plugin FILE: there is already a pass 'unroll'"),
        (IDLE.format('ssa_pass("p", after="unroll")'), 2, "'p' cannot go beside 'unroll'. The SSA"),
        (IDLE.format('ssa_pass("p", before="a", after="b")'), 2, "not both"),
        (
            '@ssa_pass("p")\ndef p(code, c):\n    rewrite(code, c, lambda b, v: b.emit("no"))',
            1,
            "pass 'p' of plugin FILE raised KeyError at FILE:4: 'no'",
        ),
        (
            '@ssa_pass("p")\ndef p(code, context):\n    del code.body[0]',
            1,
            "pass 'p' of plugin FILE broke the IR: <fmul.f32",
        ),
        (
            '@ssa_pass("p")\ndef p(code, context):\n    code.body = None',
            1,
            "pass 'p' of plugin FILE broke the IR",
        ),
        (
            '@tree_pass("p")\ndef p(m, context):\n    m.main.body = (tree.Exit(tree.Label("l")),)',
            1,
            "pass 'p' of plugin FILE broke the IR",
        ),
    ],
)
def test_a_faulty_plugin_is_named_on_one_line(plugin, shader, capsys, text, status, message):
    path = str(plugin(text))
    assert main([shader, "--plugin", path, "-o", "-"]) == status
    [line] = capsys.readouterr().err.splitlines()
    assert message in line.replace(path, "FILE")


@pytest.mark.parametrize("missing", ["no_such_plugin", "no/such.py"])
def test_a_missing_plugin_is_named(missing):
    with pytest.raises(glslc.UsageError, match=f"cannot load plugin .*{missing}"):
        glslc.compile(DIVIDES, "vert", plugins=[missing])


def test_a_pass_that_never_settles_is_stopped(plugin):
    path = plugin('@ssa_pass("busy")\ndef busy(code, context):\n    return True')
    assert glslc.compile(INTEGERS, "vert", plugins=[path]).run({"a": [[5, 3]]})["n"] == [19]


def test_options_reach_a_new_process():
    script = (
        "import pickle, sys, glslc.api.compiling as api; options = pickle.load(sys.stdin.buffer);"
        f"shader = api.build({DIVIDES!r}, 'a.vert', api.source_options(), options);"
        "print(shader.stats['ops']['fdiv'], options.rewrites[0].pattern.op)"
    )
    options = Options.of(
        plugins=[os.path.relpath(EXAMPLE)],
        disable="algebraic",
        rewrites=["(imul a 2) -> (iadd a a)"],
    )
    printed = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(options))
    assert printed.split() == [b"1", b"imul"]


def test_an_installed_plugin_is_active_unless_turned_off(tmp_path, monkeypatch):
    (tmp_path / "installed_plugin.py").write_text(EXAMPLE.read_text())
    (info := tmp_path / "installed_plugin-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: installed_plugin\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[glslc.passes]\nmine = installed_plugin\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(plugin_loader, "installed", plugin_loader.installed.__wrapped__)
    assert "reciprocal" in names()
    assert names(plugins=["installed_plugin"]).count("reciprocal") == 1
    monkeypatch.setenv("GLSLC_NO_INSTALLED_PLUGINS", "1")
    assert "reciprocal" not in names()
    assert "reciprocal" in names(plugins=[sys.modules["installed_plugin"]])


def test_an_added_rule_is_tried_before_the_built_in_ones():
    text = INTEGERS.replace("* 2", "* 1")
    compiled = glslc.compile(text, "vert", rewrites=["(imul a 1) -> (ineg a)"])
    assert compiled.run({"a": [[5, 3]]})["n"].tolist() == [4]


@pytest.mark.parametrize(
    "rule",
    [
        "(iadd a b) -> (iadd b a)",
        "(iadd a b) -> (isub a (ineg b))",
        "(iadd a b) -> (iadd (iadd a 1) (iadd b -1))",
        "(imul a b) -> (isub (imul (iadd a b) b) (imul b b))",
    ],
)
def test_a_rule_that_loops_or_grows_is_dropped(rule):
    compiled = glslc.compile(INTEGERS, "vert", rewrites=[rule], validate=True)
    assert compiled.stats["instructions"] < 200
    assert compiled.run({"a": [[5, 3]]})["n"].tolist() == [19]
    assert any("never settle" in each.message for each in compiled.remarks)


def test_a_rule_applies_only_where_its_types_fit():
    text = DIVIDES.replace("x / vec2(8.0, 3.0)", "x.x > 0.0 ? x : -x")
    compiled = glslc.compile(text, "vert", rewrites="(bcsel c a b) -> (bcsel c 1 b)", validate=True)
    np.testing.assert_array_equal(compiled.run({"x": [[2.0, 6.0]]})["y"], [[2.0, 6.0]])


@pytest.mark.parametrize(
    ("rule", "why"),
    [
        ("(imul a 2)", "it ends too early"),
        ("(times a 2) -> a", "'times' is not an arithmetic op"),
        ("(imul a) -> a", "'imul' takes 2 operands, not 1"),
        ("(imul a 2.0) -> a", "its types disagree"),
        ("(imul a 2) -> b", "a name that the pattern lacks"),
        ("(imul a 0x10000000000000000) -> a", "0x10000000000000000 does not fit in 64 bits"),
    ],
)
def test_a_bad_rule_is_explained(shader, capsys, rule, why):
    assert main([shader, "--rewrite", rule, "-o", "-"]) == 2
    error = capsys.readouterr().err
    assert error.startswith(f"glslc: error: bad rule '{rule}': ")
    assert why in error
