"""A clean table, and ways to write and read it, for the file reader's tests."""

import numpy as np
import pandas as pd
import pytest

from orbitmi import read_table

# More rows than the reader looks at to find the layout.
N = 300


@pytest.fixture(name="clean", scope="module")
def clean_fixture():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "site": pd.Categorical(rng.choice(["east side", "north", "south, far"], N)),
            "length": rng.normal(0, 40, N).round(1),
            "mass": rng.integers(900, 9000, N),
            "seen": pd.date_range("2024-01-01 06:30:15", periods=N, freq="7h", unit="us"),
            "tagged": rng.random(N) < 0.5,
        }
    )
    frame.loc[[3, N - 9], "length"] = np.nan
    frame.loc[7, "site"] = np.nan
    return frame


@pytest.fixture(name="read")
def read_fixture(tmp_path):
    def read_text(text, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return read_table(path, **options)

    return read_text


def csv(frame, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


def with_line(text, position, line):
    lines = text.splitlines()
    lines.insert(position, line)
    return "\n".join(lines) + "\n"


def spelled(frame, column, spell):
    return frame.assign(**{column: frame[column].map(spell, na_action="ignore")})


def column_of(values):
    return "id;x\n" + "".join(f"r{i};{value}\n" for i, value in enumerate(values))
