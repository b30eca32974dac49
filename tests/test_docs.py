"""Runs the examples in the manual, page by page, in a folder that holds a copy of examples/.

- A block whose first line is a comment with just a file's name writes that file.
- In a `console` block each `$` line is run, and must print what follows it. `...` matches anything.
- A `python` block is executed, and a `pycon` block is a doctest. They share a page's names.

`pytest --refresh` rewrites the output of `console` blocks that no longer match.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_console(text):
    """The block as it should read."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    found = ""
    for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
        printed = subprocess.run(
            command,
            shell=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            env=os.environ | {"PATH": path, "PYTEST_ADDOPTS": ""},
        ).stdout
        matches = doctest.OutputChecker().check_output(expected, printed, FLAGS)
        found += f"$ {command}\n{expected if matches else printed}"
    return found


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_do_what_the_page_says(page, tmp_path, monkeypatch, request):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}

    def run(block):
        language, text = block.groups()
        if file := re.match(r"(?://|#) ([\w/-]+\.\w+)\n", text):
            Path(file[1]).parent.mkdir(exist_ok=True)
            Path(file[1]).write_text(text, encoding="utf-8")
        elif language == "console":
            return f"```console\n{run_console(text)}```"
        elif language == "python":
            exec(compile(text, page.name, "exec"), names)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(text, names, page.name, None, 0)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
            names.update(test.globs)
        return block[0]

    found = BLOCK.sub(run, page.read_text(encoding="utf-8"))
    if request.config.getoption("--refresh"):
        page.write_text(found, encoding="utf-8")
    assert found == page.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = BLOCK.sub("", page.read_text(encoding="utf-8"))
    links = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
