"""Threads that wait to run native code, while their caller stays free for timeouts and Ctrl-C."""

import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from math import inf
from queue import Empty, SimpleQueue

Job = Callable[[], object]
Cores = frozenset[int]  # Where a thread may run. It is empty if the system does not say.
Inbox = SimpleQueue[Job | None]  # A worker runs what it is sent, and None ends it.

STACK_BYTES = 8 << 20  # A job that needs more gets a thread of its own, which is not kept.
_idle: defaultdict[Cores, list[Inbox]] = defaultdict(list)
_starting = threading.Lock()  # The size of a new stack is a setting of the whole process.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # A child has none of its parent's threads.
    os.register_at_fork(
        before=_starting.acquire,
        after_in_parent=_starting.release,
        after_in_child=_starting.release,
    )


def cores() -> int:
    return len(_allowed()) or os.cpu_count() or 1


def run_together(jobs: Sequence[Job], stop: Job, deadline: float, stack_bytes: int = 0) -> bool:
    """Run jobs that share some work, each on its own thread. Returns whether they ended in time.

    A job ends only when no work is left to take. So once one has, those that are still waiting for
    a core are withdrawn. No job may raise.

    On a timeout or an interrupt, `stop` must make them end soon: they are waited for in any case,
    because they write into the caller's arrays.
    """
    bell: SimpleQueue[None] = SimpleQueue()
    waiting, running = list(jobs), list[None]()  # Nothing interrupts the workers' own tally.

    def take_job() -> None:
        running.append(None)  # First, so that the caller never misses a job that has been taken.
        with suppress(IndexError):
            waiting.pop()()
        running.pop()
        bell.put(None)

    def wait() -> None:
        left = min(max(deadline - time.monotonic(), 0), threading.TIMEOUT_MAX)
        bell.get(timeout=None if deadline == inf else left)

    is_kept, workers = stack_bytes < STACK_BYTES // 2, list[tuple[Cores, Inbox]]()
    try:
        for place in _places(len(jobs)):
            inbox = _worker(place) if is_kept else _start(place, 2 + stack_bytes // STACK_BYTES)
            workers.append((place, inbox))
            inbox.put(take_job)
        wait()
        waiting.clear()
        while running:
            wait()
    except Empty:
        return False
    finally:
        waiting.clear()
        stop()
        while running:
            bell.get()
        for place, inbox in workers:
            if is_kept:
                _idle[place].append(inbox)
            else:
                inbox.put(None)
    return True


def _allowed() -> Cores:
    return frozenset(os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ())


def _places(jobs: int) -> list[Cores]:
    """Where each job may run: on a core of its own, if there is a job for every core.

    Linux wakes the last worker while the caller still holds a core, so it would often put two
    workers on one core, and leave them there for longer than a launch takes.
    """
    allowed = _allowed()
    return [frozenset([core]) for core in allowed] if jobs == len(allowed) else [allowed] * jobs


def _worker(place: Cores) -> Inbox:
    try:
        return _idle[place].pop()
    except IndexError:
        return _start(place, stacks=1)


def _start(place: Cores, stacks: int) -> Inbox:
    inbox: Inbox = SimpleQueue()
    with _starting:
        outer = threading.stack_size(stacks * STACK_BYTES)
        try:
            threading.Thread(target=_serve, args=[inbox, place], name="glslc", daemon=True).start()
        except RuntimeError as error:
            raise MemoryError("no room for another thread") from error
        finally:
            threading.stack_size(outer)
    return inbox


def _serve(inbox: Inbox, place: Cores) -> None:
    if place:
        with suppress(OSError):  # A sandbox may forbid it, which only costs time.
            os.sched_setaffinity(0, place)
    while job := inbox.get():
        job()
