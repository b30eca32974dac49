"""`python -m glslc`."""

import sys

from glslc.cli import main

sys.exit(main())
