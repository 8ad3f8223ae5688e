"""One typing: a column means the same however it arrives, and values that differ stay different."""

import collections
import decimal
import pickle
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import compute, parquet

import orbitmi as om
from orbitmi._columns.tables import open_table
from orbitmi._columns.values import type_column
from orbitmi._messages import collected

N = 300
X, E = np.random.default_rng(0).normal(size=(2, N))
Y = X + 0.5 * E
WHOLE = (X * 1000).astype(int)
LEVEL = np.digitize(X, [-0.5, 0.5])
MOMENTS = pd.Series(pd.Timestamp("2020-06-01") + pd.to_timedelta(WHOLE * 4001, "s"))


def pick(*labels):
    return np.array(labels, object)[LEVEL].tolist()


def but(values, odd):
    return [*values[:5], odd, *values[6:]]


def row(column, **options):
    return om.screen({"x": column, "y": Y}, "y", duplicates="keep", **options).iloc[0]


# Each as it is in memory, with the kind that it should be given.
COLUMNS = {
    "floats": (X.tolist(), "continuous"),
    "rounded": (np.round(X / 8, 3).tolist(), "continuous"),
    "integers": (WHOLE.tolist(), "continuous"),
    "near 2**62": ((WHOLE + 2**62).tolist(), "continuous"),
    "levels": (LEVEL.tolist(), "discrete"),
    "booleans": ((X > 0).tolist(), "discrete"),
    "infinity": (but(X.tolist(), np.inf), "continuous"),
    "labels": (pick("low", "mid, or so", 'the "top"'), "categorical"),
    "blank labels": (pick("low", "", "top"), "categorical"),
    "versions": (pick("3.1", "3.10", "3.2"), "categorical"),
    "padded codes": (pick("007", "07", "7"), "categorical"),
    "open-ended": (pick("1", "2", "3+"), "categorical"),
    "20 digits": (pick(*(str(89014103211118510720 + i) for i in range(3))), "discrete"),
    "integers as text": (WHOLE.astype(str).tolist(), "continuous"),
    "question mark": (but(X.astype(str).tolist(), "?"), "continuous"),
    "stray word": (but(X.astype(str).tolist(), "lost"), "continuous"),
    "prices": ([f"${value + 5000:,.2f}" for value in WHOLE], "continuous"),
    "dates": (MOMENTS.dt.to_pydatetime().tolist(), "datetime"),
    "Z": (MOMENTS.dt.strftime("%Y-%m-%dT%H:%M:%SZ").tolist(), "datetime"),
    "offset": (MOMENTS.dt.strftime("%Y-%m-%dT%H:%M:%S+00:00").tolist(), "datetime"),
    "day first": (MOMENTS.dt.strftime("%d/%m/%Y %H:%M").tolist(), "datetime"),
    "durations": (list((MOMENTS - MOMENTS[0]).array.to_pytimedelta()), "continuous"),
    "times": (MOMENTS.dt.time.tolist(), "continuous"),
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=12, deadline=None, derandomize=True, database=None)
@given(st.permutations(list(COLUMNS)), st.sampled_from([0, 0.05, 0.4]), st.integers(0, 2**32))
def test_a_table_gives_one_result(tmp_path_factory, names, share, seed):
    rng = np.random.default_rng(seed)
    order = rng.permutation(N)
    columns = {
        name: [None if rng.random() < share else COLUMNS[name][0][i] for i in order]
        for name in names[:10]
    } | {"y": Y[order].tolist()}
    arrow = pa.table(columns)
    frame = arrow.to_pandas(integer_object_nulls=True)
    folder = tmp_path_factory.mktemp("table")
    frame.to_csv(folder / "pandas.csv", index=False)
    pl.from_arrow(arrow).write_parquet(folder / "polars.parquet")
    parquet.write_table(arrow, folder / "arrow.parquet", row_group_size=70)
    backed = arrow.to_pandas(types_mapper=pd.ArrowDtype)

    def result(data):
        return om.screen(data, "y", rows="independent").set_index("name").sort_index()

    expected = result(columns)
    assert expected.kind.to_dict() == {name: COLUMNS[name][1] for name in names[:10]}
    for data in (frame, backed, arrow, pl.from_arrow(arrow), *sorted(folder.iterdir())):
        pd.testing.assert_frame_equal(result(data), expected, rtol=1e-9)


CELLS = ["1", "2", "01", "1.0", "1.5", "1.50", "1,5", "1,234", "1.234", "0", "-0.0", "+3", " 4 "]
CELLS += ["1e3", "inf", "nan", "NA", "", None, "x", str(2**60), "2020-01-31", "2020-02-30"]
CELLS += ["2020-01-31T08:00Z", "2020-01-31 08:00:00.123456789"]


@settings(max_examples=400, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(CELLS), min_size=1, max_size=4), st.integers(1, 14))
def test_arrows_short_cut_changes_nothing(cells, run):
    cells = [cells[0]] * run + cells
    quick, careful = type_column(pa.array(cells, pa.string()), "x"), type_column(cells, "x")
    np.testing.assert_array_equal(quick.array, careful.array)
    if not np.isnan(careful.array).all():
        assert (quick.nature, quick.note) == (careful.nature, careful.note)


