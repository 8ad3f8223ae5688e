"""Each command: from parsed arguments to a library call, and from its result to a report."""

import argparse
import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

import orbitmi as om
from orbitmi import _core, datasets
from orbitmi._cli.output import Report, check_output, write_report
from orbitmi._cli.terminal import printable, render_matrix, render_table, tell
from orbitmi._columns.declared import checked_kind, declared_kinds
from orbitmi._columns.files import FileTable, open_file, to_pandas
from orbitmi._columns.tables import Table, open_table
from orbitmi._files.options import ReadKeywords
from orbitmi._messages import listing

type Data = FileTable | pd.DataFrame
type Keywords = dict[str, Any]

_MOST_EDGES = 1000  # on a terminal
_FIRST_ROWS = 10
_ORBIT_COLUMNS = ["name", "kind", "n", "r_info", "spearman", "nonlinearity", "pick", "gain"]
_ORBIT_COLUMNS += ["selected", "status", "note"]


def run(arguments: argparse.Namespace) -> None:
    """Carry out a parsed command line. What is left of the arguments are the library's keywords."""
    keywords = dict(vars(arguments))
    command, source = keywords.pop("command"), keywords.pop("data")
    output = keywords.pop("output", None)
    other = [keywords["other"]] if "other" in keywords else []
    if output is not None:
        output = check_output(output, [*source, *other])
    if other:
        keywords["other"] = _load(other, dict(keywords))
    report = _COMMANDS[command](_load(source, keywords), keywords)
    if output is None:
        print(f"{printable(report.title)}\n\n{report.text}")
    else:
        write_report(report, output)
        print(printable(f"{report.title}: wrote {output}"))


def _load(sources: list[str], keywords: Keywords) -> Data:
    """Open the files or the dataset, taking the reader's options out of `keywords`."""
    own = set(ReadKeywords.__annotations__) - {"categorical"}
    options = {name: keywords.pop(name) for name in sorted(own & set(keywords))}
    source, *others = sources
    is_file = Path(source).exists() and not (Path(source).is_dir() and source in datasets.BUNDLED)
    if is_file or others or not source.isidentifier():
        # With two tables, `network` works out which of them has each of these columns.
        labels = None if "other" in keywords else keywords.get("categorical")
        return open_file(sources, categorical=labels, **options)
    try:
        frame = datasets.load(source)
    except ValueError as error:
        raise ValueError(f"there is no file {source!r}, and {error}") from None
    if options:
        raise ValueError(f"{source} is a dataset, and only a file takes {listing(options)}")
    return frame


def _take_target(data: Data, keywords: Keywords) -> Any:
    if "target" in keywords:
        names = keywords.pop("target")
        return names[0] if len(names) == 1 else names
    shared = ("categorical", "continuous", "k", "duplicates", "seed", "n_jobs")
    taken = [name for key in ("exclude", "given", "groups") for name in keywords.get(key, ())]
    options = {name: keywords[name] for name in shared if name in keywords}
    target = om.select_target(data, exclude=taken, **options)
    tell(f"no --target, so using {target!r}, the column most related to the others")
    return target


def _named(target: Any) -> str:
    return ", ".join(target) if isinstance(target, list) else str(target)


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
    subject = _named(target)
    if "positive_class" in frame.attrs:
        subject += f" (high is {frame.attrs['positive_class']})"
    title = _title(f"Mutual information ({_unit(keywords)}) with {subject}", data, keywords)
    return Report(title, frame, render_table(frame))


def _select(data: Data, keywords: Keywords) -> Report:
    target = _take_target(data, keywords)
    frame = om.select_features(data, target, **keywords)
    return Report(
        _title(f"Features for {_named(target)}", data, keywords), frame, render_table(frame)
    )


def _free_name(heading: str, frame: pd.DataFrame) -> str:
    while heading in {str(name).lower() for name in frame.columns}:
        heading += "_"
    return heading


def _matrix(data: Data, keywords: Keywords) -> Report:
    matrix = om.mutual_info_matrix(data, **keywords)
    return Report(
        _title(f"Mutual information ({_unit(keywords)}) of every pair", data, keywords),
        matrix.rename_axis(index=_free_name("name", matrix), columns=None).reset_index(),
        render_matrix(matrix),
        document=matrix.to_dict("index"),
        figure=lambda: om.plot_matrix(matrix),
    )


def _network(data: Data, keywords: Keywords) -> Report:
    theme = keywords.pop("theme", "light")
    with _cluster(keywords.pop("scheduler", None)) as executor:
        edges = om.network(data, executor=executor, **keywords)
    kept = "significant and direct" if "pruned" in edges.attrs else "significant"
    subject = f"{len(edges):,} of {edges.attrs['pairs']:,} pairs are {kept} ({_unit(keywords)})"
    return Report(
        _title(subject, data, keywords),
        edges,
        render_table(edges.head(_MOST_EDGES))
        + f"\n\nThese are the strongest {_MOST_EDGES:,}. Add -o NAME.csv for all."
        * (len(edges) > _MOST_EDGES),
        figure=lambda: om.plot_network(edges, theme=theme),
    )


