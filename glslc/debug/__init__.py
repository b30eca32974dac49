"""Checks, `debugPrintfEXT`, assertions, traces and coverage.

For all of these, `instrument` lowers the shader again with *probes*: extra instructions that report
what the source is doing. The *watcher* is the interpreter that acts on them, and the *checker* is a
watcher that also finds undefined behaviour. The interpreter is slow, so for a large launch the
*screen* turns the probes into ordinary SSA for the JIT. That flags the items (rows, tiles or
workgroups) that may have a fault, and the watcher replays only those.

A call passes through these in order:

    debuggable.py   decides whether the call is watched at all
    watched.py      holds the probed code (`instrument.py`, `probes.py`), and raises what is found
    inquiry.py      runs one launch: the screen if there is one, and then the watcher
    screened.py     compiles and runs the screen, which `screen.py` writes
    watcher.py      prints, asserts, counts and traces. `checker.py` adds the checks

Most checks are therefore written twice, once to suspect a fault and once to report it:

                           In the screen              In the checker
    uninitialised values   shadows.py                 uninitialised.py
    races                  shadows.py                 races.py
    undefined results      conditions.py              checker.py; both read `domains.py`

`trace.py` and `coverage.py` are the *observers*, which read the `Recording` that a launch leaves.
"""
