"""The example tables."""

import shutil
import subprocess
import sys
from pathlib import Path
from urllib.error import URLError

import pandas as pd
import pytest

from orbitmi import datasets


@pytest.fixture
def offline_seaborn(tmp_path, monkeypatch):
    """seaborn with an empty cache in tmp_path and no network."""
    seaborn = pytest.importorskip("seaborn")

    def refuse(*args, **kwargs):
        raise URLError("no network")

    monkeypatch.setenv("SEABORN_DATA", str(tmp_path))
    monkeypatch.setattr(seaborn.utils, "urlopen", refuse)
    monkeypatch.setattr(seaborn.utils, "urlretrieve", refuse)
    return seaborn


@pytest.mark.parametrize(
    ("loader", "shape", "missing", "column", "total"),
    [
        (datasets.load_mpg, (398, 9), 6, "mpg", 9358.8),
        (datasets.load_penguins, (344, 7), 19, "body_mass_g", 1_437_000),
        (datasets.load_tips, (244, 7), 0, "tip", 731.58),
        (datasets.load_titanic, (891, 15), 869, "survived", 342),
    ],
)
def test_bundled_tables_are_whole(loader, shape, missing, column, total):
    frame = loader()
    assert frame.shape == shape
    assert frame.isna().sum().sum() == missing
    assert frame[column].sum() == pytest.approx(total)


@pytest.mark.parametrize("name", datasets.BUNDLED)
def test_types_and_labels_are_seaborns(name, offline_seaborn, tmp_path):
    shutil.copy(Path(datasets.__file__).with_name("data") / f"{name}.csv", tmp_path)
    pd.testing.assert_frame_equal(datasets.load(name), offline_seaborn.load_dataset(name))


def test_other_tables_come_through_seaborn(offline_seaborn, tmp_path):
    (tmp_path / "iris.csv").write_text("a,b\n1,2\n")
    assert datasets.available() == ["iris", *datasets.BUNDLED]
    assert datasets.load("iris").to_dict("list") == {"a": [1], "b": [2]}
    with pytest.raises(ValueError, match="could not download"):
        datasets.load("diamonds")


def test_available_adds_seaborns_online_list(offline_seaborn, monkeypatch):
    monkeypatch.setattr(offline_seaborn, "get_dataset_names", lambda: ["dots", "mpg"])
    assert datasets.available() == ["dots", *datasets.BUNDLED]


def test_without_seaborn(monkeypatch):
    monkeypatch.setitem(sys.modules, "seaborn", None)
    assert datasets.available() == list(datasets.BUNDLED)
    with pytest.raises(ValueError, match="pip install seaborn"):
        datasets.load("diamonds")


def test_import_loads_no_table_library():
    code = "import sys, orbitmi.datasets; print({'pandas', 'seaborn', 'pyarrow'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
