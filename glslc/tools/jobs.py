"""Runs a job for each of many files, in parallel. A crash on one does not stop the others."""

import os
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from threading import Thread
from typing import TypeVar

from glslc.ir.errors import UsageError

F = TypeVar("F")  # The file or files of one job.
R = TypeVar("R")


def files_under(paths: Sequence[str], suffixes: Sequence[str]) -> list[str]:
    """Each file as it was given, and in place of a folder its files with these suffixes."""
    files = []
    for path in paths:
        if not Path(path).is_dir():
            files.append(path)
        elif found := sorted(str(p) for p in Path(path).rglob("*") if p.suffix.lower() in suffixes):
            files += found
        else:
            raise UsageError(f"there is no {' or '.join(suffixes)} file in {path}")
    return files


def in_parallel(
    job: Callable[[F], R], files: Sequence[F], workers: int, crashed: Callable[[F, str], R]
) -> Iterator[R]:
    """The results in order. For a fault in glslc itself, `crashed` gets the file and a reason."""
    guarded = partial(_guarded, job, crashed)
    if workers == 1 or len(files) == 1:
        yield from map(guarded, files)
        return
    done = 0
    while done < len(files):
        for result in _until_a_worker_dies(guarded, files[done:], workers):
            yield result
            done += 1
        for suspect in files[done : done + 1]:  # Another file may be to blame, so try it alone.
            alone = list(_until_a_worker_dies(guarded, [suspect], 1))
            yield from alone or [crashed(suspect, "internal error: the process died")]
            done += 1


def in_worker(job: Callable[[], R], cpu_seconds: float) -> R | None:
    """The result of a job that may crash its process, or None if it does or runs for too long."""
    results = list(_until_a_worker_dies(partial(_limited, cpu_seconds), [job], 1))
    return results[0] if results else None


def _limited(cpu_seconds: float, job: Callable[[], R]) -> R:
    def end_when_spent() -> None:
        while time.process_time() < cpu_seconds:
            time.sleep(0.1)
        os._exit(1)

    Thread(target=end_when_spent, daemon=True).start()
    return job()


def _guarded(job: Callable[[F], R], crashed: Callable[[F, str], R], file: F) -> R:
    try:
        return job(file)
    except MemoryError:
        return crashed(file, "there is not enough memory")
    except Exception as error:
        return crashed(file, f"internal error: {type(error).__name__}: {error}")


def _until_a_worker_dies(job: Callable[[F], R], files: Sequence[F], workers: int) -> Iterator[R]:
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import active_children, get_context

    others, context = set(active_children()), get_context("fork" if _can_fork() else "spawn")
    pool = ProcessPoolExecutor(min(workers, len(files)), context, _start_worker)
    try:
        yield from pool.map(job, files)
    except BrokenExecutor:
        return
    except BaseException:  # Nobody wants the results now, so do not wait for them.
        for worker in set(active_children()) - others:
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _can_fork() -> bool:
    """A forked worker starts at once, but would wait for ever for a lock that another thread held.

    Only Linux lists a process's threads, with those of native libraries, in this folder.
    """
    return len(list(Path("/proc/self/task").glob("*"))) == 1


def _start_worker() -> None:
    """A worker leaves Ctrl-C to its parent, and never outlives it."""
    from multiprocessing import parent_process

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=end_with_parent, daemon=True).start()
