"""Run after `cythonize -i consumer.pyx`, with orbitmi installed."""

import math
import sys
from concurrent.futures import ThreadPoolExecutor

import consumer
import numpy as np

import orbitmi as om

STATUS = consumer.STATUSES
OK = STATUS["OK"]

rng = np.random.default_rng(0)
x, noise, z = rng.normal(size=(3, 20_000, 1))
y = x + noise
levels = np.floor(10 * y)
mixed = np.hstack([z, np.floor(x)])

assert abs(consumer.mutual_info(x, y)[1] - math.log(2) / 2) < 0.02
assert abs(consumer.entropy(x)[1] - math.log(2 * math.pi * math.e) / 2) < 0.02

for a, b in [(x, y), (mixed, y), (x, levels), (np.sign(x), np.sign(y))]:
    assert consumer.mutual_info(a, b) == (OK, om.mutual_info(a, b))
for a in [x, levels, mixed, x.round(1)]:
    assert consumer.entropy(a) == (OK, om.entropy(a))
assert consumer.conditional_mutual_info(x, y, mixed) == (OK, om.mutual_info(x, y, mixed))
assert consumer.conditional_mutual_info(
    x, levels, mixed, k=3, seed=9, threads=2, discrete=np.int8([-1, 1, -1, 0])
) == (OK, om.mutual_info(x, levels, mixed, k=3, seed=9, discrete=[None, True, None, False]))
with ThreadPoolExecutor(2) as pool:
    assert set(pool.map(consumer.mutual_info, [x] * 8, [y] * 8)) == {(OK, om.mutual_info(x, y))}

for name, (status, value) in [
    ("NOT_FINITE", consumer.mutual_info(x, np.where(y > 3, np.nan, y))),
    ("NOT_FINITE", consumer.conditional_mutual_info(x, y, np.where(z > 3, np.inf, z))),
    ("TOO_FEW_ROWS", consumer.mutual_info(x[:5], y[:5])),
    ("TOO_FEW_ROWS", consumer.entropy(x[:5])),
    ("POINT_MASS", consumer.entropy(np.maximum(x, 0))),
    ("BAD_OPTION", consumer.conditional_mutual_info(x, y, z, k=0)),
    ("BAD_OPTION", consumer.conditional_mutual_info(x, y, z, threads=0)),
    ("BAD_OPTION", consumer.conditional_mutual_info(x, y, z, discrete=np.int8([0, 2, 0]))),
]:
    assert status == STATUS[name], (name, consumer.message(status))
    assert math.isnan(value)
for shape in [(0, 1), (-1, 1), (1, 0), (1, -1), (1, 300), (sys.maxsize, 1), (1, sys.maxsize)]:
    assert consumer.status_of_shape(*shape) == STATUS["BAD_SHAPE"], shape
assert set(consumer.statuses_of_null_pointers()) == {STATUS["NULL_POINTER"]}

assert len({consumer.message(status) for status in [*STATUS.values(), -1]}) == len(STATUS) + 1
assert "memory" in consumer.message(STATUS["NO_MEMORY"])
print("The Cython consumer agrees with the Python calls.")
