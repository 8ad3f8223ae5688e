"""Numbers as people write them: decimal commas, grouped digits, currencies and units."""

import re
import unicodedata
from typing import NamedTuple

_CURRENCY = r"(?:[A-Z]{0,2}\$|[£¥\u20a0-\u20c0]|(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|kr\.?|Rs\.?) )"
_NUMERAL = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<currency>{_CURRENCY}?) ?(?P<late_sign>-?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9.])?(?:[eE][-+]?[0-9]+)?|(?i:inf(?:inity)?$))"
    rf" ?(?P<unit>{_CURRENCY}|[%‰]|(?:°|[^\W\d_])(?:[^\W\d_]|[/°]){{0,11}}[23.]?|)"
)
_PLURAL = re.compile(r"(?<=[a-z]{2})s$")
_TYPOGRAPHY = str.maketrans({"\u2212": "-", "\u2013": "-", "\u2019": "'", "\u221e": "inf"})


def _convention(decimal: str, group: str) -> re.Pattern[str]:
    # Inner groups of two are the Indian style, 12,34,567.
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}}|(?:[{group}]\d\d)+[{group}]\d{{3}})+"
    return re.compile(rf"(?:\d*|{grouped})(?:[{decimal}]\d*)?(?:e[-+]?\d+)?|inf(?:inity)?", re.I)


_CONVENTIONS = {".": _convention(".", ","), ",": _convention(",", ".")}
_TO_PYTHON = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}

# These two are also valid in Arrow's dialect.
PLAIN = {m: re.compile(rf"[-+]?(?:\d+(?:[{m}]\d*)?|[{m}]\d+)(?:[eE][-+]?\d+)?", re.A) for m in ".,"}
EITHER_MARK = re.compile(r"[-+]?[1-9]\d?\d?[.,]\d\d\d", re.A)


class Numeral(NamedTuple):
    """A number in text, split into its parts."""

    digits: str
    """With its sign, still in the file's convention."""
    unit: str
    """The currency, percent sign or unit beside it."""
    marks: str
    """The decimal marks under which it is well formed: both for 1,234 and 12, one for 1,5."""

    def text(self, decimal: str) -> str:
        """Return the number as `float` and `int` read it."""
        return self.digits.translate(_TO_PYTHON[decimal])

    @property
    def worded(self) -> bool:
        """Whether its unit has letters, so that it could also be a label such as 3rd."""
        return any(map(str.isalpha, self.unit))

    @property
    def ambiguous(self) -> bool:
        """Whether its value depends on which decimal mark the file uses."""
        return len(self.marks) == 2 and ("." in self.digits or "," in self.digits)


def parse_numeral(text: str) -> Numeral | None:
    """Split `text` into number and unit, or return None if it is not a number."""
    if len(text) > 400:  # more digits than any float has
        return None
    if PLAIN["."].fullmatch(text):
        return Numeral(text, "", "." if "." in text and not EITHER_MARK.fullmatch(text) else ".,")
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    # Spreadsheets protect digits as '007 or ="007".
    text = text.lstrip("'=").strip('"')
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    match = _NUMERAL.fullmatch(text)
    if match is None:
        return None
    sign, currency, late_sign, digits, unit = match.groups()
    marks = "".join([mark for mark, rule in _CONVENTIONS.items() if rule.fullmatch(digits)])
    if not marks or (sign and late_sign):
        return None
    return Numeral(sign + late_sign + digits, currency.strip() + _PLURAL.sub("", unit), marks)
