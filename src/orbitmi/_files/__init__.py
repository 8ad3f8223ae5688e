"""From bytes to raw columns, and writing files whole or not at all."""

from orbitmi._files.paths import write_atomically

__all__ = ["write_atomically"]
