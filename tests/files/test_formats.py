"""Every format, packed or not, in one file or in many, gives the table that was saved."""

import bz2
import gzip
import lzma
import pickle
import subprocess
import sys
import tempfile
import zipfile
from compression import zstd

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from file_samples import N, clean_fixture, csv  # noqa: F401

import orbitmi as om
from orbitmi import read_table


def arrow_stream(frame, path):
    table = pa.table(frame)
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write(table)


WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "feather": lambda frame, path: frame.to_feather(path),
    "arrows": arrow_stream,
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "jsonl": lambda frame, path: frame.to_json(
        path, orient="records", lines=True, date_format="iso"
    ),
    "json": lambda frame, path: frame.to_json(path, orient="records", indent=2, date_format="iso"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", WRITERS)
def test_formats_plain_packed_and_nameless(clean, tmp_path, monkeypatch, suffix):
    path = tmp_path / f"table.{suffix}"
    WRITERS[suffix](clean, path)
    content = path.read_bytes()
    (tmp_path / "nameless").write_bytes(content)
    for ending, module in {"gz": gzip, "bz2": bz2, "xz": lzma, "zst": zstd}.items():
        (tmp_path / f"{path.name}.{ending}").write_bytes(module.compress(content))
    with zipfile.ZipFile(tmp_path / "table.zip", "w") as archive:
        archive.writestr(f"data/{path.name}", content)
        archive.writestr(f"__MACOSX/data/._{path.name}", "junk")
        archive.writestr("README.txt", "About")
    files = list(tmp_path.iterdir())
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    for file in files:
        pd.testing.assert_frame_equal(read_table(file), clean)
    assert not list(scratch.iterdir())


def test_npy(tmp_path):
    array = np.random.default_rng(0).normal(size=(N, 3)).cumsum(axis=1)
    np.save(path := tmp_path / "table.npy", array)
    assert om.screen(path, 2).mi.tolist() == om.screen(array, 2).mi.tolist()
    np.save(path, np.rec.fromarrays(array.T, names="a,b,c"))
    pd.testing.assert_frame_equal(read_table(path), pd.DataFrame(array, columns=list("abc")))
    np.save(path, np.array([{}], object))
    with pytest.raises(ValueError, match="cannot be read as NumPy"):
        read_table(path)


def test_json_records_may_differ(tmp_path):
    path = tmp_path / "table.jsonl"
    path.write_text('{"a": 1.5}\n\n{"b": [1], "a": "?"}\n{"a": 2, "b": null}\n')
    frame = read_table(path)
    np.testing.assert_array_equal(frame.a, [1.5, np.nan, 2])
    assert frame.b.tolist() == [None, [1], None]


def test_workbooks(clean, tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as writer:
        pd.DataFrame({"note": ["hello"]}).to_excel(writer, sheet_name="About", index=False)
        clean.to_excel(writer, sheet_name="Data", index=False, startrow=2, startcol=1)
        writer.sheets["Data"]["B1"] = "Survey"
    with pytest.warns(UserWarning, match="--sheet Data"), pytest.warns(match="--skip-rows 2"):
        pd.testing.assert_frame_equal(read_table(path), clean)
    assert read_table(path, sheet="About").note.tolist() == ["hello"]
    with pytest.raises(ValueError, match="sheet='data' is not one of 'About', 'Data'"):
        read_table(path, sheet="data")


def test_merged_cells_and_numbers_beside_text(tmp_path):
    book = openpyxl.Workbook()
    for cells in (["site", "a", "b"], ["east", 1.234, "1,5"], [None, 20, "2,5"], ["west", 3, 4]):
        book.active.append(cells)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "book.xlsx")
    assert read_table(tmp_path / "book.xlsx").to_dict("list") == {
        "site": ["east", "east", "west"],
        "a": [1.234, 20, 3],
        "b": [1.5, 2.5, 4],
    }


def test_partitioned_parquet(clean, tmp_path):
    frame = clean.assign(year=2020 + clean.mass % 3, site=clean.site.astype(str))
    frame.to_parquet(root := tmp_path / "table", partition_cols=["year", "site"])
    (root / "_SUCCESS").touch()
    (root / "notes.txt").write_text("About")
    expected = clean.assign(year=frame.year.astype(float))
    for path in (root, f"{root}/**/*.parquet", f"{root}/year=*"):
        found = read_table(path).sort_values("seen", ignore_index=True)
        pd.testing.assert_frame_equal(found[list(expected)], expected)
    table = om.open_file(root)
    assert pickle.loads(pickle.dumps(table)).read([4])[0].equals(table.read([4])[0])
    (root / "_delta_log").mkdir()
    with pytest.raises(ValueError, match="Delta"):
        read_table(root)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl"])
def test_parts_are_stacked_in_order_and_by_name(clean, tmp_path, suffix):
    for number in range(12):
        part = clean[number * 25 :][:25]
        WRITERS[suffix](part.iloc[:, ::-1] if number else part, tmp_path / f"p{number}.{suffix}")
    pd.testing.assert_frame_equal(read_table(tmp_path), clean)
    pd.testing.assert_frame_equal(read_table(tmp_path / "p*"), clean)
    WRITERS[suffix](pd.DataFrame({"other": [1, 2]}), tmp_path / f"q.{suffix}")
    with pytest.raises(ValueError, match=r"lacks.*name the files of one table"):
        read_table(tmp_path)


def test_a_schema_that_changes_between_parts(tmp_path):
    pd.DataFrame({"a": [1, 2], "b": [1, 2], "c": [2**60 + 1, 2**60]}).to_parquet(tmp_path / "0.pq")
    later = {"a": [0.5], "b": ["3"], "c": [0.5], "d": ["new"]}
    pd.DataFrame(later).to_parquet(tmp_path / "1.pq")
    with pytest.warns(UserWarning, match=r"0.pq lacks 'd'"):
        frame = read_table(tmp_path)
    assert (frame.a.tolist(), frame.b.tolist()) == ([1, 2, 0.5], [1, 2, 3])
    assert (frame.c.nunique(), frame.d.count()) == (3, 1)


def test_an_archive_of_two_tables_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        for name in ("train.csv", "test.csv"):
            archive.writestr(name, "a,b\n1,2\n")
    with pytest.raises(ValueError, match=r"holds 'test.csv', 'train.csv'"):
        read_table(tmp_path / "data.zip")


@pytest.mark.skipif(sys.platform == "win32", reason="a backslash separates folders there")
def test_a_name_that_looks_like_a_pattern(tmp_path):
    (tmp_path / "b").mkdir()
    for value, name in enumerate(["b\\c[1].parquet", "b/c[1].parquet", "b\\c1.parquet"]):
        (tmp_path / name).write_bytes(pd.DataFrame({"x": [value]}).to_parquet())
    assert read_table(tmp_path / "b\\c[1].parquet").x.tolist() == [0]


def test_parquet_from_duckdb(tmp_path):
    query = "SELECT {'a': 1, 'b': 2} AS nested, INTERVAL 2 DAY AS span, uuid() AS id, 7 AS 'a.b'"
    duckdb.sql(query).write_parquet(str(tmp_path / "table.parquet"))
    frame = read_table(tmp_path / "table.parquet")
    assert (frame.span[0], frame.id.dtype, frame["a.b"][0]) == (2 * 86400, "category", 7)


def test_standard_input_and_several_files_on_the_command_line(clean, tmp_path):
    def screen(*sources, content=b""):
        command = [sys.executable, "-m", "orbitmi", "screen", *sources, "-t", "mass"]
        return subprocess.run(command, input=content, capture_output=True, check=True).stdout

    clean[:100].to_parquet(tmp_path / "a.parquet")
    clean[100:].to_parquet(tmp_path / "b.parquet")
    piped = screen("-", content=gzip.compress(csv(clean).encode()))
    assert b"300 rows" in piped
    assert piped == screen(tmp_path / "a.parquet", tmp_path / "b.parquet")
