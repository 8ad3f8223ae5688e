"""`network` against `screen`, `mutual_info` and planted graphs."""

import shlex
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from distributed import Client
from scipy import stats
from scipy.signal import lfilter

import orbitmi as om
from orbitmi._cli import main
from orbitmi._screening import network as module
from orbitmi._screening import pairs


def ends(edges):
    return set(zip(edges["source"], edges["target"], strict=True))


def assert_same(first, second):
    pd.testing.assert_frame_equal(first, second, check_exact=True)


def chained(rng, n, columns):
    table = rng.normal(size=(n, columns))
    table[:, 1::4] += 0.4 * table[:, 0::4]
    table[:, 2::4] += 0.5 * table[:, 1::4] ** 2
    return table


@pytest.fixture
def small_tiles(monkeypatch):
    monkeypatch.setattr(pairs, "tile_side", lambda *_: 7)


@pytest.fixture
def mixed(rng):
    frame = pd.DataFrame(chained(rng, 400, 12)).add_prefix("x").round({"x1": 1, "x2": 1, "x5": 2})
    return frame.assign(
        zeros=frame.x4.clip(lower=0.5),
        level=np.digitize(frame.x8, [-1, 0, 1]),
        rare=frame.x0 > 1.5,
        label=rng.permutation(np.array(list("abc")))[np.digitize(frame.x6, [0, 1])],
        gaps=(frame.x9 + frame.x3).where(frame.x7 < 1),
        twin=np.exp(frame.x11),
        same=1,
    )


@pytest.mark.parametrize(("n", "k"), [(26, 5), (101, 1), (300, 5), (333, 9), (200, 30)])
def test_matrix_has_the_bits_of_mutual_info(rng, simd_level, n, k):
    table = chained(rng, n, 20)
    table[:, 4:8] = table[:, 4:8].round(1)
    table[:, 8] = table[:, 4] * 2
    table[: k + 1, 9:11] = 0.25  # a cell of exact copies
    matrix = om.mutual_info_matrix(table, k=k, duplicates="keep").to_numpy()
    for i, j in combinations(range(12), 2):
        expected = om.mutual_info(table[:, i], table[:, j], k=k, duplicates="keep")
        assert matrix[i, j] == matrix[j, i] == expected


@pytest.mark.parametrize(("n", "given"), [(400, None), (90, None), (150, "level")])
def test_edges_are_those_of_screen_with_q_values_over_all_pairs(mixed, small_tiles, n, given):
    frame = mixed.head(n)
    names = [name for name in frame if name not in ("same", given)]
    options = {"given": given, "missing": "drop", "duplicates": "keep"}
    rows = [
        om.screen(frame[names[: j + 1] + [given] * bool(given)], target, **options).assign(
            target=target
        )
        for j, target in enumerate(names)
        if j
    ]
    expected = pd.concat(rows).rename(columns={"name": "source"}).set_index(["source", "target"])
    expected["qvalue"] = stats.false_discovery_control(expected["pvalue"])
    edges = om.network(frame, fdr=0.1, **options)
    assert list(edges) == ["source", "target", "n", "mi", "r_info", "pvalue", "qvalue"]
    assert edges["mi"].is_monotonic_decreasing
    assert edges.attrs["pairs"] == len(expected)
    found = edges.set_index(["source", "target"]).sort_index()
    expected = expected.query("qvalue <= 0.1")[list(found)].sort_index()
    pd.testing.assert_frame_equal(found, expected, rtol=1e-7, atol=0)


def test_dropping_hopeless_pairs_early_changes_nothing(rng, small_tiles, monkeypatch):
    table = chained(rng, 300, 40)
    expected = om.network(table, fdr=0.3)
    monkeypatch.setattr(module, "_LEAST_HELD", 1)
    assert_same(om.network(table, fdr=0.3), expected)


