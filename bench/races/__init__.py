"""The speed targets, a module for each table of ``python -m bench speed``.

A module's docstring is the table's title, and its ``races(run)`` yields a `bench.timing.Race`
for each row.
"""
