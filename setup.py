"""Puts the lexer's pattern and the parser's tables into the wheel. The rest is in setup.cfg."""

import subprocess
import sys

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithTables(build_py):
    def run(self) -> None:
        super().run()
        if not self.editable_mode:  # There the grammar may change, so its tables are cached.
            for module in "glslc.frontend.lexer", "glslc.frontend.syntax.tables":
                script = f"from {module} import write_built; write_built()"
                subprocess.run([sys.executable, "-B", "-c", script], cwd=self.build_lib, check=True)


setup(cmdclass={"build_py": BuildWithTables})
