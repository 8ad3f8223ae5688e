"""Redraw mpg.png: ``python docs/images/make.py``. It needs Playwright and a Chromium."""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

import orbitmi as om


def main() -> None:
    figure = om.orbits(om.datasets.load_mpg(), "mpg", selection=True).figure()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(
            viewport={"width": 900, "height": 900}, device_scale_factor=2, offline=True
        )
        page.set_content(figure.to_html(config={"staticPlot": True}))
        page.locator(".main-svg").first.screenshot(path=Path(__file__).with_name("mpg.png"))


if __name__ == "__main__":
    main()
