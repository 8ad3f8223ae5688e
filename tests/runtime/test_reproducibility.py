"""The same numbers give the same bits, however they arrive."""

import copy

import numpy as np
import oracle
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

import orbitmi as om
from orbitmi import _core

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def messy_table(n):
    rng = np.random.default_rng(n)
    base = rng.normal(size=n) + rng.normal(size=(7, n))
    return {
        "plain": base[0],
        "skewed": np.exp(base[1]),
        "rounded": base[2].round(1),
        "twin": base[2].round(1),
        "zeros": np.maximum(base[3] - 1, 0),
        "levels": np.digitize(base[4], [-1, 0, 1]) * 1.0,
        "gaps": np.where(rng.random(n) < 0.3, np.nan, base[5].round(2)),
        "label": np.array(list("cab"))[np.digitize(base[6], [-1, 1])],
    }


def assert_same(left, right):
    pd.testing.assert_frame_equal(left, right, check_exact=True)


@pytest.mark.parametrize("method", ["auto", "ksg1", "ksg2", "lnc", "binned"])
def test_estimates_across_threads(method):
    t = messy_table(40_001)
    cases = [(t["plain"], t["rounded"]), (np.c_[t["plain"], t["zeros"]], t["skewed"])]
    if method != "lnc":
        cases += [(t["plain"], t["label"]), (t["zeros"], t["rounded"], t["plain"])]
    for case in cases:
        assert len({om.mutual_info(*case, method=method, n_jobs=n) for n in (1, 2, 5)}) == 1


def test_other_functions_across_threads():
    t = messy_table(12_001)
    x, y, z = t["plain"], t["rounded"], t["zeros"]

    def results(n_jobs):
        return [
            om.entropy(np.c_[x, y], n_jobs=n_jobs),
            om.mutual_info_interval(x, y, n_jobs=n_jobs),
            om.independence_test(x, y, z, n_permutations=7, n_jobs=n_jobs).null.tolist(),
            om.HarteminkChiSq(t, n_jobs=n_jobs)("plain", "zeros", ["rounded", "twin"]),
            om.discretize(t, n_jobs=n_jobs).codes.tobytes(),
            om.screen(t, "plain", n_jobs=n_jobs).to_csv(),
            om.mutual_info_matrix(t, n_jobs=n_jobs).to_csv(),
            om.select_features(t, "plain", n_features=3, n_jobs=n_jobs).to_csv(),
        ]

    assert results(1) == results(3)


def test_across_instruction_levels(simd_level):
    table = messy_table(3001)
    found = om.mutual_info_matrix(table)
    _core.set_simd_level(_core.simd_levels()[0])
    assert_same(om.mutual_info_matrix(table), found)


@pytest.mark.parametrize("n", [60, 1500])
def test_single_calls_equal_screen_and_matrix(n):
    table = messy_table(n)
    matrix = om.mutual_info_matrix(table)
    for target in table:
        for name, mi in om.screen(table, target, missing="drop")[["name", "mi"]].to_numpy():
            single = om.mutual_info(table[name], table[target], nan_policy="omit")
            assert single == mi == matrix.loc[name, target], (name, target)


def test_single_conditional_calls_equal_screen():
    table = pd.DataFrame(messy_table(800))
    for row in om.screen(table, "plain", given=["label", "rounded"], missing="drop").itertuples():
        condition = table[["rounded", "label"]]
        assert row.mi == om.mutual_info(table.plain, table[row.name], condition, nan_policy="omit")


@pytest.mark.parametrize("method", ["auto", "ksg2", "lnc", "binned"])
def test_order_of_arguments_and_of_their_columns(method):
    t = pd.DataFrame(messy_table(900))
    x, y = ["rounded", "plain"], ["twin", "zeros"]
    forward = om.mutual_info(t[x], t[y], method=method)
    assert om.mutual_info(t[y], t[x], method=method) == forward
    assert om.mutual_info(t[x[::-1]], t[y[::-1]], method=method) == forward


@pytest.mark.parametrize("target", ["plain", "zeros", "label"])
def test_position_and_company_of_a_column(rng, target):
    table = messy_table(400) | {f"noise {i}": rng.poisson(0.1, 400) for i in range(4)}
    whole = om.screen(table, target).set_index("name").sort_index()
    backward = om.screen(dict(reversed(table.items())), target).set_index("name").sort_index()
    assert_same(whole, backward)
    for name in whole.index:
        alone = om.screen({name: table[name]}, table[target], duplicates="keep").iloc[0]
        assert (alone.mi, alone.pvalue) == tuple(whole.loc[name, ["mi", "pvalue"]]), name


