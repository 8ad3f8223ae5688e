"""Untransformed estimates against brute force, published values and other libraries."""

import itertools

import numpy as np
import oracle
import pytest
from scipy import stats
from sklearn import feature_selection, metrics

import orbitmi as om

# Rows, columns of x, columns of y, and k. The sizes straddle vector widths, leaves and blocks.
SHAPES = [
    (2, 1, 1, 1),
    (6, 1, 1, 5),
    (7, 2, 1, 3),
    (17, 1, 1, 16),
    (31, 1, 2, 1),
    (33, 2, 2, 8),
    (63, 3, 2, 9),
    (65, 1, 1, 4),
    (127, 1, 6, 17),
    (129, 4, 4, 32),
    (151, 1, 1, 150),
    (151, 12, 13, 150),
    (255, 5, 4, 33),
    (257, 1, 1, 65),
    (257, 1, 24, 2),
    (331, 8, 9, 7),
    (513, 2, 1, 150),
    (1025, 1, 1, 5),
]


def exactly(value):
    return pytest.approx(value, abs=1e-9, rel=0)


def blocks(n, *widths):
    rng = np.random.default_rng([n, *widths])
    common = rng.normal(size=(n, 1))
    return [(common + rng.normal(size=(n, width))) * rng.uniform(0.5, 2, width) for width in widths]


def raw(x, y, given=None, method="ksg1", **options):
    return om.mutual_info(x, y, given, method=method, transform="none", **options)


