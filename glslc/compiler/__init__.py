"""Drives the compiler: options, the table of passes, plugins, linking and each form of output."""
