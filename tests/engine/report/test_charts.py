from dataclasses import replace
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure as Sheet

from farm.engine.report import charts
from farm.engine.report.figure import add_axes, figure_file, svg_shapes
from farm.engine.report.palette import colours_for
from farm.engine.report.significance import significance_items
from farm.engine.statistics import TESTS, Scores

NAMES = ["$x^$", "_hidden", '</a><g id="a_1">', "日本 & 1.23456", 'x id="a_1">']


@settings(max_examples=40, deadline=None)
@given(st.lists(st.floats(-1e12, 1e12).map(lambda value: round(value, 9)), max_size=4), st.booleans())
def test_an_axis_holds_its_values_with_a_few_ticks(values, zero):
    axes = add_axes(Sheet(), 0, 0, 400, 100)

    charts.number_axis(axes.xaxis, values, zero)

    low, high = axes.get_xlim()
    assert 2 <= len(axes.get_xticks()) <= 9
    assert all(low <= value <= high for value in values)


@pytest.mark.filterwarnings("error")
def test_names_stay_text_in_every_chart():
    colours = colours_for(NAMES)
    scores = Scores({name: {run: run + 3 * n for run in range(4)} for n, name in enumerate(NAMES)})
    figures = [
        charts.box_plot("box", "Box", scores, colours, "x"),
        charts.curves("curves", "Curves", [0, 1], dict.fromkeys(NAMES, ((0, 1),)), colours, "x", "y"),
        charts.stacked_bars("bars", "Bars", dict.fromkeys(NAMES, (1, 2)), colours, ["a", "b"], "x"),
        *(significance_items("m", "M", replace(scores, test=test), colours)[0] for test in TESTS),
    ]

    for figure in figures:
        shapes = svg_shapes(figure_file(figure, "builtin", "svg"))
        drawing = ElementTree.fromstring(f'<svg xmlns:xlink="x">{shapes}</svg>')
        in_view = {text.text for text in drawing.iter("text") if 0 < float(text.get("y", 0)) < figure.height}
        assert in_view >= set(NAMES)
        assert not list(drawing.iter("a"))


@pytest.mark.parametrize("ending", ["svg", "pdf", "png"])
def test_the_same_figure_gives_the_same_file(ending):
    figure = charts.box_plot("box", "Box", Scores({"a": {1: 2.0}, "b": {}}), colours_for("ab"), "x")

    assert figure_file(figure, "builtin", ending) == figure_file(figure, "builtin", ending)
