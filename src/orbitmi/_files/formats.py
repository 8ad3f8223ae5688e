"""Choosing a file's reader, unpacking it first if need be, and stacking several files."""

import bz2
import gzip
import lzma
import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote
lazy from compression import zstd

lazy import pyarrow as pa

from orbitmi._files.binary import read_arrow, read_json, read_npy, read_parquet
from orbitmi._files.delimited import read_sheet, read_text
from orbitmi._files.layout import CellKind
from orbitmi._files.options import ReadOptions
from orbitmi._files.paths import STDIN, files_under
from orbitmi._files.source import Source
from orbitmi._messages import listing

# Each format's suffixes, and its first bytes for a file with no known suffix. Of a folder's files,
# those of the first format listed are the table.
_FORMATS = {
    "Parquet": (".parquet .pq .parq", rb"PAR1\x15"),
    "Arrow": (".arrow .feather .ipc .arrows", rb"ARROW1\0|\xff{4}"),
    "text": (".csv .tsv", None),
    "JSON": (".jsonl .ndjson .json", rb'\[?\s*\{\s*"'),
    "spreadsheet": (".xlsx .xlsm .xlsb .xls .ods", rb"\xd0\xcf\x11\xe0"),
    "NumPy": (".npy", rb"\x93NUMPY"),
    "gzip": (".gz", rb"\x1f\x8b"),
    "bz2": (".bz2", rb"BZh\d1AY"),
    "xz": (".xz", rb"\xfd7zXZ"),
    "zstd": (".zst", rb"\x28\xb5\x2f\xfd"),
    "zip": (".zip", rb"PK\x03\x04"),
}
_UNPACKERS: dict[str, Callable[[Path], Any]] = {
    "gzip": gzip.open,
    "bz2": bz2.open,
    "xz": lzma.open,
    "zstd": lambda path: zstd.open(path),
}
_UNSUPPORTED = re.compile(r"\.(7z|db|dta|h5|html|npz|pdf|pkl|rds|sav|sqlite|tar|tgz|xml)")
_LAYOUT_OPTIONS = ("header", "skip_rows", "skip_footer", "units_row")
_OWN_OPTIONS = {
    "text": (*_LAYOUT_OPTIONS, "sep", "encoding"),
    "spreadsheet": (*_LAYOUT_OPTIONS, "sheet"),
    "JSON": ("encoding",),
}


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put a file's name before what is wrong with it."""
    try:
        yield
    except (ValueError, pa.ArrowNotImplementedError) as error:
        raise ValueError(f"{name}: {error}") from None


def open_source(path: Path, options: ReadOptions, kind_of: CellKind, scratch: Path) -> Source:
    """Open a file, a folder or a pipe. What is unpacked goes below `scratch`."""
    if path.is_dir():
        return open_parts(_tables_in(path), options, kind_of, scratch, path)
    if not path.is_file():
        copy = Path(tempfile.mkdtemp(dir=scratch), path.name)
        with (
            copy.open("wb") as file,
            open(0, "rb", closefd=False) if path == STDIN else path.open("rb") as pipe,
        ):
            shutil.copyfileobj(pipe, file)
        path = copy
    kind = _format_of(path)
    if kind in (*_UNPACKERS, "zip"):
        return open_source(_unpack(path, kind, scratch), options, kind_of, scratch)
    for name in (*_OWN_OPTIONS["text"], "sheet"):
        if name not in _OWN_OPTIONS.get(kind, ()) and getattr(options, name) != getattr(
            ReadOptions, name
        ):
            fitting = "spreadsheets" if name == "sheet" else "text files"
            raise ValueError(f"{name} applies to {fitting}, and this is {kind}; leave it out")
    if kind == "text":
        return read_text(path, options, kind_of)
    if kind == "spreadsheet":
        return read_sheet(path, options, kind_of, scratch)
    if kind == "JSON":
        return read_json(path, options)
    try:
        return {"Parquet": read_parquet, "Arrow": read_arrow, "NumPy": read_npy}[kind](path)
    except ValueError as error:
        raise ValueError(f"the file cannot be read as {kind}: {error}") from None


def _format_by_suffix(path: Path) -> str | None:
    suffix = path.suffix.lower()
    return next((kind for kind, (known, _) in _FORMATS.items() if suffix in known.split()), None)


def _format_of(path: Path) -> str:
    if _UNSUPPORTED.fullmatch(path.suffix.lower()):
        raise ValueError(f"{path.suffix} files are not supported; save the table as CSV or Parquet")
    with path.open("rb") as file:
        start = file.read(64)
    named = _format_by_suffix(path)
    signed = (kind for kind, (_, sign) in _FORMATS.items() if sign and re.match(sign, start))
    return next(signed, "text") if named in (None, "text") else named


