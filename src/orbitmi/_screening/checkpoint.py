"""A folder of finished tiles, from which a job resumes."""

import hashlib
import json
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orbitmi import __version__
from orbitmi._columns.values import Values
from orbitmi._screening.study import Study
lazy from orbitmi._files import write_atomically
lazy from orbitmi._files.paths import user_path

_SUFFIX = ".tile.npz"


class Found(NamedTuple):
    """A task's result."""

    records: NDArray[np.void]
    tested: int = 0  # pairs, with those that have no record


class Checkpoint:
    """Each file names the data and options behind it, so no other job takes it for its own."""

    def __init__(
        self, folder: str | os.PathLike[str], study: Study, options: Mapping[str, Any]
    ) -> None:
        if not isinstance(folder, str | os.PathLike):
            raise TypeError(f"checkpoint must be the path of a folder, not {folder!r}")
        self._folder = user_path(folder)
        if self._folder.exists() and not self._folder.is_dir():
            raise ValueError(f"checkpoint={str(folder)!r} is a file; name a folder")
        self._folder.mkdir(parents=True, exist_ok=True)
        settings = study.settings
        job = {
            "orbitmi version": __version__,
            "given": _digest(list(map(study.values_of, study.given))),
            "groups": _digest(list(map(study.values_of, study.grouping))),
            "data": _digest_of_table(study),
            **{name: getattr(settings, name) for name in ("k", "seed", "rows", "window")},
            "missing": study.missing,
            **options,
        }
        self._job = json.dumps(job)
        # Another job's files may have other names than ours, so one is checked whatever it is.
        for path in sorted(self._folder.glob(f"*{_SUFFIX}")):
            if self.read(path.name.removesuffix(_SUFFIX)) is not None:
                break

    def read(self, name: str) -> Found | None:
        """None if the file is absent or damaged, so that its task runs again."""
        try:
            with self._path(name).open("rb") as file, np.lib.npyio.NpzFile(file) as saved:
                job, task = json.loads(saved["job"].item()), saved["task"].item()
                found = Found(saved["records"], int(saved["tested"]))
        except OSError, EOFError, KeyError, ValueError, RuntimeError, zipfile.BadZipFile:
            return None
        for option, value in json.loads(self._job).items():
            if job.get(option) != value:
                raise ValueError(
                    f"checkpoint {str(self._folder)!r} holds tiles that were written for other data"
                    f" or options: they differ in {option}; name another folder, or empty this one"
                )
        return found if task == name else None

    def write(self, name: str, found: Found) -> None:
        with write_atomically(self._path(name)) as path:
            np.savez(path, job=self._job, task=name, records=found.records, tested=found.tested)

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}{_SUFFIX}"


def _digest(columns: list[Values]) -> str:
    digest = hashlib.sha256()
    for column in columns:
        digest.update(repr((column.title, column.nature, column.dismissed)).encode())
        digest.update(np.ascontiguousarray(column.array).data)
    return digest.hexdigest()


def _digest_of_table(study: Study) -> str:
    declared = sorted((position, kind.name) for position, kind in study.declared.items())
    digest = hashlib.sha256(repr((study.positions, declared)).encode())
    for batch in study.table.batches(study.positions):
        digest.update(_digest(study.values(batch)).encode())
    return digest.hexdigest()
