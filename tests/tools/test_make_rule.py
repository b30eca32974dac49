"""GNU make reads back the names that a rule was given."""

import os
import shutil
import subprocess

import pytest

from glslc.ir.errors import UsageError
from glslc.tools.make_rule import rule

NAMES = [f"a{each}b" for each in " #$:=|;%*?&()'\"\\é"]
NAMES += ["a[X]b", "a\\ b", "a\\#b", "a\\;b", "a\\*b", "a:=b", "$(a)b", "a&", "define", "~$a"]


@pytest.mark.skipif(os.name != "posix" or not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize(
    ("target", "source"),
    [("out", "a\tb"), *[("out", name) for name in NAMES], *[(name, "in") for name in NAMES]],
)
def test_make_rebuilds_the_target_from_the_source(tmp_path, target, source):
    for name in target, source, "aXb":  # The last would match a wildcard.
        (tmp_path / name).touch()
    os.utime(tmp_path / target, (1, 1))
    text = rule("all", [target]) + rule(target, [source]) + "\t$(info $@ from $^)\n"
    (tmp_path / "Makefile").write_text(text)
    made = subprocess.run(["make", "-rs"], cwd=tmp_path, capture_output=True, text=True)
    assert (made.stdout, made.stderr) == (f"{target} from {source}\n", "")


@pytest.mark.parametrize(
    ("target", "source"),
    [("out", name) for name in ("a\nb", "a ", "lib(a)", "~/a")] + [("a\tb", "in"), ("%*", "in")],
)
def test_a_name_without_a_spelling_is_refused(target, source):
    with pytest.raises(UsageError, match="no way to spell"):
        rule(target, [source])


def test_standard_input_is_no_prerequisite():
    assert rule("out", ["<stdin>", "a.glsl", "a.glsl"]) == "out: a.glsl\n"
