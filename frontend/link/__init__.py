"""Linking: `merge` joins the sources of one stage, and `match` connects two stages."""

from glslc.frontend.link.merging import merge
from glslc.frontend.link.stages import check_stage, match

__all__ = ["check_stage", "match", "merge"]