def test_gaps_can_be_information(rng):
    a, b, c = rng.normal(size=(3, 500))
    frame = pd.DataFrame({"a": a, "b": np.where(a > 0, np.nan, b), "c": c})
    for method in ("auto", "copula"):
        assert om.network(frame, method=method).empty
        edges = om.network(frame, method=method, missing="informative")
        matrix = om.mutual_info_matrix(frame, method=method, missing="informative")
        assert ends(edges) == {("a", "b")}
        assert edges["mi"][0] == pytest.approx(matrix.loc["a", "b"])
        assert 0.4 < edges["mi"][0] < 0.8


def test_two_tables(rng, tmp_path):
    table = pd.DataFrame(chained(rng, 500, 8)).add_prefix("x")
    data, other = table[["x0", "x4", "x7"]], table[["x1", "x5", "x3"]].rename(columns={"x1": "x0"})
    edges = om.network(data, other)
    assert ends(edges) == {("x0", "x0"), ("x4", "x5")}
    assert edges.attrs["pairs"] == 9
    other.to_parquet(tmp_path / "other.parquet")
    assert_same(om.network(data, tmp_path / "other.parquet"), edges)
    assert ends(om.network(data.to_numpy(), other.to_numpy())) == {(0, 0), (1, 1)}
    assert om.network(data, other, exclude=["x0", "x3"]).attrs["pairs"] == 2
    assert ends(om.network(data, other.assign(x3=data.x4 > 0), categorical="x3")) > ends(edges)
    with pytest.raises(ValueError, match="other has 10 rows"):
        om.network(data, other.head(10))
    with pytest.raises(ValueError, match="different pandas indexes"):
        om.network(data, other.iloc[::-1])


@pytest.mark.parametrize("method", ["auto", "copula"])
def test_lags_point_from_the_leader(rng, method):
    a, b, c, d = lfilter([1], [1, -0.6], rng.normal(size=(4, 1000)))
    b[3:] += a[:-3]
    c[2:] += b[:-2]
    frame = pd.DataFrame({"c": c, "a": a, "b": b, "d": d})
    found = {
        tuple(row)
        for row in om.network(frame, lags=6, method=method)[["source", "target", "lag"]].to_numpy()
    }
    assert found == {("a", "b", 3), ("b", "c", 2), ("a", "c", 5)}
    assert ends(om.network(frame, lags=6, method=method, prune=True)) == {("a", "b"), ("b", "c")}
    between = om.network(frame[["b"]], frame[["a"]], lags=range(-4, 5), method=method)
    assert between["lag"].tolist() == [-3]


def test_pruning_keeps_a_curved_tree_and_a_diamond(rng):
    e = 0.5 * rng.normal(size=(9, 800))
    a, p = 2 * e[0], 2 * e[4]
    b = np.abs(a) * 2 + e[1]
    q, r = p + e[5], p + e[6]
    frame = pd.DataFrame(
        {
            "a": a,
            "b": b,
            "c": b + e[2],
            "d": np.sin(2 * a) + e[3] / 2,
            "p": p,
            "q": q,
            "r": r,
            "s": q + r + e[7],
        }
    )
    direct = {tuple(pair) for pair in ["ab", "bc", "ad", "pq", "pr", "qs", "rs"]}
    assert ends(om.network(frame)) > direct | {("a", "c"), ("p", "s"), ("q", "r")}
    assert ends(om.network(frame, prune=True, fdr=0.01)) == direct
    assert ends(om.network(frame[["a", "b"]], frame[["c", "d"]], prune=True, fdr=0.01)) == {
        ("b", "c"),
        ("a", "d"),
    }


@pytest.mark.parametrize("method", ["auto", "copula"])
def test_near_copies_do_not_prune_each_other_away(rng, method):
    a, e, f = rng.normal(size=(3, 300))
    edges = om.network({"a": a, "copy": a + 1e-3 * e, "y": a + f}, prune=True, method=method)
    assert "y" in set(edges["target"])


@pytest.mark.parametrize("method", ["auto", "copula"])
def test_the_same_bits_anywhere(mixed, small_tiles, method):
    expected = om.network(mixed, method=method, n_jobs=1)
    assert_same(om.network(mixed, method=method, n_jobs=3), expected)
    with ThreadPoolExecutor(2) as pool:
        assert_same(om.network(mixed, method=method, executor=pool), expected)


