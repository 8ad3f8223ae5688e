"""Paths that users give, and writing to one whole or not at all."""

import glob
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

STDIN = Path("-")


def user_path(path: str | os.PathLike[str]) -> Path:
    """Return `path` as an absolute path, with a leading ~ expanded where it names a user."""
    # Path.expanduser raises on a name such as ~$book.csv.
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111


def find_paths(path: str | os.PathLike[str]) -> list[Path]:
    """Return what `path` names: itself if it exists, or else the files that it matches."""
    if path == "-":
        return [STDIN]
    if user_path(path).exists():
        return [user_path(path)]
    if "://" in str(path):
        raise ValueError(f"{path} is a URL; download the file and pass its path")
    # Matched before it is made absolute, since the working folder's name may hold brackets.
    matches = map(user_path, glob.glob(os.path.expanduser(path), recursive=True))  # noqa: PTH111, PTH207
    files = {file for match in matches for file in files_under(match)}
    if not files:
        raise FileNotFoundError(f"there is no file {str(path)!r}")
    return _in_order(files)


def files_under(path: Path) -> list[Path]:
    """Return a file, or a folder's files but for hidden ones and markers such as _SUCCESS."""
    if not path.is_dir():
        return [] if re.fullmatch(r"_SUCCESS|_(common_)?metadata", path.name) else [path]
    shown = (item for item in path.iterdir() if not re.fullmatch(r"(\.|~\$).*|_[^=]*", item.name))
    return [file for item in _in_order(shown) for file in files_under(item)]


def _in_order(paths: Iterable[Path]) -> list[Path]:
    """Sort with part-2 before part-10."""
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)))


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
