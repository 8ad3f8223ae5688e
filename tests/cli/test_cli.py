"""The command line: its results are the library's, and its failures are one line."""

import csv
import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import orbitmi as om
from orbitmi import read_table
from orbitmi._cli import main

N = 200


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, N)).round(6)
    y = (2 * a + b + 0.3 * rng.normal(size=N)).round(6)
    return pd.DataFrame({"a": a, "b": b, "noise": noise, "code": rng.integers(0, 30, N), "y": y})


@pytest.fixture(autouse=True)
def table(frame, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame.to_csv("table.csv", index=False)


@pytest.fixture
def run(capsys):
    def run_command(line, *more, status=0):
        try:
            returned = main([*line.split(), *more])
        except SystemExit as stop:
            returned = stop.code
        captured = capsys.readouterr()
        assert returned == status, captured.err
        return captured

    return run_command


def strict_json(path):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(path.read_text(encoding="utf-8"), parse_constant=refuse)


def test_screen_prints_every_column_strongest_first(run, frame):
    out, err = run("screen table.csv --target y")
    title, _, heading, *rows = out.splitlines()
    expected = om.screen(frame, "y")
    assert title == "Mutual information (nats) with y, from 200 rows"
    assert heading.split() == list(expected.columns)
    assert [row.split()[0] for row in rows] == expected["name"].tolist()
    assert f"{expected['mi'][0]:.3f}" in rows[0]
    assert not err


def test_long_tables_are_not_cut(run):
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 80))).add_prefix("c")
    wide.assign(flat=1).to_csv("wide.csv", index=False)
    rows = run("screen wide.csv -t c0").out.splitlines()[3:]
    assert len(rows) == 80
    assert any(row.startswith("flat") and "constant" in row for row in rows)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "parquet"])
def test_options_reach_the_library(run, frame, tmp_path, suffix):
    options = "--given b --categorical code -k 3 --seed 4 --jobs 1 --base 2"
    out = run(f"screen table.csv --target y {options} -o out.{suffix}").out
    assert out == f"Mutual information (bits) with y given b, from 200 rows: wrote out.{suffix}\n"
    path = tmp_path / f"out.{suffix}"
    written = pd.DataFrame(strict_json(path)) if suffix == "json" else read_table(path)
    data = read_table("table.csv", categorical=["code"])
    expected = om.screen(data, "y", given=["b"], categorical=["code"], k=3, seed=4, base=2)
    assert list(written.columns) == list(expected.columns)
    assert written["name"].tolist() == expected["name"].tolist()
    assert written["mi"].tolist() == expected["mi"].tolist()


@pytest.mark.parametrize("command", ["screen", "select", "orbits"])
def test_continuous_scores_row_numbers(run, frame, tmp_path, command):
    frame.assign(row=frame["y"].rank(method="first")).to_csv("table.csv", index=False)
    run(f"{command} table.csv -t y --continuous row -o out.json")
    assert strict_json(tmp_path / "out.json")[0]["name"] == "row"


