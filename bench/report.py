"""What a run covers, and its Markdown tables, printed a row at a time."""

import atexit
import functools
import platform
import re
import shutil
import tempfile
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import pandas as pd
from plotly.graph_objects import Figure

import orbitmi as om
from orbitmi import _core

_PEERS = (
    "scikit-learn",
    "scipy",
    "ennemi",
    "npeet-plus",
    "tigramite",
    "causal-learn",
    "arbital",
    "lightgbm",
)


@dataclass(frozen=True)
class Run:
    only: re.Pattern[str]
    folder: str | None

    def wants(self, case: str) -> bool:
        return bool(self.only.search(case))

    def table(self, name: str) -> pd.DataFrame:
        if self.folder is None or name not in ("diamonds", "taxis"):
            return om.datasets.load(name)
        return pd.read_csv(Path(self.folder, f"{name}.csv"))


@functools.cache
def scratch() -> Path:
    folder = tempfile.mkdtemp(prefix="orbitmi-bench-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def machine() -> None:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    print(f"{model[1] if model else platform.processor()}; {', '.join(_core.simd_levels())}")
    found = [peer for name in _PEERS for peer in metadata.distributions(name=name)]
    versions = ", ".join(f"{peer.name} {peer.version}" for peer in found)
    print(f"Python {platform.python_version()}, {versions}")


def heading(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def duration(seconds: float) -> str:
    seconds = float(f"{seconds:.3g}")
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:g} {unit}"


def save_image(figure: Figure, name: str) -> None:
    """Write docs/images/NAME.png. It needs a Chromium."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(
            viewport={"width": 900, "height": 900}, device_scale_factor=2, offline=True
        )
        page.set_content(figure.to_html(config={"staticPlot": True}))
        path = Path(__file__).parents[1] / "docs" / "images" / f"{name}.png"
        page.locator(".main-svg").first.screenshot(path=path)
