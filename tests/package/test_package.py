"""What importing costs, and the docstrings with their examples."""

import doctest
import importlib
import inspect
import pkgutil

import pytest
from numpydoc.docscrape import NumpyDocString

import orbitmi as om

MODULES = [
    importlib.import_module(module.name)
    for module in pkgutil.walk_packages(om.__path__, "orbitmi.")
    if module.name != "orbitmi.__main__"
]
EXAMPLES = [
    test for module in MODULES for test in doctest.DocTestFinder().find(module) if test.examples
]
PUBLIC = {
    f"{module.__name__}.{name}": member
    for module in (om, om.datasets, om.sklearn, om.causallearn, om.tigramite)
    for name in module.__all__
    if callable(member := getattr(module, name))
}
FUNCTIONS = [name for name, member in PUBLIC.items() if inspect.isfunction(member)]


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


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_documents_its_parameters_result_and_use(name):
    sections = NumpyDocString(inspect.getdoc(PUBLIC[name]))
    signature = inspect.signature(PUBLIC[name])
    listed = [
        word.strip("\\* ") for entry in sections["Parameters"] for word in entry.name.split(",")
    ]
    named = [key for key, p in signature.parameters.items() if p.kind != p.VAR_KEYWORD]
    assert [key for key in named if key not in listed] == []
    if len(named) == len(signature.parameters):
        assert sorted(listed) == sorted(named)
    wanted = ["See Also", "Examples", *["Returns"] * (signature.return_annotation is not None)]
    assert [section for section in wanted if not sections[section]] == []


@pytest.mark.parametrize("name", sorted(PUBLIC.keys() - FUNCTIONS))
def test_a_class_has_a_docstring_of_its_own(name):
    # Dataclasses and named tuples make up one from their signature.
    assert not PUBLIC[name].__doc__.startswith(PUBLIC[name].__name__ + "(")


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda test: test.name)
def test_docstring_example(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert doctest.DocTestRunner().run(example).failed == 0
