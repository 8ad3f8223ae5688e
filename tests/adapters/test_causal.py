"""causal-learn's and tigramite's searches with our tests."""

import copy
import pickle

import numpy as np
import pytest
from causallearn.search.ConstraintBased.FCI import fci
from causallearn.search.ConstraintBased.PC import pc
from causallearn.utils.cit import CIT
from tigramite.data_processing import DataFrame
from tigramite.pcmci import PCMCI

import orbitmi as om
import orbitmi.causallearn
from orbitmi import _core
from orbitmi._columns.values import Values
from orbitmi._options import Settings
from orbitmi._significance.search import ColumnCache
from orbitmi.tigramite import CMIknn

orbitmi.causallearn.register()
NAMES = ["orbitmi_knn", "orbitmi_hartemink"]
ARROWS = {(0, 2), (1, 2), (2, 3)}
LINKS = {(0, 0, 1), (0, 1, 1), (1, 2, 2)}  # cause, effect, lag


def collider(seed, rows=1500):
    """0 -> 2 <- 1 and 2 -> 3, where 2 is uncorrelated with its causes."""
    a, b, c, d = np.random.default_rng(seed).normal(size=(4, rows))
    c = np.abs(a) + np.cos(2 * b) + 0.4 * c
    return np.column_stack([a, b, c, np.tanh(c - 1) + 0.5 * d])


def arrows(graph):
    return {(int(i), int(j)) for i, j in np.argwhere(graph == -1)}


def series(seed, rows=600):
    data = np.random.default_rng(seed).normal(size=(rows, 3))
    for t in range(2, rows):
        data[t] += [0.6 * data[t - 1, 0], 2 * np.cos(data[t - 1, 0]), 2 * np.abs(data[t - 2, 1])]
    return data


def links(result):
    return {tuple(map(int, link)) for link in np.argwhere(result["graph"] == "-->")}


def with_data(data, frame=None, **options):
    test = CMIknn(**{"knn": 10, "sig_samples": 49} | options)
    test.set_dataframe(DataFrame(data, **frame or {}))
    return test


@pytest.fixture
def prepared(monkeypatch):
    """The arrays that reach the core's sort."""
    arrays, prepare = [], _core.prepare

    def recording(columns, *rest):
        arrays.extend(column.tobytes() for column in columns)
        return prepare(columns, *rest)

    monkeypatch.setattr(_core, "prepare", recording)
    return arrays


@pytest.mark.parametrize(("name", "rows"), [("orbitmi_knn", 1500), ("orbitmi_hartemink", 4000)])
def test_pc_recovers_a_nonlinear_graph(name, rows):
    assert arrows(pc(collider(0, rows), 0.01, name, show_progress=False).G.graph) == ARROWS


def test_fci_finds_the_skeleton():
    graph, _ = fci(collider(0), "orbitmi_knn", 0.01, show_progress=False)
    assert {tuple(edge) for edge in np.argwhere(np.triu(graph.graph)).tolist()} == ARROWS


def test_pc_prepares_each_column_once(prepared):
    pc(collider(0, 400), 0.01, "orbitmi_knn", uc_rule=1, show_progress=False)
    assert len(prepared) == 4


def test_options_reach_the_tests():
    data = collider(1, 400)
    data[::7, 3] = np.nan
    x, y, z = data[:, 0], data[:, 3], data[:, 2]
    options = {"k": 7, "n_permutations": 99, "seed": 3}
    expected = om.independence_test(x, y, z, nan_policy="omit", **options).pvalue
    assert CIT(data, "orbitmi_knn", **options)(3, 0, [2]) == expected
    expected = om.HarteminkChiSq(data, breaks=3)(0, 3, [2])
    assert CIT(data, "orbitmi_hartemink", breaks=3)(3, 0, [2]) == expected


@pytest.mark.parametrize("name", NAMES)
def test_an_empty_column_is_independent(name):
    data = collider(1, 200)
    data[:, 0] = np.nan
    assert CIT(data, name)(0, 2, [1]) == 1


@pytest.mark.parametrize("name", NAMES)
def test_a_used_test_can_be_pickled(name):
    test = CIT(collider(1, 300), name)
    test(0, 1, [2])
    assert pickle.loads(pickle.dumps(test))(0, 3, [2]) == test(0, 3, [2])


