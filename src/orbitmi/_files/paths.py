"""Paths that users give, and writing to one whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def user_path(path: str | os.PathLike[str]) -> Path:
    """Return `path` as an absolute path, with a leading ~ expanded where it names a user."""
    # Path.expanduser raises on a name such as ~$book.csv.
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111


def check_destination(path: str | os.PathLike[str]) -> Path:
    """Return the real path of a file to be written, or raise an error if it has no place."""
    destination = user_path(path).resolve()
    if destination.is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a folder; give a file name")
    if not destination.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {destination.parent}")
    if not os.access(destination.parent, os.W_OK):
        raise PermissionError(f"cannot write {path}: its folder is read-only")
    return destination


@contextmanager
def write_atomically(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path, and move the file written there to `path` if the block succeeds.

    Parameters
    ----------
    path : str or path-like
        The destination. A file that is already there stays as it is until the new one is complete.

    Yields
    ------
    pathlib.Path
        Where to write. It has the destination's name and lies on the same file system.
    """
    destination = check_destination(path)
    # A private folder lets the file get ordinary permissions; mkstemp would make it 0600.
    with tempfile.TemporaryDirectory(prefix=".orbitmi-", dir=destination.parent) as folder:
        temporary = Path(folder, destination.name)
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        if destination.exists():
            shutil.copymode(destination, temporary)
        temporary.replace(destination)
