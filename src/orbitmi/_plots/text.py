"""How a user's text gets onto a figure unchanged, and how wide it is there."""

import math
import unicodedata

# Plotly reads tags, entities, $…$ (MathJax) and %{…} (templates), and decodes these afterwards.
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "$": "&#36;", "%": "&#37;"})

# Upper bounds on Arial's and Helvetica's advance widths, in ems.
_ADVANCES = {
    **dict.fromkeys(map(chr, range(32, 127)), 0.59),
    **dict.fromkeys(" !',./:;I[\\]fijlt|", 0.28),
    **dict.fromkeys('"()*-`r{}', 0.39),
    **dict.fromkeys("ABEFKPSTVXYZ&", 0.67),
    **dict.fromkeys("CDGHNOQRUw", 0.78),
    **dict.fromkeys("%@MWm…", 1.02),
}
_OTHER_ADVANCE = 1.05
_EMOJI_ADVANCE = 1.4


def one_line(value: object) -> str:
    """Return a name or a label value as one line of printable text."""
    return "".join(c if c.isprintable() else " " for c in str(value))


def literal(value: object) -> str:
    """Return the Plotly markup that shows `value` as it is."""
    return one_line(value).translate(_ENTITIES)


def counted(count: int, noun: str) -> str:
    """Return "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    """Return "28%", with more digits where a share would round to none or all."""
    edge = round(min(share, 1 - share), 9)
    places = max(-math.floor(math.log10(edge)) - 1, 0) if edge > 0 else 0
    return f"{share:.{places}%}"


def text_width(text: str, font_size: float) -> float:
    """Return an upper estimate of the width of `text`, in pixels."""
    return font_size * sum(map(_advance, unicodedata.normalize("NFD", text)))


def _advance(character: str) -> float:
    if unicodedata.combining(character):
        return 0.0
    other = _EMOJI_ADVANCE if unicodedata.category(character) == "So" else _OTHER_ADVANCE
    return _ADVANCES.get(character, other)


def shorten(text: str, font_size: float, width: float) -> str:
    """Cut the middle out of `text` until it fits: related names differ at their ends."""
    keep = min(len(text), int(width))
    short = text
    while keep and text_width(short, font_size) > width:
        keep -= 1
        short = f"{text[: (keep + 1) // 2]}…{text[len(text) - keep // 2 :]}"
    return short