def test_a_cache_file_serves_only_its_own_search(tmp_path, prepared):
    data, path = collider(1, 400), str(tmp_path / "cache.json")
    test = CIT(data, "orbitmi_knn", cache_path=path)
    pvalue = test(0, 1)
    test.SAVE_CACHE_CYCLE_SECONDS = -1
    test.save_to_local_cache()
    assert CIT(data, "orbitmi_knn", cache_path=path)(0, 1) == pvalue
    assert len(prepared) == 2
    with pytest.raises(ValueError, match="other options"):
        CIT(data, "orbitmi_knn", cache_path=path, k=3)
    data[200, 1] += 1
    with pytest.raises(ValueError, match="other data"):
        CIT(data, "orbitmi_knn", cache_path=path)


def test_a_cache_file_may_be_a_bare_name_or_a_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = collider(1, 200)
    test = CIT(data, "orbitmi_knn", cache_path="cache.json")
    pvalue = test(0, 1)
    test.SAVE_CACHE_CYCLE_SECONDS = -1
    test.save_to_local_cache()
    assert (
        CIT(data, "orbitmi_knn", cache_path=tmp_path / "cache.json").pvalue_cache["0;1"] == pvalue
    )
    monkeypatch.setattr(orbitmi.causallearn, "_TEST_VERSION", 0)
    with pytest.raises(ValueError, match="another version"):
        CIT(data, "orbitmi_knn", cache_path="cache.json")


@pytest.mark.parametrize("name", NAMES)
def test_the_missing_value_search_is_refused(name):
    with pytest.raises(ValueError, match="retests each edge with Fisher's z"):
        pc(collider(0, 200), 0.01, name, mvpc=True, show_progress=False)


def test_pc_keeps_the_edges_of_steep_links():
    a, b, *noise = np.random.default_rng(0).normal(size=(5, 10_000))
    c = a + b + 0.25 * noise[0]
    data = np.column_stack([a, b, c, c + 0.25 * noise[1], c + 0.25 * noise[2]])
    found = pc(data, 0.01, "orbitmi_knn", show_progress=False).G.graph
    assert arrows(found) == {(0, 2), (1, 2), (2, 3), (2, 4)}


def test_tigramites_own_options_apply():
    x, y, z = series(1).T[:, :, None]

    def null(**options):
        test = CMIknn(knn=10, sig_samples=5, rows="independent", **options)
        array = np.hstack([x, y, z]).T
        return test.get_shuffle_significance(array, np.arange(3), 0.0, True)[1].tolist()

    assert null(seed=np.random.default_rng(1)) == null(seed=np.random.default_rng(1))
    assert null(seed=np.random.default_rng(1)) != null(seed=np.random.default_rng(2))
    assert null(shuffle_neighbors=20) != null()


def test_pcmci_recovers_a_nonlinear_graph(prepared):
    search = PCMCI(DataFrame(series(0)), CMIknn(knn=0.05, sig_samples=199))
    assert links(search.run_pcmci(tau_min=1, tau_max=2, pc_alpha=0.05, alpha_level=0.005)) == LINKS
    assert len(prepared) == len(set(prepared))


def test_pcmci_with_a_fixed_threshold():
    search = PCMCI(DataFrame(series(0)), CMIknn(knn=30, significance="fixed_thres"))
    assert links(search.run_pcmci(tau_min=1, tau_max=2, pc_alpha=0.04, alpha_level=0.04)) == LINKS


@pytest.mark.parametrize(
    ("theirs", "ours"), [("ranks", "rank"), ("standardize", "standardize"), (None, "none")]
)
def test_the_measure_is_mutual_info(theirs, ours):
    data = series(1)
    x, y, z = data[1:-1, 0], data[2:, 1], data[1:-1, 1]
    test = with_data(data, knn=0.02, transform=theirs)
    expected = om.mutual_info(x, y, z, k=11, transform=ours, window=0, seed=42)
    assert test.get_measure([(0, -1)], [(1, 0)], [(1, -1)], tau_max=1) == expected


