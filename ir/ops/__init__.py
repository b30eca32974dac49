"""The primitive operations of both IRs: their types in `kinds.py`, and their rows in `table.py`."""

from glslc.ir.ops.kinds import *  # noqa: F403
from glslc.ir.ops.table import *  # noqa: F403