def _test(data: Data, keywords: Keywords) -> Report:
    subject = f"Independence of {', '.join(keywords['x'])} and {', '.join(keywords['y'])}"
    title = _title(subject, data, keywords)
    return _test_report(
        title, om.independence_test(**_variables(data, keywords, "x", "y", "given"))
    )


def _variables(data: Data, keywords: Keywords, *roles: str) -> Keywords:
    """The keywords, with columns in place of the names that these roles and the groups have."""
    table = open_table(data)
    sides = {role: table.positions(keywords.get(role), f"--{role}") for role in (*roles, "groups")}
    declared = declared_kinds(
        table, keywords.pop("categorical", None), keywords.pop("continuous", None)
    )
    discrete = {
        role: [False if declared.get(at) == _core.Kind.continuous else None for at in sides[role]]
        for role in roles
        if sides[role]
    }
    columns = {role: _columns(table, at, declared) for role, at in sides.items() if at}
    return keywords | columns | {"discrete": discrete, "nan_policy": "omit"}


def _test_report(title: str, result: om.IndependenceResult) -> Report:
    fields = ["method", "n", "statistic", "pvalue", "zscore", "df", "thin_share"]
    values = {field: getattr(result, field) for field in fields}
    frame = pd.DataFrame([{k: math.nan if v is None else v for k, v in values.items()}])
    return Report(
        title,
        frame,
        render_table(frame.dropna(axis="columns")),
        document=frame.to_dict("records")[0],
        figure=lambda: om.plot_null(result),
    )


def _columns(
    table: Table, positions: Sequence[int], declared: Mapping[int, _core.Kind]
) -> dict[Hashable, pd.Series]:
    """Read only these columns, with those declared as labels as categoricals."""
    columns = {}
    for position, column in zip(positions, table.read(positions), strict=True):
        if column.dismissed == "unreadable":
            raise ValueError(f"{column.title} {column.note}; choose another column")
        series = pd.Series(to_pandas(column))
        if position in declared and checked_kind(column, declared[position]) == _core.Kind.nominal:
            series = series.astype("category")
        columns[table.names[position]] = series
    return columns


def _lags(data: Data, keywords: Keywords) -> Report:
    theme = keywords.pop("theme", "light")
    target = _take_target(data, keywords)
    profile = om.lag_profile(data, target, **keywords)
    frame = profile.rename_axis(index=_free_name("lag", profile)).reset_index()
    subject = f"Mutual information ({_unit(keywords)}) with {_named(target)} by lag"
    return Report(
        _title(subject, data, keywords),
        frame,
        render_table(frame),
        figure=lambda: om.plot_lags(profile, theme=theme),
    )


def _transfer(data: Data, keywords: Keywords) -> Report:
    direction = f"from {_named(keywords['source'])} to {_named(keywords['target'])}"
    title = _title(f"Transfer entropy ({_unit(keywords)}) {direction}", data, keywords)
    variables = _variables(data, keywords, "source", "target", "given")
    return _test_report(title, om.transfer_entropy_test(**variables))


def _storage(data: Data, keywords: Keywords) -> Report:
    subject = f"Information storage ({_unit(keywords)}) of {_named(keywords['x'])}"
    found = {"storage": om.information_storage(**_variables(data, keywords, "x"))}
    frame = pd.DataFrame([found])
    return Report(_title(subject, data, keywords), frame, render_table(frame), document=found)


def _pointwise(data: Data, keywords: Keywords) -> Report:
    pair = f"{_named(keywords['x'])} and {_named(keywords['y'])}"
    title = _title(f"Pointwise mutual information ({_unit(keywords)}) of {pair}", data, keywords)
    values = om.pointwise_mutual_info(**_variables(data, keywords, "x", "y", "given"))
    frame = pd.DataFrame({"row": range(values.size), "mi": values})
    hint = f"Their mean is {frame['mi'].mean():.3f}. Add -o NAME.csv for every row."
    return Report(title, frame, f"{render_table(frame.head(_FIRST_ROWS))}\n\n{hint}")


def _orbits(data: Data, keywords: Keywords) -> Report:
    theme = keywords.pop("theme", "auto")
    target = _take_target(data, keywords)
    system = om.orbits(data, target, **keywords)
    frame = system.to_df()
    hint = "Add -o NAME.html for the report, or -o NAME.csv for every quantity."
    return Report(
        _title(f"Orbits around {_named(target)}", data, keywords),
        frame,
        f"{render_table(frame[_ORBIT_COLUMNS])}\n\n{hint}",
        write_page=lambda path: system.to_html(path, theme=theme),
    )


_COMMANDS: dict[str, Callable[[Data, Keywords], Report]] = {
    "screen": _screen,
    "select": _select,
    "matrix": _matrix,
    "network": _network,
    "test": _test,
    "lags": _lags,
    "transfer": _transfer,
    "storage": _storage,
    "pointwise": _pointwise,
    "orbits": _orbits,
}