@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame,
        lambda t: pd.DataFrame(t).convert_dtypes(),
        lambda t: pd.DataFrame(t).convert_dtypes(dtype_backend="pyarrow"),
        lambda t: pd.DataFrame(t).astype({"label": "category"}),
        lambda t: pd.DataFrame(t).astype(object),
        pl.DataFrame,
        lambda t: pl.DataFrame(t).fill_nan(None).cast({"label": pl.Categorical}).lazy(),
        pa.table,
        pa.record_batch,
        lambda t: pa.concat_tables([pa.table(t)[:99], pa.table(t)[99:]]),
        lambda t: {name: column.tolist() for name, column in t.items()},
        lambda t: np.rec.fromarrays(list(t.values()), names=list(t)),
    ],
)
def test_table_libraries(convert):
    table = messy_table(500)
    assert_same(om.screen(convert(table), "rounded"), om.screen(table, "rounded"))
    assert_same(om.mutual_info_matrix(convert(table)), om.mutual_info_matrix(table))


def test_array_layouts(tmp_path):
    array = pd.DataFrame(messy_table(500)).drop(columns="label").to_numpy().copy()
    np.save(tmp_path / "table.npy", array)
    expected = om.screen(array, 0)
    for other in [
        np.asfortranarray(array),
        array.astype(">f8"),
        np.repeat(array, 2, axis=0)[::2],
        array[::-1].copy()[::-1],
        np.ma.masked_equal(np.nan_to_num(array, nan=-999), -999),
        np.load(tmp_path / "table.npy", mmap_mode="r"),
        sparse.csr_matrix(array),
        sparse.csc_array(array),
        sparse.coo_array(array),
        array.tolist(),
    ]:
        assert_same(om.screen(other, 0), expected)


def test_the_seed_decides_how_ties_are_broken(rng):
    x, y = np.round(oracle.gaussian_pair(rng, 0.5, 500), 1)
    assert om.mutual_info(x, y, seed=1) == om.mutual_info(x, y, seed=1)
    assert om.mutual_info(x, y, seed=1) != om.mutual_info(x, y, seed=2)


@pytest.mark.parametrize("writeable", [True, False])
def test_inputs_are_never_changed(writeable):
    table = messy_table(300)
    before = copy.deepcopy(table)
    for column in table.values():
        column.flags.writeable = writeable
    x, y, z = table["rounded"], table["plain"], table["gaps"]
    for transform in ("rank", "standardize", "none"):
        om.mutual_info(x, y, transform=transform)
    om.mutual_info(x, y, method="lnc")
    om.mutual_info_interval(x, y, z, nan_policy="omit")
    om.entropy(x, y)
    for method in ("knn", "binned", "chi2"):
        om.independence_test(x, y, method=method, n_permutations=9)
    om.select_features(table, "plain", method="cmi")
    om.mutual_info_matrix(table)
    om.discretize(table).transform(table)
    om.HarteminkChiSq(table)(0, 1, [2])
    np.testing.assert_equal(table, before)


def columns(count, elements):
    return st.integers(7, 80).flatmap(lambda n: arrays(float, (count, n), elements=elements))


any_floats = st.floats(allow_nan=False, allow_infinity=False)
small_integers = st.integers(-20, 20)


@quick
@given(
    columns(3, any_floats),
    st.sampled_from(["auto", "ksg1", "ksg2", "binned"]),
    st.sampled_from(["rank", "standardize", "none"]),
)
def test_any_finite_input_gives_a_finite_symmetric_estimate(data, method, transform):
    x, y, z = data
    for condition in (None, z):
        forward = om.mutual_info(x, y, condition, method=method, transform=transform)
        assert np.isfinite(forward)
        assert forward == om.mutual_info(y, x, condition, method=method, transform=transform)


@quick
@given(columns(2, small_integers))
def test_only_the_ranks_matter(data):
    x, y = data
    assert om.mutual_info(np.exp(x), y**3 + 1e9) == om.mutual_info(x, y)


@quick
@given(columns(2, small_integers), st.sampled_from(["int8", "int64", "float16", "float32", "O"]))
def test_the_dtype_does_not_matter(data, dtype):
    assert om.mutual_info(*data.astype(dtype)) == om.mutual_info(*data)
    assert om.entropy(data.T.astype(dtype)) == om.entropy(data.T)


@quick
@given(columns(2, st.integers(0, 4)), st.permutations("abcde"))
def test_the_names_of_labels_do_not_matter(data, names):
    x, y = data.astype(int)
    assert om.mutual_info(np.array(names)[x], y) == om.mutual_info("c" + x.astype(str), y)


@quick
@given(columns(3, small_integers))
def test_plugin_obeys_the_chain_rule(data):
    x, y, z = data
    parts = om.mutual_info(x, z, method="plugin") + om.mutual_info(x, y, z, method="plugin")
    assert om.mutual_info(x, np.c_[y, z], method="plugin") == pytest.approx(parts, abs=1e-9)


@quick
@given(columns(3, st.floats(allow_infinity=False)))
def test_any_table_screens_to_valid_numbers(data):
    found = om.screen(data.T, np.sin(np.arange(data.shape[1])), duplicates="keep")
    assert np.isfinite(found.mi).all()
    assert found.pvalue.between(0, 1).all()
    assert found.qvalue.between(found.pvalue - 1e-15, 1).all()
    assert not (found[["pearson", "spearman"]].abs() > 1).any(axis=None)
