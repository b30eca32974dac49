"""Drives the compiler: its options, the table of passes, plugins, linking and code for a GPU."""
