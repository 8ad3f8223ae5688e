"""The public tree and LNC's threshold, against brute force."""

import pickle

import numpy as np
import pytest

import orbitmi as om


def points_of(shape, rows, dims):
    points = np.random.default_rng([rows, dims]).normal(size=(rows, dims))
    return {"smooth": points, "grid": points.round(), "equal": 0 * points}[shape]


@pytest.mark.parametrize("shape", ["smooth", "grid", "equal"])
@pytest.mark.parametrize(
    ("rows", "dims", "k"), [(2, 1, 1), (17, 2, 16), (300, 1, 3), (300, 3, 5), (200, 30, 40)]
)
def test_answers_equal_brute_force(shape, rows, dims, k):
    points = points_of(shape, rows, dims)
    tree = om.ChebyshevTree(points)
    distances = np.abs(points[:, None] - points).max(axis=2)
    others = distances + np.diag(np.full(rows, np.inf))
    radii = np.sort(others, axis=1)[:, k - 1]

    assert (tree.kth_distance(k) == radii).all()
    assert (tree.neighbors(k) == others.argsort(axis=1, kind="stable")[:, :k]).all()
    assert (tree.count_within(radii) == (distances < radii[:, None]).sum(axis=1)).all()
    inclusive = tree.count_within(radii, inclusive=True)
    assert (inclusive == (distances <= radii[:, None]).sum(axis=1)).all()
    assert (tree.count_within(np.inf) == rows).all()


def test_the_tree_keeps_its_own_points_and_can_be_pickled():
    points = points_of("smooth", 50, 2)
    tree = om.ChebyshevTree(points)
    before = tree.neighbors(3)
    points[:] = 0
    assert (pickle.loads(pickle.dumps(tree)).neighbors(3) == before).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: om.ChebyshevTree([]), "points has shape"),
        (lambda: om.ChebyshevTree(np.zeros((2, 2, 2))), "points has shape"),
        (lambda: om.ChebyshevTree([0, np.nan]), "first at row 1"),
        (lambda: om.ChebyshevTree(["a", "b"]), "real numbers"),
        (lambda: om.ChebyshevTree([0, 1]).neighbors(2), "at least 3 points"),
        (lambda: om.ChebyshevTree([0, 1]).count_within([1, 1, 1]), "each of the 2 points"),
        (lambda: om.ChebyshevTree([0, 1]).count_within(-1), "negative"),
        (lambda: om.lnc_alpha(3, 3), "must exceed d"),
        (lambda: om.lnc_alpha(3, 1), "d=1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_uniform_points_fall_below_alpha_once_in_200():
    points = np.random.default_rng(0).random((40_000, 11, 3))
    points -= points.mean(axis=1, keepdims=True)
    turned = points @ np.linalg.eigh(points.mT @ points)[1]
    ratios = (np.ptp(turned, axis=1) / np.ptp(points, axis=1)).prod(axis=1)
    assert np.mean(ratios < om.lnc_alpha(10, 3)) == pytest.approx(0.005, abs=0.002)
