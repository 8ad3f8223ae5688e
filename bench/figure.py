"""The README's figure."""

import orbitmi as om
from bench.report import Run, save_image


def main(run: Run) -> None:
    save_image(om.orbits(run.table("mpg"), "mpg", selection=True).figure(), "mpg")
