"""Numbers, dates, labels and missing values, as text files spell them."""

import re

import numpy as np
import pandas as pd
import pytest
from file_samples import N, clean_fixture, column_of, csv, read_fixture  # noqa: F401


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("word", ["NA", "n/a", "-", "?", ".", "None", "#DIV/0!", "\\N", "null"])
def test_spellings_of_missing(clean, read, word):
    pd.testing.assert_frame_equal(read(csv(clean, na_rep=word)), clean)


@pytest.mark.parametrize(
    "date_format",
    [
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y/%m/%d %H:%M:%S",
        "%d/%m/%Y %H:%M:%S",
        "%m/%d/%y %I:%M:%S %p",
        "%d.%m.%Y %H:%M:%S",
        "%d %b %Y %H:%M:%S",
        "%B %d, %Y %H:%M:%S",
        "%d-%b-%y %H:%M:%S",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%Y-%m-%d %H:%M:%S UTC",
    ],
)
def test_spellings_of_dates(clean, read, date_format):
    pd.testing.assert_frame_equal(read(csv(clean, date_format=date_format)), clean)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["2024-03-31T03:00+02:00", "2024-03-31T01:00+01:00"], ["2024-03-31 01:00", "2024-03-31"]),
        (["31/01/2024", "1/2/2024 8:05"], ["2024-01-31", "2024-02-01 08:05"]),
        (["2024-01", "2024-02"], ["2024-01-01", "2024-02-01"]),
        (["Jan 2024", "Feb 2024"], ["2024-01-01", "2024-02-01"]),
    ],
)
def test_offsets_mixed_precision_and_months(read, texts, expected):
    assert read(column_of(texts))["x"].tolist() == list(map(pd.Timestamp, expected))


def test_times_of_day_are_seconds(read):
    assert read(column_of(["0:01", "12:00:30 AM", "1:00 pm"]))["x"].tolist() == [60, 30, 46800]


def test_ambiguous_day_and_month(read):
    text = column_of(["01/02/2024", "03/04/2024"])
    with pytest.raises(ValueError, match=r"'x'.*'01/02/2024'.*--date-format %d/%m/%Y"):
        read(text)
    assert read(text, date_format="%d/%m/%Y")["x"].dt.month.tolist() == [2, 4]
    assert read(text, date_format="%m/%d/%Y")["x"].dt.month.tolist() == [1, 3]


def test_digits_are_dates_when_the_format_says_so(read):
    frame = read("x,y\n20240131,1\n20240201,2\n", date_format="%Y%m%d")
    assert frame["x"].dt.day.tolist() == [31, 1]
    assert frame["y"].tolist() == [1, 2]


def test_an_offset_far_down(read):
    frame = read(column_of(["2024-01-01 12:00:00"] * N + ["2024-01-01 14:00:00+02:00"]))
    assert set(frame["x"]) == {pd.Timestamp("2024-01-01 12:00")}


def test_impossible_date(read):
    with pytest.raises(ValueError, match="holds dates, but '2024-02-30' in data row 2"):
        read(column_of(["2024-01-30", "2024-02-30", "2024-03-30"]))


@pytest.mark.parametrize("position", [0, N])
@pytest.mark.parametrize(
    ("text", "point", "comma"), [("1.234", 1.234, 1234), ("1,234", 1234, 1.234)]
)
def test_ambiguous_mark(read, text, point, comma, position):
    values = [str(i % 7) for i in range(N + 5)]
    values[position] = text
    with pytest.raises(ValueError, match=rf"'x'.*'{text}'.*decimal=',' \(--decimal ,\)"):
        read(column_of(values))
    assert read(column_of(values), decimal=".")["x"][position] == point
    assert read(column_of(values), decimal=",")["x"][position] == comma


@pytest.mark.parametrize("decimal_mark", ".,")
def test_stray_word_far_down(clean, read, decimal_mark):
    dirty = clean.astype({"mass": object})
    dirty.loc[280, "mass"] = "lost"
    text = csv(dirty, sep=";", decimal=decimal_mark)
    with pytest.raises(ValueError, match=r"'mass'.*'lost' in data row 281.*--na-values lost"):
        read(text)
    frame = read(text, na_values=["lost"])
    assert frame["mass"].drop(280).tolist() == clean["mass"].drop(280).tolist()
    assert np.isnan(frame["mass"][280])
    assert frame["length"].equals(clean["length"])
    assert read(text, categorical=["mass"])["mass"][280] == "lost"


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (["1.5", "2.5", "3,5"], "'3,5' in data row 3 uses ','"),
        (["1.5", "<0.1", "3.5"], "'<0.1' in data row 2 is not a number"),
        (["$1.5", "$2.5", "€3.5"], "'€3.5' in data row 3 has another unit"),
        ([*(f"{i} kg" for i in range(12)), "300 g"], "'300 g' in data row 13 has another unit"),
        ([*range(12), *["not measured"] * 50], "'not measured' in data row 13"),
    ],
)
def test_numbers_never_become_labels_silently(read, values, cause):
    with pytest.raises(ValueError, match=re.escape(cause)):
        read(column_of(values))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "labels",
    [
        ["3rd", "1st", "3rd", "2nd", "3rd"],
        ["A1", "B2", "C3"],
        ["0-9", "10-19", "20-29"],
        ["1.2.10", "1.3.0", "2.0.1"],
        ["2011-12", "2012-13", "2013-14"],
        ["+", "-", "+"],
        ["K", "Na", "Cl"],
        ["AA", "Aa", "aa"],
        ["May", "June", "July"],
    ],
)
def test_labels_stay_labels(read, labels):
    assert read(column_of(labels))["x"].tolist() == labels


