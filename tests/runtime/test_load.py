"""Interrupts, threads, forks, exhausted memory and inputs that hurt trees."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import oracle
import pytest

import orbitmi as om
from orbitmi._columns.tables import Table
from orbitmi._options import thread_count

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs signals, fork and rlimits")

# Each is repeated until it is interrupted. Left alone, most take from many seconds to hours.
LONG_CALLS = [
    "om.mutual_info(tall[:, :12], tall[:, 12:])",
    "om.mutual_info(tall[:, :12], tall[:, 12:], method='ksg1', n_jobs=1)",
    "om.mutual_info(tall[:, :12], tall[:, 12:], method='ksg1', n_jobs=2)",
    "om.mutual_info(tall[:, :12], tall[:, 12:], method='ksg2')",
    "om.mutual_info(tall[:, :12], tall[:, 12:], method='lnc')",
    "om.mutual_info(tall[:, 1:], x > 0)",
    "om.mutual_info(x, y, tall[:, 2:])",
    "om.entropy(tall)",
    "om.mutual_info_interval(x, y, tall[:, 2:])",
    "om.independence_test(x, y, n_permutations=10**6)",
    "om.independence_test(x[:300], y[:300], tall[:300, 2], n_permutations=10**7)",
    "om.independence_test(x, y, method='binned', n_permutations=10**7)",
    "om.screen(tall, 0, given=range(1, 20))",
    "om.screen(tall, 0, k=1000, n_jobs=1)",
    "om.mutual_info_matrix(wide)",
    "om.select_features(tall, 0, given=range(1, 20), method='cmi')",
    "om.select_target(wide)",
    "om.network(wide)",
    "om.transfer_entropy_test(x, y, history=4)",
    "om.screen(tall, 0, lags=500)",
    "om.orbits(tall, 0, given=range(1, 20))",
    "om.discretize(wide[:, :15], ibreaks=1000)",
]
INTERRUPTED = """
import signal, sys
import numpy as np
import orbitmi as om

signal.signal(signal.SIGINT, signal.default_int_handler)
tall = np.random.default_rng(0).normal(size=(120_000, 24))
wide, x, y = tall.reshape(-1, 1500), tall[:, 0], tall[:, 1]
for name in om.__all__:
    getattr(om, name)  # so that no signal lands in an import
expected = om.mutual_info(x[:20_000], y[:20_000])
for call in sys.stdin:
    try:
        print("started", flush=True)
        while True:
            eval(call)
    except KeyboardInterrupt:
        print("stopped", om.mutual_info(x[:20_000], y[:20_000]) == expected, flush=True)
