"""The Cython API, for ``from orbitmi.capi cimport ...``. capi.pxd declares it."""

from importlib.machinery import ExtensionFileLoader, ModuleSpec
from typing import Any

from orbitmi import _core


def _exported_functions() -> dict[str, Any]:
    # The compiled module is a second entry point in _core's file, so the core ships once.
    loader = ExtensionFileLoader(__name__, _core.__file__)
    module = loader.create_module(ModuleSpec(__name__, loader, origin=_core.__file__))
    loader.exec_module(module)
    return dict(module.__pyx_capi__)


__pyx_capi__ = _exported_functions()
