"""Run the command line in this process."""

import pytest

from glslc.cli import main


@pytest.fixture
def glslc(capsys):
    def run(line, status=0):
        try:
            assert main(line.split() if isinstance(line, str) else line) == status
        except SystemExit as exit:
            assert exit.code == status
        return capsys.readouterr()

    return run
