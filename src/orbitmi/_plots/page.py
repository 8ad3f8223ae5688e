"""A plain offline page: a title, perhaps a figure, and a table."""

import html
from collections.abc import Sequence

lazy import plotly.graph_objects as go

_CONFIG = {"displaylogo": False, "showSendToCloud": False}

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


def table_page(
    title: str, columns: Sequence[Sequence[str]], numeric: Sequence[bool], figure: go.Figure | None
) -> str:
    """Return the page. Each column is its heading followed by its cells."""
    styles = [' class="number"' if flag else "" for flag in numeric]
    rows: list[str] = []
    for cells in zip(*columns, strict=True):
        tag = "td" if rows else "th"
        pairs = zip(styles, map(html.escape, cells), strict=True)
        rows.append(f"<tr>{''.join(f'<{tag}{style}>{cell}</{tag}>' for style, cell in pairs)}</tr>")
    drawing = "" if figure is None else figure.to_html(full_html=False, config=_CONFIG)
    return _PAGE.format(title=html.escape(title), figure=drawing, rows="\n".join(rows))
