"""Spellings of a missing value."""

import re
from collections.abc import Collection

from orbitmi._files.options import ReadOptions

# Written by programs and rarely meant as a label. Case matters: Na is sodium and Nan a name.
MARKERS = frozenset(
    ["NA", "N/A", "n/a", "N.A.", "n.a.", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null"]
) | {"(null)", "\\N", "?"}

_WORDS = re.compile(
    r"#?n[./]?a\.?|-?nan|nat|\(?null\)?|none|nil|missing|unknown|undefined|n\.?d\.?|<na>|\\n"
    r"|[-.?*_\u2013\u2014]{1,3}|#(?:div/0!|value!|ref!|name\?|num!|null!)",
    re.I,
)
_DOUBTFUL = frozenset(["NA", "None", "-", "--", ".", "\u2013", "\u2014"])


def missing_among_numbers(text: str, options: ReadOptions) -> bool:
    """Whether `text` stands for a missing value in a column of numbers or dates."""
    return not text or text in options.na_values or bool(_WORDS.fullmatch(text))


def missing_among_labels(
    labels: Collection[str], seen_among_numbers: Collection[str], options: ReadOptions
) -> tuple[set[str], set[str]]:
    """Return the labels that mean missing, and those that stay although they might."""
    present = set(labels)
    missing = present & (MARKERS | set(seen_among_numbers))
    others = present - missing - {""}
    # Namibia and North America.
    if "NA" in missing and others and all(len(o) == 2 and o.isupper() for o in others):
        missing.remove("NA")
    doubtful = (present - missing) & _DOUBTFUL
    if "+" in present:
        missing.discard("-")
        doubtful.discard("-")
    keep, drop = set(options.keep_labels), {"", *options.na_values}
    return (missing - keep) | drop, doubtful - keep - drop
