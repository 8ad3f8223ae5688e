"""The options that take one of a few words. Signatures, checks and argparse all read these.

``orbitmi --help`` imports this module, so it imports nothing slow.
"""

from collections.abc import Collection
from functools import cache
from typing import Literal, TypeAliasType, get_args

type EstimatorMethod = Literal["auto", "ksg1", "ksg2", "lnc", "copula", "plugin", "binned"]
type TableMethod = Literal["auto", "copula"]
type EntropyMethod = Literal["auto", "knn", "plugin", "binned"]
type TransformName = Literal["auto", "rank", "standardize", "none"]
type BinRule = Literal["auto", "doane", "fd", "rice", "scott", "sqrt", "sturges"]
type NanPolicy = Literal["raise", "omit"]
type IndependenceMethod = Literal["auto", "knn", "binned", "chi2", "g2"]
type DiscretizeMethod = Literal[
    "hartemink", "equal_frequency", "equal_width", "quantile", "interval", "uniform"
]
type RowOrder = Literal["auto", "independent", "series"]
type Window = int | Literal["auto"]
type Duplicates = Literal["drop", "keep"]
type Missing = Literal["informative", "drop"]
type SelectionMethod = Literal["mrmr", "cmi"]
type SelectorMethod = Literal[SelectionMethod, "screen"]
type AngleLayout = Literal["spread", "ordered", "embed"]
type RadialScale = Literal["info", "linear"]
type MarkerSize = Literal["gain", "rinfo", "uniform"]
type ThemeName = Literal["light", "dark"]
type PageTheme = Literal["auto", ThemeName]
type TigramiteSignificance = Literal["shuffle_test", "fixed_thres"]
type TigramiteTransform = Literal["ranks", "uniform", "standardize", "none"]
type TigramiteNullFit = Literal["normal", "gamma"]
type TigramitePermute = Literal["X", "Y"]


@cache
def words(alias: TypeAliasType) -> tuple[str, ...]:
    """The strings that an alias of a `Literal` allows."""
    parts = get_args(alias.__value__)
    return tuple(word for part in parts for word in ([part] if type(part) is str else words(part)))


def choice[Word](name: str, value: Word, choices: TypeAliasType | Collection[str]) -> Word:
    """Return the `value` of the option `name`, if it is one of the `choices`."""
    allowed = words(choices) if isinstance(choices, TypeAliasType) else choices
    if not isinstance(value, str) or value not in allowed:
        listed = ", ".join(map(repr, allowed))
        raise ValueError(f"{name}={value!r} is not an option; use one of {listed}")
    return value
