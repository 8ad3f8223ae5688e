"""The manual as a site: ``sphinx-build -W docs build/site``."""

import shutil
from pathlib import Path

import orbitmi

project = "orbitmi"
release = orbitmi.__version__
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autosummary"]
html_theme = "furo"
html_title = project
html_show_copyright = False

myst_heading_anchors = 4
default_role = "autolink"
templates_path = ["_templates"]
exclude_patterns = templates_path

# The reference follows each module's __all__, and takes types from the docstrings.
autosummary_ignore_module_all = False
autodoc_typehints = "none"
autodoc_preserve_defaults = True
numpydoc_show_class_members = False
# The page of a name that is gone would fail the build.
shutil.rmtree(Path(__file__).with_name("api"), ignore_errors=True)
