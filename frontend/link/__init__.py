"""Linking: `merging` joins the sources of one stage, and `stages` connects two stages."""
