"""The unit of work that the core takes."""

from collections.abc import Sequence
from typing import NamedTuple

from orbitmi import _core


class Job(NamedTuple):
    """The prepared columns of I(x; y | given)."""

    x: Sequence[_core.Column]
    y: Sequence[_core.Column]
    given: Sequence[_core.Column] = ()

    @property
    def columns(self) -> list[_core.Column]:
        return [*self.x, *self.y, *self.given]
