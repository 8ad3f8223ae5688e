"""Label and sparse matrices take a quicker route, to the results of their columns one by one."""

import numpy as np
import oracle
import pandas as pd
import pytest
from scipy import sparse, stats

import orbitmi as om
from orbitmi._options import Settings
from orbitmi._screening.study import Study
from orbitmi._screening.tallied import tally
from orbitmi.sklearn import mutual_info_classif, mutual_info_regression

N = 2400


def assert_same_as_columns(matrix, target, least_share, **options):
    dense = matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)
    expected = om.screen(dict(enumerate(dense.T)), target, **options).set_index("name")
    found = om.screen(matrix, target, **options).set_index("name")
    pd.testing.assert_frame_equal(found.sort_index(), expected.sort_index(), rtol=1e-8, atol=1e-11)
    study = Study.open(matrix, Settings.check(5, 0, 1), target=target, **options)
    assert tally(study, tests=True).positions.size >= least_share * dense.shape[1]


def with_gaps(values, rng):
    return np.where(rng.random(np.shape(values)) < 0.05, np.nan, values)


LABELS = {
    "two classes": lambda z, rng: z > 0,
    "rare class": lambda z, rng: z > 1.5,
    "text": lambda z, rng: np.array(list("cadb"))[np.digitize(z, [-1, 0, 1])],
    "levels with gaps": lambda z, rng: with_gaps(np.digitize(z, [-1, 0, 1]) ** 2, rng),
    "sorted": lambda z, rng: np.arange(N) >= N // 2,
}
NUMBERS = {
    "continuous": lambda z, rng: z,
    "rounded": lambda z, rng: (z * 100).round(),
    "with gaps": lambda z, rng: with_gaps(z, rng),
}


def genotypes(rng, z):
    shares = stats.norm.cdf(rng.uniform(-2.5, 0, 40) + np.outer(z, np.arange(40) < 10) / 4)
    codes = rng.binomial(2, shares)
    codes[:, 11], codes[:, 12], codes[:, 13] = 1, rng.integers(90, size=N), -codes[:, 13]
    codes[-1, 14], codes[:, 15] = 126, np.sort(codes[:, 15])
    return codes


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("target", LABELS)
def test_label_columns(rng, target, order):
    z = rng.normal(size=N)
    matrix = genotypes(rng, z).astype(np.int8, order=order)
    assert_same_as_columns(matrix, LABELS[target](z, rng), 0.8)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int16, np.int32, np.int64, np.float32])
def test_any_type_and_stride(rng, dtype):
    z = rng.normal(size=N)
    matrix = genotypes(rng, z).astype(dtype)
    assert_same_as_columns(matrix[::-1, ::2], z[::-1] > 0, 0.7)


@pytest.mark.parametrize("missing", ["informative", "drop"])
@pytest.mark.parametrize("target", ["text", "levels with gaps"])
def test_labels_with_gaps(rng, target, missing):
    z = rng.normal(size=N)
    matrix = with_gaps(genotypes(rng, z), rng)
    matrix[z > 1, 0], matrix[:, 1], matrix[-1, 2], matrix[5, 3] = np.nan, np.nan, 0.5, np.inf
    assert_same_as_columns(matrix, LABELS[target](z, rng), 0.7, missing=missing)


def test_a_wide_frame_with_declarations(rng):
    frame = pd.DataFrame(rng.integers(4, size=(200, 150), dtype=np.int8))
    options = {"categorical": [1, 2], "continuous": [3], "exclude": [4]}
    assert_same_as_columns(frame, frame[1].to_numpy() > 1, 0.9, **options)


def stored(rng, z, values):
    listed = rng.random((N, 24)) < rng.uniform(0, 0.04, 24) * np.exp(
        np.outer(z, np.arange(24) < 6) / 2
    )
    listed[:, 7], listed[:, 8], listed[:, 9] = False, np.arange(N) == 3, rng.random(N) < 0.3
    return sparse.csr_array(listed * values)


VALUES = {
    "counts": lambda z, rng: 1 + rng.poisson(0.7, (N, 24)),
    "floats": lambda z, rng: rng.normal(size=(N, 24)) + z[:, None] * (np.arange(24) % 3 == 0),
}


