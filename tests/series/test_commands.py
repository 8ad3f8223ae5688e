"""Series on the command line."""

import json

import numpy as np
import pandas as pd
import pytest

import orbitmi as om
from orbitmi._cli import main


@pytest.fixture
def table(rng):
    x, noise = rng.normal(size=(2, 600)).round(6)
    return pd.DataFrame(
        {"x": x, "y": (np.roll(x, 2) + noise).round(6), "run": np.arange(600) // 50}
    )


@pytest.fixture
def run(table, tmp_path):
    def run(line, output="out.json"):
        table.to_csv(tmp_path / "in.csv", index=False)
        command, *options = line.split()
        assert not main([command, str(tmp_path / "in.csv"), *options, "-o", str(tmp_path / output)])
        text = (tmp_path / output).read_text()
        return json.loads(text) if output.endswith("json") else text

    return run


@pytest.mark.parametrize("method", ["auto", "copula"])
def test_screen_and_profile(run, table, method):
    options = f"--target y --lags=-3:3 --groups run --method {method}"
    (best,) = run(f"screen {options}")
    assert (best["name"], best["lag"]) == ("x", 2)
    expected = om.lag_profile(table, "y", range(-3, 4), groups="run", method=method)["x"]
    assert [line["x"] for line in run(f"lags {options}")] == pytest.approx(expected.tolist())


def test_transfer(run, table):
    found = run("transfer --source x --target y --delay 2 --groups run --base 2")
    expected = om.transfer_entropy_test(table.x, table.y, delay=2, groups=table.run, base=2)
    assert found["statistic"] == pytest.approx(expected.statistic)
    assert found["n"] == 12 * 48


def test_storage(run, table):
    expected = om.information_storage(table.y, history=2, window=4)
    assert run("storage --x y --history 2 --window 4")["storage"] == pytest.approx(expected)


def test_pointwise(run, table):
    found = [line["mi"] for line in run("pointwise --x x --y y")]
    assert found == pytest.approx(om.pointwise_mutual_info(table.x, table.y))


def test_groups_in_a_test(run, table):
    expected = om.independence_test(table.x, table.y, groups=table.run)
    assert run("test --x x --y y --groups run")["pvalue"] == pytest.approx(expected.pvalue)
