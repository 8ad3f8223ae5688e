"""The compiled core. cpp/include/orbitmi documents each function."""

import enum
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from orbitmi._columns.job import Job

MAX_ROWS: int
MAX_K: int
MAX_DIMS: int
MAX_LNC_DIMS: int
MAX_TABLE_CELLS: int
AUTOMATIC_WINDOW: int
WHOLE_GROUP: int

class Kind(enum.Enum):
    automatic = 0
    continuous = 1
    discrete = 2
    nominal = 3

class Method(enum.Enum):
    automatic = 0
    ksg1 = 1
    ksg2 = 2
    lnc = 3
    plugin = 4
    chi2 = 5

class Transform(enum.Enum):
    rank = 0
    standardize = 1
    none = 2

class RowOrder(enum.Enum):
    automatic = 0
    independent = 1
    series = 2

class Options:
    def __init__(
        self,
        method: Method,
        transform: Transform,
        k: int,
        alpha: float,
        describe_null: bool,
        rows: RowOrder = ...,
        window: int = ...,
        /,
    ) -> None: ...
    @property
    def method(self) -> Method: ...
    @property
    def k(self) -> int: ...

class Column:
    @property
    def rows(self) -> int: ...
    @property
    def missing(self) -> int: ...
    @property
    def levels(self) -> int: ...
    @property
    def largest_level(self) -> int: ...
    @property
    def is_label(self) -> bool: ...
    @property
    def point_mass(self) -> float | None: ...

class PointTree:
    def __init__(self, points: _Floats, threads: int, /) -> None: ...
    def kth_distance(self, k: int, /) -> _Floats: ...
    def count_within(self, radii: _Floats, /) -> NDArray[np.intp]: ...
    def neighbors(self, k: int, distance: _Floats, /) -> NDArray[np.intp]: ...

class TableTest:
    @property
    def chi2(self) -> float: ...
    @property
    def g2(self) -> float: ...
    @property
    def chi2_mean(self) -> float: ...
    @property
    def g2_mean(self) -> float: ...
    @property
    def unbiased_chi2(self) -> float: ...
    @property
    def unbiased_variance(self) -> float: ...
    @property
    def df(self) -> float: ...
    @property
    def thin_share(self) -> float: ...
    @property
    def rows(self) -> int: ...

type _Floats = NDArray[np.float64]
type _Codes = NDArray[np.int32]
type _Records = NDArray[np.void]

def prepare(
    arrays: Sequence[_Floats], kinds: Sequence[Kind], seed: int, threads: int, /
) -> list[Column]: ...
def mutual_info(job: Job, options: Options, threads: int, /) -> tuple[float, int]: ...
def estimates(jobs: Sequence[Job], options: Options, threads: int, /) -> _Records: ...
def pair_estimates(
    x: Sequence[Column],
    y: Sequence[Column],
    wanted: NDArray[np.bool_],
    options: Options,
    threads: int,
    /,
) -> _Records: ...
def mid_ranks(columns: Sequence[Column], rows: int, threads: int, /) -> _Floats: ...
def entropy(columns: Sequence[Column], k: int, threads: int, /) -> float: ...
def lnc_alpha(k: int, dims: int, threads: int, /) -> float: ...
def null_draws(
    jobs: Sequence[Job],
    options: Options,
    seed: int,
    first: int,
    draws: int,
    block_size: int,
    threads: int,
    /,
) -> _Floats: ...
def part_estimates(
    job: Job, options: Options, parts: int, seed: int, threads: int, /
) -> _Floats: ...
def correlate(jobs: Sequence[Job], threads: int, /) -> _Records: ...
def table_test(job: Job, threads: int, /) -> TableTest: ...
def local_strata(job: Job, threads: int, /) -> _Floats: ...
def assign_bins(values: _Floats, cuts: Sequence[float], /) -> _Codes: ...
def hartemink(
    codes: _Codes, levels: Sequence[int], bins: Sequence[int], threads: int, /
) -> list[list[int]]: ...
def interactions(codes: _Codes, levels: Sequence[int], threads: int, /) -> _Records: ...
def are_series(jobs: Sequence[Job], rows: RowOrder, threads: int, /) -> list[bool]: ...
def follow_order(columns: Sequence[Column], threads: int, /) -> list[bool]: ...
def simd_levels() -> list[str]: ...
def simd_level() -> str: ...
def set_simd_level(name: str, /) -> None: ...
