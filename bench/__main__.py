"""The command line of the benchmarks. Each part prints Markdown tables."""

import argparse
import importlib
import os
import re
import warnings

PARTS = {
    "speed": "every target beside its peer, at each instruction level",
    "accuracy": "errors on cases with known truth, beside the peers",
    "sweep": "other shapes, sizes, k, dimensions, real tables and interfaces",
    "scaling": "one pair from 200 to 10 million rows; redraws docs/images/scaling.png",
    "load": "growth, hostile inputs, memory, Ctrl-C and a 4 GB Parquet file",
    "calibration": "false positives, power, coverage and selection",
    "alpha": "LNC's thresholds, from the core and from an independent simulation",
    "figure": "redraws docs/images/mpg.png",
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        epilog="parts:\n" + "\n".join(f"  {name:12} {text}" for name, text in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="default: speed accuracy")
    parser.add_argument("--only", default="", metavar="REGEX", help="only the matching cases")
    parser.add_argument(
        "--data",
        metavar="FOLDER",
        help="has diamonds.csv and taxis.csv; by default seaborn downloads them",
    )
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part is called {unknown.pop()}")

    # Before any library starts its threads. orbitmi's default follows the first.
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    warnings.simplefilter("ignore")
    from bench import report

    report.machine()
    run = report.Run(re.compile(options.only), options.data)
    for part in options.parts or ["speed", "accuracy"]:
        importlib.import_module(f"bench.{part}").main(run)


if __name__ == "__main__":
    main()
