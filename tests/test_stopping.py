"""An endless shader can be stopped, and a Shader can be shared by threads and by forks."""

import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import glslc
from tests.bits import assert_same_bits

pytestmark = pytest.mark.parametrize("engine", ["jit", "interpreter"])
needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and signals")

SPIN = "uniform float step; float spin(float x) { while (x < 9.0) x += step; return x; }"
TRIANGLE = {"p": [[-1, -1], [3, -1], [-1, 3]]}


def shader(source, stage):
    return glslc.compile(f"#version 450\n{SPIN}\n{source}", stage)


def program(position, colour):
    vertex = shader(f"in vec2 p; void main() {{ gl_Position = vec4(p, 0, {position}); }}", "vert")
    return glslc.link(vertex, shader(f"out vec4 c; void main() {{ c = vec4({colour}); }}", "frag"))


def rendering():
    spinner = shader("out vec4 c; void main() { c = vec4(spin(gl_FragCoord.x)); }", "frag")
    return lambda **how: spinner.render((64, 64), **how)


def calling():
    library = glslc.compile(SPIN)
    return lambda **how: library.call("spin", np.zeros(100), **how)


def barriers():
    source = """layout(local_size_x = 128) in; shared float s; buffer B { float o; };
        void main() { for (float x = 0; x < 9; x += step) { barrier(); s = x; } o = s; }"""
    kernel = shader(source, "comp")
    return lambda **how: kernel.dispatch(8, buffers={"B": np.zeros(1, "f")}, **how)


def drawing(position="1", colour="spin(gl_FragCoord.x)"):
    linked = program(position, colour)
    return lambda **how: linked.draw((32, 32), TRIANGLE, **how)


ENDLESS = [rendering, calling, barriers, drawing, lambda: drawing("spin(p.x)", "1")]
NAMES = ["render", "call", "barriers", "draw fragments", "draw vertices"]


@pytest.fixture
def interruptible():
    """A background job inherits SIGINT as ignored, and Python then installs no handler for it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def assert_nothing_runs():
    before = time.process_time() - time.thread_time()
    time.sleep(0.05)
    assert time.process_time() - time.thread_time() - before < 0.01


@needs_posix
@pytest.mark.usefixtures("interruptible")
@pytest.mark.parametrize("make", ENDLESS, ids=NAMES)
def test_timeout_and_interrupt_stop_every_thread_and_leave_the_shader_usable(make, engine):
    run = make()
    before = run(uniforms={"step": 1.0}, engine=engine)
    with pytest.raises(glslc.Timeout):
        run(uniforms={"step": 0.0}, engine=engine, threads=3, timeout=0.02)
    assert_nothing_runs()
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
        run(uniforms={"step": 0.0}, engine=engine, threads=3, timeout=20)
    assert_nothing_runs()
    assert_same_bits(run(uniforms={"step": 1.0}, engine=engine), before)


def test_timeout_stops_endless_work_that_has_no_loop(engine):
    kernel = shader(
        "layout(local_size_x = 1024) in; buffer B { int n; }; void main() { n++; }", "comp"
    )
    with pytest.raises(glslc.Timeout):
        kernel.dispatch((1024,) * 3, buffers={"B": np.zeros(1, "i")}, engine=engine, timeout=0.02)
    with pytest.raises(glslc.Timeout):
        program("1", "1").draw((2, 2), TRIANGLE, instances=10**12, engine=engine, timeout=0.02)


def test_an_endless_run_does_not_hold_up_another_thread(engine):
    run = rendering()
    run(uniforms={"step": 1.0}, engine=engine)
    with ThreadPoolExecutor(1) as pool:
        endless = pool.submit(run, uniforms={"step": 0.0}, engine=engine, timeout=1)
        time.sleep(0.02)
        assert run(uniforms={"step": 1.0}, engine=engine)[0, 0, 0] == 9.5
        assert not endless.done()
        assert isinstance(endless.exception(), glslc.Timeout)


SUMMER = """in float x; out float y;
    void main() { float a[4]; a[int(x) & 3] = step; y = spin(x) + a[int(x) & 3]; }"""


def sums(summer, step, engine):
    return summer.run({"x": np.zeros(500)}, {"step": step}, engine=engine, threads=2)["y"]


def test_threads_share_one_shader_from_its_first_use(engine):
    summer, steps = shader(SUMMER, "vert"), [1, 3, 9, 4.5] * 10
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda step: sums(summer, step, engine), steps))
    assert [set(each) for each in results] == [{9 + step} for step in steps]


@needs_posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_runs_old_and_new_shaders_while_its_parent_is_busy(engine):
    summer = shader(SUMMER, "vert")
    sums(summer, 1, engine)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(summer.run, {"x": 0}, {"step": 0}, engine=engine, timeout=0.2)
        time.sleep(0.02)
        if not (child := os.fork()):
            status = 1
            try:
                signal.alarm(30)
                both = summer, shader(SUMMER.replace("3", "1"), "vert")
                status = 0 if all(set(sums(each, 3, engine)) == {12} for each in both) else 1
            finally:
                os._exit(status)
    assert os.waitpid(child, 0)[1] == 0
