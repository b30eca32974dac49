import os
import threading
from functools import partial

from glslc.tools.jobs import in_parallel, in_worker


def test_a_job_that_kills_its_worker_spoils_no_other():
    fatal = f"__import__('os')._exit(1) if __import__('os').getpid() != {os.getpid()} else 0"
    results = list(in_parallel(eval, ["1", fatal, "1 / 0", "4"], 2, "{1}".format))
    assert results[::3] == [1, 4]
    assert "process died" in results[1]
    assert "ZeroDivisionError" in results[2]


def test_workers_do_not_inherit_a_lock_that_another_thread_holds(monkeypatch):
    monkeypatch.setattr(os, "held_lock", threading.Lock(), raising=False)
    with os.held_lock:
        waiter = threading.Thread(target=os.held_lock.acquire, daemon=True)
        waiter.start()
        probe = "hasattr(__import__('os'), 'held_lock')"
        assert list(in_parallel(eval, [probe] * 2, 2, "{1}".format)) == [False, False]
    waiter.join()


def test_a_job_in_a_worker_has_a_limit_on_its_time():
    assert in_worker(partial(abs, -3), cpu_seconds=60) == 3
    assert in_worker(partial(exec, "while True: pass"), cpu_seconds=0.1) is None
