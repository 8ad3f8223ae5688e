"""The commands' arguments and help."""

import argparse
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from orbitmi import __version__
from orbitmi._choices import (
    AngleLayout,
    IndependenceMethod,
    MarkerSize,
    Missing,
    PageTheme,
    RadialScale,
    RowOrder,
    SelectionMethod,
    TableMethod,
    ThemeName,
    words,
)

_EXAMPLES = {
    "screen": [
        "penguins --target body_mass_g",
        "penguins --target body_mass_g --given species",
        "sales.parquet --target revenue -o ranking.csv",
    ],
    "select": ["mpg --target mpg", "sales.csv --target revenue --n-features 5"],
    "matrix": ["tips", "sales.csv -o matrix.html"],
    "network": [
        "mpg --prune -o network.html",
        "genes.parquet --checkpoint tiles -o edges.parquet",
        "cells.csv --other behaviour.csv --method copula --lags=-40:40",
    ],
    "test": [
        "penguins --x bill_depth_mm --y body_mass_g --given species",
        "sensors.csv --x pressure --y flow --block-size 50 -o null.html",
    ],
    "lags": ["sensors.csv --target flow --lags=-24:24 -o lags.html"],
    "transfer": ["sensors.csv --source pressure --target flow --history 2 --groups run"],
    "storage": ["sensors.csv --x flow --history 2"],
    "pointwise": ["mpg --x weight --y mpg -o rows.csv"],
    "orbits": ["mpg --target mpg -o mpg.html", "titanic --target survived --selection -o t.html"],
}
_SUMMARIES = {
    "screen": "rank every column by its mutual information with a target",
    "select": "pick columns that tell much about a target and repeat each other little",
    "matrix": "estimate the mutual information of every pair of columns",
    "network": "find the significant pairs of columns, in one table or between two",
    "test": "test whether columns are independent",
    "lags": "estimate each column's mutual information with a target at every lag",
    "transfer": "estimate and test the transfer entropy from one series to another",
    "storage": "estimate what a series' own past tells about it",
    "pointwise": "estimate mutual information row by row",
    "orbits": "write a report on a target, with the orbit plot of its features",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"orbitmi: error: {message} (see {self.prog} --help)\n")

    def parse_args(self, args: Any = None, namespace: Any = None) -> Any:
        parsed = super().parse_args(args, namespace)
        if not getattr(parsed, "data", None):
            # In "--target y table.csv", the file arrives as a second target.
            if len(getattr(parsed, "target", ())) < 2:
                self.error("the following arguments are required: FILE_OR_DATASET")
            parsed.data = [parsed.target.pop()]
        return parsed


