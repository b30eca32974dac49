"""Verify random shaders on each target in turn, and shrink any that fails."""

import sys

from tests.generator.campaign import main
from tests.generator.judge import passes
from tests.generator.shaders import generate

if __name__ == "__main__":
    sys.exit(main(generate, passes, __doc__))
