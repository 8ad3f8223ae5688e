"""The reader's options, and how messages spell them."""

import codecs
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import TypedDict

from orbitmi._names import ColumnNames


class ReadKeywords(TypedDict, total=False):
    """The keyword arguments of `read_table`."""

    sep: str | None
    decimal: str | None
    header: bool
    skip_rows: int | None
    skip_footer: int | None
    units_row: bool
    na_values: str | float | Iterable[str | float] | None
    keep_labels: str | Iterable[str] | None
    date_format: str | None
    encoding: str | None
    sheet: str | None
    categorical: str | int | Iterable[str | int] | None


@dataclass(frozen=True)
class ReadOptions:
    """Checked, hashable reader options. None leaves the choice to the file's content."""

    sep: str | None = None
    decimal: str | None = None
    header: bool = True
    skip_rows: int | None = None
    skip_footer: int | None = None
    units_row: bool = False
    na_values: tuple[str, ...] = ()
    keep_labels: tuple[str, ...] = ()
    date_format: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    categorical: tuple[str | int, ...] = ()

    def label_positions(self, names: list[str]) -> set[int]:
        """Return the positions of the columns that `categorical` names."""
        lookup = ColumnNames(names)
        return {lookup.position(key, "categorical") for key in self.categorical}


def check_options(keywords: ReadKeywords) -> ReadOptions:
    """Validate a caller's keywords."""
    known = list(ReadKeywords.__annotations__)
    if unknown := [name for name in keywords if name not in known]:
        raise TypeError(f"unknown option {unknown[0]!r}; the options are {', '.join(known)}")

    sep = keywords.get("sep")
    if sep is not None:
        sep = {"\\t": "\t", "tab": "\t", "space": " "}.get(sep, sep)
        if not isinstance(sep, str) or len(sep) != 1 or sep in '"\r\n':
            raise ValueError(f"sep must be one character, 'tab' or 'space', not {sep!r}")
    decimal = keywords.get("decimal")
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
    header = keywords.get("header", True)
    if not isinstance(header, bool):
        raise TypeError(f"header must be True or False, not {header!r}; skip_rows moves the header")
    encoding = keywords.get("encoding") or "utf-8"
    try:
        "".encode(encoding)
    except LookupError:
        raise ValueError(
            f"unknown encoding {encoding!r}; common ones are 'utf-8', 'cp1252' and 'utf-16'"
        ) from None

    return ReadOptions(
        sep=sep,
        decimal=decimal,
        header=header,
        skip_rows=_count("skip_rows", keywords.get("skip_rows")),
        skip_footer=_count("skip_footer", keywords.get("skip_footer")),
        units_row=bool(keywords.get("units_row")),
        na_values=tuple(str(value).strip() for value in _many(keywords.get("na_values"))),
        keep_labels=tuple(str(value).strip() for value in _many(keywords.get("keep_labels"))),
        date_format=keywords.get("date_format"),
        encoding=codecs.lookup(encoding).name,
        sheet=keywords.get("sheet"),
        categorical=tuple(
            int(column) if isinstance(column, Integral) else str(column)
            for column in _many(keywords.get("categorical"))
        ),
    )


def _count(name: str, value: int | None) -> int | None:
    if value is not None and not (hasattr(value, "__index__") and value >= 0):
        raise ValueError(f"{name} must be a number of lines, 0 or more, not {value!r}")
    return value


def _many(value: object) -> list[object]:
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def spell(name: str, value: str | int | bool | list[str]) -> str:
    """Spell an option for both Python and the command line: ``sep=';' (--sep ';')``."""
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return f"{name}={value} (--{'' if value else 'no-'}{flag})"
    words = [str(word) for word in (value if isinstance(value, list) else [value])]
    # argparse takes a value that starts with a dash only after an equals sign.
    flags = [f"--{flag}{'=' if w.startswith('-') else ' '}{shlex.quote(w)}" for w in words]
    return f"{name}={value!r} ({' '.join(flags)})".replace("\n", "\\n")
