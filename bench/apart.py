"""Peers that run in an environment of their own, because they need an older NumPy or Python."""

import ast
import atexit
import functools
import inspect
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from bench.timing import MissingPeerError, Reported

# Answers go to a copy of standard output, so that a peer's own printing cannot corrupt them.
_WORKER = """
import os, pickle, sys, time, warnings
warnings.simplefilter("ignore")
answers = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
namespace = {}
exec("from __future__ import annotations\\n" + sys.argv[1], namespace)
function, warm = namespace[sys.argv[2]], False
while sys.stdin.buffer.peek(1):
    arguments, options = pickle.load(sys.stdin.buffer)
    if not warm:
        function(*arguments, **options)
        warm = True
    start = time.perf_counter()
    value = function(*arguments, **options)
    pickle.dump((time.perf_counter() - start, value), answers, 4)
    answers.flush()
"""

type Peer = Callable[..., Reported]


def apart(*requirements: str, python: str = sys.executable) -> Callable[[Callable[..., Any]], Peer]:
    """Run the decorated function in a process that has the `requirements`, which uv installs.

    Only the function's source goes there, so it must import what it uses. The process lasts for
    the run, and the time reported leaves out the passing of arguments, and a first call that
    imports and compiles.
    """

    def decorate(function: Callable[..., Any]) -> Peer:
        @functools.cache
        def worker() -> subprocess.Popen[bytes]:
            definition: Any = ast.parse(inspect.getsource(function)).body[0]
            definition.decorator_list = []
            command = [sys.executable, "-m", "uv", "run", "--quiet", "--isolated", "--no-project"]
            command += [f"--python={python}", *(f"--with={name}" for name in requirements)]
            command += ["python", "-c", _WORKER, ast.unparse(definition), function.__name__]
            process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": ""},
            )
            atexit.register(process.communicate)
            return process

        def call(*arguments: Any, **options: Any) -> Reported:
            process: Any = worker()
            try:
                pickle.dump((arguments, options), process.stdin, 4)
                process.stdin.flush()
                return Reported(*pickle.load(process.stdout))
            except BrokenPipeError, EOFError:
                raise MissingPeerError(f"{requirements[0]} failed in its environment") from None

        return call

    return decorate
