"""Reading files: the clean file's result, or a message that names the cause and the option."""

import datetime
import decimal
import gzip
import pickle
import re

import numpy as np
import pandas as pd
import pytest

from orbitmi._files import open_file, read_table, write_atomically

# More rows than the reader looks at to find the layout.
N = 300


@pytest.fixture(scope="module")
def clean():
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


@pytest.fixture
def read(tmp_path):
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


SAME = {
    "plain": csv,
    "semicolons": lambda f: csv(f, sep=";"),
    "tabs": lambda f: csv(f, sep="\t"),
    "pipes": lambda f: csv(f, sep="|"),
    "spaces": lambda f: csv(f, sep=" ", na_rep="NA"),
    "decimal commas": lambda f: csv(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: csv(f, decimal=","),
    "all quoted": lambda f: csv(f, quoting=1),
    "BOM": lambda f: "\ufeff" + csv(f),
    "CRLF": lambda f: csv(f).replace("\n", "\r\n"),
    "CR": lambda f: csv(f).replace("\n", "\r"),
    "mixed line ends": lambda f: csv(f).replace("\n", "\r\n", 50),
    "no last line end": lambda f: csv(f).rstrip(),
    "space after separators": lambda f: csv(f, sep=";").replace(";", "; "),
    "empty rows": lambda f: with_line(with_line(csv(f), 250, "  "), 2, "") + ",,,,\n\n",
    "row of dashes": lambda f: with_line(csv(f), 1, ",-,-,,"),
    "separator at line ends": lambda f: csv(f).replace("\n", ",\n"),
    "Excel's hint": lambda f: "sep=;\n" + csv(f, sep=";"),
    "thousands commas": lambda f: csv(spelled(f, "mass", "{:,}".format)),
    "thousands spaces": lambda f: csv(spelled(f, "mass", lambda v: f"{v:_}".replace("_", "\xa0"))),
    "thousands points": lambda f: csv(
        spelled(f, "mass", lambda v: f"{v:_}".replace("_", ".")), sep=";", decimal=","
    ),
    "currency": lambda f: csv(spelled(f, "mass", "${:,.2f}".format)),
    "percent": lambda f: csv(spelled(f, "length", "{} %".format)),
    "units": lambda f: csv(spelled(f, "length", "{}mm".format)),
    "accounting": lambda f: csv(spelled(f, "length", lambda v: f"({-v})" if v < 0 else str(v))),
    "typographic minus": lambda f: csv(spelled(f, "length", lambda v: str(v).replace("-", "−"))),
    "upper-case booleans": lambda f: csv(spelled(f, "tagged", lambda v: str(v).upper())),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("variant", SAME)
def test_ordinary_ways_of_saving(clean, read, variant):
    pd.testing.assert_frame_equal(read(SAME[variant](clean)), clean)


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
    with pytest.warns(UserWarning, match="read 'x' as labels"):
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


@pytest.mark.parametrize(
    "title", ["Survey\n\n", "Survey,,,,\nExported,2024-01-31,,,\n", "# a\n# b\n"]
)
def test_titles_are_skipped_with_a_warning(clean, read, title):
    with pytest.warns(UserWarning, match="--skip-rows 2"):
        pd.testing.assert_frame_equal(read(title + csv(clean)), clean)
    pd.testing.assert_frame_equal(read(title + csv(clean), skip_rows=2), clean)


@pytest.mark.parametrize(
    ("position", "line", "options", "advice"),
    [
        (1, ",mm,g,,", {"units_row": True}, "units_row=True (--units-row)"),
        (0, "where,size,size,when,how", {"skip_rows": 1}, "skip_rows=1 (--skip-rows 1)"),
        (N + 1, "Total,1,2,,", {"skip_footer": 1}, "skip_footer=1 (--skip-footer 1)"),
        (N + 1, ",,{sum},,", {"skip_footer": 1}, "the sum of 'mass'"),
        (N + 1, "\nSource: us\nEnd", {"skip_footer": 2}, "skip_footer=2 (--skip-footer 2)"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*renamed")
def test_extra_rows_name_their_option(clean, read, position, line, options, advice):
    text = with_line(csv(clean), position, line.format(sum=clean["mass"].sum()))
    with pytest.raises(ValueError, match=re.escape(advice)):
        read(text)
    pd.testing.assert_frame_equal(read(text, **options), clean)


def test_headers(read):
    with pytest.raises(ValueError, match="--no-header"):
        read("1.5,7\n2.5,3\n3.5,4\n")
    assert read("1.5,7\n2.5,3\n", header=False).to_dict("list") == {
        "column_0": [1.5, 2.5],
        "column_1": [7, 3],
    }
    assert list(read("land,2019,2020\na,1,2\nb,3,5\nc,4,4\n")) == ["land", "2019", "2020"]
    assert list(read(",x\n0,1.5\n1,2.5\n")) == ["column_0", "x"]
    assert list(read("x\ty\nr1\t1\t2\nr2\t3\t4\n")) == ["column_0", "x", "y"]
    with pytest.warns(UserWarning, match="renamed"):
        assert list(read("a,a,A,a_2\n1,2,3,4\n")) == ["a", "a_3", "A", "a_2"]


def test_quoted_commas_need_other_evidence(read):
    with pytest.raises(ValueError, match="--decimal"):
        read('x,y\n"1,234",1\n"5,678",2\n')
    assert read("x,y\n1.234,1\n5.678,2\n")["x"].tolist() == [1.234, 5.678]


def test_aligned_columns_and_long_text(read):
    assert read("# x y\n 1.5   2\n12.5  30\n").to_dict("list") == {"x": [1.5, 12.5], "y": [2, 30]}
    assert len(read(f"x,y\n1,{'z' * 200_000}\n")["y"][0]) == 200_000


def test_one_column(read):
    assert read("x\n1.5\n\n2.5\n")["x"].tolist() == [1.5, 2.5]
    assert read("x\n12 kg\n13 kg\n")["x"].tolist() == [12, 13]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "the file is empty"),
        ("a,b\n", "no rows of data"),
        ("a,b\nNA,NA\n", "every value is missing"),
        ("a,b\n1,2\n\n3,4\n5\n6,7\n", "line 5 has 1 field"),
        ("a,b\nx,3,750\ny,4,100\nz,3,900\n", "line 2 has more fields"),
        ('a,b\n1,x\n2,"y\n3,z\n', "line 3 has a quoted value"),
        ("a,b\n1,é\n".encode("cp1252"), r"encoding='cp1252' \(--encoding cp1252\)"),
    ],
)
def test_malformed_files(read, content, cause):
    with pytest.raises(ValueError, match=f"^table.csv: .*{cause}"):
        read(content)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_encodings(read, encoding):
    assert read("a,b\n1,é€\n".encode(encoding), encoding=encoding)["b"][0] == "é€"


@pytest.mark.parametrize(
    "options",
    [{"sep": ";;"}, {"decimal": ";"}, {"skip_rows": -1}, {"encoding": "x"}, {"categorical": "z"}],
)
def test_bad_options(read, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        read("a,b\n1,2\n", **options)


def test_bad_paths(tmp_path):
    with pytest.raises(FileNotFoundError, match="no file"):
        open_file(tmp_path / "absent.csv")
    with pytest.raises(IsADirectoryError, match="folder"):
        open_file(tmp_path)
    with pytest.raises(TypeError, match="unknown option 'delimiter'"):
        open_file(tmp_path, delimiter=";")
    for name, cause in [("a.xlsx", "not supported"), ("a.parquet", "Parquet"), ("a.gz", "gzip")]:
        (tmp_path / name).write_text("a,b\n1,2\n")
        with pytest.raises(ValueError, match=cause):
            open_file(tmp_path / name)


def test_gzip(clean, tmp_path):
    path = tmp_path / "table.TSV.GZ"
    path.write_bytes(gzip.compress(csv(clean, sep="\t").encode()))
    pd.testing.assert_frame_equal(read_table(path), clean)


@pytest.fixture(params=["csv", "parquet"])
def save(request):
    def save_frame(frame, stem):
        path = stem.with_name(f"{stem.name}.{request.param}")
        if request.param == "parquet":
            pytest.importorskip("pyarrow")
        getattr(frame, f"to_{request.param}")(path, index=False)
        return path

    return save_frame


def test_paths_and_names_are_data(save, tmp_path):
    folder = tmp_path / "year=2024"
    folder.mkdir()
    frame = pd.DataFrame({'x"; SELECT 1; --': [1, 2], "a": [3, 4], "A": [5, 7], "$1": [9, 8]})
    save(frame * 2, folder / "it's 1")
    pd.testing.assert_frame_equal(read_table(save(frame, folder / "it's [1]")), frame)


def test_a_pickled_table_reads_its_own_columns(clean, save, tmp_path):
    path = save(clean, tmp_path / "table")
    table = open_file(path)
    assert (table.names, table.n_rows) == (list(clean), N)
    (changed,) = table.read([2])
    changed[:] = 0
    pickled = pickle.dumps(table)
    assert len(pickled) < 1000
    for copy in (table, pickle.loads(pickled)):
        mass, site = copy.read([2, 0])
        pd.testing.assert_series_equal(mass, clean["mass"])
        pd.testing.assert_series_equal(site, clean["site"])
    save(clean[:10], tmp_path / "table")
    with pytest.raises(ValueError, match="has changed"):
        pickle.loads(pickled).read([0])


@pytest.mark.parametrize("ahead", [0, 40, 4_000_000])
def test_parquet_types(tmp_path, monkeypatch, ahead):
    pa = pytest.importorskip("pyarrow")
    from pyarrow import parquet

    monkeypatch.setattr("orbitmi._files.parquet._AHEAD", ahead)
    day = pd.Timestamp("2024-01-31")
    cases = {
        "integer": (pa.array([7, None], pa.int8()), 7),
        "decimal": ([decimal.Decimal("1.5"), None], 1.5),
        "boolean": ([True, None], "True"),
        "date": ([day.date(), None], day),
        "zoned": ([pd.Timestamp("2024-01-31 01:00", tz="Europe/Paris"), None], day),
        "time": ([datetime.time(1), None], 3600),
        "nested": ([{"a": [1]}, None], "{'a': [1]}"),
        "label": (["NA", None], "NA"),
        "number in text": (["1,5", "n/a"], 1.5),
        "date in text": (["31/01/2024", None], day),
    }
    path = tmp_path / "table"
    parquet.write_table(pa.table({name: case[0] for name, case in cases.items()}), path)
    frame = read_table(path)
    assert frame.iloc[0].to_dict() == {name: case[1] for name, case in cases.items()}
    assert frame.iloc[1].isna().all()


def test_parquet_from_pandas(tmp_path):
    pytest.importorskip("pyarrow")
    frame = pd.DataFrame({"x": np.arange(N), "grade": pd.Categorical(["1", "2"] * (N // 2))})
    frame = frame.sample(frac=1, random_state=0)
    path = tmp_path / "table.parquet"
    frame.to_parquet(path, row_group_size=16)
    pd.testing.assert_frame_equal(read_table(path), frame.reset_index(drop=True))
    with pytest.raises(ValueError, match="skip_rows applies to text"):
        open_file(path, skip_rows=1)


def test_writing_is_whole_or_not_at_all(tmp_path):
    path = tmp_path / "out.txt"

    def write(text, *, fail):
        with write_atomically(path) as temporary:
            temporary.write_text(text)
            if fail:
                raise KeyboardInterrupt

    write("old", fail=False)
    with pytest.raises(KeyboardInterrupt):
        write("half", fail=True)
    assert path.read_text() == "old"
    write("new", fail=False)
    assert path.read_text() == "new"
    assert list(tmp_path.iterdir()) == [path]
