"""Imports and includes point down the lists in docs/design.md."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGE, CORE = ROOT / "src" / "orbitmi", ROOT / "cpp" / "src"

# From the top. Modules outside the folders are entry points if public, and foundations if not.
PYTHON_LAYERS = [
    *("entry points", "_plots", "_selection", "_screening", "_series", "_significance"),
    *("_estimators", "_columns", "_files", "foundations"),
]
CPP_LAYERS = [
    *("selection", "nulls", "tables", "estimators", "conditions"),
    *("search", "columns", "kernels", "runtime"),
]


def layer(name):
    if name in ("_cli", "__init__", "__main__"):
        return "entry points"
    if name.startswith("_") and (PACKAGE / name).is_dir():
        return name
    return "foundations" if name.startswith("_") or name == "datasets" else "entry points"


def imported(source):
    """The layer of each of the package's modules that `source` imports, at any depth."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            continue
        for top, inner, *_ in (f"{name}.__init__".split(".") for name in names):
            if top == "orbitmi":
                yield layer(inner)


@pytest.mark.parametrize(
    ("source", "layers"),
    [
        ("import numpy, orbitmi as om", ["entry points"]),
        ("lazy from orbitmi import _core, screen", ["foundations", "entry points"]),
        ("def f():\n    from orbitmi._plots.text import literal", ["_plots"]),
    ],
)
def test_every_form_of_import_is_seen(source, layers):
    assert list(imported(source)) == layers


def test_imports_point_down():
    edges = {
        (path.relative_to(PACKAGE), used)
        for path in PACKAGE.rglob("*.py")
        for used in imported(path.read_text("utf-8"))
    }
    assert edges
    depth = PYTHON_LAYERS.index
    upward = [
        f"{path} imports {used}"
        for path, used in edges
        if depth(used) < depth(layer(path.parts[0].removesuffix(".py")))
    ]
    assert upward == []


def includes(path):
    return re.findall(r'^\s*#\s*include "([^"]+)"', path.read_text("utf-8"), re.MULTILINE)


def test_includes_point_down():
    edges = {
        (path.relative_to(CORE), header)
        for path in CORE.rglob("*.[ch]pp")
        for header in includes(path)
        if not header.startswith("orbitmi/")
    }
    assert edges
    depth = CPP_LAYERS.index
    upward = [
        f"{path} includes {header}"
        for path, header in edges
        if depth(header.partition("/")[0]) < depth(path.parts[0])
    ]
    assert upward == []


def test_public_headers_need_no_private_one():
    headers = {name for path in (ROOT / "cpp/include").rglob("*.hpp") for name in includes(path)}
    assert {name.partition("/")[0] for name in headers} == {"orbitmi"}
