"""The radial axis: fitted to the features drawn, with rings at round values of r_info."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from orbitmi._choices import RadialScale
from orbitmi._columns.values import Floats
from orbitmi._plots.orbits.geometry import radius

# Values that may get a ring, the roundest first. The finer ones only fill wider spaces.
_TENTHS = (0.0, 0.8, 0.6, 0.4, 0.2, 0.9, 0.7, 0.5, 0.3, 0.1)
_ROUND_VALUES = (
    *_TENTHS,
    *(0.95, 0.99, 0.05, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.98, 0.97, 0.995, 0.999),
    *(1.0, 0.08, 0.06, 0.04, 0.02, 0.12, 0.07, 0.03, 0.01, 0.005, 0.002, 0.001),
    *(0.18, 0.09, 0.035, 0.025, 0.015, 0.008, 0.004, 0.003),
)
_TENTHS_SPACING = 18.0
_FINER_SPACING = 26.0
# The share of the axis that may be given up so that it starts at a round value.
_ROUNDING_SHARE = 0.06

# An empty stretch is shortened when it takes this share of the axis and squeezes this many
# features against the rim. A column that repeats the target is the usual cause.
_BREAK_SHARE = 0.2
_BREAK_FEATURES = 3
_BREAK_KEEPS = 0.11


@dataclass(frozen=True)
class RadialAxis:
    """An increasing, piecewise linear map from radius to pixels."""

    scale: RadialScale
    innermost: float
    radii: Floats
    pixels: Floats

    @classmethod
    def fit(
        cls, r_info: Floats, strongest: float, scale: RadialScale, inner: float, rim: float
    ) -> RadialAxis:
        """Run from just above `strongest`, at `inner` pixels, to 0 at `rim`."""
        innermost = _round_up(strongest, scale)
        start = float(radius(innermost, scale))
        stretch = _empty_stretch(np.sort(radius(r_info, scale)), 1 - start)
        if stretch is None:
            return cls(scale, innermost, np.array([start, 1.0]), np.array([inner, rim]))

        before, after = stretch
        # The strong side keeps its scale, so that all the room gained goes to the weak side.
        strong = (before - start) / (1 - start)
        shares = np.array([0, strong, strong + _BREAK_KEEPS, 1])
        radii = np.array([start, before, after, 1])
        return cls(scale, innermost, radii, inner + shares * (rim - inner))

    def __call__(self, r: ArrayLike) -> Floats:
        """Return the distance from the centre, in pixels, of an association of strength `r`."""
        return np.asarray(np.interp(radius(r, self.scale), self.radii, self.pixels))

    @property
    def shortened(self) -> tuple[float, float] | None:
        """The ends of the shortened stretch in pixels, if there is one."""
        return (self.pixels[1], self.pixels[2]) if len(self.pixels) > 2 else None

    def rings(self) -> dict[float, float]:
        """Return the pixel radius of each ring, by its r_info."""
        rings = {self.innermost: float(self.pixels[0])}
        low, high = self.shortened or (0, 0)
        for value in _ROUND_VALUES:
            at = float(self(value))
            spacing = _TENTHS_SPACING if value in _TENTHS else _FINER_SPACING
            clear = all(abs(at - other) >= spacing for other in rings.values())
            if clear and value < self.innermost and not low + 2 < at < high - 2:
                rings[value] = at
        return rings


def _empty_stretch(radii: Floats, span: float) -> tuple[float, float] | None:
    """Return the widest gap in sorted radii that is wider than all that lies outside it."""
    radii = radii[: max(len(radii) - _BREAK_FEATURES + 1, 0)]
    stretches = [
        (before, after)
        for before, after in itertools.pairwise(radii)
        if after - before >= _BREAK_SHARE * span and 0 < 1 - after < after - before
    ]
    return max(stretches, key=lambda ends: ends[1] - ends[0], default=None)


def _round_up(r: float, scale: RadialScale) -> float:
    """Return the roundest value at or just above `r`, which is positive."""
    digits = max(2, 1 - int(np.floor(np.log10(r))))
    finer = [min(np.ceil(r * 10**d) / 10**d, 1.0) for d in range(digits, digits + 3)]
    at = float(radius(r, scale))
    close = (
        value
        for value in (*_ROUND_VALUES, *finer)
        if value >= r and at - radius(value, scale) <= _ROUNDING_SHARE * (1 - at)
    )
    return float(next(close, finer[-1]))
