"""Threads that wait to run native code, while their caller stays free for timeouts and Ctrl-C."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from math import inf
from queue import Empty, SimpleQueue

Job = Callable[[], object]
Inbox = SimpleQueue[tuple[Job, SimpleQueue[None]]]

_idle: list[Inbox] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # A child has none of its parent's threads.


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_all(jobs: Sequence[Job], stop: Job, deadline: float) -> bool:
    """Run each job on its own thread. Returns whether they ended in time.

    On a timeout or an interrupt, `stop` must make them end soon: they are waited for in any case,
    because they write into the caller's arrays.
    """
    finished: SimpleQueue[None] = SimpleQueue()
    running = 0
    try:
        for job in jobs:
            _worker().put((job, finished))
            running += 1
        while running:
            finished.get(timeout=None if deadline == inf else max(deadline - time.monotonic(), 0))
            running -= 1
    except Empty:
        return False
    finally:
        if running:
            stop()
        for _ in range(running):
            finished.get(timeout=None)
    return True


def _worker() -> Inbox:
    try:
        return _idle.pop()
    except IndexError:
        inbox: Inbox = SimpleQueue()
        threading.Thread(target=_serve, args=[inbox], name="glslc", daemon=True).start()
        return inbox


def _serve(inbox: Inbox) -> None:
    while True:
        job, finished = inbox.get()
        job()
        del job  # It holds the caller's arrays.
        _idle.append(inbox)
        finished.put(None)
