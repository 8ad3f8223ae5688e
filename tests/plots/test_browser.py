"""The page in headless Chromium, with the network off."""

import itertools
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from orbitmi import datasets, mutual_info_matrix, orbits, plot_matrix
from orbitmi._cli import main

MARKUP = [
    "<b>bold</b>",
    '<a href="x">link</a>',
    "$x^2$ and $y$",
    "%{x} 5%",
    "</script><!--",
    "R&amp;D <br>",
    "${title}",
    "体重 🐧 größe",
]

PATIENCE = 120_000  # milliseconds, for a busy machine
expect.set_options(timeout=PATIENCE // 4)
UPLOAD = "Share chart..."

BOXES = """() => {
  const box = (node) => {
    const { left, top, right, bottom } = node.getBoundingClientRect();
    return [left, top, right, bottom];
  };
  const all = (selector) => [...document.getElementById("orbit").querySelectorAll(selector)];
  const marks = (...names) => all(".scatterlayer .trace")
    .filter((node) => names.includes(node.__data__[0].trace.name))
    .flatMap((node) => [...node.querySelectorAll(".point")].map(box));
  return {
    labels: all(".annotation-text, .legendtext, .cbtitle text, .cbaxis text")
      .map((node) => [node.textContent, box(node)]),
    features: marks("features"),
    others: marks("target", "ghosts", "flags"),
    frame: box(all(".main-svg")[0]),
  };
}"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        names = ("chromium", "chromium-browser", "google-chrome")
        candidates = [*map(shutil.which, names), playwright.chromium.executable_path]
        found = next((path for path in candidates if path and Path(path).exists()), None)
        if found is None:
            (pytest.fail if "CI" in os.environ else pytest.skip)("Chromium is not installed")
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a system's page, and fail the test if the page asks for anything or logs an error."""
    context = browser.new_context(
        offline=True, viewport={"width": 1320, "height": 900}, color_scheme="dark"
    )
    context.set_default_timeout(PATIENCE)
    page = context.new_page()
    path = tmp_path / "orbits.html"
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(str(error)))
    # A request that the page's content policy blocks shows up here.
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))

    def open_page(system, **options):
        page.goto(system.to_html(path, **options).as_uri())
        page.wait_for_selector("html[data-theme]")
        return page

    yield open_page
    context.close()
    assert set(requests) == {path.as_uri()}
    assert errors == []


def overlap(a, b):
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def marker_centre(page, system, name):
    i = system.to_df().query("drawn")["name"].tolist().index(name)
    page.locator("#orbit").scroll_into_view_if_needed()
    left, top, right, bottom = page.evaluate(BOXES)["features"][i]
    return (left + right) / 2, (top + bottom) / 2


def many_signals(**options):
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(500, 4))
    signals = {
        f"{'WIDE_MEASUREMENT_' * (j % 3)}signal_{j}": causes[:, j % 4] + rng.normal(0, 0.3, 500)
        for j in range(48)
    }
    noise = {f"noise_{j}": rng.normal(size=500) for j in range(151)}
    target = causes[:, :3].sum(axis=1) + causes[:, 3] ** 2
    return orbits(signals | noise | {"y": target}, "y", selection=True, **options)


SYSTEMS = {
    "mpg": lambda: orbits(datasets.load_mpg(), "mpg", selection=True),
    "penguins": lambda: orbits(datasets.load_penguins(), "body_mass_g", given="species"),
    "titanic": lambda: orbits(datasets.load_titanic(), "survived", uncertainty=True),
    "200 columns": many_signals,
    "200 columns, embedded": lambda: many_signals(angle_layout="embed"),
}


@pytest.mark.parametrize("name", SYSTEMS)
def test_no_label_covers_a_label_or_a_marker(visit, name):
    system = SYSTEMS[name]()
    page = visit(system)
    boxes = page.evaluate(BOXES)
    labels, markers = boxes["labels"], boxes["features"] + boxes["others"]
    labelled = [note for note in system.figure().layout.annotations if "feature" in note.name]
    assert len(boxes["features"]) == len(labelled) == system.to_df()["drawn"].sum() > 0
    assert len(labels) > len(labelled)
    assert [(s, t) for (s, a), (t, b) in itertools.combinations(labels, 2) if overlap(a, b)] == []
    assert [text for text, box in labels if any(overlap(box, mark) for mark in markers)] == []
    corners = np.array([box for _, box in labels])
    assert (corners[:, :2] >= boxes["frame"][:2]).all()
    assert (corners[:, 2:] <= boxes["frame"][2:]).all()


def test_hover_and_click(visit):
    system = SYSTEMS["mpg"]()
    page = visit(system)
    r_info = system.to_df().set_index("name").loc["acceleration", "r_info"]
    centre = marker_centre(page, system, "acceleration")
    page.mouse.move(*centre)
    expect(page.locator("#orbit .hovertext")).to_contain_text("acceleration")
    expect(page.locator("#orbit .hovertext")).to_contain_text(f"r_info {r_info:.3f}")

    page.mouse.click(*centre)
    expect(page.locator("#detail-name")).to_have_text("acceleration")
    expect(page.locator("#detail-plot .scatterlayer .trace:first-child .point")).to_have_count(398)

    page.locator("#orbit .annotation-text-g", has_text="origin").click()
    expect(page.locator("#detail-name")).to_have_text("origin")
    expect(page.locator("#detail-plot path.box")).to_have_count(3)

    page.locator("tbody td.name", has_text="horsepower").click()
    expect(page.locator("#detail-name")).to_have_text("horsepower")
    expect(page.locator("#detail-caption")).to_contain_text(
        "All 398 rows; horsepower is missing in 6."
    )
    expect(page.locator("#detail-plot .x2tick")).to_have_text("(missing)")


