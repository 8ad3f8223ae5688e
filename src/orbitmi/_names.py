"""Finding a column by its name."""

from __future__ import annotations

from collections.abc import Hashable, Sequence


def find_name(key: str, names: Sequence[Hashable]) -> int | None:
    """The position of this name, or else of the only one that differs from it in letter case."""
    if key in names:
        return names.index(key)
    folded = key.casefold()
    alike = [
        i for i, name in enumerate(names) if isinstance(name, str) and name.casefold() == folded
    ]
    return alike[0] if len(alike) == 1 else None