"""


@pytest.fixture(scope="module")
def interpreter():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", INTERRUPTED], **pipes) as process:
        yield process
        process.kill()


@linux_only
@pytest.mark.parametrize("call", LONG_CALLS)
def test_ctrl_c(interpreter, call):
    print(call, file=interpreter.stdin, flush=True)
    assert interpreter.stdout.readline() == "started\n"
    time.sleep(0.4)
    interpreter.send_signal(signal.SIGINT)
    with ThreadPoolExecutor(1) as pool:
        try:
            answer = pool.submit(interpreter.stdout.readline).result(timeout=10)
        except TimeoutError:
            interpreter.kill()
            raise
    assert answer == "stopped True\n"


def test_several_python_threads(rng):
    data = rng.normal(size=(6000, 4)).cumsum(axis=1).round(2)
    x, y, z, _ = data.T
    shared = om.HarteminkChiSq(data)
    calls = [
        lambda: om.mutual_info(x, y, z),
        lambda: om.mutual_info(x, y, method="lnc", k=41),
        lambda: om.entropy(data),
        lambda: om.screen(data, 0).to_csv(),
        lambda: om.independence_test(x, y, n_permutations=9).null.tolist(),
        lambda: shared(0, 2, [1]),
    ]
    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(lambda call: call(), np.repeat(calls, 4)))
    assert found[::4] == found[1::4] == found[2::4] == found[3::4] == [call() for call in calls]


@linux_only
def test_a_forked_child(run_python):
    script = """
        import multiprocessing
        import numpy as np
        import orbitmi as om

        data = np.random.default_rng(0).normal(size=(50_000, 3))

        def work():
            lnc = om.mutual_info(data[:, 0], data[:, 1], method="lnc", n_jobs=2)
            return lnc, om.screen(data, 0, n_jobs=2).to_csv()

        expected = work()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply_async(work).get(120) == expected)
    """
    assert run_python(script) == "True\n"


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_exiting_while_a_daemon_thread_is_in_a_call(run_python, n_jobs):
    script = f"""
        import sys, threading, time
        import numpy as np
        import orbitmi as om

        class SlowExit:
            def __del__(self, sleep=time.sleep):
                sleep(0.3)

        def work(data=np.random.default_rng(0).normal(size=(3, 100_000))):
            while True:
                om.mutual_info(*data, n_jobs={n_jobs})
                started.set()

        started = threading.Event()
        threading.Thread(target=work, daemon=True).start()
        started.wait()
        sys.slow_exit = SlowExit()
        print("done")
    """
    assert run_python(script) == "done\n"


@linux_only
@pytest.mark.parametrize("n_jobs", [1, 16])
def test_few_long_columns_are_held_whatever_the_threads(monkeypatch, n_jobs):
    monkeypatch.setattr("orbitmi._columns.tables._BATCH_VALUES", 100)
    read, widths = Table.read, []

    def spy(table, positions):
        widths.append(len(positions))
        return read(table, positions)

    monkeypatch.setattr(Table, "read", spy)
    om.screen(np.random.default_rng(0).normal(size=(200, 30)), 0, n_jobs=n_jobs)
    assert max(widths) == 2


def test_running_out_of_memory(run_python):
    script = """
        import resource
        import numpy as np
        import orbitmi as om

        x, y, z = np.random.default_rng(0).normal(size=(3, 3_000_000))
        expected = om.screen({"x": x[:999]}, y[:999]).mi[0]
        calls = [
            lambda n_jobs: om.mutual_info(x, y, n_jobs=n_jobs),
            lambda n_jobs: om.mutual_info(x, y, z, n_jobs=n_jobs),
            lambda n_jobs: om.screen({"x": x, "z": z}, y, duplicates="keep", n_jobs=n_jobs),
        ]
        _, hard = resource.getrlimit(resource.RLIMIT_AS)
        for spare, n_jobs in [(4, 2), (30, 1), (30, 4), (70, 2)]:
            for call in calls:
                with open("/proc/self/statm") as file:
                    used = int(file.read().split()[0]) * resource.getpagesize()
                resource.setrlimit(resource.RLIMIT_AS, (used + spare * 2**20, hard))
                try:
                    print(call(n_jobs))
                except MemoryError:
                    print("MemoryError")
                resource.setrlimit(resource.RLIMIT_AS, (hard, hard))
        print(om.mutual_info(x[:999], y[:999]) == expected)
    """
    assert run_python(script).split() == ["MemoryError"] * 12 + ["True"]


HOSTILE = {
    "all equal": np.zeros_like,
    "two values": np.sign,
    "sorted": np.sort,
    "one huge cluster": lambda x: np.where(x > 2.5, x, 0),
    "huge": lambda x: x * 1e300,
    "tiny": lambda x: x * 1e-300,
    "whole range": lambda x: np.sign(x) * 10 ** (300 * np.sin(100 * x)),
}


@pytest.mark.parametrize("transform", ["rank", "standardize", "none"])
@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_columns_are_independent_of_noise(rng, name, transform):
    x, z = map(HOSTILE[name], rng.normal(size=(2, 30_000)))
    # Two sorted columns would be near-copies, and KSG is biased given a near-copy of x.
    y, z = rng.normal(size=30_000), rng.permutation(z)
    for found in (
        om.mutual_info(x, y, transform=transform),
        om.mutual_info(np.c_[x, z], y, transform=transform, discrete=False),
        om.mutual_info(x, y, z, transform=transform),
    ):
        assert found == pytest.approx(0, abs=0.03)


@pytest.mark.parametrize("scale", [1e-300, 1e300])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"transform": "standardize"},
        {"method": "lnc"},
        {"method": "binned", "bins": 10},
        {"method": "binned", "bins": "fd"},
        {"method": "binned", "bins": "scott"},
        {"method": "binned", "bins": "doane"},
    ],
    ids=str,
)
def test_extreme_units_change_nothing(rng, options, scale):
    x, y = oracle.gaussian_pair(rng, 0.999, 1000)
    expected = om.mutual_info(x, y, **options)
    assert om.mutual_info(x * scale, y * scale, **options) == pytest.approx(expected, abs=1e-6)


def test_points_on_a_line_saturate():
    x = np.linspace(0, 1, 100_000)
    ceiling = np.log(100_000 / 5)
    for block in (x, np.c_[x, -x, 2 * x]):
        assert om.mutual_info(block, x) == pytest.approx(ceiling, abs=0.3)


@linux_only
def test_the_default_thread_count_respects_its_cap(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert thread_count(None) == thread_count(-1) == len(os.sched_getaffinity(0))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert (thread_count(None), thread_count(3)) == (1, 3)
