"""Screening on executors, and progress."""

import multiprocessing
import os
import signal
import sys
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import orbitmi as om


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    y = rng.normal(size=1500)
    data = rng.normal(size=(1500, 36)) + np.outer(y, np.linspace(0, 1, 36))
    frame = pd.DataFrame(data).add_prefix("x").round({"x1": 1, "x30": 0})
    label = np.where(data[:, 20] > 0, "up", "down")
    return frame.assign(y=y, label=label, same=1, gaps=frame.x9.where(frame.x2 > 0))


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster, Client(cluster) as client:
        yield client


def assert_same_as_local(executor, data, target="y", **options):
    found = om.screen(data, target, executor=executor, **options)
    pd.testing.assert_frame_equal(found, om.screen(data, target, **options), check_exact=True)


def test_thread_pool(table):
    with ThreadPoolExecutor(3) as pool:
        assert_same_as_local(pool, table)
        assert_same_as_local(pool, table, given=["label", "x3"], categorical="x30")
        assert_same_as_local(pool, table, table.y.to_numpy() > 0, given=table.x5)
        with pytest.warns(UserWarning, match="exact copies"):
            assert_same_as_local(pool, pd.concat([table, table]))


def test_process_pool(table, tmp_path):
    table.to_parquet(tmp_path / "table.parquet")
    table.to_csv(tmp_path / "table.csv", index=False)
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        for data in (table, tmp_path / "table.parquet", tmp_path / "table.csv"):
            assert_same_as_local(pool, data)
        with pytest.raises(ValueError, match="'label' is in continuous"):
            om.screen(table, "y", continuous="label", executor=pool)


def test_dask(table, client, tmp_path):
    table.to_parquet(tmp_path / "table.parquet")
    assert_same_as_local(client, table)
    assert_same_as_local(client.get_executor(), tmp_path / "table.parquet")


@pytest.mark.filterwarnings("error")
def test_dask_gets_a_long_table_apart_from_its_graph(client, rng):
    data = rng.integers(3, size=(700_000, 3)).astype(float)
    assert_same_as_local(client, data, 0)


def test_warnings_of_dask_workers_reach_the_caller(client, rng, tmp_path):
    x, y = rng.normal(size=(2, 300))
    pd.DataFrame({"y": y, "x": ["high", *map(str, x[1:])]}).to_parquet(tmp_path / "t.parquet")
    with pytest.warns(UserWarning, match="high"):
        om.screen(tmp_path / "t.parquet", "y", executor=client)


def kill_once_then(marker, function, *arguments):
    if not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return function(*arguments)


class Saboteur(Executor):
    """The worker that takes the eighth batch dies with it."""

    def __init__(self, executor, marker):
        self.executor, self.marker, self.batches = executor, marker, 0

    def submit(self, *call):
        self.batches += 1
        if self.batches == 8:
            call = (kill_once_then, self.marker, *call)
        return self.executor.submit(*call)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_dask_survives_the_death_of_a_worker(table, client, tmp_path):
    before = set(client.run(os.getpid).values())
    assert_same_as_local(Saboteur(client.get_executor(), tmp_path / "killed"), table)
    client.wait_for_workers(2, timeout=120)
    assert len(before - set(client.run(os.getpid).values())) == 1


def test_scattered_batches_that_are_lost_are_sent_again(client, rng, monkeypatch):
    scatter, lost = client.scatter, []

    def lose_the_first(*arguments, **options):
        futures = scatter(*arguments, **options)
        if not lost:
            lost.append(futures[0].key)
            client.run_on_scheduler(forget, lost[0])
        return futures

    monkeypatch.setattr(client, "scatter", lose_the_first)
    assert_same_as_local(client, rng.normal(size=(40_000, 3)), 0)
    assert lost


def forget(key, dask_scheduler):
    dask_scheduler.transitions({key: "released"}, stimulus_id="test")


def test_a_number_is_no_executor(table):
    with pytest.raises(TypeError, match="executor must be"):
        om.screen(table, "y", executor=4)


@pytest.mark.parametrize(
    ("terminal", "progress", "shown"),
    [(False, None, False), (True, None, True), (True, False, False), (False, True, True)],
)
def test_progress_is_silent_off_a_terminal(table, capsys, monkeypatch, terminal, progress, shown):
    from tqdm import auto

    bar = auto.tqdm
    # Without its delay, a bar shows even for a call this short.
    monkeypatch.setattr(auto, "tqdm", lambda **options: bar(**options | {"delay": 0}))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    om.screen(table, "y", progress=progress)
    output = capsys.readouterr()
    assert (output.out, bool(output.err)) == ("", shown)
