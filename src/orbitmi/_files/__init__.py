"""Reading tables from files, and writing files whole or not at all."""

from orbitmi._files.paths import write_atomically
from orbitmi._files.table import FileTable, open_file, read_table

__all__ = ["FileTable", "open_file", "read_table", "write_atomically"]
