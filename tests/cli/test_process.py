"""Failing streams, a lack of memory and signals end a command without a traceback."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and signals")
PLUGIN = """
import os, time
from glslc.plugin import ssa_pass

@ssa_pass("stall")
def stall(code, context):
    os.write(1, b"started\\n")
    time.sleep(600)
"""


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    Path("a.frag").write_text("#extension GL_NO_such : enable\nvoid main() {}")


def shell(line):
    command = f'exec "$0" -m glslc {line}'
    return subprocess.run(["sh", "-c", command, sys.executable], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a.frag -w -o - >/dev/full", "cannot write standard output: No space left on device"),
        ("a.frag -w -o - >&-", "cannot write standard output: Bad file descriptor"),
        ("- -fshader-stage=frag <&-", "cannot read standard input: Bad file descriptor"),
        ("--list-passes >/dev/full", "No space left on device"),
        ("--version >/dev/full", "No space left on device"),
    ],
)
def test_a_failing_stream_is_one_line(line, message):
    result = shell(line)
    assert (result.returncode, result.stderr) == (2, f"glslc: error: {message}\n")


def test_a_closed_stream_that_is_not_needed_does_no_harm():
    assert shell("a.frag <&- >&- 2>&-").returncode == 0
    assert "@shader" in Path("a.frag.ll").read_text()


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
def test_a_lost_warning_does_not_spoil_the_output(redirection):
    result = shell(f"a.frag -M {redirection}")
    assert (result.returncode, result.stdout) == (0, "a.frag.ll: a.frag\n")


def test_endless_input_meets_the_limit_on_source():
    assert "past the limit" in shell("- -fshader-stage=frag </dev/zero").stderr


def test_a_lack_of_memory_is_one_line(glslc, monkeypatch):
    monkeypatch.setattr("glslc.cli.compile.compile_all", lambda _: bytes(2**62))
    assert glslc("a.frag", 2).err == "glslc: error: there is not enough memory\n"


@pytest.mark.parametrize(
    ("line", "sent", "status"),
    [
        ("a.frag", signal.SIGINT, 130),
        ("verify a.frag a.frag -j2", signal.SIGINT, 130),
        ("verify a.frag a.frag -j2", signal.SIGTERM, -signal.SIGTERM),
    ],
)
def test_a_signal_ends_the_command_and_its_workers(line, sent, status):
    Path("stall.py").write_text(PLUGIN)
    with subprocess.Popen(
        [sys.executable, "-m", "glslc", *line.split(), "-w", "--plugin", "stall.py"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline() == b"started\n"
        process.send_signal(sent)
        _, errors = process.communicate(timeout=60)  # The pipes stay open while a worker lives.
    assert (process.returncode, errors) == (status, b"")
