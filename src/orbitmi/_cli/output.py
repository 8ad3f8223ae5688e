"""Writing a command's result to a file."""

import json
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
lazy import plotly.graph_objects as go

from orbitmi._cli.terminal import format_frame
from orbitmi._files import write_atomically
from orbitmi._files.paths import check_destination, files_under, find_paths
from orbitmi._plots.page import table_page

# A dataclass evaluates its annotations, which would load Plotly. An alias stays unevaluated.
type _Draw = Callable[[], go.Figure]


@dataclass(frozen=True)
class Report:
    """A command's result, and the forms that it can take."""

    title: str
    frame: pd.DataFrame
    text: str
    """What the terminal shows below the title."""
    document: object = None
    """What JSON holds, if not the frame's rows."""
    figure: _Draw | None = None
    """What HTML shows above the table."""
    write_page: Callable[[Path], object] | None = None
    """A writer of the whole HTML page, in place of the plain one."""


def check_output(output: str, sources: list[str]) -> Path:
    """Refuse, before the long work, a destination that could not or must not be written."""
    if Path(output).suffix.lower() not in _WRITERS:
        raise ValueError(f"cannot tell the format of {output!r}; end it in {', '.join(_WRITERS)}")
    destination = check_destination(output)
    for source in sources if destination.exists() else ():
        with suppress(FileNotFoundError):  # a dataset, or standard input
            if any(destination.samefile(f) for p in find_paths(source) for f in files_under(p)):
                raise ValueError(f"{output} is the input file; write the result to another")
    return Path(output)


def write_report(report: Report, path: Path) -> None:
    """Write `report` in the format that the suffix names, whole or not at all."""
    with write_atomically(path) as temporary:
        _WRITERS[path.suffix.lower()](report, temporary)


def _as_text(value: Any) -> Any:
    """Keep a spreadsheet from running a name as a formula."""
    formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if formula else value


def _write_delimited(report: Report, path: Path, sep: str = ",") -> None:
    frame = report.frame.astype(object).map(_as_text).rename(columns=_as_text)
    frame.to_csv(path, sep=sep, index=False)


def _plain(value: Any) -> Any:
    """Replace what JSON cannot hold, NaN and infinity, with null."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _write_json(report: Report, path: Path) -> None:
    document = report.frame.to_dict("records") if report.document is None else report.document
    text = json.dumps(_plain(document), indent=2, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")


def _write_parquet(report: Report, path: Path) -> None:
    report.frame.to_parquet(path, index=False)


def _write_html(report: Report, path: Path) -> None:
    if report.write_page is not None:
        report.write_page(path)
        return
    numeric = [dtype.kind in "fiu" for dtype in report.frame.dtypes]
    figure = None if report.figure is None else report.figure()
    page = table_page(report.title, format_frame(report.frame), numeric, figure)
    path.write_text(page, encoding="utf-8")


_WRITERS: dict[str, Callable[[Report, Path], None]] = {
    ".csv": _write_delimited,
    ".tsv": lambda report, path: _write_delimited(report, path, "\t"),
    ".json": _write_json,
    ".parquet": _write_parquet,
    ".html": _write_html,
}