def build_parser() -> argparse.ArgumentParser:
    """Return the parser.

    An option's destination is the library's keyword, and an option that is not given is absent
    from the result, so that the defaults live in the library alone.
    """
    parser = _Parser(
        prog="orbitmi",
        description="Mutual information on every row of a table.",
        epilog=_examples([f"{name} {examples[0]}" for name, examples in _EXAMPLES.items()]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"orbitmi {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    own_options: dict[str, Callable[[argparse.ArgumentParser], None]] = {
        "screen": _screen,
        "select": _select,
        "matrix": _matrix,
        "network": _network,
        "test": _test,
        "lags": _lag_profile,
        "transfer": _transfer,
        "storage": _storage,
        "pointwise": _pointwise,
        "orbits": _orbits,
    }
    for name, summary in _SUMMARIES.items():
        command = commands.add_parser(
            name,
            help=summary,
            description=f"{summary.capitalize()}.",
            usage=f"orbitmi {name} FILE_OR_DATASET [options]",
            prog=f"orbitmi {name}",
            epilog=_examples([f"{name} {example}" for example in _EXAMPLES[name]]),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            argument_default=argparse.SUPPRESS,
        )
        command.add_argument(
            "data",
            metavar="FILE_OR_DATASET",
            nargs="*",
            help="a CSV, Parquet, Excel, Arrow, JSON Lines or .npy file; a folder, a pattern or"
            " several files; - for standard input; or an example: mpg, penguins, tips, titanic",
        )
        own_options[name](command)
        _shared(command)
        _reader(command)
    return parser


def _examples(lines: Sequence[str]) -> str:
    return "examples:\n" + "\n".join(f"  orbitmi {line}" for line in lines)


def _several(metavar: str) -> dict[str, Any]:
    return {"nargs": "+", "action": "extend", "metavar": metavar}


def _at_least(minimum: int) -> dict[str, Any]:
    def convert(text: str) -> int:
        if not text.isdecimal() or int(text) < minimum:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {minimum} up")
        return int(text)

    return {"type": convert, "metavar": "N"}


def _target(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "-t",
        "--target",
        **_several("NAME"),
        help="the column(s) to explain (default: the one most related to the others)",
    )
    _given(command)
    _columns(command, "informative")
    _duplicates(command)


def _columns(command: argparse.ArgumentParser, missing: Missing) -> None:
    command.add_argument("--exclude", **_several("NAME"), help="columns to leave out")
    command.add_argument(
        "--missing",
        choices=words(Missing),
        help=f"whether being missing is information, or rows are left out (default: {missing})",
    )


def _given(command: argparse.ArgumentParser) -> None:
    command.add_argument("--given", **_several("NAME"), help="columns to hold fixed")


def _rows(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--rows", choices=words(RowOrder), help="whether the rows' order matters (default: auto)")
    add("--groups", **_several("NAME"), help="columns that name each row's subject, firm or trial")
    add("--window", **_at_least(0), help="rows this close are not neighbours (default: as needed)")


def _lags(command: argparse.ArgumentParser, required: bool = False) -> None:
    def convert(text: str) -> range:
        first, _, last = text.rpartition(":")
        try:
            return range(int(first or 0), int(last) + 1)
        except ValueError:
            raise argparse.ArgumentTypeError(f"{text!r} is not like 12 or 1:12") from None

    command.add_argument(
        "--lags",
        type=convert,
        required=required,
        metavar="[FIRST:]LAST",
        help="try these lags, from 0 by default",
    )


def _table_method(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--method",
        choices=words(TableMethod),
        help="any shape, or the faster copula for what rises or falls (default: auto)",
    )


def _duplicates(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--keep-duplicates",
        dest="duplicates",
        action="store_const",
        const="keep",
        help="count each exact copy of a row (default: count it once)",
    )


def _base(command: argparse.ArgumentParser) -> None:
    command.add_argument("--base", type=float, help="the logarithm's base: 2 for bits (default: e)")


def _confidence(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--confidence", type=float, metavar="LEVEL", help="the confidence level (default: 0.95)"
    )


def _screen(command: argparse.ArgumentParser) -> None:
    _target(command)
    _lags(command)
    _table_method(command)
    _rows(command)
    _base(command)
    _scheduler(command)


def _scheduler(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="run on this Dask cluster, whose workers must see the file at the same path",
    )


def _selection_method(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--method",
        choices=words(SelectionMethod),
        help="relevance less redundancy, or conditional MI given the picks (default: cmi)",
    )


def _select(command: argparse.ArgumentParser) -> None:
    _target(command)
    _rows(command)
    _selection_method(command)
    command.add_argument(
        "--n-features", **_at_least(1), help="how many to pick (default: a statistical stop)"
    )
    _confidence(command)


def _matrix(command: argparse.ArgumentParser) -> None:
    _table_method(command)
    _columns(command, "drop")
    _rows(command)
    _duplicates(command)
    _base(command)


def _network(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--other", metavar="FILE", help="a second table with the same rows, read in the same way")
    add("--fdr", type=float, metavar="RATE", help="the false discovery rate (default: 0.05)")
    add("--prune", action="store_true", help="drop the edges that other columns explain")
    _given(command)
    _lags(command)
    _matrix(command)
    add("--checkpoint", metavar="FOLDER", help="keep finished tiles here, and resume from them")
    add("--theme", choices=words(ThemeName), help="the drawing's colours (default: light)")
    _scheduler(command)


def _sides(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("-x", "--x", **_several("NAME"), required=True, help="the column(s) on one side")
    add("-y", "--y", "-t", "--target", **_several("NAME"), required=True, help="and on the other")
    _given(command)
    _rows(command)


def _test(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    _sides(command)
    add("--method", choices=words(IndependenceMethod), help="the test (default: auto)")
    add("--permutations", dest="n_permutations", **_at_least(1), help="shuffles (default: 999)")
    add("--block-size", **_at_least(1), help="shuffle blocks of N rows, for a time series")
    add("--bins", **_at_least(2), help="the number of bins, where the method bins numbers")


def _lag_profile(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("-t", "--target", **_several("NAME"), required=True, help="the column(s) to explain")
    _lags(command, required=True)
    _given(command)
    _table_method(command)
    _columns(command, "informative")
    _rows(command)
    _base(command)
    add("--theme", choices=words(ThemeName), help="the drawing's colours (default: light)")


def _history(command: argparse.ArgumentParser) -> None:
    command.add_argument("--history", **_at_least(1), help="how many past rows to use (default: 1)")
    _rows(command)
    _base(command)


def _transfer(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--source", **_several("NAME"), required=True, help="the series whose past may tell")
    add("-t", "--target", **_several("NAME"), required=True, help="the series to explain")
    add("--given", **_several("NAME"), help="other series, whose past is held fixed")
    add("--source-history", **_at_least(1), help="the source's past rows (default: --history)")
    add("--delay", **_at_least(0), help="the lag of the source's newest row (default: 1)")
    _history(command)


def _storage(command: argparse.ArgumentParser) -> None:
    command.add_argument("-x", "--x", **_several("NAME"), required=True, help="the series")
    _history(command)


def _pointwise(command: argparse.ArgumentParser) -> None:
    _sides(command)
    _base(command)


def _orbits(command: argparse.ArgumentParser) -> None:
    _target(command)
    _rows(command)
    _selection_method(command)
    _confidence(command)
    add = command.add_argument_group("the plot").add_argument
    add(
        "--angle-layout",
        choices=words(AngleLayout),
        help="how redundancy sets the angles (default: spread)",
    )
    add("--scale", choices=words(RadialScale), help="how strength sets the radius (default: info)")
    add("--size", choices=words(MarkerSize), help="the markers' area (default: gain)")
    add("--selection", action="store_true", help="number the selected features in pick order")
    add("--uncertainty", action="store_true", help="draw each feature's interval")
    add("--no-calibrate", dest="calibrate", action="store_false", help="draw no chance boundary")
    add("--max-features", **_at_least(1), help="the most features to draw (default: 30)")
    add("--show-noise", action="store_true", help="draw features that are not significant too")
    add("--theme", choices=words(PageTheme), help="the page's theme (default: auto)")


def _shared(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add(
        "-o", "--output", metavar="OUT", help="a .csv, .tsv, .json, .parquet or .html file to write"
    )
    add("--categorical", **_several("NAME"), help="columns whose numbers are labels")
    add("--continuous", **_several("NAME"), help="columns whose numbers are never levels or ids")
    add("-k", **_at_least(1), help="the number of neighbours (default: 5)")
    add("--seed", **_at_least(0), help="the seed for ties and shuffles (default: 0)")
    add("-j", "--jobs", dest="n_jobs", type=int, metavar="N", help="threads (default: all CPUs)")


def _reader(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group(
        "reading the file", "Most files need none of these; an error names the one that helps."
    ).add_argument
    add("--sep", metavar="CHAR", help="the separator: a character, tab or space")
    add("--decimal", metavar="MARK", help="the decimal mark: . or ,")
    add("--no-header", dest="header", action="store_false", help="name the columns column_0, ...")
    add("--skip-rows", **_at_least(0), help="the number of lines above the header")
    add("--skip-footer", **_at_least(0), help="the number of lines below the data")
    add("--units-row", action="store_true", help="leave out the line below the header")
    add("--na-values", **_several("TEXT"), help="more spellings of a missing value")
    add("--keep-labels", **_several("TEXT"), help="labels, such as NA, that do not mean missing")
    add("--date-format", metavar="FORMAT", help="the dates' format, such as %%d/%%m/%%Y")
    add("--sheet", metavar="NAME", help="the sheet of a workbook (default: the largest)")
    add("--encoding", metavar="NAME", help="the text's encoding (default: utf-8)")
