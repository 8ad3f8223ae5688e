"""The ``orbitmi`` command."""

import io
import os
import sys
import warnings
from collections.abc import Sequence

from orbitmi._cli.arguments import build_parser
from orbitmi._cli.terminal import tell
lazy from orbitmi._cli.commands import run

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line.

    Parameters
    ----------
    argv : list of str, optional
        The arguments after the program's name. By default, the process's own.

    Returns
    -------
    int
        The exit status: 0, 1 for an error, 130 after Ctrl-C, 141 for a closed pipe. Wrong
        arguments raise `SystemExit` with status 2.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments = build_parser().parse_args(argv)
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}")
            run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        tell("interrupted")
        return 130
    except BrokenPipeError:
        # Python flushes stdout again as it exits, and would report the same error then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
        tell(f"error: {str(error) or type(error).__name__}")
        return 1
    return 0
