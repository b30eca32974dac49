"""Threads that wait to run native code, while their caller stays free for timeouts and Ctrl-C."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from queue import Empty, SimpleQueue

Job = Callable[[], object]
Cores = frozenset[int]
Inbox = SimpleQueue[tuple[Job, Job]]  # What to run, and how to say that it has ended.


@dataclass(slots=True)
class _Worker:
    inbox: Inbox
    thread_id: int = 0  # The system's.
    cores: Cores = frozenset()  # Those that it has been confined to.


STACK_BYTES = 8 << 20  # A job that needs more gets a thread of its own, which is not kept.
_idle: list[_Worker] = []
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


def _allowed() -> Cores:
    """The cores that this thread may use, or none if the system does not say."""
    return frozenset(os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ())


def _places(jobs: int) -> list[Cores]:
    """Where each job may run: on a core of its own, if there is a job for every core.

    Linux wakes the last worker while the caller still holds a core, so it would often put two
    workers on one core, and leave them there for longer than a launch takes.
    """
    allowed = _allowed()
    return [frozenset([core]) for core in allowed] if jobs == len(allowed) else [allowed] * jobs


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
        for job, place in zip(jobs, _places(len(jobs)), strict=True):
            _worker(stack_bytes, place).inbox.put((job, end))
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


def _worker(stack_bytes: int, place: Cores) -> _Worker:
    """An idle worker or a new one, confined to these cores."""
    is_kept = stack_bytes < STACK_BYTES // 2
    worker = _take_idle() if is_kept else None
    worker = worker or _start(1 if is_kept else 2 + stack_bytes // STACK_BYTES, is_kept)
    if worker.cores != place:
        worker.cores = place
        with suppress(OSError):  # A sandbox may forbid it, which only costs time.
            os.sched_setaffinity(worker.thread_id, place)
    return worker


def _take_idle() -> _Worker | None:
    try:
        return _idle.pop()
    except IndexError:
        return None


def _start(stacks: int, is_kept: bool) -> _Worker:
    worker = _Worker(SimpleQueue())
    thread = threading.Thread(target=_serve, args=[worker, is_kept], name="glslc", daemon=True)
    with _starting:
        outer = threading.stack_size(stacks * STACK_BYTES)
        try:
            thread.start()
        except RuntimeError as error:
            raise MemoryError("no room for another thread") from error
        finally:
            threading.stack_size(outer)
    worker.thread_id = thread.native_id or 0
    return worker


def _serve(worker: _Worker, is_kept: bool) -> None:
    while True:
        job, end = worker.inbox.get()
        job()
        del job  # It holds the caller's arrays.
        if is_kept:
            _idle.append(worker)
        end()
        if not is_kept:
            return
