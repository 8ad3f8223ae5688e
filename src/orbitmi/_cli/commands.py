"""Each command: from parsed arguments to a library call, and from its result to a report."""

from __future__ import annotations

import argparse
import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

import orbitmi as om
from orbitmi import datasets
from orbitmi._cli.output import Report, check_output, write_report
from orbitmi._cli.terminal import printable, render_matrix, render_table, tell
from orbitmi._files import FileTable, open_file
from orbitmi._files.options import ReadKeywords, listing, locate

Data = FileTable | pd.DataFrame
Keywords = dict[str, Any]

_ORBIT_COLUMNS = ["name", "kind", "n", "r_info", "spearman", "nonlinearity", "pick", "gain"]
_ORBIT_COLUMNS += ["selected", "status", "note"]


def run(arguments: argparse.Namespace) -> None:
    """Carry out a parsed command line. What is left of the arguments are the library's keywords."""
    keywords = dict(vars(arguments))
    command, source = keywords.pop("command"), keywords.pop("data")
    output = keywords.pop("output", None)
    if output is not None:
        output = check_output(output, source)

    report = _COMMANDS[command](_load(source, keywords), keywords)
    if output is None:
        print(f"{printable(report.title)}\n\n{report.text}")
    else:
        write_report(report, output)
        print(printable(f"{report.title}: wrote {output}"))


def _load(source: str, keywords: Keywords) -> Data:
    """Open the file or the dataset, taking the reader's options out of `keywords`."""
    own = set(ReadKeywords.__annotations__) - {"categorical"}
    options = {name: keywords.pop(name) for name in sorted(own & set(keywords))}
    is_file = Path(source).exists() and not (Path(source).is_dir() and source in datasets.BUNDLED)
    if is_file or not source.isidentifier():
        return open_file(source, categorical=keywords.get("categorical"), **options)
    try:
        frame = datasets.load(source)
    except ValueError as error:
        raise ValueError(f"there is no file {source!r}, and {error}") from None
    if options:
        raise ValueError(f"{source} is a dataset, and only a file takes {listing(options)}")
    return frame


def _take_target(data: Data, keywords: Keywords) -> Any:
    if "target" in keywords:
        return keywords.pop("target")
    shared = ("categorical", "continuous", "k", "duplicates", "seed", "n_jobs")
    target = om.select_target(data, **{name: keywords[name] for name in shared if name in keywords})
    tell(f"no --target, so using {target!r}, the column most related to the others")
    return target


def _title(subject: str, data: Data, keywords: Keywords) -> str:
    given = f" given {', '.join(keywords['given'])}" if "given" in keywords else ""
    rows = data.n_rows if isinstance(data, FileTable) else len(data)
    return f"{subject}{given}, from {rows:,} rows"


def _unit(keywords: Keywords) -> str:
    base = keywords.get("base", math.e)
    return {math.e: "nats", 2: "bits"}.get(base, f"base {base:g}")


@contextmanager
def _cluster(address: str | None) -> Iterator[Executor | None]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise ImportError('--scheduler needs Dask: pip install "dask[distributed]"') from None
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OSError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():
            tell(f"waiting for a worker to join the cluster at {address}")
        try:
            yield client.get_executor()
        except (KilledWorker, CancelledError) as error:
            raise OSError(f"the cluster at {address} did not finish the work: {error}") from None


def _screen(data: Data, keywords: Keywords) -> Report:
    with _cluster(keywords.pop("scheduler", None)) as executor:
        target = _take_target(data, keywords)
        frame = om.screen(data, target, executor=executor, **keywords)
    title = _title(f"Mutual information ({_unit(keywords)}) with {target}", data, keywords)
    return Report(title, frame, render_table(frame))


def _select(data: Data, keywords: Keywords) -> Report:
    target = _take_target(data, keywords)
    frame = om.select_features(data, target, **keywords)
    return Report(_title(f"Features for {target}", data, keywords), frame, render_table(frame))


def _matrix(data: Data, keywords: Keywords) -> Report:
    matrix = om.mutual_info_matrix(data, **keywords)
    heading = "name"
    while heading in {str(name).lower() for name in matrix.columns}:
        heading += "_"
    return Report(
        _title(f"Mutual information ({_unit(keywords)}) of every pair", data, keywords),
        matrix.rename_axis(index=heading, columns=None).reset_index(),
        render_matrix(matrix),
        document=matrix.to_dict("index"),
        figure=lambda: _plots().plot_matrix(matrix),
    )


def _test(data: Data, keywords: Keywords) -> Report:
    known = data.names if isinstance(data, FileTable) else list(data.columns)

    def take(option: str) -> list[str]:
        return [known[i] for i in locate(f"--{option}", keywords.pop(option, []), known)]

    subject = f"Independence of {', '.join(keywords['x'])} and {', '.join(keywords['y'])}"
    title = _title(subject, data, keywords)
    sides = {side: take(side) for side in ("x", "y", "given")}
    labels, numbers = take("categorical"), take("continuous")
    if both := [name for name in numbers if name in labels]:
        raise ValueError(f"column {both[0]!r} is in both categorical and continuous")
    x, y, given = (_columns(data, names, labels, numbers) for names in sides.values())
    discrete = {
        side: [False if name in numbers else None for name in names]
        for side, names in sides.items()
    }
    result = om.independence_test(x, y, given, discrete=discrete, nan_policy="omit", **keywords)

    fields = ["method", "n", "statistic", "pvalue", "zscore", "df", "thin_share"]
    values = {field: getattr(result, field) for field in fields}
    frame = pd.DataFrame([{k: math.nan if v is None else v for k, v in values.items()}])
    return Report(
        title,
        frame,
        render_table(frame.dropna(axis="columns")),
        document=frame.to_dict("records")[0],
        figure=lambda: _plots().plot_null(result),
    )


def _columns(
    data: Data, names: list[str], labels: Sequence[str], numbers: Sequence[str]
) -> pd.DataFrame | None:
    """Read only the named columns, with those in `labels` as categoricals."""
    if not names:
        return None
    if isinstance(data, FileTable):
        frame = pd.concat(data.read([data.names.index(name) for name in names]), axis="columns")
    else:
        frame = data[names]
    for name, column in frame.items():
        if name in numbers and column.dtype.kind not in "biufmM":
            raise ValueError(f"column {name!r} is in continuous but holds labels; convert it")
    return frame.astype({name: "category" for name in names if name in labels})


def _orbits(data: Data, keywords: Keywords) -> Report:
    theme = keywords.pop("theme", "auto")
    target = _take_target(data, keywords)
    system = om.orbits(data, target, **keywords)
    frame = system.to_df()
    hint = "Add -o NAME.html for the plot, or -o NAME.csv for every quantity."
    return Report(
        _title(f"Orbits around {target}", data, keywords),
        frame,
        f"{render_table(frame[_ORBIT_COLUMNS])}\n\n{hint}",
        write_page=lambda path: system.to_html(path, theme=theme),
    )


def _plots() -> Any:
    # Plotly is slow to import, and only HTML needs it.
    from orbitmi import plots

    return plots


_COMMANDS: dict[str, Callable[[Data, Keywords], Report]] = {
    "screen": _screen,
    "select": _select,
    "matrix": _matrix,
    "test": _test,
    "orbits": _orbits,
}
