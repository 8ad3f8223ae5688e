"""The connection to DuckDB, which parses every file."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

lazy import duckdb


@contextmanager
def connect() -> Iterator[duckdb.DuckDBPyConnection]:
    """Open a private in-memory database that downloads nothing and keeps rows in file order."""
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "preserve_insertion_order": True,
            # More threads would each hold their own buffers, and compete with the estimators'.
            "threads": 1,
            "temp_directory": "",
        }
    )
    try:
        connection.execute("SET enable_progress_bar = false")
        yield connection
    except RuntimeError as error:
        # This is how DuckDB reports Ctrl-C.
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise
    finally:
        connection.close()


def literal(path: Path) -> str:
    """Return the pattern that matches only `path`: DuckDB takes every file name as a glob."""
    return glob.escape(str(path))


def first_line(error: Exception) -> str:
    """Return DuckDB's reason without the query and the advice on its own options."""
    return str(error).partition("\n")[0]