def test_codes_that_are_mostly_numbers(read):
    tickets = [*range(1000, 1100), *(f"PC {i}" for i in range(40))]
    with pytest.warns(UserWarning, match="'x' has many different words.*read as labels"):
        assert read(column_of(tickets))["x"].tolist() == list(map(str, tickets))


def test_labels_that_may_mean_missing(read):
    with pytest.warns(UserWarning, match="kept 'NA' as a label in 'x'"):
        assert read(column_of(["DE", "NA", "FR"]))["x"][1] == "NA"
    with pytest.warns(UserWarning, match="--na-values None"):
        assert read(column_of(["Gravel", "None"]))["x"][1] == "None"
    assert pd.isna(read(column_of(["Gravel", "None"]), na_values="None")["x"][1])
    assert pd.isna(read(column_of(["red", "NA"]))["x"][1])
    assert read(column_of(["red", "NA"]), keep_labels=["NA"])["x"][1] == "NA"


def test_labels_that_look_alike(read):
    assert read(column_of(["café", " cafe\u0301 "]))["x"].nunique() == 1
    with pytest.warns(UserWarning, match="'NORTH' and 'North'"):
        assert read(column_of(["North", "NORTH"]))["x"].nunique() == 2


def test_sentinels_long_integers_and_codes(read):
    assert read(column_of([1.5, "-999.0", -999]), na_values=[-999])["x"].count() == 1
    assert read(column_of([2**60 + 1, 2**60 + 2]))["x"].tolist() == [2**60 + 1, 2**60 + 2]
    assert read(column_of(["007", "07"]), categorical=[1])["x"].tolist() == ["007", "07"]


def test_durations(read):
    texts = ["4 days 15:46:40", "-1 days +23:00:00", "1 day, 0:00:01.5", "-0:30", "P1DT1M"]
    assert read(column_of(texts))["x"].tolist() == [402_400, -3600, 86_401.5, -1800, 86_460]


@pytest.mark.parametrize(
    ("first", "last"), [(1940, 2005), (1920, 1960), (1990, 2035), (2001, 2024)]
)
@pytest.mark.parametrize("date_format", [None, "%d/%m/%y"])
def test_two_digit_years_keep_their_order(read, first, last, date_format):
    days = pd.date_range(f"{first}-01-13", f"{last}-12-31", freq="97D", unit="us")
    text = column_of(days.strftime("%d/%m/%y %H:%M" if date_format is None else date_format))
    options = {"date_format": date_format or "%d/%m/%y %H:%M"}
    assert read(text, **options)["x"].tolist() == days.tolist()
    assert read(column_of(days.strftime("%d-%b-%y")))["x"].tolist() == days.tolist()


def test_two_digit_years_that_fill_a_century(read):
    with pytest.raises(ValueError, match="two-digit years"):
        read(column_of(f"13-Jan-{year:02}" for year in range(100)))


def test_a_format_without_a_year_and_one_that_fits_nothing(read):
    days = read(column_of(["29/02", "01/03"]), date_format="%d/%m")["x"]
    assert days.dt.strftime("%d/%m").tolist() == ["29/02", "01/03"]
    with pytest.warns(UserWarning, match="fits no column"):
        read(column_of(["a", "b"]), date_format="%d/%m")


def test_codes_beyond_any_integer_type(read):
    codes = [89014103211118510720 + i for i in range(3)]
    assert read(column_of(codes))["x"].tolist() == codes


def test_race_times_and_quarters(read):
    assert read(column_of(["0:34.9", "9:47"]))["x"].tolist() == [34.9, 587]
    assert read(column_of(["59:58", "1:02:03"]))["x"].tolist() == [3598, 3723]
    for texts in (["1998 Q2", "1998Q4"], ["Q2 1998", "Q4-1998"], ["1998 Apr", "1998 Oct"]):
        assert read(column_of(texts))["x"].dt.strftime("%Y-%m").tolist() == ["1998-04", "1998-10"]
