import subprocess
import sys
import textwrap

import numpy as np
import pytest

from orbitmi import _core


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=_core.simd_levels())
def simd_level(request):
    before = _core.simd_level()
    _core.set_simd_level(request.param)
    yield request.param
    _core.set_simd_level(before)


@pytest.fixture
def run_python():
    """Run a script in a new interpreter, which must end cleanly, and return its output."""

    def run(script):
        command = [sys.executable, "-c", textwrap.dedent(script)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
