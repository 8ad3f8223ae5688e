"""Text files: the clean file's result, or a message that names the cause and the option."""

import re

import pandas as pd
import pytest
from file_samples import N, clean_fixture, csv, read_fixture, spelled, with_line  # noqa: F401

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


def test_a_wide_file(read):
    frame = pd.DataFrame([range(2100), range(1, 2101)]).add_prefix("c") / 4
    assert read(csv(frame)).to_numpy().tolist() == frame.to_numpy().tolist()


def test_what_r_writes_by_default(read):
    frame = read('"name" "x"\n"1" "Lee, \\"Al\\"  Jr" 1.5\n"2" "Poe, E" NA\n"3" "Ito, K" 3\n')
    assert frame["name"].tolist() == ['Lee, "Al"  Jr', "Poe, E", "Ito, K"]
    assert frame["x"].sum() == 4.5


def test_quotes_line_breaks_and_spare_separators(read):
    frame = read('a,b\n1, "x, y" \n2,"two\n\nlines",\n3,5" disk\n4,z\n')
    assert frame["b"].tolist() == ["x, y", "two\n\nlines", '5" disk', "z"]
