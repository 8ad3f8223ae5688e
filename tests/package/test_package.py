"""What importing costs, and the examples in the docstrings."""

import doctest
import importlib
import pkgutil

import pytest

import orbitmi as om

MODULES = [
    importlib.import_module(module.name)
    for module in pkgutil.walk_packages(om.__path__, "orbitmi.")
    if module.name != "orbitmi.__main__"
]
EXAMPLES = [
    test for module in MODULES for test in doctest.DocTestFinder().find(module) if test.examples
]


def test_arrays_need_neither_pandas_nor_plotly(run_python):
    script = """
        import sys
        import orbitmi as om
        import numpy as np

        x, y = np.random.default_rng(0).normal(size=(2, 100))
        om.mutual_info(x, np.c_[y, x], ["a", "b"] * 50), om.entropy(x)
        print([name for name in ("pandas", "plotly") if name in sys.modules])
    """
    assert run_python(script) == "[]\n"


def test_the_main_functions_have_examples():
    assert {"mutual_info", "screen"} <= {test.name.rpartition(".")[2] for test in EXAMPLES}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda test: test.name)
def test_docstring_example(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert doctest.DocTestRunner().run(example).failed == 0
