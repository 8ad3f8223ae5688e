"""Giving every column a name of its own."""

from collections.abc import Sequence

from orbitmi._files.options import listing


def unique_names(written: Sequence[str]) -> tuple[list[str], list[str]]:
    """Name blank columns by position and number the repeats; also return what to remark."""
    taken = set(written)
    next_number: dict[str, int] = {}
    names, renamed = [], []
    for position, original in enumerate(written):
        name = stem = original or f"column_{position}"
        if original in next_number or (not original and name in taken):
            while name in taken:
                name = f"{stem}_{next_number.setdefault(stem, 2)}"
                next_number[stem] += 1
            renamed.append(name)
        if original:
            next_number.setdefault(original, 2)
        taken.add(name)
        names.append(name)
    return names, [f"renamed repeated column names to {listing(renamed)}"] if renamed else []