def test_dask(rng):
    table = chained(rng, 200, 80)
    options = {"method": "copula", "prune": True}
    with Client(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as client:
        found = om.network(table[:, :70], table[:, 70:], executor=client, **options)
    assert_same(found, om.network(table[:, :70], table[:, 70:], **options))


def test_a_killed_job_resumes(rng, tmp_path, monkeypatch):
    np.save(tmp_path / "table.npy", table := chained(rng, 120, 132))
    script = """if True:
        import os, signal, numpy as np, orbitmi as om
        from orbitmi._screening.checkpoint import Checkpoint
        write = Checkpoint.write
        def write_and_die(self, name, found):
            write(self, name, found)
            if name == "pairs-1-1":
                os.kill(os.getpid(), signal.SIGTERM)
        Checkpoint.write = write_and_die
        om.network(np.load("table.npy"), checkpoint="tiles")
    """
    killed = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=False)
    assert abs(killed.returncode) == signal.SIGTERM
    files = sorted((tmp_path / "tiles").iterdir())
    assert len(files) == 4
    files[0].write_bytes(files[0].read_bytes()[:-99])
    expected = om.network(table)

    tiles, tile = [], pairs.Pairing.tile
    monkeypatch.setattr(pairs.Pairing, "tile", lambda *given: tiles.append(1) or tile(*given))
    for _ in range(2):
        assert_same(om.network(table, checkpoint=tmp_path / "tiles"), expected)
        assert len(tiles) == 3


@pytest.mark.parametrize(
    "change",
    [{"k": 4}, {"seed": 1}, {"fdr": 0.1}, {"method": "copula"}, {"lags": 1}, {"given": 3},
     {"exclude": 2}, {"rows": "series"}, {"missing": "informative"}, {"categorical": 0}, {}],
)  # fmt: skip
def test_tiles_of_another_job_are_refused(rng, tmp_path, change):
    table = chained(rng, 100, 4).round(1)
    om.network(table, checkpoint=tmp_path)
    table[-1, -1] += 0 if change else 1e-9
    with pytest.raises(ValueError, match="written for other data or options"):
        om.network(table, checkpoint=tmp_path, **change)


def test_no_edges(rng):
    edges = om.network(rng.normal(size=(100, 3)), prune=True, lags=1, fdr=1e-6)
    assert edges.empty
    assert list(edges)[-2:] == ["qvalue", "lag"]
    assert om.network({"a": [1] * 9, "b": [2] * 9}, method="copula").attrs["pairs"] == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fdr": 5}, "fdr=5"),
        ({"method": "ksg"}, "method='ksg'"),
        ({"prune": "no"}, "prune='no'"),
        ({"exclude": [0, 1]}, "fewer than two columns"),
        ({"checkpoint": __file__}, "is a file"),
        ({"executor": 2}, "executor must be"),
        ({"lags": [500], "method": "copula"}, "lag"),
        ({"lags": [500]}, "lag"),
    ],
)
def test_bad_options(rng, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        om.network(rng.normal(size=(50, 3)), **options)


def test_command_line(rng, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(chained(rng, 300, 8)).add_prefix("x")
    data, other = table[["x0", "x4"]], table[["x1", "x5"]].assign(code=1 * (table.x0 > 0))
    data.to_csv("data.csv", index=False)
    other.to_csv("other.csv", index=False)
    words = shlex.split("network data.csv --other other.csv --categorical code --fdr 0.01 -o")
    for output in ("edges.csv", "edges.html"):
        assert main([*words, output]) == 0
    assert "3 of 6 pairs are significant" in capsys.readouterr().out
    expected = om.network(data, other, categorical="code", fdr=0.01)
    pd.testing.assert_frame_equal(pd.read_csv("edges.csv"), expected)
    assert "Network of dependent columns" in (tmp_path / "edges.html").read_text("utf-8")
    assert main([*words, "other.csv"]) != 0
