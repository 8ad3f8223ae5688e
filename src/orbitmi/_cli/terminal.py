"""Tables and messages for a terminal."""

import shutil
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

lazy import pandas as pd


def tell(message: str) -> None:
    """Print one line on stderr, which keeps stdout for the result."""
    print(f"orbitmi: {printable(' '.join(message.splitlines()))}", file=sys.stderr)


def printable(text: str) -> str:
    """Escape control characters, with which a column's name could break a table or the screen."""
    return "".join(repr(c)[1:-1] if unicodedata.category(c) == "Cc" else c for c in text)


def format_cells(column: pd.Series, *, probabilities: bool = False) -> list[str]:
    """Return a result column as text, with a dash for a number that is missing."""
    blank = "-" if column.dtype.kind in "fiu" else ""

    def cell(value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, float):
            return f"{value:.2g}" if probabilities else f"{value:z.3f}"
        return printable(str(value))

    pairs = zip(column.tolist(), column.isna().tolist(), strict=True)
    return [blank if missing else cell(value) for value, missing in pairs]


def format_frame(frame: pd.DataFrame) -> list[list[str]]:
    """Return each column as its heading followed by its cells."""
    return [
        [printable(str(name)), *format_cells(column, probabilities=name in ("pvalue", "qvalue"))]
        for name, column in frame.items()
    ]


def render_table(frame: pd.DataFrame) -> str:
    """Lay out every row, with numbers to the right of their column and text to the left."""
    columns = [
        _pad(cells, right=dtype.kind in "fiu")
        for cells, dtype in zip(format_frame(frame), frame.dtypes, strict=True)
    ]
    return _join(columns)


def render_matrix(frame: pd.DataFrame) -> str:
    """Lay out a matrix in as many blocks of columns as the terminal's width calls for."""
    names = [printable(str(name)) for name in frame.index]
    stub = _pad(["", *names], right=False)
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    blocks: list[list[list[str]]] = []
    used = room
    for name, (_, column) in zip(names, frame.items(), strict=True):
        cells = _pad([name, *format_cells(column)], right=True)
        width = _width(cells[0]) + 2
        if used + width > room:
            blocks.append([stub])
            used = _width(stub[0])
        blocks[-1].append(cells)
        used += width
    return "\n\n".join(map(_join, blocks))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.combining(c) > 0 for c in text)


def _pad(cells: Sequence[str], *, right: bool) -> list[str]:
    widest = max(map(_width, cells))
    gaps = [" " * (widest - _width(cell)) for cell in cells]
    return [gap + cell if right else cell + gap for gap, cell in zip(gaps, cells, strict=True)]


def _join(columns: Iterable[Sequence[str]]) -> str:
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))