def test_the_table_sorts(visit):
    system = SYSTEMS["mpg"]()
    page = visit(system)
    page.get_by_role("button", name="pick", exact=True).click()
    picks = system.selection().query("selected")["name"].tolist()
    assert page.locator("tbody td:first-child").all_text_contents()[: len(picks)] == picks


def test_the_findings_lead_and_the_search_reaches_every_column(visit):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 400))).add_prefix("Gene_")
    system = orbits(frame.assign(y=frame["Gene_7"], Gene_8=frame["Gene_7"] + frame["Gene_8"]), "y")
    page = visit(system)
    expect(page.locator("article h2").first).to_have_text("Suspected leaks")
    expect(page.locator("#gains .ytick").first).to_have_text("1. Gene_7")
    page.locator("article.strongest").get_by_role("button", name="Gene_8", exact=True).click()
    expect(page.locator("#detail-name")).to_have_text("Gene_8")

    names = page.locator("tbody td:first-child")
    expect(names).to_have_count(300)
    weakest = system.to_df()["name"].iloc[-1]
    page.fill("#search", weakest.upper())
    assert weakest in names.all_text_contents()
    page.fill("#search", "leak")
    expect(names).to_have_text(["Gene_7"])
    expect(page.locator("#matches")).to_have_text("Matches: 1 of 400.")


def test_the_theme_follows_the_system_until_it_is_switched(visit):
    system = SYSTEMS["mpg"]()
    page = visit(system)
    for colour in ("rgb(16, 20, 28)", "rgb(255, 255, 255)"):
        for part in ("body", "#orbit .main-svg", "#detail-plot .main-svg"):
            expect(page.locator(part).first).to_have_css("background-color", colour)
        page.click("#theme")
    expect(visit(system, theme="light").locator("html")).to_have_attribute("data-theme", "light")


def test_a_page_with_nothing_to_draw(visit):
    noise = np.random.default_rng(2).normal(size=(300, 4))
    page = visit(orbits(noise, 0))
    expect(page.locator("#orbit")).to_contain_text("Not drawn: 3 noise columns")
    expect(page.locator("tbody tr")).to_have_count(3)


def test_names_and_labels_stay_text(visit):
    rng = np.random.default_rng(3)
    level = rng.integers(len(MARKUP), size=400)
    target = "<i>y</i></title>"
    frame = pd.DataFrame({name: level + rng.normal(size=400) for name in [target, *MARKUP]})
    system = orbits(frame.assign(levels=np.array(MARKUP)[level]), target)
    page = visit(system)

    assert page.title() == page.text_content("h1") == f"What {target} depends on"
    assert {target, *MARKUP} <= set(page.locator("#orbit .annotation-text").all_text_contents())
    assert set(page.locator("tbody td:first-child").all_text_contents()) == {*MARKUP, "levels"}
    for name in MARKUP:
        page.mouse.move(*marker_centre(page, system, name))
        expect(page.locator("#orbit .hovertext .line").first).to_have_text(name)
        page.mouse.down()
        page.mouse.up()
        expect(page.locator("#detail-plot .xtitle")).to_have_text(name)
    expect(page.locator("#detail-plot .ytitle")).to_have_text(target)
    page.locator("tbody").get_by_role("button", name="levels").click()
    ticks = [f"{name}, n = {np.sum(level == i)}" for i, name in enumerate(MARKUP)]
    expect(page.locator("#detail-plot .ytick text")).to_have_text(ticks[::-1])
    expect(page.locator("main a, main b, main i")).to_have_count(0)


def buttons(browser, path):
    page = browser.new_page(offline=True)
    page.set_default_timeout(PATIENCE)
    page.goto(path.as_uri())
    page.wait_for_selector(".modebar-btn", state="attached")
    titles = page.locator(".modebar-btn").evaluate_all("all => all.map((b) => b.dataset.title)")
    page.close()
    return titles


@pytest.mark.parametrize(
    "command",
    ["matrix tips", "test tips --x sex --y day --method chi2", "orbits tips --target tip"],
)
def test_no_page_offers_to_upload_the_data(browser, tmp_path, command):
    path = tmp_path / "page.html"
    assert main([*command.split(), "-o", str(path)]) == 0
    titles = buttons(browser, path)
    assert "Download plot as a PNG" in titles
    assert UPLOAD not in titles


def test_a_figure_does_not_offer_it_under_plotlys_own_config(browser, tmp_path):
    figure, path = plot_matrix(mutual_info_matrix(datasets.load_tips())), tmp_path / "figure.html"
    figure.write_html(path)
    ours = buttons(browser, path)
    figure.update_layout(modebar=None).write_html(path)
    assert set(buttons(browser, path)) - set(ours) == {UPLOAD}
