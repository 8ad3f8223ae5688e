"""The time of one pair against its number of rows."""

from collections.abc import Callable
from functools import partial

import plotly.graph_objects as go

import orbitmi as om
from bench import data, peers
from bench.report import Run, heading, row, save_image
from bench.timing import level, seconds
from orbitmi import _core

SIZES = (200, 1000, 10_000, 100_000, 1_000_000, 10_000_000)
TICKS = (30, 100, 300, 1000, 3000, 10_000, 30_000)


def main(run: Run) -> None:
    def nanoseconds(call: Callable[..., float], sizes: tuple[int, ...]) -> list[float]:
        return [1e9 * seconds(call, partial(data.gaussian, n=n)) / n for n in sizes]

    curves = {
        "scikit-learn": nanoseconds(peers.sklearn_pair, SIZES[:-1]),
        "ennemi": nanoseconds(peers.ennemi_mi, SIZES[:-1]),
    }
    for name in _core.simd_levels():
        with level(name):
            curves[f"orbitmi, {name}"] = nanoseconds(om.mutual_info, SIZES)

    heading("One Gaussian pair, in ns a row", "rows", *(f"{n:,}" for n in SIZES))
    figure = go.Figure()
    for name, costs in curves.items():
        row(name, *(f"{cost:,.0f}" for cost in costs))
        figure.add_scatter(x=SIZES, y=costs, name=name, mode="lines+markers")
    figure.update_layout(
        template="simple_white", width=760, height=420, margin={"t": 20, "b": 50}, legend_y=0.5
    )
    figure.update_xaxes(type="log", title="rows", dtick=1)
    figure.update_yaxes(
        type="log", title="nanoseconds a row", showgrid=True, tickvals=TICKS, tickformat=","
    )
    save_image(figure, "scaling")
