"""The estimators by brute force, written straight from their definitions."""

import numpy as np
from scipy.special import digamma


def distances(block):
    """Chebyshev distances between all rows, with infinity from a row to itself."""
    block = np.asarray(block, dtype=float).reshape(len(block), -1)
    matrix = np.zeros((len(block), len(block)))
    for column in block.T:
        matrix = np.maximum(matrix, np.abs(column[:, None] - column))
    np.fill_diagonal(matrix, np.inf)
    return matrix


def kth(matrix, k):
    return np.sort(matrix, axis=1)[:, k - 1]


def closer(matrix, epsilon):
    return (matrix < epsilon[:, None]).sum(axis=1)


def ksg1(x, y, k):
    dx, dy = distances(x), distances(y)
    epsilon = kth(np.maximum(dx, dy), k)
    margins = digamma(closer(dx, epsilon) + 1) + digamma(closer(dy, epsilon) + 1)
    return digamma(k) + digamma(len(x)) - margins.mean()


def ksg2(x, y, k):
    dx, dy = distances(x), distances(y)
    nearest = np.argsort(np.maximum(dx, dy), axis=1, kind="stable")[:, :k]
    total = digamma(k) - 1 / k + digamma(len(x))
    for matrix in (dx, dy):
        extent = np.take_along_axis(matrix, nearest, axis=1).max(axis=1)
        total -= digamma((matrix <= extent[:, None]).sum(axis=1)).mean()
    return total


def conditional(x, y, z, k):
    dz = distances(z)
    dxz, dyz = np.maximum(distances(x), dz), np.maximum(distances(y), dz)
    epsilon = kth(np.maximum(dxz, dyz), k)
    n_xz, n_yz, n_z = (closer(matrix, epsilon) for matrix in (dxz, dyz, dz))
    return digamma(k) - (digamma(n_xz + 1) + digamma(n_yz + 1) - digamma(n_z + 1)).mean()


def ross(x, labels, k):
    keep = (labels[:, None] == labels).sum(axis=1) > 1
    matrix, labels = distances(x[keep]), labels[keep]
    terms = []
    for row, label in zip(matrix, labels, strict=True):
        size = (labels == label).sum()
        used = min(k, size - 1)
        epsilon = np.sort(row[labels == label])[used - 1]
        terms.append(digamma(used) - digamma(size) - digamma((row <= epsilon).sum()))
    return digamma(len(labels)) + np.mean(terms)


def entropy(x, k):
    """Kozachenko and Leonenko's, with each of several columns in units of exp(its entropy)."""
    x = np.reshape(x, (len(x), -1))
    dims = x.shape[1]
    own = np.array([entropy(column, k) if dims > 1 else 0 for column in x.T])
    epsilon = kth(distances(x / np.exp(own)), k)
    return digamma(len(x)) - digamma(k) + dims * np.log(2 * epsilon).mean() + own.sum()


def shannon(*columns):
    counts = np.unique(np.column_stack(columns), axis=0, return_counts=True)[1]
    return -(counts / counts.sum() * np.log(counts / counts.sum())).sum()


def gaussian_mi(rho):
    return -0.5 * np.log(1 - rho**2)


def gaussian_pair(rng, rho, n):
    x, noise = rng.normal(size=(2, n))
    return x, rho * x + np.sqrt(1 - rho**2) * noise


def chain(rng, n, direct=0.0):
    """x -> z -> y, with an optional direct effect of x on y."""
    x = rng.normal(size=n)
    z = 0.8 * x + 0.5 * rng.normal(size=n)
    return x, 0.8 * z + direct * x + 0.5 * rng.normal(size=n), z


def strata(labels):
    """Distances that put rows with different labels out of each other's reach."""
    return np.where(distances(labels) > 0, np.inf, 0.0)


def mixed(dx, dy, dz, k):
    """The conditional estimate from distances, where an infinite one parts two strata."""
    dxz, dyz = np.maximum(dx, dz), np.maximum(dy, dz)
    epsilon = kth(np.maximum(dxz, dyz), k)
    n_xz, n_yz, n_z = (closer(matrix, epsilon) for matrix in (dxz, dyz, dz))
    return digamma(k) - (digamma(n_xz + 1) + digamma(n_yz + 1) - digamma(n_z + 1)).mean()


def plugin(x, y, *given):
    z = given or (np.zeros(len(x)),)
    return shannon(x, *z) + shannon(y, *z) - shannon(x, y, *z) - shannon(*z)
