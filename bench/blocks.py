"""Errors on blocks of many columns, and with many conditions, whose information is known."""

import numpy as np

import orbitmi as om
from bench import tasks
from bench.report import Run, heading, row

ROWS = 10_000
_METHODS = ("auto", "copula", "ksg1")
_SETS = {
    "Tasks after Czyż and others": tasks.BEYOND_NORMAL,
    "Mixtures, curves, rotations and ties": tasks.HARDER,
    "Unrelated blocks": tasks.UNRELATED,
    "Conditions": tasks.CONDITIONAL,
}


def main(run: Run) -> None:
    for title, every in _SETS.items():
        wanted = {name: task for name, task in every.items() if run.wants(f"{title}: {name}")}
        if not wanted:
            continue
        heading(f"{title}, n = {ROWS:,}: error in nats", "task", "truth", *_METHODS)
        errors = []
        for name, task in wanted.items():
            sample = task.draw(np.random.default_rng([0, *name.encode()]), ROWS)
            errors.append([om.mutual_info(*sample, method=m) - task.truth for m in _METHODS])
            row(name, f"{task.truth:.3f}", *(f"{e:+.3f}" for e in errors[-1]))
        row("mean absolute error", "", *(f"{e:.3f}" for e in np.abs(errors).mean(axis=0)))
        row("largest excess", "", *(f"{e:+.3f}" for e in np.max(errors, axis=0)))
