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