@pytest.mark.usefixtures("simd_level")
class TestAtEachLevel:
    @pytest.mark.parametrize(("n", "dx", "dy", "k"), SHAPES)
    def test_ksg(self, n, dx, dy, k):
        x, y = blocks(n, dx, dy)
        assert raw(x, y, k=k) == exactly(oracle.ksg1(x, y, k))
        assert raw(x, y, k=k, method="ksg2") == exactly(oracle.ksg2(x, y, k))

    @pytest.mark.parametrize(("n", "dx", "dz", "k"), SHAPES)
    def test_conditional(self, n, dx, dz, k):
        x, y, z = blocks(n, dx, 1, dz)
        assert raw(x, y, z, k=k) == exactly(oracle.conditional(x, y, z, k))

    @pytest.mark.parametrize(("n", "dx", "dz", "k"), SHAPES)
    def test_entropy(self, n, dx, dz, k):
        x, z = blocks(n, dx, dz)
        joint = oracle.entropy(np.hstack([x, z]), k)
        assert om.entropy(x, k=k) == exactly(oracle.entropy(x, k))
        assert om.entropy(x, z, k=k) == exactly(joint - oracle.entropy(z, k))

    @pytest.mark.parametrize("dims", range(2, 26))
    def test_every_dimension(self, dims):
        x, y = blocks(139, dims // 2, dims - dims // 2)
        assert raw(x, y, k=3) == exactly(oracle.ksg1(x, y, 3))
        assert raw(x, y, k=3, method="ksg2") == exactly(oracle.ksg2(x, y, 3))

    @pytest.mark.parametrize("dx", [1, 2])
    def test_every_k(self, dx):
        x, y = blocks(163, dx, 1)
        for k in range(1, 151):
            assert raw(x, y, k=k) == exactly(oracle.ksg1(x, y, k)), k

    @pytest.mark.parametrize(("dims", "k"), [(1, 1), (1, 5), (1, 150), (2, 3), (9, 20), (25, 5)])
    def test_ross_with_small_classes(self, rng, dims, k):
        labels = rng.permutation(np.repeat(np.arange(7), [1, 1, 2, 3, 6, 61, 183]))
        x = rng.normal(size=(labels.size, dims)) + labels[:, None]
        assert raw(x, "c" + labels.astype(str), k=k) == exactly(oracle.ross(x, labels, k))

    @pytest.mark.parametrize("dims", [1, 3])
    @pytest.mark.parametrize("decimals", [0, 1, 2])
    def test_ties_are_counted_strictly(self, dims, decimals):
        x, y, z = (block.round(decimals) for block in blocks(301, dims, 1, 1))
        assert raw(x, y) == exactly(oracle.ksg1(x, y, 5))
        assert raw(x, y, z) == exactly(oracle.conditional(x, y, z, 5))

    @pytest.mark.parametrize("dims", [1, 2])
    @pytest.mark.parametrize(
        ("scale", "offset"), [(1e-300, 0), (1e-20, 0), (1e300, 0), (1, 1.7e9), (1e-9, 1)]
    )
    def test_units_and_offsets(self, dims, scale, offset):
        x, y = (block * scale + offset for block in blocks(200, dims, 1))
        assert raw(x, y) == exactly(oracle.ksg1(x, y, 5))

    def test_inputs_that_hurt_trees(self, rng):
        line = np.sort(rng.normal(size=300))
        cluster = np.where(np.arange(300) < 270, 0.0, line)
        two = rng.integers(2, size=300) * 1.0
        for x, y in [(line, line), (line, -3 * line), (cluster, line), (two, line), (two, cluster)]:
            assert raw(x, y) == exactly(oracle.ksg1(x, y, 5))
            assert raw(np.c_[x, x], y) == exactly(oracle.ksg1(x, y, 5))


MIXES = [
    mix
    for mix in itertools.product(
        *[["number", "label", "both"]] * 2, ["", "number", "label", "both"]
    )
    if set(mix) - {"label", ""}
]


@pytest.mark.parametrize("mix", MIXES, ids="-".join)
def test_every_mix_of_labels_and_numbers(rng, mix):
    common = rng.normal(size=400)
    arguments, matrices = [], []
    for kind in mix:
        number, label = common + rng.normal(size=400), common + 3 * rng.normal(size=400) > 0
        columns, matrix = {}, oracle.strata(np.zeros(400))
        if kind in ("number", "both"):
            columns["number"], matrix = number, oracle.distances(number)
        if kind in ("label", "both"):
            columns["label"] = np.where(label, "a", "b")
            matrix = np.maximum(matrix, oracle.strata(label))
        arguments.append(columns or None)
        matrices.append(matrix)
    assert raw(*arguments, k=3) == exactly(oracle.mixed(*matrices, 3))


def test_standardize_divides_by_the_standard_deviation():
    x, y = blocks(300, 2, 1)
    found = om.mutual_info(1e6 * x, y, transform="standardize")
    assert found == exactly(oracle.ksg1(x / x.std(axis=0), y / y.std(), 5))


@pytest.mark.parametrize(("n", "levels"), [(1, 1), (5, 3), (1000, 4), (1000, 300), (5000, 70)])
def test_plugin(rng, n, levels):
    x, z, w = rng.integers(levels, size=(3, n))
    y = (x + rng.integers(2, size=n)) % levels
    assert om.mutual_info(x, y, method="plugin") == exactly(metrics.mutual_info_score(x, y))
    assert om.mutual_info(x, y, np.c_[z, w], method="plugin") == exactly(oracle.plugin(x, y, z, w))
    assert om.entropy(x, method="plugin") == exactly(stats.entropy(np.bincount(x)))
    assert om.entropy(np.c_[x, y], method="plugin") == exactly(oracle.shannon(x, y))
    assert om.entropy(x, y, method="plugin") == exactly(oracle.shannon(x, y) - oracle.shannon(y))


@pytest.mark.parametrize("bins", [1, 2, 10, 500, "fd", "scott", "sturges"])
@pytest.mark.parametrize("decimals", [1, 12])
def test_binned(bins, decimals):
    x, y, z = (block.ravel().round(decimals) for block in blocks(700, 1, 1, 1))
    a, b, c = (np.digitize(v, np.histogram_bin_edges(v, bins)[1:-1]) for v in (x, y, z))
    options = {"method": "binned", "bins": bins}
    assert om.mutual_info(x, y, **options) == exactly(oracle.plugin(a, b))
    assert om.mutual_info(x, y, z, **options) == exactly(oracle.plugin(a, b, c))
    assert om.entropy(x, **options) == exactly(stats.entropy(np.histogram(x, bins)[0]))
    assert om.entropy(np.c_[x, y], **options) == exactly(oracle.shannon(a, b))
    assert om.entropy(x, y, **options) == exactly(oracle.shannon(a, b) - oracle.shannon(b))


def test_check_values():
    x = np.random.RandomState(42).randn(10_000)
    assert om.entropy(x) == pytest.approx(1.422, abs=5e-4)
    assert om.entropy(x, base=2) == pytest.approx(2.051, abs=5e-4)
    assert raw(x[:1000], x[:1000] + 0.5 * x[1000:2000]) == pytest.approx(0.760, abs=5e-4)


def test_scikit_learn_agrees(rng):
    x, y = oracle.gaussian_pair(rng, 0.7, 3000)
    labels = np.digitize(y, [-1, 0.5])
    options = {"n_neighbors": 5, "random_state": 0}
    (regression,) = feature_selection.mutual_info_regression(x[:, None], y, **options)
    (classif,) = feature_selection.mutual_info_classif(x[:, None], labels, **options)
    assert om.mutual_info(x, y, transform="standardize") == pytest.approx(regression, abs=1e-6)
    assert om.mutual_info(x, labels, transform="none") == pytest.approx(classif, abs=1e-6)


def test_linfoot_is_a_gaussian_pairs_correlation():
    rho = np.array([0, 1e-3, 0.5, -0.9])
    np.testing.assert_allclose(om.linfoot(oracle.gaussian_mi(rho)), np.abs(rho), atol=1e-12)
    np.testing.assert_equal(om.linfoot([-0.1, np.inf, np.nan]), [0, 1, np.nan])
    assert type(om.linfoot(1)) is float
