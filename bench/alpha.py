"""LNC's threshold: the 0.005 quantile of V'/V for k + 1 uniform points in a cube."""

import numpy as np

import orbitmi as om
from bench.report import Run, heading, row


def simulate(k: int, dims: int, draws: int = 200_000) -> float:
    points = np.random.default_rng([k, dims]).random((draws, k + 1, dims))
    points -= points.mean(axis=1, keepdims=True)
    turned = points @ np.linalg.eigh(points.mT @ points)[1]
    ratios = (np.ptp(turned, axis=1) / np.ptp(points, axis=1)).prod(axis=1)
    return float(np.quantile(ratios, 0.005))


def main(run: Run) -> None:
    heading("LNC's α", "k", "columns", "core", "NumPy")
    for k, dims in ((5, 2), (10, 2), (10, 3), (10, 4), (20, 2), (20, 6)):
        row(k, dims, f"{om.lnc_alpha(k, dims):.3f}", f"{simulate(k, dims):.3f}")
