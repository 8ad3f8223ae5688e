"""Writing a command's result to a file."""

from __future__ import annotations

import html
import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from orbitmi._cli.terminal import format_frame
from orbitmi._files import write_atomically
from orbitmi._files.engine import connect
from orbitmi._files.paths import check_destination, user_path

if TYPE_CHECKING:
    import plotly.graph_objects as go

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
body {{ font: 15px/1.4 system-ui, sans-serif; margin: 2rem; }}
h1 {{ font-size: 1.15rem; }}
table {{ border-collapse: collapse; font-variant-numeric: tabular-nums; }}
th, td {{ padding: .3rem .7rem; border-bottom: 1px solid #ddd; text-align: left; }}
.number {{ text-align: right; }}
</style>
<h1>{title}</h1>
{figure}
<table>
{rows}
</table>
</html>
"""


@dataclass(frozen=True)
class Report:
    """A command's result, and the forms that it can take."""

    title: str
    frame: pd.DataFrame
    text: str
    """What the terminal shows below the title."""
    document: object = None
    """What JSON holds, if not the frame's rows."""
    figure: Callable[[], go.Figure] | None = None
    """What HTML shows above the table."""
    write_page: Callable[[Path], object] | None = None
    """A writer of the whole HTML page, in place of the plain one."""


def check_output(output: str, source: str) -> Path:
    """Refuse, before the long work, a destination that could not or must not be written."""
    if Path(output).suffix.lower() not in _WRITERS:
        raise ValueError(f"cannot tell the format of {output!r}; end it in {', '.join(_WRITERS)}")
    destination, origin = check_destination(output), user_path(source)
    if destination.exists() and origin.exists() and destination.samefile(origin):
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
    import duckdb

    # Older DuckDB releases do not know pandas 3's string type.
    text = {name: object for name, dtype in report.frame.dtypes.items() if dtype.kind == "O"}
    try:
        with connect() as connection:
            connection.from_df(report.frame.astype(text)).write_parquet(str(path))
    except duckdb.IOException as error:
        raise OSError(f"cannot write {path.name}: {error}") from None


def _write_html(report: Report, path: Path) -> None:
    if report.write_page is not None:
        report.write_page(path)
        return
    styles = [' class="number"' if dtype.kind in "fiu" else "" for dtype in report.frame.dtypes]
    rows: list[str] = []
    for cells in zip(*format_frame(report.frame), strict=True):
        tag = "td" if rows else "th"
        pairs = zip(styles, map(html.escape, cells), strict=True)
        rows.append(f"<tr>{''.join(f'<{tag}{style}>{cell}</{tag}>' for style, cell in pairs)}</tr>")
    figure = ""
    if report.figure is not None:
        figure = report.figure().to_html(full_html=False, config={"displaylogo": False})
    page = _PAGE.format(title=html.escape(report.title), figure=figure, rows="\n".join(rows))
    path.write_text(page, encoding="utf-8")


_WRITERS: dict[str, Callable[[Report, Path], None]] = {
    ".csv": _write_delimited,
    ".tsv": lambda report, path: _write_delimited(report, path, "\t"),
    ".json": _write_json,
    ".parquet": _write_parquet,
    ".html": _write_html,
}