@pytest.mark.parametrize("values", VALUES)
@pytest.mark.parametrize("target", LABELS | NUMBERS)
def test_sparse_columns(rng, target, values):
    z = rng.normal(size=N)
    matrix = stored(rng, z, VALUES[values](z, rng))
    assert_same_as_columns(matrix, (LABELS | NUMBERS)[target](z, rng), 0.65)


def test_scores_for_scikit_learn(rng):
    z = rng.normal(size=N)
    for matrix in (stored(rng, z, VALUES["floats"](z, rng)), with_gaps(genotypes(rng, z), rng)):
        columns = dict(enumerate((matrix.toarray() if sparse.issparse(matrix) else matrix).T))
        for score, target in ((mutual_info_classif, z > 0), (mutual_info_regression, z)):
            np.testing.assert_allclose(score(matrix, target), score(columns, target), atol=1e-12)


@pytest.mark.parametrize("k", [1, 5])
@pytest.mark.parametrize("decimals", [0, 2, 12])
def test_rare_labels_get_the_estimate_of_a_full_search(rng, decimals, k):
    y = (3 * rng.normal(size=N)).round(decimals)
    label = np.where(rng.random(N) < 0.02 + 0.15 * (y > 4), rng.choice(["a", "b"], N), "c")
    searched = om.mutual_info(label, y, method="ksg1", k=k)
    found = om.mutual_info(label, y, discrete={"y": False}, k=k)
    assert found == pytest.approx(searched, abs=1e-12 if decimals != 2 else 0.02)


def test_stored_values_count_by_their_share(rng):
    x, y = oracle.gaussian_pair(rng, 0.9, 40_000)
    found = om.mutual_info(x * (rng.random(40_000) < 0.05), y)
    assert found == pytest.approx(0.05 * oracle.gaussian_mi(0.9), abs=0.005)


@pytest.mark.parametrize("values", [np.ceil, np.asarray])
@pytest.mark.parametrize("target", ["two classes", "continuous", "rounded"])
def test_sparse_noise_is_rarely_significant(rng, target, values):
    matrix = sparse.random_array((3000, 500), density=0.01, rng=rng, format="csc")
    matrix.data = values(3 * matrix.data)
    found = om.screen(matrix, (LABELS | NUMBERS)[target](rng.normal(size=3000), rng))
    assert (found.pvalue <= 0.05).mean() <= 0.075
    assert abs(found.mi.mean()) < 1e-4


def test_copied_rows_of_a_sparse_matrix(rng):
    matrix = sparse.random_array((1500, 100), density=0.05, rng=rng, format="csr")
    target, rows = rng.random(1500) < 0.5, np.r_[0:1500, 0:700]
    with pytest.warns(UserWarning, match="exact copies"):
        found, expected = (om.screen(m[rows], target[rows]) for m in (matrix, matrix.toarray()))
    assert found.attrs == expected.attrs
    np.testing.assert_allclose(found.mi, expected.mi, atol=1e-12)


@pytest.mark.parametrize("method", ["chi2", "g2"])
def test_the_counted_test_is_that_of_the_columns(rng, method):
    x = rng.integers(-2, 4, 5000)
    y = np.where(rng.random(5000) < 0.03, x, rng.integers(6, size=5000))
    found, expected = (om.independence_test(x + far, y, method=method) for far in (0, 1000))
    assert (found.df, found.n) == (expected.df, expected.n)
    assert (found.statistic, found.pvalue) == pytest.approx((expected.statistic, expected.pvalue))
    table = stats.contingency.crosstab(x, y).count
    peer = stats.chi2_contingency(table, lambda_="log-likelihood" if method == "g2" else None)
    assert found.statistic == pytest.approx(peer.statistic)


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.02, 0.5), (0.1, 0.08)])
def test_the_chance_part_of_a_large_table_is_exact(rng, shares):
    x, y = rng.random((2, 20_000)) < np.array(shares)[:, None]
    n, a, b = x.size, x.sum(), y.sum()
    both = np.arange(min(a, b) + 1)
    cells = np.array([both, a - both, b - both, n - a - b + both]).clip(0)
    margins = oracle.shannon(x), oracle.shannon(y)
    chance = stats.hypergeom.pmf(both, n, a, b) @ (sum(margins) - stats.entropy(cells))
    raw = sum(margins) - oracle.shannon(x, y)
    expected = (raw - chance) * max(margins) / (max(margins) - chance)
    assert om.mutual_info(x, y) == pytest.approx(expected, abs=1e-12)
