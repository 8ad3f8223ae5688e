"""The command line of the benchmarks. Each part prints Markdown tables."""

import argparse
import ast
import importlib
import os
import re
import warnings
from pathlib import Path


def find_parts() -> dict[str, str]:
    """The modules here that define ``main(run)``, with their summaries.

    They are read and not imported, since no library may load before its threads are capped.
    """
    parts = {}
    for path in sorted(Path(__file__).parent.glob("[a-z]*.py")):
        module = ast.parse(path.read_text("utf-8"))
        if any(isinstance(node, ast.FunctionDef) and node.name == "main" for node in module.body):
            parts[path.stem] = (ast.get_docstring(module) or "").partition("\n")[0]
    return parts


def main() -> None:
    parts = find_parts()
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        epilog="parts:\n" + "\n".join(f"  {name:12} {text}" for name, text in parts.items()),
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
    if unknown := set(options.parts) - set(parts):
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
