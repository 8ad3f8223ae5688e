"""Errors on blocks of many columns, and with many conditions, whose information is known."""

import numpy as np

import orbitmi as om
from bench import tasks
from bench.report import Run, heading, row

ROWS = 10_000
RUNS = 3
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
        heading(f"{title}, n = {ROWS:,}: mean error over {RUNS} runs", "task", "truth", *_METHODS)
        errors = []
        for name, task in wanted.items():
            draws = [
                task.draw(np.random.default_rng([i, *name.encode()]), ROWS) for i in range(RUNS)
            ]
            values = [[om.mutual_info(*draw, method=m) for m in _METHODS] for draw in draws]
            errors.append(np.array(values) - task.truth)
            row(name, f"{task.truth:.3f}", *(f"{e:+.3f}" for e in errors[-1].mean(axis=0)))
        single = np.vstack(errors)
        row("mean absolute error of a run", "", *(f"{e:.3f}" for e in np.abs(single).mean(axis=0)))
        row("largest excess of a run", "", *(f"{e:+.3f}" for e in single.max(axis=0)))