@pytest.mark.parametrize("word", ["?", "n/a", "-", " "])
def test_a_gap_among_objects(word):
    column = pd.Series(but(X.tolist(), word), dtype=object)
    pd.testing.assert_series_equal(row(column), row(but(X.tolist(), np.nan)))


def test_bytes_and_runs():
    for column in (X.astype("S"), compute.run_end_encode(pa.array(X))):
        np.testing.assert_array_equal(type_column(column, "x").array, X)


def test_a_stray_word_is_missing_and_is_named():
    with pytest.warns(UserWarning, match="'x' holds numbers, but 'lost' in data row 6") as caught:
        found = row(but(X.tolist(), "lost"))
    assert [warning.filename for warning in caught] == [__file__]
    assert found.mi == row(but(X.tolist(), np.nan)).mi
    assert "'lost'" in found.note


@pytest.mark.parametrize(
    "items",
    [
        np.array([-(2**62), 0, 2**62, 2**62 + 1, 2**62 + 2]),
        np.array([0, 2**64 - 2, 2**64 - 1], np.uint64),
        [-(10**30) - 1, -(10**30), 1, 10**400, 10**400 + 1],
        [0.5, 2**60, 2**60 + 1],
        ["1", "89014103211118510720", "89014103211118510721"],
        [decimal.Decimal(1) + decimal.Decimal(i).scaleb(-20) for i in range(3)],
        pa.array([decimal.Decimal(1) + decimal.Decimal(i).scaleb(-20) for i in range(3)]),
        pl.Series([0, 2**100, 2**100 + 1], dtype=pl.Int128),
        np.datetime64("2024-01-01", "ns") + np.arange(3).astype("m8[ns]"),
    ],
)
def test_values_that_differ_keep_their_order(items):
    assert (np.diff(type_column(items, "x").array) > 0).all()


def test_two_spellings_of_one_number():
    codes = pick("410.1", "410.10", "410.2")
    with pytest.warns(UserWarning, match=r"410\.10.*could be one number"):
        assert row(codes).mi == row(pick(*"abc")).mi
    with warnings.catch_warnings(action="error"):
        assert row(codes, categorical="x").mi == row(pick(*"abc")).mi
        assert row(codes, continuous="x").mi == row(list(map(float, codes)), continuous="x").mi
        assert row(pick("-0.0", "0", "1.5")).mi == row(pick(0.0, 0.0, 1.5)).mi
    measured = [f"{value:.2f}" for value in X]
    with pytest.warns(UserWarning, match="were read as one"):
        assert row(but(measured, measured[0] + "0")).kind == "continuous"


