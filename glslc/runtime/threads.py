"""Threads that wait to run native code, while their caller stays free for timeouts and Ctrl-C."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from math import inf
from queue import Empty, SimpleQueue

Job = Callable[[], object]
Inbox = SimpleQueue[tuple[Job, Job]]  # What to run, and how to say that it has ended.

STACK_BYTES = 8 << 20  # A job that needs more gets a thread of its own, which is not kept.
_idle: list[Inbox] = []
_starting = threading.Lock()  # The size of a new stack is a setting of the whole process.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # A child has none of its parent's threads.
    os.register_at_fork(
        before=_starting.acquire,
        after_in_parent=_starting.release,
        after_in_child=_starting.release,
    )


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_all(jobs: Sequence[Job], stop: Job, deadline: float, stack_bytes: int = 0) -> bool:
    """Run each job on its own thread. Returns whether they ended in time. No job may raise.

    On a timeout or an interrupt, `stop` must make them end soon: they are waited for in any case,
    because they write into the caller's arrays.
    """
    bell: SimpleQueue[None] = SimpleQueue()
    started, ended = 0, list[None]()  # The workers keep the tally, as nothing interrupts them.

    def end() -> None:
        ended.append(None)
        bell.put(None)

    try:
        for job in jobs:
            _worker(stack_bytes).put((job, end))
            started += 1
        while len(ended) < started:
            left = min(max(deadline - time.monotonic(), 0), threading.TIMEOUT_MAX)
            bell.get(timeout=None if deadline == inf else left)
    except Empty:
        return False
    finally:
        stop()
        while len(ended) < started:
            bell.get()
    return True


def _worker(stack_bytes: int) -> Inbox:
    is_kept = stack_bytes < STACK_BYTES // 2
    with suppress(IndexError):
        if is_kept:
            return _idle.pop()
    inbox: Inbox = SimpleQueue()
    with _starting:
        outer = threading.stack_size(
            STACK_BYTES * (1 if is_kept else 2 + stack_bytes // STACK_BYTES)
        )
        try:
            threading.Thread(
                target=_serve, args=[inbox, is_kept], name="glslc", daemon=True
            ).start()
        except RuntimeError as error:
            raise MemoryError("no room for another thread") from error
        finally:
            threading.stack_size(outer)
    return inbox


def _serve(inbox: Inbox, is_kept: bool) -> None:
    while True:
        job, end = inbox.get()
        job()
        del job  # It holds the caller's arrays.
        if is_kept:
            _idle.append(inbox)
        end()
        if not is_kept:
            return