def _unpack(path: Path, kind: str, scratch: Path) -> Path:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    try:
        if kind != "zip":
            with _UNPACKERS[kind](path) as packed, (folder / path.stem).open("wb") as file:
                shutil.copyfileobj(packed, file)
            return folder / path.stem
        with zipfile.ZipFile(path) as archive:
            if "xl/workbook.xml" in archive.namelist():
                return path.copy(folder / "book.xlsx")
            archive.extractall(folder)
    except (
        OSError,
        EOFError,
        RuntimeError,
        zlib.error,
        lzma.LZMAError,
        zstd.ZstdError,
        zipfile.BadZipFile,
    ) as error:
        raise ValueError(f"the file cannot be unpacked as {kind}: {error}") from None
    tables = _tables_in(folder)
    if _format_of(tables[0]) == "Parquet":
        return folder
    if len(tables) > 1 or _format_of(tables[0]) == "zip":
        raise ValueError(
            f"the archive holds {listing(t.name for t in tables)}; unpack it and name one"
        )
    return tables[0]


def _tables_in(folder: Path) -> list[Path]:
    """A folder's tables, without the notes and checksums beside them."""
    if (folder / "_delta_log").is_dir():
        raise ValueError("a Delta table keeps outdated files too; load it with its own library")
    files = files_under(folder)
    if not files:
        raise ValueError("the folder holds no files")
    inner = [f.with_suffix("") if _format_by_suffix(f) in _UNPACKERS else f for f in files]
    kinds = [_format_by_suffix(file) for file in inner]
    first = next((kind for kind in _FORMATS if kind in kinds), None)
    return [file for file, kind in zip(files, kinds, strict=True) if kind == first]


def open_parts(
    files: Sequence[Path],
    options: ReadOptions,
    kind_of: CellKind,
    scratch: Path,
    root: Path | None = None,
) -> Source:
    """Stack files by their columns' names. A folder called key=value adds a column."""
    root = root or Path(os.path.commonpath([file.parent for file in files]))
    parts, keys = [], []
    for file in files:
        with naming(str(file.relative_to(root))):
            parts.append(open_source(file, options, kind_of, scratch))
        pairs = (unquote(folder).partition("=") for folder in file.parent.relative_to(root).parts)
        keys.append(
            {
                key: value.replace("__HIVE_DEFAULT_PARTITION__", "")
                for key, is_pair, value in pairs
                if is_pair
            }
        )
    places = [{name: i for i, name in enumerate(part.names)} for part in parts]
    written = {n: w for part in parts for n, w in zip(part.names, part.written, strict=True)}
    remarks = list(dict.fromkeys(remark for part in parts for remark in part.remarks))
    gaps = []
    for file, part, place in zip(files, parts, places, strict=True):
        if lacking := [name for name in written if name not in place]:
            fault = f"{file.relative_to(root)} lacks {listing(lacking)}, which other files have"
            # A schema may grow from one part to the next, but text files may be different tables.
            if part.sep or 2 * len(lacking) > len(written):
                raise ValueError(f"{fault}; name the files of one table, as in 'sales-*.csv'")
            gaps.append(f"{fault}; they count as missing there")
    written |= {key: key for found in keys for key in found if key not in written}
    names = list(written)

    def read(positions: Sequence[int]) -> list[Any]:
        pieces: dict[str, list[Any]] = {names[position]: [] for position in positions}
        for part, place, found in zip(parts, places, keys, strict=True):
            own = [name for name in pieces if name in place]
            columns = dict(zip(own, part.read([place[name] for name in own]), strict=True))
            for name, piece in pieces.items():
                piece.append(
                    columns[name]
                    if name in place
                    else pa.repeat(found.get(name) or None, part.n_rows)
                )
        return [_stack(pieces[names[position]]) for position in positions]

    n_rows = sum(part.n_rows for part in parts)
    return Source(list(written.values()), n_rows, read, remarks + gaps[:1], parts[0].sep)


def _stack(pieces: list[Any]) -> Any:
    try:
        tables = [pa.table([piece], ["column"]) for piece in pieces]
        return pa.concat_tables(tables, promote_options="permissive").column(0)
    except pa.ArrowException, OverflowError:  # numbers in one part and text in another
        lists = (piece.to_pylist() if hasattr(piece, "to_pylist") else piece for piece in pieces)
        return [cell for cells in lists for cell in cells]
