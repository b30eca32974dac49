"""The generator's shaders are valid and varied, they verify, and a failing one shrinks."""

import re
from functools import partial

import pytest

import glslc
from glslc.tools.verifier.builds import Subject
from tests.generator.campaign import Failure, main, try_seed
from tests.generator.judge import verifies
from tests.generator.pieces import Piece, sequence, shrink, statement
from tests.generator.shaders import generate, generate_portable, sources


@pytest.mark.parametrize("seed", range(24))
def test_a_random_shader_verifies(seed):
    assert try_seed(generate, verifies, seed) is None


def test_a_seed_decides_the_shader():
    assert generate(7) == generate(7) != generate(8)


def test_the_shaders_use_the_whole_vocabulary():
    text = "".join(str(generate(seed)) for seed in range(60))
    words = "for while do break continue return switch default inout discard barrier shared flat"
    words += " spare gl_FragCoord mediump double float16_t int8_t uint16_t int64_t Neighbours"
    words += " EmitVertex EndPrimitive patch gl_TessCoord gl_out"
    assert set(words.split()) <= set(re.findall(r"\w+", text))


def test_portable_shaders_have_no_floats_and_verify():
    for seed in range(3):
        shader = generate_portable(seed, size=8)
        assert not re.search(r"\b(float|vec\d|mat\d)", sources(shader)["comp"])
        assert verifies(shader, seed, "cpu") is None


def test_shrinking_keeps_only_what_fails():
    def number(text, *parts):
        return Piece(text, parts, "int", "1")

    guilty = statement("x = @;", number("(@ + @)", number("a"), number("bad(@)", number("b"))))
    tree = sequence([statement("y++;"), statement("if (c) {\n@}", guilty), statement("z++;")])
    assert str(shrink(tree, lambda smaller: "bad" in str(smaller))) == "x = bad(1);\n"


def test_a_wrong_rule_is_found():
    rule = "(fadd a b) -> (fsub a b)"
    failures = (verifies(generate(seed, 2), seed, "cpu", rewrites=[rule]) for seed in range(20))
    assert next(filter(None, failures)).kind == f"--rewrite '{rule}'"


def test_an_optimiser_that_ignores_overlap_is_found(monkeypatch):
    def build(subject, options):
        return real(subject, options._replace(aliased=frozenset()) if options.opt else options)

    real = Subject.build
    monkeypatch.setattr(Subject, "build", build)
    seeds = [seed for seed in range(100) if "comp" in sources(generate(seed))]
    failures = (verifies(generate(seed), seed, "cpu") for seed in seeds)
    assert "of one array" in next(filter(None, failures)).detail


def test_a_failing_shader_shrinks_to_a_small_valid_one():
    def has_a_loop(shader, seed, target):
        stages = [glslc.compile(text, stage, opt=0) for stage, text in sources(shader).items()]
        return Failure("loop", "") if any(each.stats["loops"] for each in stages) else None

    seed = next(seed for seed in range(20) if has_a_loop(generate(seed, 4), seed, "cpu"))
    failure = try_seed(partial(generate, size=4), has_a_loop, seed)
    assert failure.kind == "loop"
    assert len(failure.detail) < len(str(generate(seed, 4))) / 3


def test_the_command_counts_failures_and_says_how_to_repeat_them(capsys):
    def judge(shader, seed, target):
        return Failure("odd", "") if seed == 5 and "main" in str(shader) else None

    assert main(generate, judge, "", ["--seed", "4", "--count", "4"]) == 1
    output = capsys.readouterr().out
    assert output.startswith("FAIL --seed 5 --count 1 (i965): odd\n")
    assert "4 shaders from seed 4, 1 failed\n  cpu: 1, gles2: 1, i965: 1, maxwell: 1\n" in output