@pytest.mark.filterwarnings("error")
def test_codes_and_declared_levels_stay_as_written():
    subjects = [f"{n}a" if n == 7 else str(n) for n in X.argsort().argsort() // 5]
    labels = pd.Categorical(subjects)
    assert row(subjects).mi == row(labels).mi
    assert om.mutual_info(subjects, Y) == om.mutual_info(labels, Y)
    words = pick("1", "2", "unknown")
    assert om.mutual_info(words, Y, discrete="x") == om.mutual_info(pick(*"abc"), Y)


def test_ambiguous_dates_in_memory_stay_text():
    with pytest.warns(UserWarning, match="day and month are ambiguous"):
        assert row(pick("01/02/2024", "03/04/2024", "05/01/2024")).mi == row(pick(*"abc")).mi


ZIPS = 10_000 + 37 * np.random.default_rng(0).permutation(60)[X.argsort().argsort() // 5]
GRADES = ["poor", "fair", "good"]
DECLARED = {
    "zip codes": (pd.Series(ZIPS, dtype="category"), "categorical"),
    "ordered": (pd.Series(pd.Categorical(pick(*GRADES), GRADES, ordered=True)), "discrete"),
    "ordered numbers": (pd.Series(pd.Categorical(LEVEL, ordered=True)), "discrete"),
    "periods": (MOMENTS.dt.to_period("D"), "datetime"),
    "durations": (MOMENTS - MOMENTS[0], "continuous"),
    "nanoseconds": (MOMENTS.astype("timestamp[ns][pyarrow]"), "datetime"),
    "Categorical": (pl.Series(pick("007", "07", "7"), dtype=pl.Categorical), "categorical"),
    "Enum": (pl.Series(pick("7", "007", "07"), dtype=pl.Enum(["7", "007", "07"])), "discrete"),
    "Int128": (pl.Series([int(value) + 2**100 for value in WHOLE], dtype=pl.Int128), "continuous"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", DECLARED)
def test_a_files_schema_wins(tmp_path, name):
    column, kind = DECLARED[name]
    if isinstance(column, pl.Series):
        frame = pl.DataFrame({"x": column, "y": Y})
        frame.write_parquet(tmp_path / "table.parquet", row_group_size=7)
        frame.write_ipc(tmp_path / "table.arrow")
    else:
        frame = pd.DataFrame({"x": column, "y": Y})
        frame.to_parquet(tmp_path / "table.parquet", row_group_size=7)
        frame.to_feather(tmp_path / "table.arrow")
    expected = om.screen(frame, "y")
    assert expected.kind[0] == kind
    assert kind == "categorical" or expected.spearman[0] > 0.7
    for path in tmp_path.iterdir():
        pd.testing.assert_frame_equal(om.screen(path, "y"), expected)
        pd.testing.assert_frame_equal(om.screen(om.read_table(path), "y"), expected)


class OwnFrame(pl.DataFrame):
    pass


Record = collections.namedtuple("Record", ["x", "label", "y"])
CONTAINERS = {
    "DuckDB": lambda frame: duckdb.from_df(frame),
    "Dask": lambda frame: dd.from_pandas(frame, npartitions=3),
    "polars subclass": lambda frame: OwnFrame(frame.to_dict("list")),
    "lazy polars": lambda frame: pl.LazyFrame(frame.to_dict("list")),
    "record batch": lambda frame: pa.RecordBatch.from_pandas(frame),
    "dicts": lambda frame: frame.to_dict("records"),
    "named tuples": lambda frame: [Record(*values) for values in frame.to_numpy()],
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_containers(name):
    frame = pd.DataFrame({"x": X, "label": pick(*"abc"), "y": Y})
    pd.testing.assert_frame_equal(om.screen(CONTAINERS[name](frame), "y"), om.screen(frame, "y"))


@pytest.mark.parametrize(
    "odd",
    [
        [[1, 2]] * N,
        pd.Series([{"a": 1}, None, 3] * (N // 3)),
        [np.zeros(2)] * N,
        pa.array([[1], [2, 3]] * (N // 2)),
        pl.Series([{"a": 1}] * N),
        X + 1j,
    ],
)
def test_an_odd_column_gets_a_note(odd):
    found = om.screen({"odd": odd, "x": X, "y": Y}, "y").set_index("name")
    assert found.mi.to_dict() == {"x": row(X).mi, "odd": 0}
    assert found.kind["odd"] == "unreadable"
    assert found.note["odd"]
    with pytest.raises((TypeError, ValueError), match="'odd'"):
        om.screen({"odd": odd, "x": X}, "odd")


def test_infinities_rank_first_and_last():
    infinite = np.select([X.max() == X, X.min() == X], [np.inf, -np.inf], X)
    found, finite = row(infinite), row(X)
    assert (found.mi, found.spearman, found.n) == (finite.mi, finite.spearman, N)
    assert "infinite in 2" in found.note
    fit = om.discretize(np.c_[X, Y], breaks=3)
    assert fit.transform([[np.inf, -np.inf], [0, 0]])[0].tolist() == [2, 0]


@pytest.mark.parametrize("wrap", [list, pd.Series, lambda labels: [[text] for text in labels]])
def test_one_long_label_is_not_copied_to_every_row(wrap):
    labels = wrap(["x" * 10_000, *["a", "b"] * 5_000])
    tracemalloc.start()
    om.mutual_info(labels, np.arange(10_001) % 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40_000_000  # padded, the labels would take 400 MB


def test_a_saved_index_is_an_identifier(tmp_path):
    path = tmp_path / "table.csv"
    pd.DataFrame({"y": Y}).sort_values("y", ignore_index=True).sample(80, random_state=0).to_csv(
        path
    )
    for data in (path, om.read_table(path)):
        assert om.screen(data, "y").kind.tolist() == ["identifier"]
        assert om.screen(data, "y", continuous=0).mi[0] > 1


class Pickling(ThreadPoolExecutor):
    """Workers that get copies, as in another process, and whose own warnings nobody sees."""

    def submit(self, function, *arguments):
        def unheard():
            with collected():
                return function(*pickle.loads(pickle.dumps(arguments)))

        return super().submit(unheard)


def test_a_workers_warnings_reach_the_caller(tmp_path):
    frame = pd.DataFrame({"z": E, "x": but(X.astype(str).tolist(), "lost"), "y": Y})
    frame.to_parquet(tmp_path / "table.parquet")
    for data in (frame, tmp_path / "table.parquet"):
        with Pickling() as executor, pytest.warns(UserWarning, match="'lost'") as caught:
            om.screen(data, "y", executor=executor, duplicates="keep")
        assert len(caught) == 1


def test_reading_ahead_gives_the_columns_asked_for(tmp_path, monkeypatch):
    monkeypatch.setattr("orbitmi._columns.tables._BATCH_VALUES", 0)
    array = np.random.default_rng(0).normal(size=(20, 12))
    pd.DataFrame(array).rename(columns=str).to_parquet(tmp_path / "table.parquet")
    table = open_table(tmp_path / "table.parquet")
    for batch in ([0, 1], [2, 4], [5, 6], [3], [7, 8, 9], [11, 10], [0, 1], [8, 9]):
        np.testing.assert_array_equal([c.array for c in table.read(batch)], array.T[batch])
