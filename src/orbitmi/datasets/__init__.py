"""Example tables: four that ship with orbitmi, and the rest of seaborn's through seaborn."""

from pathlib import Path

lazy import pandas as pd

__all__ = ["BUNDLED", "available", "load", "load_mpg", "load_penguins", "load_tips", "load_titanic"]

BUNDLED = ("mpg", "penguins", "tips", "titanic")

_LEVELS = {
    "tips": {
        "sex": ["Male", "Female"],
        "smoker": ["Yes", "No"],
        "day": ["Thur", "Fri", "Sat", "Sun"],
        "time": ["Lunch", "Dinner"],
    },
    "titanic": {"class": ["First", "Second", "Third"], "deck": list("ABCDEFG")},
}


def load_mpg() -> pd.DataFrame:
    """Load the fuel economy and engines of 398 cars of 1970 to 1982.

    Returns
    -------
    pandas.DataFrame
        9 columns. The source is Auto MPG (StatLib; UCI Machine Learning Repository).

    See Also
    --------
    load : Any example table, by name.

    Examples
    --------
    >>> import orbitmi as om
    >>> om.datasets.load_mpg().shape
    (398, 9)
    """
    return load("mpg")


def load_penguins() -> pd.DataFrame:
    """Load the measurements of 344 penguins of three species.

    Returns
    -------
    pandas.DataFrame
        7 columns. The source is Palmer Station LTER, packaged by Horst, Hill and Gorman.

    See Also
    --------
    load : Any example table, by name.

    Examples
    --------
    >>> import orbitmi as om
    >>> om.datasets.load_penguins().shape
    (344, 7)
    """
    return load("penguins")


def load_tips() -> pd.DataFrame:
    """Load the bills and tips of 244 restaurant parties.

    Returns
    -------
    pandas.DataFrame
        7 columns. The source is Bryant and Smith, *Practical Data Analysis* (1995).

    See Also
    --------
    load : Any example table, by name.

    Examples
    --------
    >>> import orbitmi as om
    >>> om.datasets.load_tips().shape
    (244, 7)
    """
    return load("tips")


def load_titanic() -> pd.DataFrame:
    """Load 891 passengers of the Titanic, and whether each survived.

    Returns
    -------
    pandas.DataFrame
        15 columns. The source is Kaggle's Titanic training set.

    See Also
    --------
    load : Any example table, by name.

    Examples
    --------
    >>> import orbitmi as om
    >>> om.datasets.load_titanic().shape
    (891, 15)
    """
    return load("titanic")


def load(name: str) -> pd.DataFrame:
    """Load an example table, with the columns and values that seaborn gives it.

    Parameters
    ----------
    name : str
        One of `available`. A table other than the four in `BUNDLED` needs seaborn, which
        downloads it on first use.

    Returns
    -------
    pandas.DataFrame
        Every row and column, missing values included.

    See Also
    --------
    available : The names.

    Examples
    --------
    >>> import orbitmi as om
    >>> om.datasets.load("penguins").shape
    (344, 7)
    """
    if not isinstance(name, str):
        raise TypeError(f"name must be a dataset's name, not {type(name).__name__}")
    if name not in BUNDLED:
        return _load_with_seaborn(name)
    frame = pd.read_csv(Path(__file__).with_name("data") / f"{name}.csv")
    for column, levels in _LEVELS.get(name, {}).items():
        frame[column] = pd.Categorical(frame[column], levels)
    if name == "penguins":
        frame["sex"] = frame["sex"].str.title()
    return frame


def available() -> list[str]:
    """List the names that `load` accepts.

    Returns
    -------
    list of str
        The four bundled tables and, if seaborn is installed, its others: all of them when its
        online list can be reached, else those that it has downloaded before.

    See Also
    --------
    load : A table, by its name.

    Examples
    --------
    >>> import orbitmi as om
    >>> "penguins" in om.datasets.available()  # doctest: +SKIP
    True
    """
    try:
        import seaborn
    except ImportError:
        return list(BUNDLED)
    try:
        names = seaborn.get_dataset_names()
    except OSError:
        names = [file.stem for file in Path(seaborn.get_data_home()).glob("*.csv")]
    return sorted({*BUNDLED, *names})


def _load_with_seaborn(name: str) -> pd.DataFrame:
    unbundled = f"{name!r} is not one of the bundled datasets ({', '.join(BUNDLED)})"
    try:
        import seaborn
    except ImportError:
        raise ValueError(f"{unbundled}; seaborn's others need `pip install seaborn`") from None
    try:
        frame: pd.DataFrame = seaborn.load_dataset(name)
    except ValueError:
        raise ValueError(f"{unbundled} or of seaborn's; datasets.available() lists them") from None
    except OSError as error:
        raise ValueError(f"{unbundled}, and seaborn could not download it: {error}") from error
    return frame
