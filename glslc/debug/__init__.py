"""Checks, `debugPrintfEXT`, assertions, traces and coverage.

For all of these, `instrument` lowers the shader again with *probes*: extra instructions that report
what the source is doing. The *watcher* is the interpreter that acts on them, and the *checker* is a
watcher that also finds undefined behaviour. For a large launch, the *screen* turns the probes into
ordinary SSA for the JIT, and the watcher replays only the items that it flags.
"""
