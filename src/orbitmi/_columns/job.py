"""The unit of work that the core takes."""

from collections.abc import Sequence
from typing import NamedTuple

from orbitmi import _core


class Job(NamedTuple):
    """The prepared columns of I(x; y | given)."""

    x: Sequence[_core.Column]
    y: Sequence[_core.Column]
    given: Sequence[_core.Column] = ()
    groups: _core.Column | None = None  # a label for the subject, firm or trial of each row

    @property
    def columns(self) -> list[_core.Column]:
        return [*self.x, *self.y, *self.given, *([] if self.groups is None else [self.groups])]