def test_continuous_in_a_test(run, frame, tmp_path):
    frame = frame.assign(a=frame["a"].round().clip(-1, 1), word=["p", "q"] * (N // 2))
    frame.to_csv("table.csv", index=False)
    line = "test table.csv --x a b --y y --permutations 9"
    run(f"{line} --continuous a -o out.json")
    x, y = frame[["a", "b"]], frame["y"]
    declared, inferred = (
        om.independence_test(x, y, n_permutations=9, discrete=flags).statistic
        for flags in ({"x": [False, None]}, None)
    )
    assert strict_json(tmp_path / "out.json")["statistic"] == declared != inferred
    assert "not a column" in run(f"{line} --continuous z", status=1).err
    assert "in both" in run(f"{line} --continuous a --categorical a", status=1).err
    assert "holds labels" in run(f"{line} --given word --continuous word", status=1).err


def test_reader_options(run, frame, tmp_path):
    text = frame.to_csv(index=False, sep=";", decimal=",")
    (tmp_path / "messy.csv").write_text(f"Café\n{text}End\n", encoding="cp1252")
    options = "--sep ; --decimal , --skip-rows 1 --skip-footer 1 --encoding cp1252 --na-values=-x"
    assert run(f"screen messy.csv -t y {options}") == run("screen table.csv -t y")


def test_a_dataset_and_an_automatic_target(run):
    out, err = run("screen tips")
    target = om.select_target(om.datasets.load_tips())
    assert f"no --target, so using {target!r}" in err
    assert f"with {target}," in out


def test_duplicate_rows_are_one_plain_warning(run, frame):
    pd.concat([frame, frame[:20]]).to_csv("twice.csv", index=False)
    (warning,) = run("screen twice.csv -t y").err.splitlines()
    assert warning.startswith("orbitmi: warning: ")
    assert "20" in warning
    assert " 220 " in run("screen twice.csv -t y --keep-duplicates").out.splitlines()[3]


@pytest.mark.parametrize("method", ["mrmr", "cmi"])
def test_select(run, tmp_path, method):
    run(f"select table.csv -t y --method {method} --n-features 2 -o picks.json")
    picks = strict_json(tmp_path / "picks.json")
    assert [pick["name"] for pick in picks if pick["selected"]] == ["a", "b"]


def test_matrix(run, frame, tmp_path):
    frame = frame.rename(columns={"code": "name"})
    frame.to_csv("table.csv", index=False)
    expected = om.mutual_info_matrix(frame)
    assert run("matrix table.csv").out.splitlines()[2].split() == list(frame.columns)
    run("matrix table.csv -o matrix.json")
    assert strict_json(tmp_path / "matrix.json")["a"]["y"] == expected.loc["a", "y"]
    run("matrix table.csv -o matrix.parquet")
    written = read_table("matrix.parquet")
    assert list(written.columns) == ["name_", *frame.columns]
    np.testing.assert_array_equal(written.iloc[:, 1:], expected)


def test_a_matrix_wraps_to_the_terminal(run, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "30")
    _, *blocks = run("matrix table.csv").out.split("\n\n")
    headings = [block.splitlines()[0].split() for block in blocks]
    assert headings == [["a", "b", "noise"], ["code", "y"]]


def test_independence(run, frame, tmp_path):
    frame.loc[0, "a"] = np.nan
    frame.to_csv("table.csv", index=False)
    run("test table.csv --x a --target y --given b --permutations 19 --seed 2 -o test.json")
    expected = om.independence_test(
        frame["a"], frame["y"], frame["b"], n_permutations=19, seed=2, nan_policy="omit"
    )
    result = strict_json(tmp_path / "test.json")
    assert (result["n"], result["statistic"]) == (N - 1, expected.statistic)
    assert result["pvalue"] == expected.pvalue == 0.05
    out = run("test titanic --x pclass --y survived --categorical pclass --method chi2").out
    assert out.splitlines()[3].split()[:2] == ["chi2", "891"]


def test_orbits(run, frame, tmp_path):
    assert run("orbits table.csv -t y").out.splitlines()[3].startswith("a ")
    run("orbits table.csv -t y --scale linear --angle-layout ordered --no-calibrate -o orbits.json")
    expected = om.orbits(frame, "y", scale="linear", angle_layout="ordered", calibrate=False)
    assert strict_json(tmp_path / "orbits.json")[0]["radius"] == expected.table()[0]["radius"]


@pytest.mark.parametrize(
    "command", ["screen -t y", "select -t y", "matrix", "orbits -t y", "test --permutations 9 -y y"]
)
def test_html_keeps_names_as_text(run, frame, tmp_path, command):
    name = "<img src=x></script>"
    frame.rename(columns={"a": name}).to_csv("table.csv", index=False)
    verb, _, options = command.partition(" ")
    run(f"{verb} table.csv {options} -o out.html", *(["-x", name] if verb == "test" else []))
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert "<img src=x>" not in page
    assert "&lt;img src=x&gt;" in page
    assert ("Plotly" in page) == (verb not in ("screen", "select"))


def test_names_stay_text_in_a_spreadsheet_and_on_a_terminal(run, frame, tmp_path):
    frame.set_axis(["=1+1", "@b", "-c", "\x1b[2J", "y"], axis=1).to_csv("table.csv", index=False)
    run("matrix table.csv -o out.csv")
    heading, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert heading[1:4] == [row[0] for row in rows[:3]] == ["'=1+1", "'@b", "'-c"]
    assert not any(cell.startswith("'") for row in rows for cell in row[1:])
    assert "\\x1b[2J" in run("screen table.csv -t y").out


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("", 2, "COMMAND"),
        ("screen table.csv -k 0", 2, "-k"),
        ("select table.csv --scheduler x", 2, "--scheduler"),
        ("test table.csv --x a", 2, "--y"),
        ("screen absent.csv", 1, "no file 'absent.csv'"),
        ("screen absent", 1, "mpg, penguins"),
        ("screen *.tsv", 1, "no file '*.tsv'"),
        ("screen *.csv -o table.csv", 1, "is the input file"),
        ("screen mpg --sep ;", 1, "only a file takes 'sep'"),
        ("screen table.csv -t z", 1, "'z'"),
        ("test table.csv --x a --y z", 1, "--y='z' is not a column"),
        ("screen absent.csv -o out.xlsx", 1, ".parquet"),
        ("screen absent.csv -o absent/out.csv", 1, "no folder"),
        ("screen table.csv -o ./table.csv", 1, "is the input file"),
        ("screen table.csv --scheduler x", 1, "dask[distributed]"),
    ],
)
def test_errors_are_one_line(run, monkeypatch, tmp_path, line, status, cause):
    monkeypatch.setitem(sys.modules, "seaborn", None)
    monkeypatch.setitem(sys.modules, "distributed", None)
    out, err = run(line, status=status)
    assert not out
    assert err.startswith("orbitmi: error: ")
    assert err.count("\n") == 1
    assert cause in err
    assert [path.name for path in tmp_path.iterdir()] == ["table.csv"]


def test_ctrl_c_leaves_the_old_output(run, monkeypatch, tmp_path):
    def interrupt(frame, path, **options):
        path.write_text("half")
        raise KeyboardInterrupt

    (tmp_path / "out.csv").write_text("old")
    monkeypatch.setattr(pd.DataFrame, "to_csv", interrupt)
    assert run("screen table.csv -t y -o out.csv", status=130).err == "orbitmi: interrupted\n"
    assert (tmp_path / "out.csv").read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.skipif(os.name == "nt", reason="Windows reports a closed pipe as another error")
def test_a_closed_pipe_is_silent():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "orbitmi", "screen", "table.csv", "-t", "y"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize("command", ["", "screen", "select", "matrix", "test", "orbits"])
def test_help_has_examples(run, command):
    assert f"examples:\n  orbitmi {command}" in run(f"{command} --help").out


def test_version_loads_no_table_library():
    command = [sys.executable, "-X", "importtime", "-m", "orbitmi", "--version"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout == f"orbitmi {om.__version__}\n"
    assert not [name for name in ("pandas", "pyarrow", "plotly") if name in done.stderr]


def test_a_dask_cluster_gives_the_local_result(run):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1, processes=False, dashboard_address=None, protocol="inproc"
    ) as cluster:
        remote = run(f"screen table.csv -t y --scheduler {cluster.scheduler_address}")
        assert cluster.scheduler.n_tasks > 0
    assert remote.out == run("screen table.csv -t y").out
