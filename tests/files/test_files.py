"""Paths, Parquet, files as the table functions' data, and writing."""

import datetime
import decimal
import gzip
import pickle

import numpy as np
import pandas as pd
import pytest
from file_samples import (
    N,
    clean_fixture,  # noqa: F401
    csv,
)

import orbitmi as om
from orbitmi import open_file, read_table
from orbitmi._files import write_atomically


def test_bad_paths(tmp_path):
    with pytest.raises(FileNotFoundError, match="no file"):
        open_file(tmp_path / "absent.csv")
    with pytest.raises(ValueError, match="folder holds no files"):
        open_file(tmp_path)
    with pytest.raises(TypeError, match="unknown option 'delimiter'"):
        open_file(tmp_path, delimiter=";")
    for name, cause in [
        *[("a.sav", "not supported"), ("a.parquet", "Parquet"), ("a.gz", "gzip"), ("a.zip", "zip")],
        *[("a.xlsx", "spreadsheet"), ("a.feather", "Arrow"), ("a.npy", "NumPy"), ("a.zst", "zstd")],
        *[("a.jsonl", "line 1 is not a JSON record"), ("a.xz", "xz"), ("a.bz2", "bz2")],
    ]:
        (tmp_path / name).write_text("a,b\n1,2\n")
        with pytest.raises(ValueError, match=cause):
            open_file(tmp_path / name)


def test_gzip(clean, tmp_path):
    path = tmp_path / "table.TSV.GZ"
    path.write_bytes(gzip.compress(csv(clean, sep="\t").encode()))
    pd.testing.assert_frame_equal(read_table(path), clean)


@pytest.fixture(params=["csv", "parquet"])
def save(request):
    def save_frame(frame, stem):
        path = stem.with_name(f"{stem.name}.{request.param}")
        if request.param == "parquet":
            pytest.importorskip("pyarrow")
        getattr(frame, f"to_{request.param}")(path, index=False)
        return path

    return save_frame


@pytest.mark.parametrize("gap", [None, -999])
def test_large_integers_stay_exact_beside_missing_values(save, tmp_path, gap):
    large = pd.array([2**60 + 1, gap, 2**60 + 2, 2**60 + 3], dtype="Int64")
    path = save(pd.DataFrame({"large": large, "other": [1, 2, 3, 5]}), tmp_path / "table")
    read = read_table(path, na_values=["-999"]).large
    assert read.tolist() == [2**60 + 1, pd.NA, 2**60 + 2, 2**60 + 3]


def test_paths_and_names_are_data(save, tmp_path):
    folder = tmp_path / "year=2024"
    folder.mkdir()
    frame = pd.DataFrame({'x"; SELECT 1; --': [1, 2], "a": [3, 4], "A": [5, 7], "$1": [9, 8]})
    save(frame * 2, folder / "it's 1")
    pd.testing.assert_frame_equal(read_table(save(frame, folder / "it's [1]")), frame)


def test_a_pickled_table_reads_its_own_columns(clean, save, tmp_path):
    path = save(clean, tmp_path / "table")
    table = open_file(path)
    assert (table.names, table.n_rows) == (list(clean), N)
    (changed,) = table.read([2])
    changed[:] = 0
    pickled = pickle.dumps(table)
    assert len(pickled) < 1000
    for copy in (table, pickle.loads(pickled)):
        mass, site = copy.read([2, 0])
        pd.testing.assert_series_equal(mass, clean["mass"])
        pd.testing.assert_series_equal(site, clean["site"])
    save(clean[:10], tmp_path / "table")
    with pytest.raises(ValueError, match="has changed"):
        pickle.loads(pickled).read([0])


def test_parquet_types(tmp_path):
    pa = pytest.importorskip("pyarrow")
    from pyarrow import parquet

    day = pd.Timestamp("2024-01-31")
    cases = {
        "integer": (pa.array([7, None], pa.int8()), 7),
        "decimal": ([decimal.Decimal("1.5"), None], 1.5),
        "boolean": ([True, None], "True"),
        "date": ([day.date(), None], day),
        "zoned": ([pd.Timestamp("2024-01-31 01:00", tz="Europe/Paris"), None], day),
        "time": ([datetime.time(1), None], 3600),
        "nested": ([{"a": [1]}, None], {"a": [1]}),
        "label": (["NA", None], "NA"),
        "number in text": (["1,5", "n/a"], 1.5),
        "date in text": (["31/01/2024", None], day),
    }
    path = tmp_path / "table"
    parquet.write_table(pa.table({name: case[0] for name, case in cases.items()}), path)
    frame = read_table(path)
    assert frame.iloc[0].to_dict() == {name: case[1] for name, case in cases.items()}
    assert frame.iloc[1].isna().all()


def test_parquet_from_pandas(tmp_path):
    pytest.importorskip("pyarrow")
    frame = pd.DataFrame({"x": np.arange(N), "grade": pd.Categorical(["1", "2"] * (N // 2))})
    frame = frame.sample(frac=1, random_state=0)
    path = tmp_path / "table.parquet"
    frame.to_parquet(path, row_group_size=16)
    pd.testing.assert_frame_equal(read_table(path), frame.reset_index(drop=True))
    with pytest.raises(ValueError, match="skip_rows applies to text"):
        open_file(path, skip_rows=1)


def test_writing_is_whole_or_not_at_all(tmp_path):
    path = tmp_path / "out.txt"

    def write(text, *, fail):
        with write_atomically(path) as temporary:
            temporary.write_text(text)
            if fail:
                raise KeyboardInterrupt

    write("old", fail=False)
    with pytest.raises(KeyboardInterrupt):
        write("half", fail=True)
    assert path.read_text() == "old"
    write("new", fail=False)
    assert path.read_text() == "new"
    assert list(tmp_path.iterdir()) == [path]


@pytest.fixture
def ambiguous(tmp_path):
    """The path of a file whose grades are numbers but for one word, and the table it holds."""
    rng = np.random.default_rng(0)
    level = rng.integers(4, size=N)
    grade = np.array(["1", "01", "2", "3"], object)[level]
    grade[5] = "absent"
    frame = pd.DataFrame({"y": (level + rng.normal(size=N)).round(4), "grade": grade})
    frame.to_csv(tmp_path / "grades.csv", index=False)
    return tmp_path / "grades.csv", frame


@pytest.mark.parametrize("categorical", ["grade", ["grade"], -1, [False, True], np.array([1])])
def test_categorical_reaches_the_reader(ambiguous, categorical):
    path, frame = ambiguous
    with pytest.warns(UserWarning, match=r"'absent'.*categorical=\['grade'\]"):
        om.screen(path, "y")
    found = om.screen(path, "y", categorical=categorical)
    pd.testing.assert_frame_equal(found, om.screen(frame, "y", categorical=categorical))
    assert om.HarteminkChiSq(path, categorical=categorical)(0, 1) < 0.01


def test_an_open_file_carries_the_readers_options(ambiguous):
    table = om.open_file(ambiguous[0], na_values=["absent"])
    assert isinstance(table, om.FileTable)
    with pytest.warns(UserWarning, match="'01'.*could be one number"):
        assert om.screen(table, "y")["n"].tolist() == [N - 1]