def test_masks_missing_flags_and_data_types_apply():
    data = series(1)
    data[:, 0] = (8 * data[:, 0]).round()
    data[::9, 1] = 999
    mask, types = np.zeros(data.shape, bool), np.zeros(data.shape, int)
    mask[:100], types[:, 0] = True, 1
    test = with_data(data, {"mask": mask, "missing_flag": 999, "data_type": types}, mask_type="y")
    x, y, _ = data[100:][data[100:, 1] != 999].T
    expected = om.mutual_info(x, y, k=10, window=0, seed=42, discrete=[True, False])
    assert test.run_test([(0, 0)], [(1, 0)])[0] == expected


def test_the_null_follows_sig_samples_and_sig_blocklength():
    array = series(2)[:, :2].T
    test = CMIknn(knn=10, sig_samples=30, sig_blocklength=20)
    expected = om.independence_test(
        *array, k=10, n_permutations=30, block_size=20, window=0, seed=42
    )
    pvalue, null = test.get_shuffle_significance(array, np.arange(2), expected.statistic, True)
    assert test.get_shuffle_significance(array, np.arange(2), -1.0) == 1
    assert (pvalue, null.tolist()) == (expected.pvalue, sorted(expected.null))


def test_shifts_allow_for_autocorrelation():
    noise = np.random.default_rng(0).normal(size=(20, 2, 459))
    smooth = np.lib.stride_tricks.sliding_window_view(noise, 60, axis=2).mean(axis=3)

    def rejections(**options):
        test = CMIknn(knn=10, sig_samples=39, **options)
        return sum(test.run_test_raw(x[:, None], y[:, None])[1] <= 0.05 for x, y in smooth)

    assert rejections() < rejections(sig_blocklength=1) / 2


@pytest.mark.parametrize("null_fit", ["normal", "gamma"])
def test_a_fitted_null_reaches_below_the_permutations(null_fit):
    test = with_data(series(1), null_fit=null_fit)
    assert test.run_test([(0, -1)], [(1, 0)], tau_max=1)[1] < 1e-4
    assert test.run_test([(2, -1)], [(0, 0)], [(0, -1)], tau_max=1)[1] > 0.01


def test_model_selection_prefers_the_true_parents():
    test = with_data(series(1))
    options = [[(0, -1)], [(0, -1), (2, -1), (1, -2)], []]
    true, padded, empty = (test.get_model_selection_criterion(1, p, 2) for p in options)
    assert true < padded < empty


def test_the_interval_surrounds_the_estimate():
    test = with_data(series(1), confidence="bootstrap")
    link = [(0, -1)], [(1, 0)], [], 1
    low, high = test.get_confidence(*link)
    assert 0 < low < test.get_measure(*link) < high


def test_too_many_neighbours_are_capped():
    x, y = np.random.default_rng(0).normal(size=(2, 1100, 1))
    with pytest.warns(UserWarning, match="1,000 neighbours"):
        value = CMIknn(knn=0.95).get_dependence_measure_raw(x, y)
    assert value == om.mutual_info(x, y, k=1000, seed=42)


@pytest.mark.parametrize(
    "option",
    [
        {"knn": 0},
        {"shuffle_neighbors": 1},
        {"significance": "analytic"},
        {"transform": "log"},
        {"null_fit": "beta"},
        {"recycle_residuals": True},
    ],
)
def test_unsupported_options_are_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        CMIknn(**option)


def test_a_used_cmiknn_can_be_copied():
    test = with_data(series(1))
    test.run_test([(0, 0)], [(1, 0)])
    link = [(0, 0)], [(2, 0)], [(1, 0)]
    assert copy.deepcopy(test).run_test(*link) == test.run_test(*link)


def test_the_cache_drops_the_column_unused_for_longest(prepared):
    cache, settings = ColumnCache(capacity=2500), Settings.check(5, 0, 1)
    columns = np.random.default_rng(0).normal(size=(3, 1000))
    for i in (0, 1, 0, 2, 0, 1):
        cache.get(Values("x", columns[i]), _core.Kind.automatic, settings)
    assert prepared == [columns[i].tobytes() for i in (0, 1, 2, 1)]
