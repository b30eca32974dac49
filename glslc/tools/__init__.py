"""The tools behind the subcommands: `verify`, `report`, `test` and `layout`."""
