"""What users have stored opens for ever. Each file here is of one version of one format.

They are never edited or made again: a new version of a format adds a file.
"""

import json
from pathlib import Path

import pytest

import glslc
from glslc.ir import target
from glslc.ir.qualifiers import Storage
from glslc.tools import report
from glslc.tools.verifier import reproducer

HERE = Path(__file__).parent


@pytest.mark.parametrize(
    ("suffix", "newest"),
    [
        ("repro.json", reproducer.FORMAT),
        ("report.json", report.FORMAT),
        ("target.toml", target.FORMAT),
    ],
)
def test_every_version_of_a_format_has_a_file(suffix, newest):
    kept = {path.name for path in HERE.glob(f"*.{suffix}")}
    assert kept >= {f"format-{version}.{suffix}" for version in range(1, newest + 1)}


@pytest.mark.parametrize("path", sorted(HERE.glob("*.repro.json")), ids=lambda path: path.name)
def test_a_reproducer_gives_the_finding_that_it_recorded(path):
    (finding,) = glslc.verify(path).findings
    assert f"{finding.headline}: {finding.problem}" == json.loads(path.read_text())["finding"]


def test_a_target_file_of_format_1_opens():
    classes = frozenset({Storage.UNIFORM, Storage.INPUT})
    expected = target.Target("chip", classes, 8, target.Multiply.XMAD, True, True)
    assert target.load_target(HERE / "format-1.target.toml") == expected


def test_a_target_file_of_format_2_has_costs_over_those_of_its_base():
    costs = target.load_target(HERE / "format-2.target.toml").costs
    assert costs == target.TARGETS["cpu"].costs._replace(texture=40, divide=6)


def keys(value, path=""):
    """The path of every key in some JSON, with the type of its value."""
    if isinstance(value, list):
        return {key for each in value for key in keys(each, f"{path}[]")}
    if isinstance(value, dict):
        return {key for name, each in value.items() for key in keys(each, f"{path}.{name}")}
    return {(path, type(value))}


@pytest.mark.parametrize("path", sorted(HERE.glob("*.report.json")), ids=lambda path: path.name)
def test_a_report_still_has_every_key_of_an_old_one_which_still_prints(path):
    stored = json.loads(path.read_text())
    results = [
        *[report.Measured(**each) for each in stored["programs"]],
        *[report.Failed(**each) for each in stored["failed"]],
    ]
    flags = [report.Configuration(stored[key], None, None) for key in ("baseline", "flags")]
    assert keys(stored) <= keys(json.loads(json.dumps(report.summarise(results, *flags))))
    assert "total instructions in shared programs: 5 -> 4 (-20.00%)" in report.as_text(stored)
