"""What every reader returns: names, and columns that are not typed yet."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from orbitmi._messages import listing


@dataclass
class Source:
    written: Sequence[str]
    """The names as the file has them: possibly blank or repeated."""
    n_rows: int
    read: Callable[[Sequence[int]], list[Any]]
    """The columns at some positions, as Arrow arrays, NumPy arrays or lists."""
    remarks: list[str] = field(default_factory=list)
    sep: str | None = None
    """Set if every cell is text, so that the file has neither types nor nulls of its own."""

    def __post_init__(self) -> None:
        """Name blank columns by position, and number the repeats."""
        self.names: list[str] = []
        taken, renamed = set(self.written), []
        next_number: dict[str, int] = {}
        for position, original in enumerate(self.written):
            name = stem = original or f"column_{position}"
            if original in next_number or (not original and name in taken):
                while name in taken:
                    name = f"{stem}_{next_number.setdefault(stem, 2)}"
                    next_number[stem] += 1
                renamed.append(name)
            if original:
                next_number.setdefault(original, 2)
            taken.add(name)
            self.names.append(name)
        if renamed:
            self.remarks.append(f"renamed repeated column names to {listing(renamed)}")

    @classmethod
    def holding(cls, written: Sequence[str], columns: Sequence[Any], **rest: Any) -> Source:
        n_rows = len(columns[0]) if columns else 0
        return cls(written, n_rows, lambda positions: [columns[i] for i in positions], **rest)


def clean(text: str) -> str:
    """Remove differences that nobody can see: padding, no-break spaces, decomposed accents."""
    text = text.strip().strip("\0\x1a")
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text.strip("\ufeff\u200b").replace("\xa0", " "))
