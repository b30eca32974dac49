import re
from configparser import ConfigParser
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_setup_lists_every_package():
    """setuptools cannot find them by itself, since three top folders install under `glslc`."""
    setup = ConfigParser()
    setup.read(ROOT / "setup.cfg")
    found = {
        "glslc." + ".".join(path.parent.relative_to(ROOT).parts)
        for top in ("glslc", "frontend", "ir", "lowering")
        for path in (ROOT / top).rglob("*.py")
    }
    expected = {name.replace("glslc.glslc", "glslc") for name in found}
    assert set(setup["options"]["packages"].split()) == expected


def test_the_matrix_has_each_supported_python_and_the_lowest_version_of_each_dependency():
    setup, tox = ConfigParser(), ConfigParser()
    setup.read(ROOT / "setup.cfg"), tox.read(ROOT / "tox.ini")
    supported = re.findall(r"Python :: 3\.(\d+)", setup["metadata"]["classifiers"])
    assert re.findall(r"py3(\d+)", tox["tox"]["labels"]) == supported
    assert setup["options"]["python_requires"] == f">=3.{supported[0]}"

    def versions(text):
        return dict(re.findall(r"(\S+)[>=]=([\d.]+?)(?:\.0)*(?![\d.])", text))

    needed = setup["options"]["install_requires"] + setup["options.extras_require"]["test"]
    assert versions(tox["testenv:oldest"]["deps"]) == versions(needed)
