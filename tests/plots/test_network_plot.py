"""The drawing of a network."""

import numpy as np
import pandas as pd
import pytest

import orbitmi as om
from orbitmi._plots.orbits.labels import boxes_around, touching
from orbitmi._plots.text import text_width


def edges_of(sources, targets, **columns):
    strengths = np.linspace(0.95, 0.2, len(sources))
    return pd.DataFrame({"source": sources, "target": targets, "r_info": strengths, **columns})


def trace(figure, name):
    return next(figure.select_traces({"name": name}))


@pytest.mark.parametrize("shape", ["tree", "star", "pairs", "dense"])
def test_a_hundred_labels_stay_apart(rng, shape):
    ends = {
        "tree": [(rng.integers(i), i) for i in range(1, 100)],
        "star": [(0, i) for i in range(1, 100)],
        "pairs": [(i, i + 50) for i in range(50)],
        "dense": [(i, j) for j in range(100) for i in range(j)],
    }[shape]
    figure = om.plot_network(edges_of(*np.char.add("gene_", np.array(ends, str)).T))
    labels = trace(figure, "labels")
    assert len(set(labels.text)) == 100
    widths = np.array([text_width(text, 12) for text in labels.text])
    boxes = boxes_around(labels.x + 1j * labels.y, widths, 14)
    assert not any(touching(box, boxes[:i], 0) for i, box in enumerate(boxes))
    assert figure.layout.width <= 1120
    assert figure.layout.height <= 1200


def test_a_large_network_says_that_it_is_cut():
    figure = om.plot_network(edges_of(range(999), range(1, 1000)), max_nodes=10, theme="dark")
    assert figure.layout.title.subtitle.text == "10 columns, 9 edges: the strongest of 999"
    assert set(trace(figure, "labels").text) == set(map(str, range(10)))


def test_names_stay_text_and_nothing_uploads():
    figure = om.plot_network(edges_of(["<b>$x$</b>"], [("a", "%{y}")], lag=[2]))
    page = figure.to_json()
    assert "$x$" not in page
    assert "%{y}" not in page
    assert "&lt;b&gt;&#36;x&#36;&lt;/b&gt;" in trace(figure, "labels").text
    assert "sendChartToCloud" in figure.layout.modebar.remove
    assert len(trace(figure, "arrows").x) == 1


def test_two_tables_keep_their_columns_of_one_name_apart():
    edges = edges_of(["a", "b"], ["a", "a"])
    edges.attrs["two_tables"] = True
    assert sorted(trace(om.plot_network(edges), "labels").text) == ["a", "a", "b"]


def test_nothing_to_draw():
    assert om.plot_network(edges_of([], [])).layout.title.subtitle.text == "No pair is significant"
    with pytest.raises(ValueError, match="no column 'source'"):
        om.plot_network(pd.DataFrame({"a": [1]}))
